"""Work that cannot fit in memory is refused, and work within the limits fits.

Each case runs in a process of its own, under a cap on memory and on processor time.
"""

import os
import subprocess
import sys

import pytest
import xlsxwriter

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

GIGABYTES, SECONDS = 3, 60
START = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({GIGABYTES << 30},) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({SECONDS},) * 2)

import numpy as np
import pytest
from scipy import sparse
import maxmargin_cvx as mm

def refused(words, job, *arguments, **options):
    with pytest.raises(mm.DataError, match=words):
        job(*arguments, **options)

def two_rows(d):
    return sparse.csr_array(([1.0, 1.0], ([0, 1], [0, d - 1])), shape=(2, d))
"""


@pytest.fixture
def capped(tmp_path):
    def capped(code, exit_code=0):
        # Each thread's stack and buffers count against the cap, however many cores there are.
        threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-c", START + code]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | threads, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == exit_code, done.stderr
        return done.stderr

    return capped


def solving(file):
    return f"from maxmargin_cvx.cli import main; main(['solve', {file!r}])"


def test_the_cap_holds(capped):
    assert "MemoryError" in capped(f"np.empty({GIGABYTES << 30}, np.uint8)", exit_code=1)


def test_a_libsvm_index_of_a_trillion(capped, tmp_path):
    (tmp_path / "rows").write_text(f"+1 1:1\n-1 {10**12}:1\n")
    message = capped(solving("rows"), exit_code=2)
    assert "line 2" in message
    assert "limit of 33,554,432 features" in message


def test_a_sparse_matrix_of_a_trillion_columns(capped):
    capped("""
X, y = two_rows(10**12), [0, 1]
for job in mm.hard_margin, mm.soft_margin, mm.max_margin, mm.dual, mm.perceptron, mm.SVC().fit:
    refused("8,000.0 GB. The limit is 33,554,432", job, X, y)
refused("The limit is", mm.dual, X.tocoo(), y, kernel="rbf")
refused("The limit is", mm.solve(mm.soft_margin([[0], [1]], y)).predict, X)
""")


def test_the_widest_matrix_that_is_allowed_solves(capped, tmp_path):
    (tmp_path / "rows").write_text(f"-1 1:1\n+1 {2**25}:1\n")
    capped("""
solution = mm.solve(mm.read_data("rows").problem("hard_margin"))
assert solution.coef[[0, 2**25 - 1]] == pytest.approx([-1, 1])
refused("The limit is", mm.soft_margin, two_rows(2**25 + 1), [0, 1])
""")


def test_the_widest_matrix_is_too_wide_for_cvxpy(capped):
    capped("""
for builder in mm.soft_margin, mm.dual:
    refused("34 GB.*limit is 2,097,152", mm.solve, builder(two_rows(2**25), [0, 1]), "clarabel")
""")


def test_one_hot_encoding_a_million_identifiers(capped, tmp_path):
    rows = "".join(f"user{k},{k % 13},{k % 2}\n" for k in range(10**6))
    (tmp_path / "rows").write_text("id,x,y\n" + rows)
    message = capped(solving("rows"), exit_code=2)
    assert "'id' holds 1,000,000 different texts" in message
    assert "--ignore" in message


def test_a_huge_gram_matrix(capped):
    capped("""
X = np.random.default_rng(0).normal(size=(200_000, 2))
problem = mm.dual(X, X[:, 0] > 0, kernel="rbf")
words = "320.0 GB of memory.*limit is 4,000 rows"
for backend in "clarabel", "osqp", "scs", "highs", "piqp":
    refused(words, mm.solve, problem, backend)
refused(words, problem.to_cvxpy)
refused(words, mm.solve, problem.subject_to(lambda v: [v.alpha <= 0.5]))
""")


def test_the_engine_solves_where_the_gram_matrix_would_not_fit(capped):
    capped("""
X = np.random.default_rng(0).normal(size=(40_000, 2))  # its Gram matrix takes 12.8 GB
X[::2] += 8
assert mm.solve(mm.dual(X, np.arange(len(X)) % 2, kernel="rbf", cache_size=100)).is_optimal
""")


def test_a_stray_cell_in_the_far_corner_of_a_workbook(capped, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "rows.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", "y")
    assert "limit" in capped(solving("rows.xlsx"), exit_code=2)


def test_sparse_arff_that_would_be_huge_when_written_out(capped, tmp_path):
    attributes = "".join(f"@attribute x{k} numeric\n" for k in range(50_000))
    (tmp_path / "rows").write_text(f"@relation r\n{attributes}@data\n" + "{0 1}\n" * 50_000)
    assert "Save it in LIBSVM format" in capped(solving("rows"), exit_code=2)
