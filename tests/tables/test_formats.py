import bz2
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy.sparse import csr_array

from bco_gym import InputError
from bco_gym.tables import limits

NUMBERS = np.array(
    [[3.5, 0, 41, 2.25], [1, -2.5, 17, 0.5], [0, 7.25, 29, -3], [8, 1, 0, 4], [2.75, 4, 33, 1.5]]
)
FRAME = pd.DataFrame(NUMBERS, columns=["a", "b", "c", "y"])
CSV = FRAME.to_csv(index=False)
LINES = CSV.splitlines()
EUROPEAN = CSV.replace(",", ";").replace(".", ",")
LIBSVM = "".join(
    f"{y} " + " ".join(f"{j}:{x}" for j, x in enumerate(row, 1) if x) + "\n" for *row, y in NUMBERS
)
ARFF_HEAD = "% Five rows\n@RELATION r\n" + "".join(f"@attribute {n} integer % cm\n" for n in FRAME)
SPARSE_ROWS = ("{" + ",".join(f"{j} {x}" for j, x in enumerate(r) if x) + "}" for r in NUMBERS)


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(files):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)

    return written(write)


def arff(rows, head=ARFF_HEAD):
    return head + "@data\n" + "\n".join(rows)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


CELLS = [list(FRAME), *NUMBERS.tolist()]
FORMS = {
    "semicolons": EUROPEAN,
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", " | "),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "spaces": "\n".join("  " + line.replace(",", "   ") + " " for line in LINES),
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "spaces and one tab": "\n".join(line.replace(",", "\t", 1).replace(",", " ") for line in LINES),
    "from numpy": "# " + CSV.replace(",", " "),
    "from R": "\n".join(f'"{i}",' * bool(i) + line for i, line in enumerate(LINES)),
    "from pandas": FRAME.to_csv(),
    "joined files": "\n".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old mac": CSV.replace("\n", "\r"),
    "typographic minus": CSV.replace("-", "−"),
    "title": f"Results, by y\n\n{CSV}",
    "padded title": f"Study,,,\nRows,5,,\n{CSV}",
    "separator line": f"sep=;\n{EUROPEAN}",
    "note": f"{CSV}\nSource: a survey\n",
    "empty rows": "\n\n".join(LINES) + "\n,,,\n" * 40,
    "empty last column": CSV.replace("\n", ",\n"),
    "capitals": CSV.upper(),
    "quoted": "\n".join('"' + line.replace(",", '", "') + '"' for line in LINES),
    "currency": FRAME.assign(c=[f"${c:,.0f}" for c in FRAME.c * 1024]).to_csv(index=False),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped({"t.csv": CSV}),
    "zip from a Mac": zipped({"d/": "", "d/t.csv": CSV, "__MACOSX/d/._t.csv": "\0"}),
    "units below the names": CSV.replace("\n", "\nm,kg/m3,%,-\n", 1),
    "two levels of names": FRAME.set_axis(pd.MultiIndex.from_product([FRAME, ["ABC"]]), axis=1)
    .set_axis(pd.date_range("2024-01-01", periods=5, name="Date"))
    .to_csv(),
    "arff": arff(LINES[1:]),
    "sparse arff": arff(SPARSE_ROWS),
    "arff with ranges": arff(LINES[1:], ARFF_HEAD.replace("% cm", "[1,10]")),
    "arff with tabs": arff(LINES[1:]).replace(",", "\t").replace(" ", "\t"),
    "arff with closing commas": arff(f"{line}," for line in LINES[1:]),
    "arff with comments": arff(f"{line} % it's a row, {{}}\n% too" for line in LINES[1:]),
    "parquet": FRAME.set_axis([9, 4, 7, 1, 5])
    .assign(seen=[[1]] * 5)[["seen", *FRAME]]
    .to_parquet(),
    "xlsx": workbook(cover=[["Results"]], data=[["Results"], [], *([None, *r] for r in CELLS)]),
    "npy with names": written(
        lambda file: np.save(file, FRAME.to_records(index=False).astype([(n, "f8") for n in FRAME]))
    ),
    "data frame": FRAME,
    "data frame of text": FRAME.astype(str),
    "arrow": pa.table(FRAME),
}
UNNAMED = {
    "libsvm": (LIBSVM, None),
    "libsvm in bzip2": (bz2.compress(f"# Five rows\r{LIBSVM}".encode()), None),
    "libsvm with comments": (f"# 1,2\n\n#\n{LIBSVM}", None),
    "npy": (written(lambda file: np.save(file, NUMBERS)), 4),
    "matrix": (NUMBERS, "last"),
    "pair": ((NUMBERS[:, :3], NUMBERS[:, 3]), None),
    "pair of lists": ((NUMBERS[:, :3].tolist(), NUMBERS[:, 3].tolist()), None),
    "pair from pandas": ((FRAME[["a", "b", "c"]], FRAME.y), None),
    "sparse pair": ((csr_array(NUMBERS[:, :3]), NUMBERS[:, 3:]), None),
}


