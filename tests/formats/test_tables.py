import datetime

import openpyxl
import pandas as pd
import pytest

from neurosir.errors import InputError
from neurosir.formats import tables
from neurosir.formats.tables import read_table, write_table

CLEAN = "id,site,group,age\n001,NA,None,71.5\n002,Zürich,AD,\n010,NA,AD,89+\n"
CELLS = [["001", "NA", "None", "71.5"], ["002", "Zürich", "AD", None], ["010", "NA", "AD", "89+"]]


def read(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("AD,\n", "AD\n"),
        CLEAN.replace("NA", '"NA"'),
        CLEAN.replace("002", "id,site,group,age\n002"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Memory study\nExported,2024-01-01\n\n" + CLEAN,
        "Memory study, wave 2\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "# checked\n",
    ],
)
def test_a_saved_table_reads_like_the_clean_one(tmp_path, content):
    table = read(tmp_path, content)
    assert list(table.columns) == ["id", "site", "group", "age"]
    assert table.to_numpy().tolist() == CELLS


def test_joined_tables_must_have_the_same_columns(tmp_path):
    assert read(tmp_path, CLEAN + CLEAN.upper().replace("\n", ",\n")).shape == (6, 4)
    assert read(tmp_path, "id,control,age\ncontrol,control,70\n").shape == (1, 3)
    with pytest.raises(InputError, match="line 5 is a second header"):
        read(tmp_path, CLEAN + "id,site,age,group\n011,EU,70,AD\n")


def test_the_index_is_the_line_number(tmp_path):
    assert list(read(tmp_path, 'Title\n\nid,note\n1,"two\nlines"\n\n2,b\n').index) == [4, 7]


def test_decimal_commas_do_not_split_cells(tmp_path):
    assert read(tmp_path, "id;age\na;1,5\nb;2,5\n")["age"].tolist() == ["1,5", "2,5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,age\n", "no rows"),
        ("id,age\na,1\nb,2,5\nc,3\n", "line 3 has 3 cells"),
        ("age\tsex\tbmi\na\t1\tF\t20\nb\t2\tM\t21\n", "row names"),
        ('id,note\na,"open\nb,x\nc,y\n', "line 2: a quotation mark"),
        (b"\x00\x01\x02\xff" * 9, "not a text table"),
    ],
)
def test_an_unusable_table_names_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_absent_damaged_and_oversized_files_name_themselves(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match=r"broken\.xlsx"):
        read(tmp_path, CLEAN, "broken.xlsx")
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path, CLEAN)


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet("people")
    for row in [["Title"], [], ["id", "age", "scan"], [1, 71.5, datetime.datetime(2020, 1, 2)], [2, 80.0]]:
        sheet.append(row)
    sheet["A4"].number_format = sheet["A5"].number_format = "000"
    book.save(tmp_path / "table.xlsx")
    table = read_table(tmp_path / "table.xlsx")
    assert table.to_numpy().tolist() == [["001", "71.5", "2020-01-02"], ["002", "80", None]]
    assert list(table.index) == [4, 5]


@pytest.mark.parametrize("name", ["out.tsv", "out.csv"])
def test_written_text_is_not_a_formula(tmp_path, name):
    frame = pd.DataFrame({"=who": ["=1+1", "-3.5", "@a,b"], "value": [-1.5, None, 2.0]})
    write_table(frame, tmp_path / name)
    table = read_table(tmp_path / name)
    assert table["'=who"].tolist() == ["'=1+1", "-3.5", "'@a,b"]
    assert table["value"].tolist() == ["-1.5", "n/a", "2.0"]
    assert frame.iloc[0, 0] == "=1+1"


def test_real_bids_tables(real_data):
    aomic = read_table(real_data / "formats/bids/aomic_participants.tsv")
    assert aomic.iloc[0][["participant_id", "age", "sex"]].tolist() == ["sub-0001", "25.5", "M"]
    ragged = read_table(real_data / "formats/bids/ds004469_participants.tsv")
    assert ragged.iloc[1][["participant_id", "age", "gender"]].tolist() == ["sub-04001", "56", "M"]
