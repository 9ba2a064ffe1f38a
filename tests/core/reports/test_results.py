from dataclasses import replace
from datetime import datetime

import pytest
from openpyxl import load_workbook
from python_calamine import CalamineWorkbook

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.reports import sheets
from bingli.core.runtime.progress import Cancelled
from tests.support import Listener, export, read, sheet
from tests.tiny import NOTES


@pytest.fixture
def book(tmp_path):
    return tmp_path / "out.xlsx"


def test_every_sheet_has_a_frozen_filtered_header(book):
    export(NOTES, book)
    opened = load_workbook(book)
    assert opened.sheetnames == ["Entities", "Records", "Summary"]
    assert [each.freeze_panes for each in opened] == ["A2"] * 3
    assert opened["Entities"].auto_filter.ref == "A1:F10"
    widths = opened["Entities"].column_dimensions
    assert widths["F"].width > widths["D"].width


@pytest.mark.parametrize(
    "text", ["=1+1", "#N/A", "+A1", "<b>&", " 前\r\n后 ", "a\x0bb", "_x0041_", "𬌗😀"]
)
def test_text_stays_text_wherever_it_goes(book, text):
    export([Record(text, (Span(0, len(text), text),), meta={text: text})], book)
    assert {cell.data_type for each in load_workbook(book) for row in each for cell in row} <= {
        "s",
        "n",
    }
    table = CalamineWorkbook.from_path(book).get_sheet_by_name("Entities", load_merged_cells=False)
    header, row = table.to_python()
    assert [header[1], *row[1:4]] == [text] * 4


def test_a_character_that_xml_cannot_hold_does_not_break_the_file(book):
    export([Record("热\uffff", ())], book)
    assert sheet(book, "Records")[0]["Text"] == "热_xFFFF_"


def test_a_note_too_long_for_a_cell_is_continued(book):
    text = "𬌗" * 20_000 + "完"
    export([Record("短", ()), Record(text, ())], book)
    short, long = sheet(book, "Records")
    assert long["Text"] + long["Text (continued 1)"] == text
    assert (short["Text"], short["Mentions"]) == ("短", 0)


def test_rows_beyond_excels_limit_go_to_another_sheet(book, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_ROWS", 6)
    export(NOTES, book)
    assert load_workbook(book).sheetnames == ["Entities", "Entities (2)", "Records", "Summary"]
    assert [len(sheet(book, name)) for name in ("Entities", "Entities (2)")] == [5, 4]


def test_a_column_becomes_numbers_or_dates_only_when_that_is_safe(book):
    columns = {
        "年龄": ("64", "7"),
        "床": ("012", "13"),
        "手术编码": ("45.70", "47.01"),
        "证件": ("110101199003071234", "1"),
        "入院": ("2025/3/4", "2025年3月5日"),
        "出院": ("01/02/2025", "03/02/2025"),
        "Entity": ("甲", "乙"),
    }
    metas = [{name: values[row] for name, values in columns.items()} for row in (0, 1)]
    export([replace(marked("[咳|Sym]"), meta=meta) for meta in metas], book)
    row = sheet(book, "Entities")[0]
    assert list(row.values())[1:8] == [
        64,
        "012",
        "45.70",
        "110101199003071234",
        datetime(2025, 3, 4),
        "01/02/2025",
        "甲",
    ]
    assert (row["Entity (source)"], row["Entity"]) == ("甲", "咳")


def test_an_unlabelled_record_has_no_count_rather_than_zero(book):
    export([Record("未看"), Record("已看", ())], book)
    assert [row["Mentions"] for row in sheet(book, "Records")] == [None, 0]


def test_cancelling_leaves_the_earlier_workbook(book):
    book.write_bytes(b"earlier")
    with pytest.raises(Cancelled):
        export(NOTES, book, progress=Listener(cancel_at=3))
    assert [(path, path.read_bytes()) for path in book.parent.iterdir()] == [(book, b"earlier")]


def test_results_are_not_read_back_as_notes(book):
    export(NOTES, book)
    with pytest.raises(Problem, match="holds Bingli's results"):
        read(book)
