"""Saved models: a zip archive of one JSON document and NumPy arrays, and never a pickle.

Every field is written and read by name. What format 1 holds is set out in docs/saved-models.md,
and later releases must go on reading it.
"""

import io
import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Classifier, Source
from ..counts import Counts
from ..errors import DataError
from ..frozen import Frozen
from ..solution import BackendRun, Solution, Timings
from ..spaces import Kernel
from .files import reason, replacing
from .stored import Reader, Writer, number

FORMAT = "maxmargin-model"
VERSION = 1
DOCUMENT = "model.json"


def save(solution: Solution, path: str | PathLike[str]) -> None:
    """Write the solution to exactly this path. An earlier file stays whole until this one is."""
    writer = Writer()
    document = json.dumps(_describe(solution, writer), allow_nan=False)
    with (
        replacing(Path(path)) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(DOCUMENT, document)
        for name, array in writer.arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | PathLike[str]) -> Solution:
    """Open a saved model. It has everything that the solution had, except `problem`."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {reason(error)}.") from error
    if not content.startswith(b"PK"):
        raise DataError(f"{path} is {'not a maxmargin model' if content else 'empty'}.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            document = json.loads(archive.read(DOCUMENT)) if DOCUMENT in archive.namelist() else {}
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise DataError(f"{path} is not a maxmargin model.")
            if document["version"] > VERSION:
                raise DataError(
                    f"{path} is in model format {document['version']}, which is newer than this "
                    f"release's format {VERSION}. Upgrade maxmargin-cvx to open it."
                )
            return _solution(document, Reader(archive))
    except DataError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise DataError(f"{path} is truncated or corrupt: {reason(error)}.") from error
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        raise DataError(f"{path} is corrupt: {type(error).__name__}: {reason(error)}.") from error


def _describe(solution: Solution, write: Writer) -> dict[str, Any]:
    run, timings = solution.backend_run, solution.timings
    return {
        "format": FORMAT,
        "version": VERSION,
        "classifier": _describe_classifier(solution.classifier, write),
        "formulation": solution.formulation,
        "form": solution.form,
        "C": number(solution.C),
        "certificate": {
            "status": solution.status,
            "objective": number(solution.objective),
            "value": number(solution.value),
            "norm": number(solution.norm),
            "gap": number(solution.gap),
            "tol": number(solution.tol),
            "residuals": {name: number(value) for name, value in solution.residuals.items()},
            "intercept_interval": [number(end) for end in solution.intercept_interval],
        },
        "rows": {
            "alpha": write.array(solution.alpha),
            "upper": write.array(solution.upper),
            "signs": write.array(solution.signs),
            "functional_margins": write.array(solution.functional_margins),
            "index": write.index(solution.index),
            "counts": solution.known_counts and solution.known_counts._asdict(),
        },
        "multipliers": {name: write.value(value) for name, value in solution.multipliers.items()},
        "backend": {
            "name": solution.backend,
            "status": run.status,
            "method": run.method,
            "iterations": int(run.iterations),
            "gap": number(run.gap),
            "residuals": {name: number(value) for name, value in run.residuals.items()},
            "coef": write.value(run.coef),
            "support": write.value(run.support),
            "alpha": write.value(run.alpha),
        },
        "seconds": {
            "modelling": number(timings.modelling),
            "solver": number(timings.solver),
            "proof": number(timings.proof),
            "total": number(timings.total),
        },
    }


def _describe_classifier(model: Classifier, write: Writer) -> dict[str, Any]:
    kernel, source = model.kernel, model.source
    if kernel is not None and kernel.function is not None:
        raise DataError(
            "A model with a callable kernel cannot be saved, since a model file holds no code. "
            'Use a named kernel, or kernel="precomputed".'
        )
    return {
        "classes": write.array(model.classes),
        "feature_names": write.value(model.feature_names),
        "n_features": int(model.n_features),
        "weights": write.array(model.weights),
        "intercept": number(model.intercept),
        "kernel": kernel
        and {
            "name": kernel.name,
            "gamma": number(kernel.gamma),
            "degree": int(kernel.degree),
            "coef0": number(kernel.coef0),
        },
        "support": write.value(model.support),
        "support_vectors": write.value(model.support_vectors),
        "source": source
        and {
            "columns": list(source.columns),
            "label": source.label,
            "has_header": source.has_header,
            "positive": list(source.positive),
            "first_index": source.first_index,
        },
    }


def _solution(document: dict[str, Any], read: Reader) -> Solution:
    proof, rows, run = document["certificate"], document["rows"], document["backend"]
    seconds = document["seconds"]
    low, high = map(float, proof["intercept_interval"])
    solution = Solution(
        status=proof["status"],
        formulation=document["formulation"],
        form=document["form"],
        backend=run["name"],
        C=float(document["C"]),
        classifier=_classifier(document["classifier"], read),
        intercept_interval=(low, high),
        alpha=read.array(rows["alpha"]),
        upper=read.array(rows["upper"]),
        signs=read.array(rows["signs"]),
        functional_margins=read.array(rows["functional_margins"]),
        norm=float(proof["norm"]),
        objective=float(proof["objective"]),
        value=float(proof["value"]),
        gap=float(proof["gap"]),
        residuals=Frozen({name: float(value) for name, value in proof["residuals"].items()}),
        tol=float(proof["tol"]),
        multipliers=Frozen({k: read.value(v) for k, v in document["multipliers"].items()}),
        backend_run=BackendRun(
            status=run["status"],
            method=run["method"],
            iterations=int(run["iterations"]),
            gap=float(run["gap"]),
            residuals=Frozen({name: float(value) for name, value in run["residuals"].items()}),
            coef=read.value(run["coef"]),
            support=read.value(run["support"]),
            alpha=read.value(run["alpha"]),
        ),
        timings=Timings(
            modelling=float(seconds["modelling"]),
            solver=float(seconds["solver"]),
            proof=float(seconds["proof"]),
            total=float(seconds["total"]),
        ),
        index=read.index(rows["index"]),
        known_counts=Counts(**rows["counts"]) if rows.get("counts") else None,
    )
    _require_consistent(solution)
    return solution


def _classifier(stored: dict[str, Any], read: Reader) -> Classifier:
    kernel, source = stored["kernel"], stored["source"]
    if kernel and kernel["name"] not in ("rbf", "poly", "sigmoid", "precomputed"):
        raise ValueError(f"unknown kernel {kernel['name']!r}")
    return Classifier(
        classes=read.array(stored["classes"]),
        feature_names=read.value(stored["feature_names"]),
        n_features=int(stored["n_features"]),
        weights=read.array(stored["weights"]),
        intercept=float(stored["intercept"]),
        kernel=kernel
        and Kernel(
            kernel["name"], float(kernel["gamma"]), int(kernel["degree"]), float(kernel["coef0"])
        ),
        support=read.value(stored["support"]),
        support_vectors=read.value(stored["support_vectors"]),
        source=source
        and Source(
            columns=tuple(source["columns"]),
            label=source["label"],
            has_header=bool(source["has_header"]),
            positive=tuple(source["positive"]),
            first_index=source["first_index"],
        ),
    )


def _require_consistent(solution: Solution) -> None:
    """Compiled code trusts these shapes, so they are checked here."""
    model, n = solution.classifier, len(solution.alpha)
    per_row = solution.alpha, solution.upper, solution.signs, solution.functional_margins
    terms = model.n_features if model.kernel is None else len(solution.support)
    conditions = {
        "rows": all(array.shape == (n,) and array.dtype.kind == "f" for array in per_row),
        "index": solution.index is None or len(solution.index) == n,
        "classes": model.classes.shape == (2,),
        "feature names": model.feature_names is None
        or len(model.feature_names) == model.n_features,
        "weights": model.weights.shape == (terms,) and np.isfinite(model.weights).all(),
        "intercept": np.isfinite(model.intercept),
    }
    if model.kernel is not None and model.kernel.name == "precomputed":
        is_whole = np.array_equal(np.asarray(model.support), solution.support)
        conditions["support"] = is_whole and model.n_features == n
    elif model.kernel is not None:
        conditions["support vectors"] = model.support_vectors.shape == (terms, model.n_features)
    for name, holds in conditions.items():
        if not holds:
            raise ValueError(f"the entry for its {name} does not fit the rest")
