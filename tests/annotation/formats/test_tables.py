import csv
from datetime import date

import pytest
from openpyxl import Workbook

from bingli.annotation.problems import Problem
from tests.support import EXPORT, inputs, read, write, write_csv


def summary(records):
    return [(r.meta["住院号"], r.patient, r.source.column, r.text) for r in records]


EXPECTED = [
    ("0012", "A01", "主诉", "胸痛2天"),
    ("0012", "A01", "现病史", '有高血压，\n自述"头晕"。'),
    ("0012", "A01", "现病史", "咬𬌗痛伴发热, 予阿莫西林。"),
]


def write_book(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", [",", "\t", ";", "|"])
@pytest.mark.parametrize("name", ["导出.csv", "导出.txt", "导出.xls"])
def test_an_export_reads_the_same_however_it_was_saved(tmp_path, encoding, delimiter, name):
    assert (
        summary(read(write_csv(tmp_path / name, encoding=encoding, delimiter=delimiter)))
        == EXPECTED
    )


def test_every_row_is_accounted_for(tmp_path):
    source = inputs(write_csv(tmp_path / "a.csv", [*EXPORT, [], EXPORT[2], EXPORT[3], [], []]))
    records = list(source)
    [report] = source.reports
    assert (report.read, report.empty) == (3, [5, 7, 8])
    assert [record.source.row for record in records] == [4, 4, 6, 9, 9]
    assert len({record.id for record in records}) == 5
    assert records[0].source.date_column == "入院日期"


def test_a_title_of_several_cells_is_not_the_header(tmp_path):
    title = ["导出时间：", "三月", "科室：", "全部", "制表人：", "信息科", "备注"]
    assert summary(read(write_csv(tmp_path / "a.csv", [title, *EXPORT]))) == EXPECTED


def test_columns_with_unknown_names_are_judged_by_their_cells(tmp_path):
    rows = [
        ["F1", "家庭住址", "F3"],
        ["男", "某省某市某区某某街道某某小区三号楼一单元", "发热3天，伴咳嗽。"],
    ]
    assert [record.source.column for record in read(write_csv(tmp_path / "a.csv", rows))] == ["F3"]


@pytest.mark.parametrize(
    "rows", [[["发热3天"], ["咳嗽"]], [["0012", "发热3天，咳嗽。"], ["0013", "胸痛。"]]]
)
def test_the_first_note_is_not_taken_for_a_header(tmp_path, rows):
    assert [r.text for r in read(write_csv(tmp_path / "a.csv", rows))] == [row[-1] for row in rows]


def test_the_user_can_name_the_columns(tmp_path):
    path = write_csv(tmp_path / "a.csv")
    [record] = read(path, text_columns=["主诉"], patient_column="住院号")
    assert (record.text, record.patient) == ("胸痛2天", "0012")
    assert record.meta["现病史"].startswith("有高血压")
    with pytest.raises(Problem, match=r"no column “病程”.*住院号, 病案号"):
        read(path, text_columns=["病程"])


def test_guards_around_ids_are_taken_off(tmp_path):
    rows = [["住院号", "主诉"], ['="0012"', "发热"], ["\t0013", "发热"], ["'0014", "发热"]]
    records = read(write_csv(tmp_path / "a.csv", rows, quoting=csv.QUOTE_ALL))
    assert [record.meta["住院号"] for record in records] == ["0012", "0013", "0014"]


def test_columns_with_the_same_name_are_both_kept(tmp_path):
    [record] = read(write(tmp_path / "a.csv", "备注,备注,主诉\n甲,乙,发热"))
    assert record.meta == {"备注": "甲", "备注 (B)": "乙"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('住院号,主诉\n1,发热\n2,"咳嗽\n3,胸痛\n', "line 3: a quotation mark is not closed"),
        ("住院号,主诉\n1,发热,咳嗽\n", "row 2: it has 3 cells, but the header has 2"),
        ("住院号,年龄\n1,64\n", "no column looks like notes"),
        ("住院号,主诉\n", "it is empty"),
        ("", "it is empty"),
    ],
)
def test_a_broken_table_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(Problem, match=message):
        read(write(tmp_path / "a.csv", content))


def test_a_workbook_with_a_cover_and_two_sheets_of_notes(tmp_path):
    write_book(
        tmp_path / "a.xlsx",
        封面=[["由病案室导出，共两月。"]],
        三月=EXPORT,
        空=[],
        四月=EXPORT,
    )
    source = inputs(tmp_path / "a.xlsx")
    assert summary(source) == EXPECTED * 2
    assert [report.sheet for report in source.reports if report.skipped] == ["封面"]


def test_cells_read_as_excel_shows_them(tmp_path):
    path = tmp_path / "a.xlsx"
    rows = [
        ["住院号", "体重", "日期", "病程记录"],
        [12, 60.5, date(2025, 3, 4), "发热"],
        [None, 61, None, "好转"],
    ]
    book = write_book(path, 表=rows)
    book.active["A2"].number_format = "000000"
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert [record.meta for record in read(path)] == [
        {"住院号": "000012", "体重": "60.5", "日期": "2025-03-04"},
        {"住院号": "000012", "体重": "61", "日期": ""},
    ]


def test_a_truncated_workbook_is_called_damaged(tmp_path):
    path = tmp_path / "a.xlsx"
    write_book(path, 表=EXPORT)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(Problem, match=r"a\.xlsx: it is damaged"):
        read(path)


def test_a_header_of_two_rows_and_a_footer(tmp_path):
    rows = [
        ["出院病历"],
        ["住院号", "基本信息", "", "病历内容", "", "入院日期"],
        ["", "姓名", "性别", "主诉", "现病史", ""],
        ["0012", "甲", "男", "发热", "", "2025-03-04"],
        ["制表人：乙", "", "", "审核人：丙"],
    ]
    [record] = read(write_csv(tmp_path / "a.csv", rows))
    assert (record.source.column, record.text) == ("主诉", "发热")
    assert record.meta == {"住院号": "0012", "姓名": "甲", "性别": "男", "入院日期": "2025-03-04"}


def test_numbers_that_excel_rounded_do_not_make_two_patients_one(tmp_path):
    warnings = []
    path = write(tmp_path / "a.csv", "住院号,主诉\n2.02401E+11,发热\n2.02401E+11,咳嗽")
    assert [record.patient for record in read(path, warn=warnings.append)] == ["", ""]
    assert "rounded the numbers in 2 rows" in warnings[0]


def test_half_a_character_is_located_once_the_encoding_is_named(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("住院号,主诉\n1,发热\n2,咳嗽".encode("gbk")[:-1] + b"\n3,\n")
    with pytest.raises(Problem, match="line 3: it is damaged here"):
        read(path, encoding="gb18030")


def test_a_column_of_operations_is_searched_and_kept(tmp_path):
    rows = [["病案号", "手术名称", "手术日期", "主诉"], ["A1", "胆囊切除术", "2024-03-05", "腹痛"]]
    operation, note = read(write_csv(tmp_path / "a.csv", rows))
    assert (operation.text, note.meta["手术名称"]) == ("胆囊切除术", "胆囊切除术")
