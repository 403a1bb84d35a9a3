"""A column's cells as numbers or as categories. What is neither is an error that names the cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Indices, Mask, Vector, spaced
from ..data.features import LARGEST_VALUE
from ..errors import DataError
from .spelling import (
    AMBIGUOUS,
    ANY_NUMBER,
    GROUP_MARKS,
    MISSING,
    MISSING_AS_WRITTEN,
    NO_NUMBER,
    category_key,
    number_pattern,
    other_mark,
)
from .table import Column, Table

_AMOUNT = r"^[+−-]?\s*([$€£¥]\s*[+−-]?\d[\d.,]*|\d[\d.,]*\s*[%$€£¥])$"
_WITH_UNIT = r"^[+−-]?\d[\d.,]*\s*[\pL°/²³]{1,6}$"
# "1st", "2nd" and "3rd" are categories. Past this many such values, they are measurements.
_MOST_ORDINALS = 8
_TRUTH = ("true", "false")
_SAMPLED_CELLS = 50_000
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


@dataclass(frozen=True, eq=False)
class Categories:
    """Row i holds `values[codes[i]]`, or nothing where the code is −1."""

    values: list[Any]
    codes: Indices

    def take(self, rows: Indices) -> "Categories":
        """These rows, all of which hold a value, without the values that none of them holds."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        return Categories(
            [self.values[k] for k in np.flatnonzero(used)], (used.cumsum() - 1)[codes]
        )


