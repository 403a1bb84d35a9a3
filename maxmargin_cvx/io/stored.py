"""Values, arrays and indexes as a model file stores them, and the way back.

JSON's own values stand for themselves. Anything else is an object whose "type" says what it is.
"""

import datetime
import io
import math
import sys
import uuid
import zipfile
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import read_only
from ..classifier import Feature
from ..errors import DataError

# Types that are stored as text: the class, how to write a value, and how to read it.
# A datetime is also a date, so it comes first.
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, float.__repr__, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
}


def number(value: float) -> float | str:
    """A float that strict JSON can hold: "inf", "-inf" and "nan" are text, which `float` reads."""
    return float(value) if math.isfinite(value) else repr(float(value))


class Writer:
    """Describes values in JSON, and collects the arrays that the descriptions point to."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def array(self, array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype.hasobject:
            return {"type": "objects", "items": [self.value(item) for item in array]}
        name = f"arrays/{len(self.arrays)}.npy"
        self.arrays[name] = array
        return {"type": "array", "file": name}

    def value(self, value: Any) -> Any:
        if value is None or type(value) in (str, int, bool):
            return value
        if isinstance(value, Feature):
            made_from = {"column": value.column, "category": value.category}
            return {"type": "feature", **made_from, "centre": value.centre, "scale": value.scale}
        if isinstance(value, tuple):
            return {"type": "tuple", "items": [self.value(item) for item in value]}
        if isinstance(value, np.ndarray):
            return self.array(value)
        if isinstance(value, np.datetime64 | np.timedelta64):
            return {"type": "scalar", "array": self.array(np.array([value]))}
        if isinstance(value, Enum) and isinstance(value, int | str):
            return self.value(value.value)
        if isinstance(value, np.generic) and not isinstance(value.item(), np.generic):
            return self.value(value.item())
        if isinstance(value, float) and math.isfinite(value):
            return value
        if hasattr(value, "tocsr"):
            parts = {
                name: self.array(getattr(value, name)) for name in ("data", "indices", "indptr")
            }
            return {"type": "csr", "shape": list(map(int, value.shape)), **parts}
        if pd := sys.modules.get("pandas"):
            if value is pd.NA or value is pd.NaT:
                return {"type": "missing", "name": "NA" if value is pd.NA else "NaT"}
            if isinstance(value, pd.Timestamp | pd.Period | pd.Interval | datetime.timedelta):
                return {"type": "scalar", "array": self.index(pd.Index([value]))}
        for name, (kind, to_text, _) in _AS_TEXT.items():
            if isinstance(value, kind):
                return {"type": name, "text": to_text(value)}
        raise DataError(
            f"A model file cannot hold {value!r}, of type {type(value).__name__}. Use text, "
            "numbers, dates or tuples for the labels, the column names and the index."
        )

    def index(self, index: Any) -> dict[str, Any] | None:
        if index is None or isinstance(index, np.ndarray):
            return None if index is None else self.array(index)
        import pandas as pd

        stored: dict[str, Any]
        if isinstance(index, pd.RangeIndex):
            stored = {"type": "range", "range": [index.start, index.stop, index.step]}
        elif isinstance(index, pd.MultiIndex):
            levels = [self.index(level) for level in index.levels]
            codes = [self.array(np.asarray(level)) for level in index.codes]
            stored = {"type": "multi", "levels": levels, "codes": codes}
        elif isinstance(index, pd.CategoricalIndex):
            stored = {"type": "categorical", "ordered": bool(pd.Categorical(index).ordered)}
            stored |= {"categories": self.index(index.categories), "codes": self.array(index.codes)}
        elif isinstance(index, pd.IntervalIndex):
            stored = {"type": "interval", "closed": index.closed}
            stored |= {"left": self.index(index.left), "right": self.index(index.right)}
        elif isinstance(index, pd.DatetimeIndex) and index.tz is not None:
            stored = {"type": "zoned", "zone": _zone_name(index.tz)}
            stored |= {"utc": self.array(index.tz_convert(None).to_numpy())}
        elif isinstance(index, pd.PeriodIndex):
            stored = {"type": "period", "frequency": index.freqstr}
            stored |= {"ordinals": self.array(index.asi8)}
        else:
            values = index.to_numpy(dtype=None if isinstance(index.dtype, np.dtype) else object)
            stored = {"type": "index", "dtype": str(index.dtype), "values": self.array(values)}
        return {**stored, "name": self.value(index.name)}


class Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def array(self, stored: dict[str, Any]) -> NDArray[Any]:
        if stored["type"] == "objects":
            items = stored["items"]
            return read_only(np.fromiter(map(self.value, items), dtype=object, count=len(items)))
        # Reading the member to its end is what checks its checksum.
        content = io.BytesIO(self._archive.read(stored["file"]))
        return read_only(np.lib.format.read_array(content, allow_pickle=False))

    def value(self, stored: Any) -> Any:
        if not isinstance(stored, dict):
            return stored
        match stored["type"]:
            case "feature":
                centre, scale = float(stored["centre"]), float(stored["scale"])
                return Feature(stored["column"], stored["category"], centre, scale)
            case "tuple":
                return tuple(map(self.value, stored["items"]))
            case "array" | "objects":
                return self.array(stored)
            case "scalar":
                return self.index(stored["array"])[0]
            case "csr":
                from scipy.sparse import csr_array

                parts = tuple(self.array(stored[n]).copy() for n in ("data", "indices", "indptr"))
                matrix = csr_array(parts, shape=tuple(stored["shape"]))
                matrix.check_format(full_check=True)
                return matrix
            case "missing":
                import pandas as pd

                return pd.NA if stored["name"] == "NA" else pd.NaT
            case name:
                return _AS_TEXT[name][2](stored["text"])

    def index(self, stored: dict[str, Any] | None) -> Any:
        if stored is None or stored["type"] in ("array", "objects"):
            return stored and self.array(stored)
        import pandas as pd

        index: Any
        match stored["type"]:
            case "multi":
                levels = [self.index(level) for level in stored["levels"]]
                places: Any = [self.array(level) for level in stored["codes"]]
                return pd.MultiIndex(levels, places, names=[level.name for level in levels])
            case "range":
                index = pd.RangeIndex(*stored["range"])
            case "categorical":
                kind = pd.CategoricalDtype(self.index(stored["categories"]), stored["ordered"])
                codes: Any = self.array(stored["codes"])
                index = pd.CategoricalIndex(pd.Categorical.from_codes(codes, dtype=kind))
            case "interval":
                left, right = self.index(stored["left"]), self.index(stored["right"])
                index = pd.IntervalIndex.from_arrays(left, right, stored["closed"])
            case "zoned":
                index = pd.DatetimeIndex(self.array(stored["utc"]), tz="UTC")
                index = index.tz_convert(stored["zone"])
            case "period":
                ordinals = self.array(stored["ordinals"])
                index = pd.PeriodIndex.from_ordinals(ordinals, freq=stored["frequency"])
            case _:
                index = pd.Index(self.array(stored["values"]), stored["dtype"], tupleize_cols=False)
        index.name = self.value(stored["name"])
        return index


def _zone_name(zone: datetime.tzinfo) -> str:
    """The zone's name in the time zone database, or else its fixed offset from UTC."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return str(name or datetime.timezone(zone.utcoffset(None) or datetime.timedelta()))
