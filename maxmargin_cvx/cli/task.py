"""From a file and the options to problems. An option is either used or refused."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..formulations import Problem
from ..io.catalogue import Entry, read_entry
from ..io.examples import formulation_name, parameters_of
from .options import Modelling, Reading, Training, flag, given

KERNELS_WITH = {
    "gamma": ("rbf", "poly", "sigmoid"),
    "degree": ("poly",),
    "coef0": ("poly", "sigmoid"),
}


def open_file(path: Path, reading: Reading, training: Training) -> Entry:
    """A problem file, or a data file as a problem file that sets nothing."""
    options = given(reading) | given(training)
    standardise = options.pop("standardise", False)
    if path.suffix.lower() == ".toml":
        if options:
            raise DataError(
                f"{flag(next(iter(options)))} is for data files. "
                f"{path} describes its own data, under [data]."
            )
        entry = read_entry(path)
    else:
        from ..io.reader import read_data

        entry = Entry(str(path), read_data(path, **options), "soft_margin", {}, {}, path)
    return replace(entry, examples=entry.examples.standardised()) if standardise else entry


def problems(
    entry: Entry, formulations: Sequence[str], C: float | None, modelling: Modelling
) -> list[Problem]:
    """One problem per formulation: the options first, then the file's own settings."""
    options = _parameters(C, modelling)
    own_C = 1.0 if "C" in parameters_of(entry.formulation) else math.inf
    settings: dict[str, Any] = {"C": own_C, **entry.parameters, **options}
    kernel = settings.get("kernel", "linear")
    for name, kernels in KERNELS_WITH.items():
        if name in options and kernel not in kernels:
            raise DataError(f"{flag(name)} needs --kernel {' or '.join(kernels)}, not {kernel}.")
    names = list(dict.fromkeys(map(formulation_name, formulations)))
    names = names or [_natural_formulation(entry.formulation, settings)]
    if C is not None and math.inf != C and not any("C" in parameters_of(name) for name in names):
        raise DataError(f"{names[0]} allows no slack, so it has no C. Leave out -C.")
    built = []
    for name in names:
        accepted = parameters_of(name)
        if kernel != "linear" and "kernel" not in accepted:
            raise DataError(f"{name} takes no kernel. Use --formulation dual.")
        if {"class_weight", "sample_weight"} & set(settings) - set(accepted):
            raise DataError(f"Weights price the slack, and {name} allows none.")
        parameters = {key: value for key, value in settings.items() if key in accepted}
        if name == "soft_margin" and C is None and parameters["C"] == math.inf:
            del parameters["C"]
        built.append(entry.examples.problem(name, **parameters))
    return built


def comma_separated(items: Sequence[str] | None) -> list[str]:
    return [part.strip() for item in items or () for part in item.split(",") if part.strip()]


def as_number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise DataError(f"{option} takes a number, not {text!r}.") from None


def _natural_formulation(stated: str, settings: dict[str, Any]) -> str:
    """The file's formulation, unless a kernel or the value of C calls for another."""
    if stated == "dual" or settings.get("kernel", "linear") != "linear":
        return "dual"
    if settings["C"] != math.inf:
        return "soft_margin"
    return "hard_margin" if stated == "soft_margin" else stated


def _parameters(C: float | None, modelling: Modelling) -> dict[str, Any]:
    parameters = given(modelling) | ({} if C is None else {"C": C})
    if parameters.pop("no_intercept", False):
        parameters["fit_intercept"] = False
    if modelling.kernel is not None:
        parameters["kernel"] = modelling.kernel.lower()
    if modelling.gamma not in (None, "scale", "auto"):
        parameters["gamma"] = as_number(str(modelling.gamma), "--gamma")
    if modelling.class_weight:
        parameters["class_weight"] = _class_weight(modelling.class_weight)
    return parameters


def _class_weight(items: list[str]) -> str | dict[str, float]:
    if items == ["balanced"]:
        return "balanced"
    # A comma parts two weights only if both sides are weights: a label may hold one too.
    if all("=" in part for part in comma_separated(items)):
        items = comma_separated(items)
    pairs = [item.rpartition("=") for item in items]
    if not all(label for label, _, _ in pairs):
        raise DataError("--class-weight takes LABEL=WEIGHT, such as yes=3, or balanced.")
    return {label: as_number(weight, "--class-weight") for label, _, weight in pairs}
