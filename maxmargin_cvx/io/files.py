"""Reading a file's bytes or text, and replacing a file in one step."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import DataError

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Unicode, and what Windows programs write in western Europe and the Americas.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        with COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb") as file:
            return bytes(file.read())
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise DataError(f"Cannot read {path}: {reason(error)}.") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    encodings = [encoding.lower().removesuffix("-sig")] if encoding else ENCODINGS
    # A table looks nothing like prose, so next to nothing of it is judged by its looks: the first
    # encoding that fits all of its bytes is taken.
    match = from_bytes(
        read_bytes(path),
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=encodings,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise DataError(
            f"{path} is not text in {' or '.join(encodings)}. "
            "Name its encoding with --encoding, or save it as UTF-8.\n"
            "A workbook or a Parquet file needs its usual extension."
        )
    return str(match)


def plain_newlines(text: str) -> str:
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def require_writable(path: Path) -> None:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise DataError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise DataError(f"Cannot write {path}: it is a folder or a device, not a file.")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise DataError(f"Cannot write {path}: permission denied.")


@contextmanager
def replacing(path: Path) -> Iterator[Any]:
    """A binary file that takes the place of `path` once it is whole, and never before."""
    require_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {reason(error)}.") from error
    finally:
        draft.unlink(missing_ok=True)


def reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")
