"""`maxmargin solve` on a folder of Parquet files, and on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..display.card import Card
from ..display.phrases import counted
from ..display.summary import summary
from ..errors import DataError
from ..io.catalogue import Entry
from ..solution import Solution
from . import report
from .options import Reading, Training, flag, given

OPTIONS = {"label", "ignore", "positive", "standardise"}
# Past this many, the JSON holds their number alone.
MOST_LISTED_SUPPORT = 1_000_000
CONNECT_SECONDS = 10


def open_folder(path: Path, reading: Reading, training: Training, plot: Path | None) -> Entry:
    from ..io.folder import read_folder

    options = given(reading) | given(training)
    if refused := [*(name for name in options if name not in OPTIONS), *["plot"] * bool(plot)]:
        raise DataError(f"{flag(refused[0])} is for a single file, and {path} is a folder.")
    return Entry(str(path), read_folder(path, **options), "soft_margin", {}, {}, path)


@contextmanager
def connected(scheduler: str | None, path: Path) -> Iterator[None]:
    """Make that scheduler the active one. With none, Dask uses local threads."""
    if scheduler is None:
        yield
        return
    if not path.is_dir():
        raise DataError(
            f"--scheduler is for a folder of Parquet files, and {path} is not a folder."
        )
    try:
        from distributed import Client

        client = Client(scheduler, timeout=CONNECT_SECONDS)
    except ImportError as error:
        raise DataError('--scheduler needs Dask: pip install "maxmargin-cvx[dask]".') from error
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield


def folder_text(entry: Entry, solution: Solution, in_full: bool) -> str:
    rows, features = solution.counts.rows, solution.classifier.n_features
    facts = [
        ("read", f"{counted(rows, 'row')}, {counted(features, 'feature')}"),
        ("label", str(entry.examples.source.label)),
        ("class +1", str(solution.classes[1])),
        ("class −1", str(solution.classes[0])),
        ("passes", f"{solution.backend_run.iterations} over the rows, to solve and certify"),
    ]
    cards = [
        Card(entry.title, facts),
        summary(solution, with_coef=False),
        report.hyperplane(entry.examples, solution, in_full),
    ]
    return "\n\n".join([*(card.text() for card in cards), str(solution.kkt())])


def folder_fields(entry: Entry, solution: Solution) -> dict[str, Any]:
    listed = solution.counts.support <= MOST_LISTED_SUPPORT
    return report.model_fields(solution) | {
        "support": solution.support if listed else None,
        "passes": solution.backend_run.iterations,
        "n_rows": solution.counts.rows,
        "n_features": solution.classifier.n_features,
        "feature_names": entry.examples.features,
        "label": entry.examples.source.label,
        "classes": solution.classes,
    }
