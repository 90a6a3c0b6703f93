import zipfile
from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from plaindx import PlaindxError, Study
from plaindx.reading import read_batches, read_table

PATIENTS = [["age", "sex"], [54, "male"], [61, "female"], [47, "male"]]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


def test_two_sheets_of_data(tmp_path):
    path = workbook(tmp_path, North=PATIENTS + PATIENTS[1:] * 30, South=PATIENTS)
    with pytest.raises(PlaindxError, match=r"'North' and 'South'.*--sheet"):
        read_table(path)
    assert [read_table(path, sheet=sheet).frame.height for sheet in ("South", 2, "2", 1)] == [3, 3, 3, 93]
    with pytest.raises(PlaindxError, match="Did you mean 'South'"):
        read_table(path, sheet="Suoth")


def test_a_codebook_or_a_sheet_without_the_target_is_no_rival(tmp_path):
    codebook = [["name", "type"], ["age", "plain"], ["sex", "plain"]]
    assert read_table(workbook(tmp_path, Codes=codebook, Data=PATIENTS)).frame.columns == ["age", "sex"]
    path = workbook(tmp_path, Labs=[["crp", "hb"], [1, 2], [3, 4], [5, 6]], Data=PATIENTS)
    assert read_table(path, Study().updated(target="sex")).frame.columns == ["age", "sex"]


def test_stored_numbers_keep_every_digit_beside_typed_ones(tmp_path):
    table = read_table(workbook(tmp_path, Data=[["x"], [1 / 3], [1e-12], ["0,7"], ["NA"], ["#DIV/0!"], [1.125]]))
    assert table.frame["x"].to_list() == [1 / 3, 1e-12, 0.7, None, 1.125]
    assert [note.count for note in table.notes if "error" in note.text] == [1]
    assert read_table(workbook(tmp_path, Data=[["x"], ["0,7"], [1.125]])).frame["x"].to_list() == [0.7, 1.125]


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "age", 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(PlaindxError, match="1,048,576 rows by 16,384 columns"):
        read_table(tmp_path / "book.xlsx")


@pytest.mark.slow
def test_a_workbook_that_unpacks_too_far(tmp_path):
    path = workbook(tmp_path, Data=PATIENTS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 10**8)
    with pytest.raises(PlaindxError, match="200 times"):
        read_table(path)


