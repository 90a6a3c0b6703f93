"""Files as people keep them: totals, merged cells, percentages, REDCap's exports, and rows of new patients."""

import pickle
from datetime import datetime, time, timedelta

import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from plaindx import PlaindxError, Study
from plaindx.analysis.source import source_of
from plaindx.cohort.encode import encode
from plaindx.reading import read_table
from plaindx.reading.files import NewRows, dictionary_of
from plaindx.reading.notes import Ambiguity
from tests.reading.test_formats import PATIENTS, ods_row, spreadsheet, workbook
from tests.reading.test_text_files import said


def rows(first, last):
    return "".join(f"P{n},{40 + n},{'mf'[n % 2]},{n * n}\n" for n in range(first, last))


@pytest.mark.parametrize("total", ["Total,255,,55", "Subtotal,,,", "Mean,42.5,,9.2", "Ward A total,6,6,6"])
def test_totals_above_and_between_the_patients(load, total):
    table = load(f"id,age,sex,crp\n{total}\n{rows(0, 6)}{total}\n{rows(6, 30)}")
    assert table.frame["age"].to_list() == list(range(40, 70))


@pytest.mark.parametrize(
    "layout",
    [
        "1,2,3,4,5\n{0}{1}{2}",
        "{0}1,2,3,4,5\n{1}{2}",
        "{0}{1}ID,AGE,Sex,CRP,BMI\n{2}",
        "{0}{1}{2}P30,,,,#DIV/0!\nP31,,,,\nP32,,,,\n",
    ],
)
def test_numbered_columns_shouted_headers_and_unused_rows_are_no_patients(load, layout):
    parts = ("id,age,sex,crp,bmi\n", *(rows(*span).replace("\n", ",25\n") for span in ((0, 9), (9, 30))))
    assert load(layout.format(*parts)).frame["age"].to_list() == list(range(40, 70))


def test_a_table_with_a_column_for_each_patient_is_named_as_such(load):
    with pytest.raises(PlaindxError, match=r"'ill' heads a row.*Transpose"):
        load("id,P1,P2,P3,P4\nage,50,61,47,70\nill,1,0,0,1\n", columns={"ill": {"role": "target"}})


def test_a_total_among_numbers_is_told_from_a_level_by_its_sums(load):
    body = "".join(f"partial,{n},{n % 3}\n" for n in range(1, 7))
    assert load(f"op,days,n\n{body}Total,21,6\n{body}").frame.height == 12
    assert load(f"op,days,n\n{body}Total,5,1\n{body}").frame.height == 13
    assert load("op,sex,n\nTotal,m,1\n" + "partial,f,2\n" * 9 + "Total,,3\npartial,m,1\n").frame.height == 12


@pytest.mark.parametrize("level", ["Subtotal", "Total hip replacement", "Subtotal gastrectomy"])
def test_an_operation_is_no_total(load, level):
    numbers = "".join(f"{level if n % 5 == 2 else 'partial'},{n % 4},{n % 3}\n" for n in range(40))
    assert load("op,days,n\n" + numbers).frame.height == 40
    words = "".join(f"P{n},{level if n == 7 else 'partial'},{'' if n == 7 else 'f'},3\n" for n in range(40))
    assert load("id,op,sex,n\n" + words).frame.height == 40


def test_a_last_patient_with_few_findings_is_no_statistic(load):
    body = "a,b,c,d\n" + "0,1,1,0\n1,0,0,1\n1,1,0,0\n" * 4
    assert load(body + "0,0,0,\n").frame.height == load(body + ",,,\n1,,0,\n").frame.height == 13


def test_unlabelled_statistics_below_an_empty_row(load):
    assert load(f"id,age,sex,crp\n{rows(0, 30)},,,\n,40,,\n,69,,841\n").frame.height == 30
    assert load(f"id,age,sex,crp\n{rows(0, 30)},,,\n,41,,\n").frame.height == 31


def test_errors_in_any_language_are_missing(load):
    errors = ["#WERT!", "#BOŞ!", "#¡VALOR!", "#¿NOMBRE?", "#Н/Д", "#N/B", "#ДЕЛ/0!", "#####"]
    assert load("\n".join(["x", "1", "2", *errors])).frame["x"].to_list() == [1, 2] + [None] * 8
    assert load("bed\n#1\n#2a\n").frame["bed"].to_list() == ["#1", "#2a"]


def test_a_tumour_marker_is_a_name_and_not_circa_a_number(load):
    assert load("ca199,ca125,ill\n28,13.3,0\n15.5,11.1,1\n").frame.columns == ["ca199", "ca125", "ill"]


