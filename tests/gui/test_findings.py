import pytest
from openpyxl import load_workbook
from PySide6.QtWidgets import QFileDialog

from bingli.core.models.loading import Shipped
from bingli.core.study.table import Code
from tests.support import sheet, write_csv

ROWS = [
    ["住院号", "病案号", "年龄", "现病史"],
    ["01", "A", "64", "有高血压，血压150/95mmHg。否认糖尿病。"],
    ["02", "B", "70", "父亲患高血压。心梗后入院。"],
    ["03", "A", "65", "否认高血压。"],
]


@pytest.fixture
def page(person, tmp_path):
    person.window.just_extract()
    page = person.go_to("extract")
    page.model.choose(Shipped.DICTIONARY)
    person.drop(page, write_csv(tmp_path / "导出.csv", ROWS))
    person.wait()
    return page


def shown(view, name):
    place = [finding.name for finding in view.cells.table.findings].index(name) + 1
    return [row[place].text for row in view.table.rows]


def test_a_file_becomes_a_table_and_a_workbook(person, page, tmp_path):
    assert page.findings.isVisible()
    assert shown(page.findings, "高血压") == ["1 ?", "9"]
    person.save_as(page.export_button, book := tmp_path / "结果.xlsx")
    first, second = sheet(book, "Findings")
    assert [first[name] for name in ("病案号", "年龄", "高血压", "糖尿病", "To check")] == [
        "A",
        64,
        1,
        0,
        "高血压",
    ]
    assert [second[name] for name in ("高血压", "糖尿病", "心肌梗死")] == [9, 9, 1]
    [measured] = sheet(book, "Measurements")
    assert [measured[name] for name in ("Value", "Second value", "Unit")] == [150, 95, "mmHg"]
    assert sheet(book, "Codebook")[0]["1 = Yes"] == 1
    rich = load_workbook(book, rich_text=True)["Records"]["E4"].value
    assert [(run.text, run.font.strike) for run in rich[1::2]] == [("高血压", True)]


def test_a_correction_survives_a_new_run_and_a_new_name(person, page, tmp_path):
    view = page.findings
    person.click(view.next_flag)
    assert [span.assertion for span in view.evidence.spans] == ["absent", "present"]
    person.press("0")
    assert shown(view, "高血压") == ["0 ✓", "9"]

    person.drop(page, write_csv(tmp_path / "再导出.csv", [[*row, "列"] for row in ROWS]))
    person.wait()

    def rename(dialog):
        dialog.listed.setCurrentRow([each.name for each in dialog.findings].index("高血压"))
        dialog.name.clear()
        person.qtbot.keyClicks(dialog.name, "HTN")
        dialog.go.click()

    person.in_dialog = rename
    person.click(view.define)
    person.wait()
    assert shown(view, "HTN") == ["0 ✓", "9"]
    person.click(view.reset)
    assert shown(view, "HTN") == ["1 ?", "9"]
    assert page.project.study.read().verdicts == []


def test_definitions_show_their_matches_and_travel_as_a_file(person, page, tmp_path, monkeypatch):
    for chooser in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, chooser, lambda *_: (str(tmp_path / "定义.xlsx"), ""))

    def define(dialog):
        load, save, clear = dialog.more
        clear.act()
        dialog.new.setEditText("心肌梗塞")
        dialog.add.click()
        assert [row[:2] for row in dialog.matches.rows] == [["心梗", "1"]]
        for command in (save, clear, load):
            command.act()
        dialog.go.click()

    person.in_dialog = define
    person.click(page.findings.define)
    person.wait()
    page.findings.unit.activated.emit(1)
    person.wait()
    assert shown(page.findings, "心肌梗塞") == ["9", "1", "9"]


def test_the_users_codes_reach_the_workbook(person, page, tmp_path, monkeypatch):
    path = write_csv(tmp_path / "icd.csv", [["编码", "名称"], ["I21.9", "心肌梗死"]])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    page.findings.load.act()
    person.wait()
    person.save_as(page.export_button, book := tmp_path / "a.xlsx")
    [row] = [row for row in sheet(book, "Entities") if row["Code"]]
    assert (row["Entity"], row["Standard name"], row["Code"]) == ("心梗", "心肌梗死", "I21.9")


def test_a_checked_sample_is_reported_in_the_codebook(person, page, tmp_path):
    table = page.findings.cells.table

    def agree(dialog):
        while dialog.place:
            assert dialog.view.spans == ()
            dialog.codes[Code(table.automatic(*dialog.place).code)].click()

    person.in_dialog = agree
    person.click(page.findings.check)
    person.save_as(page.export_button, book := tmp_path / "a.xlsx")
    assert "sensitivity was 100.0% (3/3; 95% CI 43.9%" in sheet(book, "Codebook")[-1]["Finding"]
