import pytest
from openpyxl import Workbook

from bingli.annotation.problems import Problem
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.earlier import read_earlier
from bingli.core.terminology.coding.lists import read_code_list
from tests.code_lists import DIAGNOSES
from tests.support import write, write_csv


def workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def read(path):
    warnings = []
    return [(term.code, term.name) for term in read_code_list(path, warnings.append)], warnings


def test_a_hospitals_workbook_has_titles_several_sheets_and_additional_codes(tmp_path):
    path = workbook(
        tmp_path / "ICD.xlsx",
        说明=[["本表由病案室维护"], ["更新日期", "2024"]],
        疾病=[
            ["疾病分类与代码"],
            [],
            ["序号", "附加编码", "主要编码", "疾病名称", "拼音码"],
            [1, None, "I10.x00", "高血压", "GXY"],
            [2, "G63.2*", "E11.401+", "2型糖尿病性周围神经病", "TNB"],
            [3, "M8140/3", None, "腺癌", "XA"],
        ],
        增补=[["J18.900", "肺炎"], ["Ｋ29.500", " 慢性胃炎\u200b"]],
        空=[],
    )
    terms, [warning] = read(path)
    assert terms == [
        ("I10.x00", "高血压"),
        ("E11.401+G63.2*", "2型糖尿病性周围神经病"),
        ("M8140/3", "腺癌"),
        ("J18.900", "肺炎"),
        ("K29.500", "慢性胃炎"),
    ]
    assert "说明" in warning


@pytest.mark.parametrize(
    "rows",
    [
        [
            [
                "章",
                "章的名称",
                "类目代码",
                "类目名称",
                "亚目代码",
                "亚目名称",
                "诊断代码",
                "诊断名称",
            ],
            ["9", "循环系统", "I21", "急性心梗", "I21.9", "未特指", "I21.900", "急性心肌梗死"],
        ],
        [["急性心肌梗死", "I21.900"]],
        [["本院疾病目录"], ["1", "I21.900", "急性心肌梗死"]],
        [["国标", "疾病名称"], ['="I21.900"', "急性心肌梗死"]],
    ],
)
def test_other_layouts_give_the_same_list(tmp_path, rows):
    assert read(write_csv(tmp_path / "list.csv", rows)) == ([("I21.900", "急性心肌梗死")], [])


def test_doubled_and_missing_codes_are_reported_with_their_rows(tmp_path):
    rows = [["编码", "名称"], ["J18.9", "肺炎"], ["", "哮喘"], ["J18.9", "肺部感染"]]
    terms, [missing, doubled] = read(write_csv(tmp_path / "list.csv", rows))
    assert len(terms) == 2
    assert "row 3" in missing
    assert "J18.9 is in row 2 and in row 4" in doubled


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["名称"], ["肺炎"]], "no column of codes"),
        ([["编码", "名称"], ["", "肺炎"]], "no column of codes"),
        ([["编码", "名称"]], "no rows"),
        ([], "no rows"),
    ],
)
def test_a_list_without_codes_or_rows_is_refused(tmp_path, rows, message):
    with pytest.raises(Problem, match=message):
        read(workbook(tmp_path / "list.xlsx", Sheet=rows))


def test_codes_that_excel_made_numbers_are_pointed_out(tmp_path):
    path = workbook(tmp_path / "icd9.xlsx", Sheet=[["编码", "名称"], [1.24, "颅骨切开术"]])
    assert "1.24 has lost its first 0" in read(path)[1][0]


def earlier(path):
    warnings = []
    found = read_earlier(path, CodeList(DIAGNOSES), warnings.append)
    return {e.text: ([term.code for term in e.terms], e.disputed) for e in found}, warnings


def test_earlier_codings_are_read_by_code_or_name_and_disagreement_is_noticed(tmp_path):
    rows = [
        ["住院号", "出院诊断", "疾病编码", "疾病名称"],
        ["1", "卵巢癌", "C56.x00;M8010/3", ""],
        ["2", "心梗", "I21.900", "急性心肌梗死"],
        ["3", "心梗", "I25.200", ""],
        ["4", "心梗 ", "i21.900", ""],
        ["5", "胃炎", "", "慢性胃炎"],
        ["6", "痛风", "M10.900", "痛风"],
        ["7", "头晕", "", ""],
    ]
    found, [warning] = earlier(write_csv(tmp_path / "coded.csv", rows))
    assert found == {
        "卵巢癌": (["C56.x00", "M8010/3"], False),
        "心梗": (["I21.900"], True),
        "胃炎": (["K29.500"], False),
    }
    assert "row 7" in warning


def test_a_broken_line_of_earlier_codings_is_named(tmp_path):
    lines = '{"text": "心梗", "names": ["急性心肌梗死"]}\n{"text": "胃炎", "names": "慢性胃炎"}\n'
    with pytest.raises(Problem, match="line 2"):
        earlier(write(tmp_path / "coded.jsonl", lines))