def test_names(load):
    table = load("AC,Final\u00a0diagnosis,AC,dose µg\n1,2,3,4\n", columns={"dose μg": {}})
    assert (table.frame.columns, said(table, "repeats")) == (["AC", "Final diagnosis", "AC (2)", "dose μg"], [None])


@pytest.mark.parametrize(
    ("content", "key", "choice"),
    [("a,b\n1,нет\n".encode("cp1251"), "encoding", "cp1251"), (b"a;b\n1;1,234\n", "decimal", ",")],
)
def test_an_ambiguity_carries_its_key_and_choices(load, content, key, choice):
    with pytest.raises(Ambiguity, match="Cannot read") as raised:
        load(content)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.key, choice in error.choices) == (key, True)
    assert load(content, data={key: choice}).frame["b"][0] in ("нет", 1.234)


def test_a_sheet_is_read_as_it_shows(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append([None, "id", "ef", "stay", "cells", "ratio"])
    for n in range(6):
        stay, cells = timedelta(hours=30) if n else time(1, 30), datetime(2021, 3, 5) if n % 2 else "20-30"
        sheet.append([None, None if n % 3 else f"P{n}", 0.07 * (n + 1), stay, cells, "#NAME?" if n < 2 else n])
        sheet.cell(n + 2, 3).number_format = "0%"
    sheet.merge_cells("B2:B4")
    sheet.row_dimensions[3].hidden = True
    sheet["C6"].font = sheet["D6"].font = openpyxl.styles.Font(strike=True)
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert table.frame["id"].to_list() == ["P0", "P0", "P0", "P3", None, None]
    assert (table.frame["ef"].to_list(), table.declared["ef"].unit) == ([7, 14, 21, 28, 35, 42], "%")
    assert table.frame["stay"][:2].to_list() == ["1:30:00", "30:00:00"]
    assert [said(table, words) for words in ("hidden", "durations", "become dates", "error")] == [[1], [6], [3], [2]]
    assert said(table, "struck through") == [1]


def test_an_old_workbook_is_read_as_it_shows(tmp_path):
    xlwt = pytest.importorskip("xlwt")
    sheet = (book := xlwt.Workbook()).add_sheet("Data")
    sheet.write(0, 1, "id")
    sheet.write(0, 2, "ef")
    sheet.write_merge(1, 3, 1, 1, "P1")
    for row in (1, 2, 3):
        sheet.write(row, 2, 0.07 * row, xlwt.easyxf(num_format_str="0.0%"))
    sheet.row(2).hidden = True
    book.save(tmp_path / "book.xls")
    table = read_table(tmp_path / "book.xls")
    assert (table.frame.rows(), said(table, "hidden")) == ([("P1", 7), ("P1", 14), ("P1", 21)], [1])


def test_an_opendocument_sheet_is_read_as_it_shows(tmp_path):
    share = ods_row(0.5).replace('"float"', '"percentage" table:number-rows-spanned="2"')
    covered = '<table:table-row table:visibility="collapse"><table:covered-table-cell/></table:table-row>'
    path = spreadsheet(tmp_path / "book.ods", ods_row("ef") + share + covered + share.replace('"2"', '"1"'))
    assert pl.concat(NewRows(path).batches(["ef"]))["ef"].to_list() == ["50.0%"] * 3
    stay = ods_row("34:00").replace('"string"', '"time" office:time-value="PT34H00M00S"')
    assert read_table(spreadsheet(path, ods_row("stay") + stay)).frame.item() == "34:00:00"


def test_what_spss_declares(tmp_path):
    frame = pd.DataFrame({"cause": [1, 5, 7, 8], "ill": [0, 1, 9, 1], "age": [50, 60, 70, 80]})
    labels, measures = {"ill": {0: "no", 1: "yes", 9: "Unknown"}}, {"cause": "nominal", "age": "scale"}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels, variable_measure=measures)
    assert read_table(tmp_path / "a.sav").frame.rows()[1:3] == [("5", "yes", 60), ("7", None, 70)]
    record = encode(source_of(tmp_path / "a.sav", Study()).frame).schema["ill"]
    assert (record.levels, record.level_of(1), record.missing) == (("no", "yes"), "yes", (9,))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_no_row_of_new_patients_is_dropped(tmp_path, suffix):
    lines = [["id", "age", "crp"], ["A", "old", "clotted"], *([f"P{n}", 50 + n, n] for n in range(9))]
    lines += [[None] * 3, lines[0], ["Total", 486, 36], ["see the notes of the ward"]]
    (tmp_path / "book.csv").write_text("\n".join(",".join(str(cell or "") for cell in line) for line in lines))
    workbook(tmp_path, Data=lines)
    assert pl.concat(NewRows(tmp_path / f"book.{suffix}").batches(["id"]))["id"].to_list() == [
        row[0] for row in lines[1:]
    ]