def decimal_mark(columns: list[Column]) -> str:
    """The mark that most cells use, of those that can be read in only one way."""
    text = [column for column in columns if _is_text(column)]
    if not text:
        return "."
    whole = pa.chunked_array(text)
    if len(whole) > _SAMPLED_CELLS * 100:
        rows = pa.array(spaced(len(text[0]), max(_SAMPLED_CELLS // len(text), 10)))
        whole = pa.chunked_array([column.take(rows) for column in text])
    sample = pc.utf8_trim_whitespace(whole.take(spaced(len(whole), _SAMPLED_CELLS)))
    if not _matches(sample, ",").any():
        return "."
    commas, points = (_matches(sample, number_pattern(mark)).sum() for mark in ",.")
    return "," if commas > points else "."


def numbers(table: Table, name: str, *, or_text: bool = False) -> Vector | None:
    """The column as floats, with NaN where one is missing. None if it is text and may be."""
    column = table.columns[name]
    if _is_text(column):
        values = _plain_numbers(column, table.decimal)
        if values is None:
            values = _spelled_numbers(table, name, or_text)
        if values is None:
            return None
    elif any(is_kind(column.type) for is_kind in _NUMERIC_TYPES):
        values = _to_numpy(column.cast(pa.float64(), safe=False))
    else:
        raise DataError(
            f"{table.origin}, column {name!r} holds {column.type} values, which are neither "
            "numbers nor text. Convert it, or leave it out with --ignore."
        )
    if (too_large := np.abs(values) > LARGEST_VALUE).any():
        row = int(too_large.argmax())
        cause = f"{column[row].as_py()!r} is infinite or past the limit of {LARGEST_VALUE:g}."
        raise table.fault(row, name, cause)
    return values


def truth_values(column: Column) -> Vector | None:
    """1 and 0 for a column of nothing but true and false."""
    if pa.types.is_boolean(column.type):
        return _to_numpy(column.cast(pa.float64()))
    if not _is_text(column) or (column[0].as_py() or "").strip().lower() not in _TRUTH + MISSING:
        return None
    words, codes = _distinct(column)
    is_true, is_absent = _among(words, ("true",)), _among(words, MISSING)
    if not (is_absent | _among(words, _TRUTH)).all():
        return None
    return np.append(np.where(is_absent, np.nan, is_true), np.nan)[codes]


def spellings(table: Table, name: str) -> Categories:
    """The column's values exactly as they are spelled, but for padding."""
    words, codes = _distinct(table.columns[name])
    absent = _among(words, ("", "?") if name in table.nominal else MISSING)
    unpadded = pc.if_else(pa.array(absent), None, words).dictionary_encode()
    return Categories(unpadded.dictionary.to_pylist(), np.append(_codes(unpadded), -1)[codes])


def merged(column: Categories) -> Categories:
    """One category for all spellings of a value, under the commonest of them."""
    counts = np.bincount(column.codes + 1, minlength=len(column.values) + 1)[1:]
    keys = [category_key(value) for value in column.values]
    commonest: dict[str, str] = {}
    for position in np.argsort(-counts, kind="stable").tolist():
        commonest.setdefault(keys[position], column.values[position])
    code_of = {key: code for code, key in enumerate(commonest)}
    recode = np.array([*(code_of[key] for key in keys), -1])
    return Categories(list(commonest.values()), recode[column.codes])


_NUMERIC_TYPES = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_boolean,
    pa.types.is_null,
)


def _plain_numbers(column: Column, decimal: str) -> Vector | None:
    """The quick way, for a column in which every cell is an ordinary number or missing."""

    def convert(cells: Column) -> Vector | None:
        if decimal == ",":
            validity, offsets, text = cells.buffers()
            swapped = pa.py_buffer(text.to_pybytes().translate(_SWAP_MARKS))
            buffers = [validity, offsets, swapped]
            cells = pa.Array.from_buffers(cells.type, len(cells), buffers, offset=cells.offset)
        if (values := _floats(cells)) is not None:
            return values
        cells = pc.ascii_trim_whitespace(cells)
        return _floats(pc.if_else(pc.is_in(cells, pa.array(MISSING_AS_WRITTEN)), None, cells))

    # A conversion that fails in every cell is slow, so a few cells go first.
    if len(column) > 1000 and convert(column.take(np.arange(50))) is None:
        return None
    return convert(column)


def _spelled_numbers(table: Table, name: str, or_text: bool) -> Vector | None:
    words, codes = _distinct(table.columns[name])
    present = ~_among(words, MISSING + NO_NUMBER)
    valid = _matches(words, number_pattern(table.decimal))

    def fault(among: Mask, cause: str) -> DataError:
        row = int(np.append(among, False)[codes].argmax())
        return table.fault(row, name, f"{words[codes[row]].as_py()[:60]!r} {cause}")

    if (stray := present & ~valid).any():
        numeric = _matches(words, ANY_NUMBER)
        counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
        if or_text and not _is_measurement(words, counts, numeric, present):
            return None
        if not (stray & ~numeric).any():
            raise fault(
                stray,
                f"does not use the file's decimal mark, {table.decimal!r}. "
                "Use one mark throughout, or name the right one with --decimal.",
            )
        advice = "Correct the cell."
        if or_text:
            advice += " If the column holds categories, name it in --categorical."
        if table.lines is not None and np.append(stray, False)[codes[0]]:
            advice += " If this line is the header, give --header; delete a row of units."
        raise fault(stray & ~numeric, f"is not a number. {advice}")

    grouped = _matches(words, f"[{other_mark(table.decimal)}]") & valid
    if grouped.any() and not table.decimal_given and _matches(words, AMBIGUOUS)[grouped].all():
        raise fault(
            grouped,
            "can be read as a decimal or as thousands. "
            "Name the decimal mark with --decimal . or --decimal ,",
        )
    digits = pc.if_else(pa.array(valid), words, None)
    digits = pc.replace_substring_regex(digits, f"[{GROUP_MARKS}{other_mark(table.decimal)}]", "")
    digits = pc.replace_substring(pc.replace_substring(digits, ",", "."), "−", "-")
    return np.append(_to_numpy(digits.cast(pa.float64())), np.nan)[codes]


def _is_measurement(words: Column, counts: Indices, numeric: Mask, present: Mask) -> bool:
    """Whether numbers make up half of the cells, or half of the different values."""
    numeric = numeric | _matches(words, _AMOUNT)
    if (with_unit := _matches(words, _WITH_UNIT)).sum() > _MOST_ORDINALS:
        numeric |= with_unit
    others = present & ~numeric
    return bool(counts[numeric].sum() >= counts[others].sum() or numeric.sum() > others.sum())


def _is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _distinct(column: Column) -> tuple[Column, Indices]:
    """The different cells without their padding, and each row's place among them."""
    encoded = column.dictionary_encode()
    return pc.utf8_trim_whitespace(encoded.dictionary.cast(pa.string())), _codes(encoded)


def _codes(encoded: Column) -> Indices:
    return np.asarray(encoded.indices.fill_null(-1), dtype=np.intp)


def _floats(cells: Column) -> Vector | None:
    try:
        return _to_numpy(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _to_numpy(floats: Column) -> Vector:
    return np.asarray(floats.to_numpy(zero_copy_only=False))


def _matches(words: Column, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(words, pattern).fill_null(False), dtype=bool)


def _among(words: Column, choices: tuple[str, ...]) -> Mask:
    return np.asarray(pc.is_in(pc.utf8_lower(words), pa.array(choices)), dtype=bool)
