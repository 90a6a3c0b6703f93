import gzip
import hashlib
import warnings
from datetime import date, datetime

import polars as pl
import pytest

import plaindx as dx
from plaindx import PlaindxError, Study
from plaindx.reading import read_batches, read_table
from plaindx.reading.notes import ReadingWarning

PATIENTS = [(54, "male"), (61, "female"), (47, "male")]
BODY = "54,male\n61,female\n47,male\n"


def said(table, words):
    return [note.count for note in table.notes if words in note.text]


@pytest.mark.parametrize(
    "text",
    [
        'age,sex\n"1",54,male\n"2",61,female\n"3",47,male\n',
        '"","age","sex"\n"1",54,"male"\n"2",61,"female"\n"3",47,"male"\n',
        "age,sex\n54,male,\n61,female,\n47,male,\n",
        "age,sex,\n" + BODY,
        'age, sex\n54, "male"\n61, "female" \n47, "male"',
        "sep=,\nage,sex\n" + BODY,
        "age,sex\nyears,\n" + BODY,
        "age,sex\n---,---\n" + BODY,
        "age,sex\n54,male\nage,sex\n61,female\n  \n47,male\n",
        "age,sex\n" + BODY + "Total,3\n",
    ],
)
def test_layouts(load, text):
    assert load(text).frame.to_dict(as_series=False) == {"age": [54, 61, 47], "sex": ["male", "female", "male"]}


def test_spaces_between_fields(load):
    assert load('age sex crp\n54  "male" 1.5\n61 "female" 2\n').frame.rows() == [(54, "male", 1.5), (61, "female", 2)]


def test_one_column(load):
    assert load("crp\n1,5\n2,25\n").frame["crp"].to_list() == [1.5, 2.25]
    assert load("name\nAnn Lee\nBo Ray\n").frame["name"].to_list() == ["Ann Lee", "Bo Ray"]


def test_names_that_polars_would_take_for_patterns(load):
    assert load("*,^a$,NA,\n1,2,3,x\n").frame.columns == ["*", "^a$", "NA", "column 4"]


def test_a_file_with_no_header_keeps_its_first_patient(load):
    with pytest.raises(PlaindxError, match=r"no header.*names = .*2 names"):
        load(BODY)
    with pytest.raises(PlaindxError, match="no header"):
        load("yes,male\nno,female\nyes,female\nno,male\n")
    assert load(BODY, data={"names": ["age", "sex"]}).frame.rows() == PATIENTS
    assert load("a,b\n" + BODY, data={"names": ["age", "sex"]}).frame.rows() == PATIENTS
    assert load(BODY, columns={"age": {}, "sex": {"role": "target"}}).frame["age"].to_list() == [54, 61, 47]
    with pytest.raises(PlaindxError, match=r"2 columns, but names .* lists 3"):
        load(BODY, data={"names": ["a", "b", "c"]})


def test_numbers_as_names(load):
    text = "2019,2020,sick\n1,2,0\n3,4,1\n"
    assert load(text, data={"header": 1}).frame.columns == ["2019", "2020", "sick"]
    assert load(text, columns={"sick": {"role": "target"}}).frame.height == 2