def assert_is_the_table(table):
    features = NUMBERS[:, :3]
    np.testing.assert_allclose(table.features, (features - features.mean(0)) / features.std(0))
    assert table.target.tolist() == NUMBERS[:, 3].tolist()


@pytest.mark.parametrize("target", ["y", "last"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(read, form, target):
    table = read(FORMS[form], target)
    assert_is_the_table(table)
    assert (table.digest == read(CSV).digest) == (form != "currency")  # That has other amounts.
    assert "".join(table.facts.columns).lower() == "abc"


@pytest.mark.parametrize("form", UNNAMED)
def test_so_does_every_form_without_names(read, form):
    assert_is_the_table(read(*UNNAMED[form]))


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "año;tamaño;peso;daño"),
        ("cp1250", "długość;masa;wiek;głębokość"),
        ("cp1251", "длина;масса;возраст;урожай"),
        ("cp932", "長さ;深さ;重さ;収量"),
    ],
)
def test_names_in_a_code_page(read, encoding, names):
    content = EUROPEAN.replace("a;b;c;y", names).encode(encoding)
    *columns, target = names.split(";")
    assert read(content, target).facts.columns == columns
    assert read(content + b"1;2;3;4\n" * 500, "last").facts.target == target
    assert read(content, "last", encoding=encoding).facts.columns == columns


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-be", "utf-32"])
def test_a_currency_sign_alone_tells_no_code_page(read, encoding):
    assert read("x;y\n£5;1\n£7;0\n£2;4\n".encode(encoding)).facts.columns == ["x"]


def test_a_letter_far_down_counts_and_a_wrong_encoding_is_named(read):
    content = ("x,y\n" + "1.5,tea\n2.5,tea\n" * 20_000 + "3,café\n").encode("cp1252")
    assert read(content).facts.classes == ("café", "tea")
    for encoding, message in (("utf-8", "can't decode.*--encoding"), ("x", "Unknown --encoding")):
        with pytest.raises(InputError, match=message):
            read(content, encoding=encoding)


@pytest.mark.parametrize("separator", " \t|")
def test_decimal_commas_do_not_pass_for_separators_in_a_narrow_table(read, separator):
    rows = "".join(f"{row},5{separator}{row % 7},25\n" for row in range(30))
    for head in (f"x{separator}y\n", ""):
        assert read(head + rows, "last").target[:2].tolist() == [0.25, 1.25]


@pytest.mark.parametrize(("mark", "name"), [(";", "semicolon"), ("\t", "tab"), ("|", "bar")])
def test_rows_that_line_up_at_their_commas_too_are_not_guessed_at(read, mark, name):
    places = ["Rome, IT", "Paris, FR", "Bonn, DE"] * 10
    rows = "".join(f"{place}{mark}{row % 7},{row % 4 + 1}\n" for row, place in enumerate(places))
    with pytest.raises(InputError, match=f"Give --separator {name} or --separator comma"):
        read(rows, "last")
    assert read(rows, "last", separator=name).target[:2].tolist() == [0.1, 1.2]
    assert read(f"city,code,y\n{rows}", "last").target[:2].tolist() == [1, 2]


def test_commas_in_many_titles_do_not_count(read):
    rows = "".join(f"{row},5;{row % 3};{row % 7},25\n" for row in range(30))
    titles = "One title, of many, above\n" * 9
    assert read(f"{titles}a;b;y\n{rows}", "last").facts.columns == ["a", "b"]


