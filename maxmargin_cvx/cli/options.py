"""The options that several commands share, each declared once in a group."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

File = Annotated[
    Path,
    Argument(
        metavar="FILE", help="CSV or the like, LIBSVM, ARFF, Parquet, Excel, or a .toml problem."
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw it, as .png, .svg or .pdf.")]
Backend = Annotated[str, Option(metavar="NAME", help="See `maxmargin backends`.")]
Tol = Annotated[float, Option(metavar="NUMBER", help="The relative duality gap to prove.")]
TimeLimit = Annotated[float | None, Option(metavar="SECONDS", help="For each solve.")]
Price = Annotated[
    float | None, Option("-C", "--C", metavar="NUMBER", help="The price of slack. [default: 1]")
]
Formulation = Annotated[
    str | None,
    Option(
        "--formulation",
        "-f",
        metavar="NAME",
        help="soft_margin (the default), hard_margin, dual or max_margin.",
    ),
]


@dataclass(frozen=True)
class Reading:
    """How to read any data file. The fields are named as the arguments of `read_data`."""

    label: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The label, by name or position from 1. [default: the last]"),
    ] = None
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeatable.")
    ] = None
    drop_missing: Annotated[
        bool, Option("--drop-missing", help="Leave out the rows with a missing value.")
    ] = False
    header: Annotated[
        int | None, Option(metavar="LINE", help="The line of the column names, or 0 for none.")
    ] = None
    separator: Annotated[
        str | None, Option(metavar="CHARACTER", help="What parts the cells; also tab or space.")
    ] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If not Unicode or Windows-1252.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet.")] = None


@dataclass(frozen=True)
class Training:
    """How a file's columns become classes and features."""

    positive: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="The class +1, against all other values. Repeatable."),
    ] = None
    categorical: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="One-hot encode this column as it is spelled. Repeatable."),
    ] = None
    standardise: Annotated[
        bool,
        Option("--standardise", "--standardize", help="Put columns at mean 0 and deviation 1."),
    ] = False


@dataclass(frozen=True)
class Modelling:
    """The builders' parameters, other than C."""

    no_intercept: Annotated[bool, Option("--no-intercept", help="Hold the intercept at 0.")] = False
    class_weight: Annotated[
        list[str] | None,
        Option(metavar="LABEL=WEIGHT", help="Multiply C for a class (repeatable), or `balanced`."),
    ] = None
    kernel: Annotated[
        str | None, Option(metavar="NAME", help="linear, rbf, poly, sigmoid or precomputed.")
    ] = None
    gamma: Annotated[
        str | None, Option(metavar="NUMBER", help="Of the kernel; also scale (default) or auto.")
    ] = None
    degree: Annotated[int | None, Option(metavar="N", help="Of poly. [default: 3]")] = None
    coef0: Annotated[
        float | None, Option(metavar="NUMBER", help="Of poly and sigmoid. [default: 0]")
    ] = None


def given(group: Any) -> dict[str, Any]:
    """The options of a group that the user set."""
    values = {field.name: getattr(group, field.name) for field in fields(group)}
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a group's fields as the command's own options, and hand the group back whole."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    flat = [parameter for name, parameter in own.items() if name not in groups]
    for group in groups.values():
        flat += inspect.signature(group).parameters.values()

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
