"""`compare`: formulations × backends in one table."""

import multiprocessing
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import maxmargin_cvx as mm
from maxmargin_cvx.backends import trials
from maxmargin_cvx.backends.table import installed_backends

Y = np.arange(60) % 2 * 2 - 1
X = np.random.default_rng(4).normal(size=(60, 3)) + 0.5 * Y[:, None]
SOFT = mm.soft_margin(X, Y)


def test_every_formulation_meets_every_backend():
    frame = mm.compare([SOFT, SOFT.restate("dual")]).to_frame()
    assert list(frame.backend) == 2 * installed_backends()
    assert set(frame.formulation) == {"soft_margin", "dual"}
    assert set(frame.status) == {"optimal"}
    assert not frame.isna().any().any()
    np.testing.assert_allclose(frame.objective, mm.solve(SOFT).objective)
    assert (frame.modelling_time + frame.solver_time <= frame.total_time).all()
    assert (frame.support_agreement == 1).all()


def test_the_figures_are_from_before_refinement():
    solution = mm.solve(SOFT, "osqp")
    (row,) = mm.compare(SOFT, "osqp").rows
    distance = np.linalg.norm(solution.backend_run.coef - solution.coef) / solution.norm
    assert row.coef_distance == pytest.approx(distance, rel=1e-3)
    assert row.gap == solution.backend_run.gap > 1e3 * solution.gap


def test_a_kernel_measures_distance_in_its_feature_space():
    kernel = mm.dual(X, Y, kernel="poly", degree=1, gamma=1.0)
    rows = mm.compare([kernel, kernel.subject_to(lambda v: [v.alpha <= 2])], ["scs"]).rows
    solution = mm.solve(kernel, "scs")
    own_beta = ((solution.backend_run.alpha - solution.alpha) * Y) @ X
    assert rows[0].coef_distance == pytest.approx(np.linalg.norm(own_beta) / solution.norm, 1e-2)
    assert rows[1].status == "optimal"


def test_failures_are_rows(monkeypatch):
    monkeypatch.setitem(sys.modules, "piqp", None)
    problems = {
        "overlap": mm.hard_margin(X, Y),
        "signs": SOFT.subject_to(lambda v: [v.beta >= 0]),
        "broken": SOFT.subject_to(lambda v: 1 / 0),
    }
    result = mm.compare(problems, ["native", "clarabel", "piqp"])
    rows = {(row.formulation, row.backend): row for row in result.rows}
    assert rows["overlap", "clarabel"].status == "not_separable"
    assert rows["signs", "native"].status == "refused"
    assert rows["signs", "clarabel"].status == "optimal"
    assert "pip install piqp" in rows["signs", "piqp"].reason
    assert "ZeroDivisionError" in rows["broken", "clarabel"].reason
    assert "No hyperplane separates" in repr(result)
    assert "8 of 9 runs gave no answer" in result.plot(Figure().subplots()).get_title()


def test_a_call_that_never_returns_is_stopped(monkeypatch):
    def endless(variables):
        __import__("time").sleep(600)

    monkeypatch.setattr(trials, "SMALL_ENTRIES", 0)
    before = multiprocessing.active_children()
    with trials.Trials(1e-8, time_limit=0.01) as runner:
        assert runner.run(SOFT.subject_to(endless), "piqp", True).status == "time_limit"
        runner.time_limit = 60
        after = runner.run(SOFT.subject_to(lambda v: [v.beta <= 9]), "piqp", True)
    assert after.solution.objective == pytest.approx(mm.solve(SOFT).objective)
    assert multiprocessing.active_children() == before


def test_conditioning_can_be_turned_off():
    tiny = mm.hard_margin((X + 2 * Y[:, None]) * 1e-9, Y)
    backends = ["osqp", "clarabel", "scs"]
    assert {row.status for row in mm.compare(tiny, backends).rows} == {"optimal"}
    assert "failed" in {row.status for row in mm.compare(tiny, backends, condition=False).rows}


def test_labels_tell_problems_apart_and_stay_text():
    rows = mm.compare([SOFT, SOFT.with_C(2), SOFT.with_C(2)], "native").rows
    assert [row.formulation.removeprefix("soft_margin, ") for row in rows] == [
        *("C=1", "C=2 (1)", "C=2 (2)")
    ]
    result = mm.compare({"<b>$\\x$\x1b[31m": SOFT, "other": SOFT}, "native")
    assert "<b>" not in result._repr_html_()
    assert "\x1b" not in repr(result)
    ax = Figure().subplots()
    assert result.plot(ax) is ax
    ax.figure.draw_without_rendering()


def test_progress_only_when_asked(capsys):
    mm.compare(SOFT, ["native", "scs"])
    assert capsys.readouterr() == ("", "")
    mm.compare(SOFT, ["native", "scs"], progress=True)
    assert "/2" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [{"problems": []}, {"problems": X}, {"backends": ["gurobi"]}, {"backends": []}, {"tol": 0}],
)
def test_bad_arguments(arguments):
    with pytest.raises(mm.DataError):
        mm.compare(**{"problems": SOFT, **arguments})