def test_a_date_and_a_time_are_no_libsvm(read):
    rows = (f"2020-01-01 10:00:0{row}\t{row * row}.5\t{row % 3}\n" for row in range(9))
    assert read("".join(rows), "last").facts.left_out == {"column 1": "dates"}


def test_parquet_may_repeat_a_name(read):
    table = pa.table(list(NUMBERS.T), names=["a", "b", "a", "y"])
    assert_is_the_table(read(written(lambda file: parquet.write_table(table, file))))


@pytest.mark.parametrize("stored", [pd.DataFrame.to_parquet, pa.table])
def test_the_index_of_a_frame_is_not_its_last_column(read, stored):
    shuffled = FRAME.set_axis([9, 4, 7, 1, 5])
    assert_is_the_table(read(stored(shuffled), "last"))
    named = stored(shuffled.rename_axis("patient"))
    assert_is_the_table(read(named, "last", ignore=["patient"]))
    assert read(named, "patient").target.tolist() == [9, 4, 7, 1, 5]


def test_a_merged_cell_holds_for_all_its_rows(read):
    frame = FRAME.assign(g=list("ppqqq"), k=[1, 1, 4, 4, 6])
    merged = read(written(frame.set_index(["g", "k"]).to_excel))
    clean = read(frame[["g", "k", *FRAME]])
    assert (merged.digest, merged.facts.filled) == (clean.digest, {})


@pytest.mark.parametrize(
    ("saved", "filled"), [("><f>B2</f><v>0</v>", {}), (' t="str"><f>B2</f><v/>', {"a": 1})]
)
def test_a_formula_needs_a_saved_value(read, saved, filled):
    book = workbook(data=[*CELLS[:3], ["=B2", *CELLS[3][1:]], *CELLS[4:]])
    with pytest.raises(InputError, match="formula in cell A4 has no saved value"):
        read(book)
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    computed = {n: re.sub(r"><f>B2</f>.*?(?=</c>)", saved, part) for n, part in parts.items()}
    assert read(zipped(computed)).facts.filled == filled


def test_bins_from_pandas_are_categories(read):
    frame = FRAME.assign(bin=pd.cut(FRAME.c, [-1, 20, 50]))
    assert read(frame).facts.encoded == {"bin": ["(20, 50]"]}


def test_libsvm_may_start_with_rows_of_zeros(read):
    assert read(f"1\n-1 \n{LIBSVM}", None).facts.rows == 7


def test_arff_with_quotes_gaps_and_sparse_classes(read):
    head = """@relation 'a b'
        @attribute 'a, %' real
        @attribute k{ 5%, 'it\\'s', "c d"}
        @attribute note string
        @attribute y REAL[0,9]
    """
    rows = ["1.5,5%,'x, % y',1", ",'it\\'s',a,2", '2, "c d" ,b,', "{0 4,2 c,3 7}", "3,'c d',d,0"]
    table = read(arff(rows, head))
    assert table.facts.columns == ["a, %", "k=5%", "k=c d", "k=it's"]
    assert (table.target.tolist(), table.facts.filled) == ([1, 2, 7, 0], {"a, %": 1})
    assert (table.features[:, 1] > 0).tolist() == [True, False, True, False]


def test_arff_keeps_per_cent_signs_and_escapes_within_a_value(read):
    head = "@relation r\n@attribute k {<5%,5%-9%,'a\\tb'}\n@attribute y real% in cm\n"
    rows = ["<5%,1", "5%-9%,4 % late", "'a\\tb',2"]
    assert read(arff(rows, head)).facts.encoded == {"k": ["5%-9%", "<5%", "a b"]}


def test_declared_classes_are_no_regression(read):
    text = arff(
        ["1,1", "3,2", "2,3", "5,1"], "@relation r\n@attribute a real\n@attribute y {1,2,3}\n"
    )
    for content in (text, pd.DataFrame({"a": [1, 3, 2, 5], "y": pd.Categorical([1, 2, 3, 1])})):
        with pytest.raises(InputError, match=r"3 classes.*--positive"):
            read(content)
        assert read(content, positive=1).target.tolist() == [1, -1, -1, 1]


