"""Weka's ARFF: declared attributes, then rows that are CSV in single or double quotes."""

import re
from dataclasses import replace

import pyarrow as pa

from ...errors import DataError
from ..cells import spellings
from ..spelling import category_key
from ..table import Column, Table, unique_names
from .delimited import split_rows
from .grid import without_blank_rows

# Sparse rows are written out in full. Larger sparse data belongs in LIBSVM format.
MOST_SPARSE_CELLS = 20_000_000

_QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^,\s][^,]*")


def is_arff(text: str) -> bool:
    return re.search(r"(?im)^[ \t]*@(relation|attribute)\s", text) is not None


def read_arff(text: str, origin: str) -> Table:
    marker = re.search(r"(?im)^[ \t]*@data\b.*\n?", text)
    if marker is None:
        raise DataError(f"{origin} has ARFF attributes, but no @data line.")
    header, body = text[: marker.end()].split("\n"), text[marker.end() :]
    names, nominal = _attributes(header, origin)
    if "%" in body:
        body = re.sub(rf"({_QUOTED})|%.*", r"\1", body)
    if not body.strip():
        raise DataError(f"{origin} has no data rows.")
    if "{" in body:
        body = _written_out(body, [nominal.get(name, ["0"])[0] for name in names], origin)
    if "'" in body and '"' in body:
        body = re.sub(_QUOTED, lambda match: _quoted(_unquoted(match[0])), body)
    separator = "," if "," in body else "\t"
    quote = "'" if "'" in body else '"'
    split = split_rows(
        "\n".join(header) + body, origin, len(header), len(names), separator, quote, "\\"
    )
    columns, lines = without_blank_rows(*split)
    by_name = dict(zip(names, columns, strict=True))
    table = Table(origin, by_name, len(lines), lines, nominal=frozenset(nominal))
    checked = {name: _as_declared(table, name, declared) for name, declared in nominal.items()}
    return replace(table, columns=by_name | checked)


def _as_declared(table: Table, name: str, declared: list[str]) -> Column:
    """A nominal column, in which a slip of case or spacing stands for the one value it can be."""
    column, values = spellings(table, name), []
    for code, value in enumerate(column.values):
        if value not in declared:
            alike = [other for other in declared if category_key(other) == category_key(value)]
            if len(alike) != 1:
                row = int((column.codes == code).argmax())
                raise table.fault(row, name, f"{value!r} is not among the declared {declared}.")
            table.notes.append(f"In {name!r}, read {value!r} as {alike[0]!r}.")
            value = alike[0]
        values.append(value)
    return pa.array(values, pa.string()).take(pa.array(column.codes, mask=column.codes < 0))


def _attributes(header: list[str], origin: str) -> tuple[list[str], dict[str, list[str]]]:
    """The attributes' names, and the values of the nominal ones."""
    found = []
    for number, line in enumerate(header, start=1):
        if line.lstrip().lower().startswith("@attribute"):
            match = _ATTRIBUTE.match(line)
            if match is None or match[2].lower() == "relational":
                raise DataError(f"{origin}, line {number}: cannot use the attribute {line!r}.")
            found.append((_unquoted(match[1]), match[2]))
    if not found:
        raise DataError(f"{origin} declares no @attribute.")
    names = unique_names([name for name, _ in found])
    return names, {
        name: [_unquoted(value) for value in _VALUE.findall(kind[1:-1])] or [""]
        for name, (_, kind) in zip(names, found, strict=True)
        if kind.startswith("{")
    }


def _written_out(body: str, defaults: list[str], origin: str) -> str:
    """Each sparse row, such as {0 1.5, 3 yes}, as an ordinary one."""
    if body.count("{") * len(defaults) > MOST_SPARSE_CELLS:
        raise DataError(
            f"{origin} is sparse ARFF with more than {MOST_SPARSE_CELLS:,} cells. "
            "Save it in LIBSVM format, which stays sparse."
        )
    zeros = [value if value == "0" else _quoted(value) for value in defaults]

    def expand(row: re.Match[str]) -> str:
        cells = zeros.copy()
        for entry in re.findall(rf"(?:{_QUOTED}|[^,])+", row[1].strip()):
            pair = re.fullmatch(r"\s*(\d+)\s+(.+)", entry)
            if pair is None or int(pair[1]) >= len(cells):
                raise DataError(f"{origin}: {entry!r} is not an attribute's number and a value.")
            cells[int(pair[1])] = pair[2]
        return ",".join(cells)

    return re.sub(r"(?m)^[ \t]*\{([^\n}]*)\}[ \t]*$", expand, body)


def _unquoted(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]).strip() if value[0] in "'\"" else value


def _quoted(value: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", value) + "'"
