import pytest
from typer.testing import CliRunner

from bingli.core.cli.app import app
from tests.support import sheet, write_csv

NOTES = [
    ["住院号", "现病史"],
    ["A1", "2019-4-10、5-2予奥沙利铂（乐沙定）200mg静滴，XELOX方案2周期。2019-3-6行胃癌根治术。"],
    ["B2", "2020-1-5查血红蛋白96g/L，无发热。右肺上叶见肿块，约2×1cm。"],
    ["A1", "2019-3-6行胃癌根治术。2018年12月出现腹痛。停用阿司匹林。"],
]


@pytest.fixture
def book(tmp_path):
    notes, output = write_csv(tmp_path / "导出.csv", NOTES), tmp_path / "结果.xlsx"
    arguments = ["extract", str(notes), "-o", str(output), "--model", "dictionary"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    return output


def test_the_timeline_lists_each_patients_events_once_and_in_date_order(book):
    rows = [(row["Patient"], row["Date"], row["Event"]) for row in sheet(book, "Timeline")]
    assert rows == [
        ("A1", "2018-12", "腹痛"),
        ("A1", "2019-03-06", "胃癌根治术"),
        ("A1", "2019-04-10", "奥沙利铂"),
        ("A1", "2019-04-10", "XELOX"),
        ("A1", "2019-05-02", "奥沙利铂"),
        ("A1", "2019-05-02", "XELOX"),
        ("B2", "2020-01-05", "血红蛋白"),
    ]


def test_the_medications_sheet_says_how_each_drug_was_given(book):
    titles = ("Drug or regimen", "Dose", "Route", "Stopped taking", "Drugs of the regimen")
    assert [tuple(row[title] for title in titles) for row in sheet(book, "Medications")] == [
        ("奥沙利铂", "200mg", "iv", None, None),
        ("XELOX", None, None, None, "奥沙利铂；卡培他滨"),
        ("阿司匹林", None, None, "stopped", None),
    ]


def test_the_entities_sheet_has_a_column_for_each_detail(book):
    row = next(row for row in sheet(book, "Entities") if "肿块" in row["Entity"])
    assert (row["Site"], row["Side"], row["Lesion size"]) == ("右肺上叶", "right side", "2×1cm")