def test_declared_categories_are_encoded_even_if_they_are_numbers(read):
    head = "@relation r\n@attribute day date\n@attribute k {1,2,3}\n@attribute y {a,'b c'}"
    text = f"{head}\n@data\n2020-01-01,1,a\n2020-01-02,3,'b c'\n2020-01-03,?,a\n2020-01-04,2,a\n"
    frame = pd.DataFrame({"k": pd.Categorical([1, 3, None, 2]), "y": ["a", "b c", "a", "a"]})
    for table in map(
        read, (text, frame, frame.assign(k=pd.Categorical(["1", "3", None, "2"])).to_parquet())
    ):
        assert (table.facts.columns, table.facts.filled) == (["k=1", "k=2", "k=3"], {"k": 1})


def test_the_types_of_pandas(read):
    frame = pd.DataFrame(
        {
            "count": pd.array([4, None, 2, 9], "Int64"),
            "flag": [True, False, True, True],
            "mixed": [1.5, "NA", "2", 7],
            "day": pd.date_range("2020-01-01", periods=4),
            "y": [False, True, True, False],
        }
    )
    facts = read(frame).facts
    assert (facts.columns, facts.left_out) == (["count", "flag", "mixed"], {"day": "dates"})
    assert (facts.filled, facts.classes) == ({"count": 1, "mixed": 1}, ("false", "true"))


def test_a_workbook_with_two_tables_asks_which(read):
    book = workbook(first=[["p", "q"], [1, 2], [4, 3]], second=CELLS)
    with pytest.raises(InputError, match=r"first, second.*--sheet"):
        read(book, "last")
    assert_is_the_table(read(book))
    assert_is_the_table(read(book, "last", sheet="second"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("y\n1\n2\n", "just one column"),
        (b"\x00\x01\xfe\x81" * 9, "not a table of text"),
        ('a,y\n1,"2\n3,4\n', "Line 2 has a stray quotation mark"),
        (FORMS["gzip"][:-12], "cannot be read as a file"),
        (FORMS["xlsx"][:200], "xlsx"),
        (FORMS["parquet"][:200], "Parquet"),
        (written(lambda file: np.save(file, np.array([[{}]]))), "array of numbers"),
        (written(lambda file: np.save(file, np.zeros(3))), "shape"),
        (LIBSVM + "1 2:x\n", "LIBSVM"),
        (FORMS["arff"] + "\n1,2", "Line 13 is no ARFF row: it has 2 values"),
        (arff(["1,2,3,4,5"]), "Line 8 .* 5 values"),
        (arff(["1,2,x,4"]), "Line 8 .*'x'"),
        (arff(["1,2,3,4,{5}"]), "Line 8 .* weight"),
        (arff(["{4 1}"]), "Line 8 .* from 0 to 3"),
        (arff(["b"], "@relation r\n@attribute y {a}\n"), "Line 4 .* not among"),
        (arff([], "@relation r\n@attribute y relational\n"), "Line 2 of its ARFF header"),
        ("@relation r\n", "fewer than two"),
        (CSV.replace("41", "41\0"), "line 2 has a NUL"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "zip archive of 2 files"),
        (zipped({"mimetype": "", "content.xml": ""}), "OpenDocument"),
        (b"\xd0\xcf\x11\xe0" + bytes(50), "xls workbook"),
        ((NUMBERS, [1, 2]), "5 rows, but y"),
        ({"a": 1}, "Give a path"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_no_table_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_target_of_libsvm_is_its_label(read):
    with pytest.raises(InputError, match="Drop --target"):
        read(LIBSVM, "last")


@pytest.mark.parametrize("form", ["gzip", "spaces", "sparse arff", "parquet", "xlsx", "data frame"])
def test_every_format_keeps_to_the_limit_on_cells(read, form, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 15)
    with pytest.raises(InputError, match="limit of 15 cells"):
        read(FORMS[form])


def test_a_small_file_that_would_grow_past_a_limit_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="100,000,000 cells"):
        read("1 90000:1\n" * 2000, None)
    with pytest.raises(InputError, match="100,000,000 cells"):
        read((csr_array((50_000, 50_000)), np.zeros(50_000)), None)
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    long = pd.DataFrame({"note": ["x" * 1000] * 100, "y": range(100)})
    for content in (gzip.compress(b" " * 10**5), long.to_parquet(), zipped({"t": " " * 10**5})):
        assert len(content) < 50_000
        with pytest.raises(InputError, match="Unpacked, it is past the limit"):
            read(content)
