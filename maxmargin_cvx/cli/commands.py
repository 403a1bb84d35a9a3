"""solve, compare, path, predict and backends."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import maxmargin_cvx as mm

from ..backends.table import BACKENDS
from ..display.card import Card
from ..io.catalogue import Entry
from ..io.files import replacing
from . import report
from .folder import connected, folder_fields, folder_text, open_folder
from .options import (
    Backend,
    File,
    Formulation,
    Json,
    Modelling,
    Plot,
    Price,
    Reading,
    TimeLimit,
    Tol,
    Training,
    with_groups,
)
from .output import check_outputs, json_text, remark, show, write_plot
from .task import as_number, comma_separated, open_file, problems

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"maxmargin {version('maxmargin-cvx')}")
        raise Exit


@app.callback()
def maxmargin(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Maximum-margin classification as convex optimisation, with every answer certified."""


@app.command()
@with_groups
def solve(
    file: File,
    reading: Reading,
    training: Training,
    modelling: Modelling,
    formulation: Formulation = None,
    C: Price = None,
    backend: Backend = "auto",
    tol: Tol = 1e-8,
    time_limit: TimeLimit = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the model.")] = None,
    plot: Plot = None,
    in_full: Annotated[
        bool, Option("--all", help="List every coefficient and support vector.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, for a folder.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the hyperplane, its margin and support vectors, and prove them optimal.

    FILE may also be a folder of Parquet files, which Dask reads block by block.
    """
    with connected(scheduler, file):
        if file.is_dir():
            check_outputs([], save=save)
            entry = open_folder(file, reading, training, plot)
        else:
            entry = _open(file, reading, training, save=save, plot=plot)
        (problem,) = problems(entry, [formulation] if formulation else [], C, modelling)
        with _in_terms_of(entry):
            solution = mm.solve(problem, backend, tol, time_limit=time_limit)
        if file.is_dir():
            fields, readable = folder_fields, folder_text
        else:
            fields, readable = report.solution_fields, report.solution_text
        text = json_text(fields(entry, solution)) if as_json else readable(entry, solution, in_full)
        with _then_show(text):
            if save is not None:
                model = replace(solution.classifier, source=entry.examples.source)
                replace(solution, classifier=model).save(save)
            write_plot(solution.plot, plot)


@app.command()
@with_groups
def compare(
    file: File,
    reading: Reading,
    training: Training,
    modelling: Modelling,
    formulations: Annotated[
        list[str] | None,
        Option(
            "--formulation", "-f", metavar="NAME", help="Repeatable. [default: primal and dual]"
        ),
    ] = None,
    backends: Annotated[
        list[str] | None,
        Option("--backend", metavar="NAME", help="Repeatable. [default: all that are installed]"),
    ] = None,
    C: Price = None,
    tol: Tol = 1e-8,
    time_limit: TimeLimit = 30.0,
    as_it_is: Annotated[
        bool, Option("--no-condition", help="Give each backend the data in its own units.")
    ] = False,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Run formulations on backends, and tabulate their time and accuracy."""
    entry = _open(file, reading, training, plot=plot)
    stated = problems(entry, comma_separated(formulations), C, modelling)
    if not formulations and stated[0].name != "dual":
        stated.append(stated[0].restate("dual"))
    names = comma_separated(backends) or None
    comparison = mm.compare(stated, names, tol=tol, time_limit=time_limit, condition=not as_it_is)
    if as_json:
        text = json_text({"runs": list(map(asdict, comparison.rows))} | report.data_fields(entry))
    else:
        text = f"{report.data_text(entry)}\n\n{comparison}"
    with _then_show(text):
        write_plot(comparison.plot, plot)


@app.command()
@with_groups
def path(
    file: File,
    reading: Reading,
    training: Training,
    modelling: Modelling,
    Cs: Annotated[
        list[str] | None,
        Option("-C", "--Cs", metavar="NUMBERS", help="As in 0.1,1,10. [default: from the data]"),
    ] = None,
    formulation: Annotated[
        str | None, Option("--formulation", "-f", metavar="NAME", help="soft_margin or dual.")
    ] = None,
    backend: Backend = "auto",
    tol: Tol = 1e-8,
    time_limit: TimeLimit = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Give a certified solution for each of many values of C."""
    grid = [as_number(C, "-C") for C in comma_separated(Cs)]
    entry = _open(file, reading, training, plot=plot)
    formulation = formulation or ("dual" if math.inf in grid else None)
    (problem,) = problems(entry, [formulation] if formulation else [], None, modelling)
    if problem.name in ("hard_margin", "max_margin"):
        if formulation:
            raise mm.DataError(f"{problem.name} has no C to vary. Use soft_margin or dual.")
        problem = problem.restate("soft_margin")
    with _in_terms_of(entry):
        found = mm.path(problem, grid or None, backend=backend, tol=tol, time_limit=time_limit)
    if as_json:
        solutions = [report.solution_fields(entry, solution) for solution in found.solutions]
        text = json_text({"Cs": found.Cs, "solutions": solutions} | report.data_fields(entry))
    else:
        text = f"{report.data_text(entry)}\n\n{found}"
    with _then_show(text):
        write_plot(found.plot, plot)


@app.command()
@with_groups
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from --save or solution.save.")],
    file: Annotated[Path, Argument(metavar="FILE", help="The rows, with or without labels.")],
    reading: Reading,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV to a file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Classify a file's rows with a saved model. Columns are matched by name."""
    from ..io.prediction import predict_file
    from ..io.table import Layout

    check_outputs([model, file], output=output)
    layout = Layout(
        reading.header, reading.separator, reading.decimal, reading.encoding, reading.sheet
    )
    solution = mm.load(model)
    if not solution.is_optimal:
        remark(f"Warning: {model} holds an attempt that was not proven optimal.")
    found = predict_file(
        solution.classifier, file, layout, reading.label, reading.ignore or (), reading.drop_missing
    )
    if output is not None:
        with replacing(output) as target:
            target.write(f"{report.prediction_csv(found)}\n".encode())
    if as_json:
        show(json_text(report.prediction_fields(found)))
        return
    if output is None:
        show(report.prediction_csv(found))
    for line in report.prediction_remarks(found):
        remark(line)


@app.command()
def backends(as_json: Json = False) -> None:
    """List the solvers, and say which are installed."""
    facts = ("name", "method", "installed", "has_time_limit", "cones", "licence", "install_command")
    if as_json:
        described = [{fact: getattr(b, fact) for fact in facts} for b in BACKENDS.values()]
        show(json_text({"backends": described}))
        return
    rows = [
        (
            backend.name,
            backend.method,
            "yes" if backend.has_time_limit else "none",
            backend.licence,
            "yes" if backend.installed else f"no: {backend.install_command}",
        )
        for backend in BACKENDS.values()
    ]
    header = ("name", "method", "time limit", "licence", "installed")
    note = "The default, auto, is native for every built-in formulation."
    show(Card("Backends", header=header, rows=rows, words=len(header), note=note).text())


def _open(file: Path, reading: Reading, training: Training, **outputs: Path | None) -> Entry:
    check_outputs([file], **outputs)
    entry = open_file(file, reading, training)
    check_outputs([entry.data_file], **outputs)
    return entry


@contextmanager
def _in_terms_of(entry: Entry) -> Iterator[None]:
    try:
        yield
    except mm.NotSeparableError as error:
        raise report.overlap(error, entry.examples) from error


@contextmanager
def _then_show(text: str) -> Iterator[None]:
    """Files are written first, since a closed pipe ends the run. Their failure loses no report."""
    try:
        yield
    finally:
        show(text)