@pytest.mark.parametrize(("uses", "is_refused"), [(10, False), (9000, True)])
def test_a_long_text_that_many_cells_share(tmp_path, uses, is_refused):
    with zipfile.ZipFile(workbook(tmp_path, Data=PATIENTS)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    rows = "".join(f'<row r="{r}"><c r="A{r}" t="s"><v>{int(r > 1)}</v></c></row>' for r in range(1, uses + 2))
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst><si><t>note</t></si><si><t>{'x' * 30_000}</t></si></sst>"
    with zipfile.ZipFile(path := tmp_path / "shared.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    if is_refused:
        with pytest.raises(PlaindxError, match="200 times"):
            read_table(path)
    else:
        assert read_table(path).frame["note"].to_list() == ["x" * 30_000] * uses


def spreadsheet(path, rows):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Data">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(cell, rows=1, columns=1):
    value = f'"float" office:value="{cell}"' if isinstance(cell, float) else '"string"'
    return (
        f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell office:value-type={value} '
        f'table:number-columns-repeated="{columns}"><text:p>{cell}</text:p></table:table-cell></table:table-row>'
    )


def test_opendocument(tmp_path):
    path = spreadsheet(tmp_path / "book.ods", ods_row("crp") + ods_row(1.5, rows=2) + ods_row("&lt;5"))
    assert read_table(path).frame["crp"].to_list() == [1.5, 1.5, 2.5]
    with pytest.raises(PlaindxError, match="limit"):
        read_table(spreadsheet(path, ods_row("crp") + ods_row(1.5, rows=10**6, columns=90)))
    with pytest.raises(PlaindxError, match="200 times"):
        read_table(spreadsheet(path, ods_row("note") + ods_row("x" * 30_000, rows=9000)))


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_carry_through(tmp_path, write):
    frame = pd.DataFrame({"pain": [3, 1, 9, 1], "age": [54, 61, 999, 47], "id": ["007", "8", "", "9"]})
    labels = {"pain": {1: "none", 2: "mild", 3: "Bad", 9: "refused"}, "age": {999: "unknown"}}
    write(frame, tmp_path / "table", column_labels={"pain": "Pain at rest"}, variable_value_labels=labels)
    table = read_table(tmp_path / "table", Study.from_dict({"columns": {"pain": {"missing": 9}}}))
    assert table.frame.rows() == [("Bad", 54, "007"), ("none", 61, "8"), (None, None, None), ("none", 47, "9")]
    assert table.frame.schema["pain"] == pl.Enum(["none", "mild", "Bad"])
    assert table.labels == {"pain": "Pain at rest"}
    as_number = Study.from_dict({"columns": {"pain": {"kind": "number"}}})
    assert read_table(tmp_path / "table", as_number).frame["pain"].to_list() == [3, 1, 9, 1]


def test_user_missing_codes_are_missing_and_counted(tmp_path):
    frame = pd.DataFrame({"crp": [1.5, -1, 95, 99]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", missing_ranges={"crp": [{"lo": 90, "hi": 99}, -1]})
    table = read_table(tmp_path / "a.sav")
    assert (table.frame["crp"].to_list(), table.notes[0].count) == ([1.5, None, None, None], 3)


ARFF = """% A comment, with an apostrophe's quote
@RELATION 'a test'
@attribute 'age in years' integer [0,120]
@attribute pain{severe, 'a, b', None,'?', unused}
@attribute note string
@attribute seen date "yyyy-MM-dd"
@data
54,\tNone ,'it\\'s 5%',2020-01-02 % a comment
?,'a, b',007,?
61 '?' "x y" ?
{0 7, 2 z}
"""


def test_arff(load):
    frame = load(ARFF, "a.txt").frame
    assert frame.schema["pain"] == pl.Enum(["severe", "a, b", "None", "?", "unused"])
    assert frame.rows() == [
        (54, "None", "it's 5%", date(2020, 1, 2)),
        (None, "a, b", "007", None),
        (61, "?", "x y", None),
        (7, "severe", "z", None),
    ]


@pytest.mark.parametrize(
    ("line", "message"), [("1,mild,x,?", "declared levels"), ("x,None,x,?", "a number"), ("1,None", "2 values")]
)
def test_a_wrong_arff_row_is_named(load, line, message):
    with pytest.raises(PlaindxError, match=f"Line 12 .*{message}"):
        load(ARFF + line, "a.arff")


def test_parquet_dictionaries_keep_their_declared_order(tmp_path):
    levels = ["none", "unused", "mild", "bad"]
    frame = pd.DataFrame({"pain": pd.Categorical(["bad", None, "none"], levels), "^x$": [1, 2, 3]}, index=[5, 9, 6])
    frame.to_parquet(tmp_path / "[a].parquet", row_group_size=2)
    table = read_table(tmp_path / "[a].parquet")
    assert table.frame.schema == {"pain": pl.Enum(levels), "^x$": pl.Int64}
    assert table.frame["pain"].to_list() == ["bad", None, "none"]
    assert read_table(tmp_path / "[a].parquet", lazy=True).frame.collect().equals(table.frame)
    assert pl.concat(read_batches(tmp_path / "[a].parquet", None, ["^x$"])).rows() == [(1,), (2,), (3,)]


def test_a_parquet_folder(tmp_path):
    folder = tmp_path / "run=1" / "table"
    for site, part in (("A", 2), ("A", 10), ("B", 11)):
        (folder / f"site={site}").mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"x": [part]}).write_parquet(folder / f"site={site}" / f"part-{part}.parquet")
    (folder / "_SUCCESS").touch()
    assert read_table(folder).frame.rows() == [(2, "A"), (10, "A"), (11, "B")]
    pl.DataFrame({"y": [1]}).write_parquet(folder / "site=B" / "part-12.parquet")
    with pytest.raises(PlaindxError, match="do not match"):
        read_table(folder)


def test_a_path_that_looks_like_a_url_is_local(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PlaindxError, match=r"No such file|syntax is incorrect"):
        read_table("file://cohort.parquet")


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_numbers_stored_as_text_and_codes_for_no_answer(tmp_path, write):
    frame = pd.DataFrame({"crp": ["<5", "12,5", "7", "NA"], "years": [12, 88, 40, 3]})
    write(frame, tmp_path / "table", variable_value_labels={"years": {88: "Don't know"}})
    assert read_table(tmp_path / "table").frame.rows() == [(2.5, 12), (12.5, None), (7, 40), (None, 3)]


def test_a_portable_spss_file(tmp_path):
    pyreadstat.write_por(pd.DataFrame({"AGE": [54, 61], "SEX": ["m", "f"]}), tmp_path / "table.por")
    assert read_table(tmp_path / "table.por").frame.rows() == [(54, "m"), (61, "f")]


def test_later_row_groups_may_bring_more_levels_than_one_byte_holds(tmp_path):
    parts = [
        pa.table(pd.DataFrame({"code": pd.Categorical([f"{letter}{n:02}" for n in range(100)])})) for letter in "BA"
    ]
    with pq.ParquetWriter(tmp_path / "a.parquet", parts[0].schema) as writer:
        for part in parts:
            writer.write_table(part)
    codes = read_table(tmp_path / "a.parquet").frame["code"]
    assert codes.to_list() == codes.dtype.categories.to_list()
    assert len(codes) == 200