def test_two_sheets_are_a_question(tmp_path):
    with pytest.raises(Ambiguity) as raised:
        read_table(workbook(tmp_path, North=PATIENTS, South=PATIENTS))
    assert (raised.value.key, raised.value.choices) == ("sheet", ("North", "South"))


DICTIONARY = """Variable / Field Name,Form Name,Section Header,Field Type,Field Label,Choices,Note,a,b,c,Identifier?
record_id,base,,text,Record ID,,,,,,y
phone,base,,text,Telephone,,,,,,y
sex,base,,radio,<b>Sex</b>,"1, Male | 2, Female, or other",,,,,
weight,base,,text,Weight,,kg,,,,
sx,base,,checkbox,Symptoms:,"1, Fever | -9, None",,,,,
ill,end,,yesno,Ill at day 30,,,,,,
"""
EXPORT = "record_id,redcap_event_name,phone,sex,weight,sx___1,sx____9,ill\n" + "".join(
    f"{n},baseline_arm_1,555{n},{1 + n % 2},{60.5 + n},1,0,\n{n},day_30_arm_1,,,,,,{n % 2}\n" for n in range(8)
)


def test_redcap_with_its_dictionary(tmp_path):
    (tmp_path / "dictionary.csv").write_text(DICTIONARY)
    (tmp_path / "export.csv").write_text(EXPORT)
    study = Study().updated(target="ill", dictionary=str(tmp_path / "dictionary.csv"))
    cohort = encode(source_of(tmp_path / "export.csv", study).frame, study)
    assert (cohort.n_rows, list(cohort.columns)) == (8, ["record_id", "sex", "weight", "sx___1", "sx____9", "ill"])
    assert (cohort["sex"].levels, cohort["ill"].levels) == (("Male", "Female, or other"), ("no", "yes"))
    schema = cohort.schema
    assert (schema["sex"].label, schema["weight"].unit, schema["sx____9"].label) == ("Sex", "kg", "Symptoms: None")


def test_a_dictionary_that_was_edited_in_a_spreadsheet(tmp_path):
    lines = ["Our codebook", *(line.split(",", 2) for line in DICTIONARY.splitlines())]
    (tmp_path / "edited.csv").write_text("\n".join([lines[0], *(f"{own[0]},{own[2]}" for own in lines[1:])]))
    (tmp_path / "whole.csv").write_text(DICTIONARY)
    edited, whole = (dictionary_of(Study(data={"dictionary": str(tmp_path / f"{n}.csv")})) for n in ("edited", "whole"))
    assert edited == whole
    assert edited["phone"].identifies


def test_a_later_event_is_no_finding_until_it_has_a_role(tmp_path):
    (tmp_path / "export.csv").write_text(EXPORT)
    source = source_of(tmp_path / "export.csv", Study().updated(target="sex"))
    assert ("ill" in source.frame.names, "later event: ill" in source.notes[-1].text) == (False, True)


def test_events_that_disagree_are_not_joined(load):
    twice = EXPORT + "7,day_60_arm_1,,,71,,,\n"
    assert (load(twice).frame.height, said(load(twice), "several values for 'weight'")) == (17, [None])
    assert load(twice, columns={"weight": {"role": "ignore"}}).frame.height == 8


@pytest.mark.parametrize("labels", [("Итого", "Среднее"), ("", "")])
@pytest.mark.parametrize("remark", ["", "* as of the first day,,,\n"])
def test_sums_and_means_go_whatever_their_label(load, labels, remark):
    body = "age,crp,sex,y\n" + "".join(f"{40 + n},{n * n / 10},{'mf'[n % 2]},{n % 3 // 2}\n" for n in range(21))
    foot = f"1050,287,{labels[0]},7\n50,13.666667,{labels[1]},0.33\n"
    assert load(body + foot + remark).frame.height == 21
    assert load(body + "50,40,x,1\n").frame.height == 22


def test_a_full_row_of_sums_under_numbers(load):
    assert load("a,b\n" + "5,1\n7,0\n6,1\n" * 4 + "72,8\n").frame.height == 12


def test_last_patients_with_common_values_are_no_statistics(load):
    body = "a,b,c,d\n" + "0,1,2,0\n1,3,1,0\n1,2,3,0\n" * 4 + "0,1,1,1\n" * 2
    assert load(body + ",1,,2\n1,3,1,0\n0,3,3,0\n").frame.height == 17


def test_titles_of_sections(load):
    body = "".join(f"{40 + n},{'mf'[n % 2]},{n % 3}\n" for n in range(6))
    table = load(f"age,sex,y\n{body}Hospital 2,,\n{body}NA,,\nHospital 3,,\n{body}")
    assert table.frame["age"].to_list() == [*range(40, 46)] * 2 + [None, *range(40, 46)]
