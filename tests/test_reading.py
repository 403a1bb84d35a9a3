"""A file as people save it gives the clean rows, or a message with the cause and the place."""

import csv
import gzip
import io
import re
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import maxmargin_cvx as mm

CLEAN = """\
height,age,colour,ill
1.5,30,red,no
1.75,41,green,yes
2.125,52,red,yes
0.5,23,blue,no
1.25,34,green,no
3.5,65,red,yes
"""
X = [
    [1.5, 30, 0, 0, 1],
    [1.75, 41, 0, 1, 0],
    [2.125, 52, 0, 0, 1],
    [0.5, 23, 1, 0, 0],
    [1.25, 34, 0, 1, 0],
    [3.5, 65, 0, 0, 1],
]
Y = ["no", "yes", "yes", "no", "no", "yes"]
BODY = CLEAN.split("\n", 1)[1]
ARFF = """\
% A comment
@RELATION people
@attribute 'height' numeric
@attribute age INTEGER
@attribute colour {red, green, 'blue', pink}
@attribute ill {yes,no}

@data
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="rows.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return mm.read_data(tmp_path / name, **options)

    return read


@pytest.fixture(params=["as a small file", "as a large file"])
def either_way(request, monkeypatch):
    if "large" in request.param:
        monkeypatch.setattr("maxmargin_cvx.io.formats.delimited.LARGE_TEXT", 0)
        monkeypatch.setattr("maxmargin_cvx.io.formats.tidy.PIECE_CHARACTERS", 12)


def each_line(change, text=CLEAN):
    return "".join(change(number, line) + "\n" for number, line in enumerate(text.splitlines()))


def quoted(text):
    return re.sub(r"[^,\n]+", r'"\g<0>"', text)


SAVINGS = {
    "clean": CLEAN,
    "no header": BODY,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": each_line(lambda _, line: "  " + line.replace(",", "   ")),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "decimal commas in quotes": quoted(CLEAN).replace(".", ","),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "byte-order mark, no header": BODY.encode("utf-8-sig"),
    "two byte-order marks": ("\ufeff" + BODY).encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.replace("age", "âge").encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": quoted(CLEAN).replace(",", ", "),
    "blank rows": "\n" + CLEAN.replace("\n0.5", "\n\n  \n,,,\n0.5") + ",,,\n\n",
    "empty columns": each_line(lambda _, line: f",{line},"),
    "a separator ends each data row": each_line(lambda n, line: line + "," * (n > 0)),
    "title": "Survey, 2024\n\n" + CLEAN,
    "title from a spreadsheet": "Survey,,,\nRows,6,,\n,,,\n" + CLEAN,
    "title, no header": "Survey of 2024\n" + BODY,
    "comments": "# made by a script\n# " + CLEAN + "# the end\n",
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "letter case": CLEAN.replace("52,red,yes", "52,RED, Yes "),
    "R's write.csv": each_line(lambda n, line: f'"{n or ""}",{line}'),
    "R's write.table": each_line(lambda n, line: f'"{n}" ' * (n > 0) + line.replace(",", " ")),
    "pandas' numbering": each_line(lambda n, line: f"{n},{line}" if n else ",0,1,2,3"),
    "exponents": CLEAN.replace("30", "3.0E+01"),
    "ARFF": ARFF + BODY,
    "ARFF with quotes": ARFF + BODY.replace("red", " 'red'").replace("blue", '"blue"') + "% end",
    "ARFF, letter case": ARFF + BODY.replace("52,red,yes", "52,RED, Yes "),
    "sparse ARFF": ARFF + BODY.replace("2.125,52,red,yes", "{0 2.125, 1 52}"),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.usefixtures("either_way")
def test_every_way_of_saving_gives_the_same_rows(read, saving):
    data = read(SAVINGS[saving])
    assert data.matrix.tolist() == X
    assert data.y.tolist() == Y


def test_names_travel_into_the_solution(read):
    data = read(CLEAN)
    assert list(data.X) == ["height", "age", "colour=blue", "colour=green", "colour=red"]
    frame = pd.read_csv(io.StringIO(CLEAN))
    for problem in (data.problem("hard"), mm.hard_margin(data.X, data.y)):
        solution = mm.solve(problem)
        assert solution.predict(frame).tolist() == Y
        assert solution.to_frame().index.tolist() == [2, 3, 4, 5, 6, 7]


def test_binary_formats(read, tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN)).set_axis(list("uvwxyz"))
    frame.astype({"colour": "category"}).to_parquet(tmp_path / "rows.parquet")
    with pd.ExcelWriter(tmp_path / "rows.XLSX", engine="xlsxwriter") as book:
        frame.to_excel(book, sheet_name="first", startrow=2, startcol=1)
        frame[:3].to_excel(book, sheet_name="second")
    workbook = mm.read_data(tmp_path / "rows.XLSX")
    zipped = read(gzip.compress(CLEAN.encode()), "rows.csv.gz")
    for data in (mm.read_data(tmp_path / "rows.parquet"), workbook, zipped):
        assert (data.matrix.tolist(), data.y.tolist()) == (X, Y)
    assert workbook.lines.tolist() == [4, 5, 6, 7, 8, 9]
    assert mm.read_data(tmp_path / "rows.XLSX", sheet="second").y.tolist() == Y[:3]


@pytest.mark.parametrize("suffix", ["xls", "xlsb", "ods"])
def test_other_workbooks(suffix):
    """Each holds a title, a blank row, and then the cells of CLEAN."""
    data = mm.read_data(Path(__file__).parent / "workbooks" / f"rows.{suffix}")
    assert (data.matrix.tolist(), data.y.tolist()) == (X, Y)
    assert data.lines.tolist() == [4, 5, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("error", "message"), [("#DIV/0!", "is not a number"), ("#N/A", "missing")]
)
def test_a_formulas_error_means_the_same_in_a_workbook_as_in_csv(read, tmp_path, error, message):
    with pd.ExcelWriter(tmp_path / "rows.xlsx", engine="xlsxwriter") as book:
        pd.read_csv(io.StringIO(CLEAN)).to_excel(book, sheet_name="rows", index=False)
        book.sheets["rows"].write_formula("B4", "=1/0", None, error)
    with pytest.raises(mm.DataError, match=message):
        mm.read_data(tmp_path / "rows.xlsx")
    with pytest.raises(mm.DataError, match=message):
        read(CLEAN.replace("52", error))


@pytest.mark.parametrize("mark", ["?", "NA", "NaN", "n/a", " ? ", "Null", "-"])
@pytest.mark.usefixtures("either_way")
def test_a_row_of_missing_values_is_not_a_blank_row(read, mark):
    text = f"x,y\n1,0\n2,1\n\n{mark},{mark}\n3,0\n{mark},1\n4,1\n5,0\n"
    data = read(text, drop_missing=True)
    assert (data.lines.tolist(), data.rows.tolist()) == ([2, 3, 6, 8, 9], [0, 1, 3, 5, 6])


@pytest.mark.usefixtures("either_way")
def test_lines_survive_blank_dropped_and_broken_rows(read):
    text = 'Title\n\nx,note,y\n1,"a\nb",0\n\n?,c,1\n  \n3,c,1\n4,c,NA\n5,c,0\n'
    with pytest.raises(mm.DataError, match=r"2 rows:\n  line 7: 'x'\n  line 10: 'y'"):
        read(text)
    data = read(text, drop_missing=True, ignore="note")
    assert (data.lines.tolist(), data.rows.tolist()) == ([4, 9, 11], [0, 2, 4])


@pytest.mark.parametrize("ends", [["\r\n"], ["\r"], ["\r\n", "\n"], ["\n"] * 400 + ["\r"]])
@pytest.mark.parametrize("label", ["a", '"a"'])
@pytest.mark.usefixtures("either_way")
def test_lines_are_counted_whatever_ends_them(read, ends, label):
    rows = ["Title", "", "x,y", *[f"1,{label}", "2,b"] * 250, "", "3,b"]
    data = read("".join(row + end for row, end in zip(rows, cycle(ends))))
    assert data.lines.tolist() == [*range(4, 504), 505]
    assert data.classes.tolist() == ["a", "b"]


def test_a_category_of_dropped_rows_alone_is_no_feature(read):
    assert read(CLEAN + ",70,pink,yes\n", drop_missing=True).matrix.tolist() == X


@pytest.mark.parametrize("label", ["age", " AGE", 2, "2", -3])
def test_label_by_name_or_position_against_the_rest(read, label):
    data = read(CLEAN, label=label, positive=["41.0", 65], ignore="colour,ill")
    assert data.classes.tolist() == ["not (41 or 65)", "41 or 65"]
    assert np.flatnonzero(data.is_positive).tolist() == [1, 5]
    assert data.features == ("height",)


def test_positive_turns_the_hyperplane_round(read):
    usual, turned = read(CLEAN), read(CLEAN, positive="NO")
    coef = mm.solve(usual.problem()).coef
    assert mm.solve(turned.problem()).coef == pytest.approx(-coef)
    assert mm.solve(mm.soft_margin(turned.X, turned.y)).coef == pytest.approx(-coef)
    assert mm.solve(turned.problem()).predict(usual.X).tolist() == Y


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1,234.5", "12", "2,000"], {}, [1234.5, 12, 2000]),
        (["1.234,5", "12", "2.000"], {}, [1234.5, 12, 2000]),
        (["1 234,5", "−12", "2"], {}, [1234.5, -12, 2]),
        (["1,234", "12", "2,000"], {"decimal": "."}, [1234, 12, 2000]),
        (["1,234", "12", "2,000"], {"decimal": ","}, [1.234, 12, 2]),
        (["TRUE", "false", "True"], {}, [1, 0, 1]),
    ],
)
@pytest.mark.usefixtures("either_way")
def test_spellings_of_numbers(read, cells, options, values):
    text = "x;y\n" + "".join(f"{cell};{k % 2}\n" for k, cell in enumerate(cells))
    assert read(text, **options).matrix[:, 0].tolist() == values


def test_all_text_with_and_without_a_header(read):
    rows = "x,s,e\nb,s,p\nx,y,e\nb,y,p\nx,s,p\nb,s,e\n"
    assert read(rows).matrix.shape == read("cap,skin,class\n" + rows).matrix.shape == (6, 4)


@pytest.mark.usefixtures("either_way")
def test_categorical_keeps_values_as_spelled(read):
    data = read("gene,zip,y\nAA,10,0\nAa,020,1\naa,10,1\n", categorical=["gene", "zip"])
    assert data.features == ("gene=AA", "gene=Aa", "gene=aa", "zip=020", "zip=10")


def test_positions_count_the_files_empty_columns(read):
    assert read(",1,,7,0\n,2,,8,1\n,3,,9,1\n", ignore=2).matrix.tolist() == [[7], [8], [9]]


def test_long_columns(read):
    rows = "".join(f"{k},5;{'ab'[k % 2]};{k % 3 == 0}\n" for k in range(60_000))
    data = read("x;k;y\n" + rows)
    assert data.matrix[[0, -1]].tolist() == [[0.5, 1, 0], [59999.5, 0, 1]]
    assert data.is_positive.sum() == 20_000
    with pytest.raises(mm.DataError, match="line 60002, column 'x': '1O'"):
        read("x;k;y\n" + rows + "1O;a;True")


def test_many_categories_stay_sparse(read):
    text = "x,town,y\n" + "".join(f"{k},t{k % 3000},{k % 2}\n" for k in range(1, 9001))
    data = read(text)
    assert sparse.issparse(data.X)
    assert (data.X.shape, data.X.nnz) == ((9000, 3001), 18000)
    assert data.X[41, data.features.index("town=t42")] == 1


MANY = "".join(f"{k},{k % 7},{'ab'[k % 2]}\n" for k in range(10, 30))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (" \n", {}, "is empty"),
        ("a,b\n", {}, "no data rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", {}, "is not text"),
        (CLEAN.replace("52", "5z"), {}, "line 4, column 'age': '5z' is not a number"),
        (BODY.replace("30", "3o"), {}, "line 1, column 'column 2': '3o' is not a number"),
        ("oops,a\n1,b\n2,a\n3,b\n4,a\n", {}, "line 1, column 'column 1': 'oops'"),
        (CLEAN.replace("ill\n", "ill\nm,years,,\n"), {}, "line 2.*row of units"),
        (CLEAN.replace("52", "1e999"), {}, "line 4, column 'age'.*infinite"),
        ("x,y\n5%,0\n7%,1\n9%,1\n", {}, "line 2, column 'x': '5%' is not a number"),
        ("x;y\n1,234;0\n2,500;1\n", {}, "line 2.*decimal or as thousands.*--decimal"),
        ("x;y\n1,5;0\n2,5;1\n3.5;1\n", {}, "line 4.*decimal mark"),
        (CLEAN.replace("1.75", "1,75"), {}, "line 3 has 5 cells, but the table has 4"),
        (CLEAN[:-9], {}, "line 7 has 2 cells"),
        ('x,y,n\n1,0,a\n2,1,"b\n3,0,c\n4,1,d\n', {"ignore": "n"}, "line 3 opens a quote"),
        ("2019,2020,class\n" + MANY, {}, "line 1 could be the header.*--header 1"),
        (each_line(lambda n, line: f"p{n},{line}", MANY), {}, "identifier.*\n.*--ignore"),
        ("colour,ill\n" + "red,ill\nblue,well\n" * 4, {}, "line 1 could be the header"),
        ("g,y\nAA,0\nAa,1\naa,1\n", {}, "line 3.*one category or two"),
        (CLEAN.replace("23,blue,no", "23,blue,np"), {}, r"'np' \(line 5\).*\n.*--positive"),
        (CLEAN.replace("yes", "no"), {}, "only one class"),
        (CLEAN, {"positive": "maybe"}, "never holds 'maybe'"),
        (CLEAN, {"label": "hieght"}, "Did you mean 'height'"),
        (CLEAN, {"ignore": 0}, "numbered from 1 to 4"),
        (CLEAN, {"label": "ill", "ignore": 4}, "both the label and ignored"),
        (CLEAN, {"encoding": "klingon"}, "is not text in klingon"),
        ("y\n0\n1\n", {}, "at least one feature"),
        (ARFF + BODY.replace("blue", "blew"), {}, "line 12.*'blew' is not among the declared"),
        (ARFF + BODY.replace("52", "?"), {}, "line 11: 'age'"),
        ("1 1:2\n\n-1 1:x\n", {}, "line 3: '1:x' is not index:value"),
        ("1 1:2\n-1 1:3\n-1 4\n", {}, "line 3: '4' is not index:value"),
        ("1 1:2\n-1 1000000000000:1\n", {}, "line 2.*past the limit"),
        ("1 1:2\n-1 2:1 2:3\n", {}, "line 2: '2:3' repeats an index"),
        ("1 1:2\n-1 2:nan\n", {}, "line 2: '2:nan' is missing"),
        ("1 1:2\n1:3 2:1\n-1 1:1\n", {}, "line 2 has no label"),
        ("1 1:2\n-1 1:3\n", {"label": 1}, "LIBSVM format"),
    ],
)
@pytest.mark.usefixtures("either_way")
def test_faults_are_named(read, text, options, message):
    with pytest.raises(mm.DataError, match=message):
        read(text, **options)


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.parquet", "rows.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(mm.DataError, match=name):
        read(CLEAN, name)


def test_the_header_can_be_stated(read):
    assert read("2019,2020,class\n" + MANY, header=1).features == ("2019", "2020")
    assert len(read("2019,2020,class\n" + MANY, header=0, positive="a").rows) == 21


def test_libsvm_with_comments_and_empty_rows(read):
    data = read("# made up\n+1 qid:3 4:2 1:.5 # note\n\n-1\r\n1.0\t2:-1e2 \n", ignore=4)
    assert data.X.toarray().tolist() == [[0.5, 0, 0, 0], [0, 0, 0, 0], [0, -100, 0, 0]]
    assert (data.y.tolist(), data.lines.tolist()) == ([1, -1, 1], [2, 4, 5])


@given(st.text(st.characters(categories=["L", "S"], min_codepoint=128), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, word):
    path = tmp_path_factory.mktemp("utf8") / "rows"
    path.write_text(f"x,y\n1,0\n2,{word}a\n", encoding="utf-8")
    assert mm.read_data(path).classes[1] == word + "a"


FLOATS = st.floats(-1e30, 1e30, allow_subnormal=False)
MATRICES = arrays(float, st.tuples(st.integers(2, 9), st.integers(1, 4)), elements=FLOATS)


@given(MATRICES, st.sampled_from(",;\t|"), st.booleans(), st.sampled_from([0, 1, 2]))
def test_what_the_csv_module_writes_is_read_exactly(tmp_path_factory, matrix, mark, header, quotes):
    path, labels = tmp_path_factory.mktemp("csv") / "rows", np.arange(len(matrix)) % 2
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, delimiter=mark, quoting=quotes)
        writer.writerows([["a", "b, c", "d;e", 'f"', "g"][: matrix.shape[1] + 1]] * header)
        writer.writerows([*row, y] for row, y in zip(matrix.tolist(), labels.tolist(), strict=True))
    data = mm.read_data(path)
    assert (data.matrix.tolist(), data.y.tolist()) == (matrix.tolist(), labels.tolist())


@given(MATRICES, st.booleans())
def test_what_scikit_learn_writes_is_read(tmp_path_factory, matrix, zero_based):
    path = tmp_path_factory.mktemp("svm") / "rows"
    matrix[0, 0] = matrix[-1, -1] = 1
    dump_svmlight_file(matrix, np.arange(len(matrix)) % 2, str(path), zero_based=zero_based)
    np.testing.assert_allclose(sparse.csr_array(mm.read_data(path).X).toarray(), matrix, 1e-15)


@given(st.sampled_from(sorted(SAVINGS)), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, saving, data):
    content = SAVINGS[saving]
    content = content.encode() if isinstance(content, str) else content
    start = data.draw(st.integers(0, len(content)))
    junk = data.draw(st.text(",;\"'\n {}:.@#%a1\\", max_size=3)).encode()
    path = tmp_path_factory.mktemp("damaged") / "rows"
    path.write_bytes(content[:start] + junk + content[start + data.draw(st.integers(0, 200)) :])
    try:
        examples = mm.read_data(path, drop_missing=True)
    except mm.DataError:
        return
    assert np.isfinite(examples.matrix).all()
    assert len(examples.matrix) == len(examples.y) == len(examples.lines)