@pytest.mark.parametrize(
    ("text", "message", "data", "rows"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 fields.*uneven_rows", {"uneven_rows": "skip"}, [(1, 2), (6, 7)]),
        ('a,b\n1,"x\ny"\n3', "Line 4 has 1 fields.*cut off", {"uneven_rows": "pad"}, [(1, "x\ny"), (3, None)]),
        ("a;b\n1;1,234\n2;2,345\n", "'b' holds '1,234'.*decimal", {"decimal": {"b": "."}}, [(1, 1234), (2, 2345)]),
        ("a;b\n1,5;1.234\n", "'b' holds '1.234'", {"decimal": ","}, [(1.5, 1234)]),
        ("a,b\n1,x\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, [(1, "x")]),
    ],
)
def test_an_ambiguity_names_its_place_and_the_option_that_settles_it(load, text, message, data, rows):
    with pytest.raises(PlaindxError, match=message):
        load(text)
    assert load(text, data=data).frame.rows() == rows


@pytest.mark.parametrize("repeats", [1, 900])
def test_a_column_outweighs_the_habit_of_its_file(load, tiny_blocks, repeats):
    frame = load("height;wbc;density\n" + "172,5;5,700;1,020\n160;980;1,005\n" * repeats).frame
    assert frame.rows() == [(172.5, 5700, 1.02), (160, 980, 1.005)] * repeats


def test_quotes(load):
    assert load('a,b\n1,5" wide\n2,x\n3,6" wide\n').frame["b"].to_list() == ['5" wide', "x", '6" wide']
    for text in ('a,b\n1,x\n2,"y\n3,z\n', 'a,b\n1,x\n2,"y\n3,"z\n4,w\n'):
        with pytest.raises(PlaindxError, match="Line 3 has a quotation mark"):
            load(text)


def test_rows_that_leave_out_their_empty_ends(load):
    table = load("a,b,c\n1,2\n3,4,x\n5\n6,7,y\n")
    assert table.frame.rows() == [(1, 2, None), (3, 4, "x"), (5, None, None), (6, 7, "y")]
    assert said(table, "too few fields") == [2]


def test_the_foot(load):
    rows = "id,age,sex,crp\nP1,50,m,1\nP2,60,f,2\nP3,70,m,4\n"
    for foot in ("Mean,60,,2.3", ",180,,7", "* measured on the first day"):
        table = load(rows + foot)
        assert (table.frame.height, said(table, "at the foot")) == (3, [1])
    for patient in ("P4,,,", ",55,,3", "P4,NA,NA,NA"):
        assert load(rows + patient).frame.height == 4
    assert load(rows + "Mean,60,,2.3", data={"footer": 0}).frame.height == 4
    assert load(rows, data={"footer": 1}).frame.height == 2
    assert load("resection,age\nTotal,50\nPartial,60\nPartial,70\nTotal,40\n").frame.height == 4


def test_declared_columns_keep_their_text(load):
    text = "id,site,class,crp\n7,1,1,refused\nab1,2,2,refused\nAB1,2,3,4\n"
    columns = {"class": {"kind": "category"}, "crp": {"missing": ["refused"]}}
    table = load(text, design={"patient_id": "id", "site": "site"}, columns=columns)
    assert table.frame.rows() == [("7", "1", "1", None), ("ab1", "2", "2", None), ("AB1", "2", "3", 4)]


def test_dates(load):
    assert load("d\n2020-01-02T03:04:05+01:00\n").frame.item() == datetime(2020, 1, 2, 2, 4, 5)
    assert load("d\n1/25/2020 3:04 PM\n").frame.item() == datetime(2020, 1, 25, 15, 4)
    assert load("d\n01.02.2020\n").frame.item() == date(2020, 2, 1)
    assert load("d\n01/02/2020\n", data={"dates": "month-first"}).frame.item() == date(2020, 1, 2)
    table = load("d\n01/02/2020\n03/04/2020\n")
    assert (table.frame["d"][0], said(table, 'dates = "day-first"')) == ("01/02/2020", [2])


@pytest.mark.parametrize("n_rows", [4, 200])
@pytest.mark.parametrize("word", ["Übelkeit größer", "fièvre aiguë", "niño pequeño", "unter 5 µg/l – erhöht"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_accents(load, n_rows, word, encoding):
    text = "id;note\n" + "".join(f"{row};{word}\n" for row in range(n_rows))
    assert set(load(text.encode(encoding)).frame["note"]) == {word}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_first_accent_that_comes_late(load, tiny_blocks, encoding):
    assert load(("a,b\n" + "1,x\n" * 5000 + "2,Müller\n").encode(encoding)).frame["b"][-1] == "Müller"


@pytest.mark.parametrize("text", ["płeć;ciąża", "wiek;nadciśnienie tętnicze, zawał wątroby", "věk;příznaky"])
def test_central_european_text_is_not_taken_for_western(load, text):
    content = f"{text}\n1;2\n".encode("cp1250")
    with pytest.raises(PlaindxError, match=r"--encoding.*cp1250"):
        load(content)
    assert load(content, data={"encoding": "cp1250"}).frame.columns == text.split(";")
    assert (
        load("où;/mm³;10³/µl;¿sí?;lunedì Marìa Jesùs patient¿s\n1;2;3;4;5\n".encode("cp1252")).frame.columns[1]
        == "/mm³"
    )


def test_another_encoding_by_name(load):
    assert load("a,b\n1,Łódź\n".encode("cp1250"), data={"encoding": "cp1250"}).frame["b"][0] == "Łódź"
    with pytest.raises(PlaindxError, match="not an encoding"):
        load("a\n1\n", data={"encoding": "rot13"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_file_survives_its_editor(tmp_path, encoding):
    (tmp_path / "study.toml").write_bytes('[columns."Größe"]\r\nrole = "target"\r\n'.encode(encoding))
    assert Study.load(tmp_path / "study.toml").targets == ["Größe"]


@pytest.mark.parametrize(
    ("late", "value"), [("2.5", 2.5), ("NA", None), ("nan", None), ("<5", 2.5), ('"1,234.5"', 1234.5), ("lost", None)]
)
@pytest.mark.parametrize("first", ["7", "7.25"])
def test_a_surprise_in_a_late_block(load, tmp_path, tiny_blocks, first, late, value):
    cells = [first, *map(str, range(100, 1500)), late, *map(str, range(100, 900))]
    table = load("id,x\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells)))
    assert table.frame["x"].to_list() == [float(first), *range(100, 1500), value, *range(100, 900)]
    streamed = pl.concat(read_batches(tmp_path / "table.csv", None, ["x"]))
    assert streamed.schema == table.frame.select("x").schema
    assert streamed["x"].equals(table.frame["x"])


def test_a_late_point_among_decimal_commas_separates_thousands(load, tiny_blocks):
    table = load("a;b\n" + "1,5;NA\n2,5;3\n" * 700 + "1.234;4\n" + "1,5;3\n" * 900)
    assert table.frame.row(1400) == (1234, 4)
    assert said(table, "missing") == [700]


def test_a_short_row_in_a_late_block_is_found(load, tiny_blocks):
    with pytest.raises(PlaindxError, match="Line 1502 has 2 fields"):
        load("a,b,c\n" + '1,"x,y",\n' * 1500 + "1,x\n" + "1,x,2\n" * 1500)


def test_identifiers_are_only_unpadded(load):
    ids = [f"p{row}" for row in range(4500)]
    assert load("\n".join(["id", *ids, "P1 ", "NA"])).frame["id"].to_list() == [*ids, "P1", None]


def test_batches_keep_a_row_for_each_patient(tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("id,age,crp\n1,,\n2,54,\n,,\n")
    assert pl.concat(read_batches(path, None, ["crp", "age"])).rows() == [(None, None), (None, 54), (None, None)]
    assert pl.concat(read_batches(path, None, [])).height == 3
    assert next(read_batches(path, None, ["age"], optional=["site", "id"])).columns == ["age", "id"]
    with pytest.raises(PlaindxError, match=r"no column 'Age'.*'age'"):
        next(read_batches(path, None, ["Age"]))


def test_read_warns_only_where_content_was_left_out(tmp_path):
    path = tmp_path / "[a].csv"
    path.write_text("age\n54\nNA\n")
    with warnings.catch_warnings(action="error"):
        assert dx.read(path).height == 2
    path.write_text("age\n54\n61\n47\nlost\n70\n")
    with pytest.warns(ReadingWarning, match="age: text among numbers"):
        dx.read(path)
    table = read_table(path)
    assert (table.name, table.sha256) == (path.name, hashlib.sha256(path.read_bytes()).hexdigest())
    with pytest.raises(PlaindxError, match="Did you mean 'sheet'"):
        dx.read(path, sheets=1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"%PDF-1.7", "not CSV"),
        (b"<html><table>", "HTML"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], "gzip"),
        (b"a,b\n1," + b"x" * 100_001, "100,000 characters"),
        (b"a,b\n1," + b"x" * 200_000, "100,000 characters"),
        (b"a," * 100_001 + b"\n1", "limit is 100,000"),
    ],
    ids=range(8),
)
def test_refusals(load, content, message):
    with pytest.raises(PlaindxError, match=message):
        load(content)


@pytest.mark.slow
def test_a_gzip_file_that_unpacks_too_far(load):
    with pytest.raises(PlaindxError, match="200 times"):
        load(gzip.compress(b"a,b\n") + gzip.compress((b"1," + b"x" * 5000 + b"\n") * 2000) * 500)


@pytest.mark.parametrize("cell", ["≥5", "−4"])
def test_utf8_is_never_taken_for_windows_text(load, cell):
    text = f"age,x,ill\n45,{cell},yes\n" + "".join(f"{age},a,no\n" for age in range(30, 60))
    assert load(text).frame["x"][0] == cell


@pytest.mark.parametrize("prefix", ["", "P"])
@pytest.mark.parametrize(
    "foot",
    ["Mean,45.5,,136\nSD,3.6,,10.8", "N,12,12,12\nMean,45,,136\nMin,40,,120\nMax,51,,153", "Total patients,546,,1638"],
)
def test_a_block_of_statistics_at_the_foot(load, prefix, foot):
    rows = "".join(f"{prefix}{row},{40 + row},{'mf'[row % 2]},{120 + 3 * row}\n" for row in range(12))
    assert load("id,age,sex,sbp\n" + rows + foot).frame["age"].to_list() == list(range(40, 52))


def test_a_tally_under_the_table_goes_and_a_patient_named_max_stays(load):
    rows = "".join(f"{40 + row},{'mf'[row % 2]},{120 + 3 * row},no\n" for row in range(12))
    assert load("age,sex,sbp,ill\n" + rows + ",,,\ngroup,n,,\nmen,6,,\nwomen,6,,\n").frame.height == 12
    assert load("name,age,ill\nAnn,50,1\nBo,60,0\nCy,70,0\nMax,40,1\n").frame.height == 4


def test_headings_under_the_names(load):
    body = "54,120,80,no\n61,135,85,yes\n47,150,95,no\n58,140,90,yes\n"
    assert load("age,BP,,ill\n,sys,dia,\n" + body).frame.columns == ["age", "BP sys", "BP dia", "ill"]
    survey = load("Q1,Q2,Q3,Q4\nYour age?,Systolic?,Diastolic?,Ill?\nQID1,QID2,QID3,QID4\n" + body)
    assert survey.frame["Q1"].to_list() == [54, 61, 47, 58]
