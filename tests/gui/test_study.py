import pytest
from openpyxl import load_workbook
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from bingli.core.models.loading import Shipped
from bingli.core.study.browsing import Heading
from bingli.gui.study.sample_dialog import SampleDialog
from bingli.gui.study.small_dialogs import OldAnswersDialog
from tests.support import sheet, write_csv

ROWS = [
    ["住院号", "病案号", "年龄", "主诉", "现病史"],
    ["01", "A", "64", "头晕", "有高血压，血压150/95mmHg。否认糖尿病。血红蛋白96g/L。"],
    ["02", "B", "70", "胸痛", "父亲患高血压。心梗后入院。"],
    ["03", "A", "65", "复查", "否认高血压。血红蛋白110g/L。"],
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
    place = view.browser.headings.index(Heading(name))
    return [view.grid.cells.shown(row, place).text for row in range(len(view.browser.rows))]


def answer(person, button, act):
    """Press a button, and do this in the dialog that it opens."""
    person.in_dialog, usual = act, person.in_dialog
    person.click(button)
    person.wait()
    person.in_dialog = usual
    person.qtbot.waitUntil(person.window.isActiveWindow)


def test_a_file_becomes_a_table_and_a_workbook(person, page, tmp_path):
    assert page.table.isVisible()
    assert shown(page.table, "高血压") == ["1 ?", "9"]
    person.save_as(page.export_button, book := tmp_path / "结果.xlsx")
    first, second = sheet(book, "Findings")
    assert [first[name] for name in ("病案号", "年龄", "高血压", "入院收缩压")] == ["A", 64, 1, 150]
    assert "高血压" in first["To check"]
    assert [second[name] for name in ("高血压", "心肌梗死")] == [9, 1]
    measured = sheet(book, "Measurements")[0]
    assert [measured[name] for name in ("Value", "Second value", "Unit")] == [150, 95, "mmHg"]
    assert {row["Finding"]: row["1 = Yes"] for row in sheet(book, "Codebook")}["高血压"] == 1
    rich = load_workbook(book, rich_text=True)["Records"]["E7"].value
    assert (rich[1].text, rich[1].font.strike) == ("高血压", True)


def test_cells_are_corrected_and_undone_by_keyboard_alone(person, page):
    view = page.table
    view.grid.go_to(0, Heading("高血压"))
    view.grid.setFocus()
    assert "both stated and denied" in view.side.sentences.toPlainText()
    person.press("0")
    assert shown(view, "高血压") == ["0 ✓", "9"]

    view.grid.go_to(0, Heading("首次血红蛋白"))
    person.press("Return", "Down", "Return")
    assert shown(view, "首次血红蛋白")[0] == "110 ✓"
    person.press("8", "x", "Return")
    assert "should be a number" in view.side.reason.text()
    person.press("Backspace", "8", "Return", "Delete")
    assert shown(view, "首次血红蛋白")[0] == "✓"
    person.press("Ctrl+Z")
    assert shown(view, "首次血红蛋白")[0] == "88 ✓"
    person.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (view.grid.place, shown(view, "高血压")[0]) == ((0, Heading("高血压")), "1 ?")

    flagged = view.browser.count_to_check()
    person.press("F3", *["Space"] * flagged)
    assert view.browser.count_to_check() == 0


def test_messages_move_no_button(person, page):
    buttons = (page.export_button, page.table.next_flag, page.table.side.confirm)
    before = [each.mapTo(page, each.rect().topLeft()) for each in buttons]
    page.notice.say(["一", "二", "三", "四"])
    person.qtbot.wait(20)
    assert [each.mapTo(page, each.rect().topLeft()) for each in buttons] == before
    assert page.minimumSizeHint().width() < 1250
    assert page.table.grid.viewport().height() // page.table.grid.rowHeight(0) >= 15


def test_the_next_export_keeps_corrections_and_proposes_the_same_columns(person, page, tmp_path):
    view = page.table
    view.grid.go_to(0, Heading("高血压"))
    person.click(view.side.answer.codes[0])

    def untick(preview):
        preview.texts.item(3).setCheckState(Qt.CheckState.Unchecked)
        preview.go.click()

    def check(preview):
        assert preview.texts.item(3).checkState() == Qt.CheckState.Unchecked
        preview.go.click()

    for name, act in (("C", untick), ("D", check)):
        more = [ROWS[0], [f"1{name}", name, "50", "咳嗽", "有高血压。"]]
        person.choose(write_csv(tmp_path / f"{name}.csv", more))
        answer(person, page.add_export, act)
    assert "New rows: 1" in page.notice.text
    assert "Corrections kept: 1" in page.notice.text
    assert shown(view, "高血压") == ["1"]
    view.row_tools.scope.setCurrentIndex(0)
    view.row_tools.scope.activated.emit(0)
    assert shown(view, "高血压") == ["0 ✓", "9", "1", "1"]


def test_a_dropped_file_can_start_a_second_study(person, page, tmp_path):
    person.drop(
        page, write_csv(tmp_path / "另一个.csv", [ROWS[0], ["9", "Z", "5", "发热", "发热。"]])
    )
    person.wait()
    assert (page.studies.count(), shown(page.table, "发热")) == (2, ["1"])
    page.studies.activated.emit(1)
    person.wait()
    assert Heading("发热") not in page.table.browser.headings


def test_a_changed_definition_sets_its_answers_aside_and_asks(person, page):
    view = page.table
    view.grid.go_to(1, Heading("高血压"))
    person.click(view.side.answer.codes[1])

    def redefine(dialog):
        if isinstance(dialog, OldAnswersDialog):
            dialog.go.click()
            return
        dialog.search.setText("高血压")
        dialog.add.click()
        person.qtbot.keyClicks(dialog.form.lines["excludes"], "x")
        dialog.go.click()

    answer(person, view.variables, redefine)
    assert shown(view, "高血压") == ["1 ?", "9 ?"]
    assert "The earlier answer was: 1" in view.side.sentences.toPlainText()


def test_definitions_show_their_matches_and_travel_as_a_file(person, page, tmp_path, monkeypatch):
    for chooser in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, chooser, lambda *_: (str(tmp_path / "定义.xlsx"), ""))

    def define(dialog):
        load, save = dialog.more
        dialog.clear.click()
        dialog.search.setText("心肌梗塞")
        dialog.add.click()
        person.wait()
        assert dialog.matches.rows == [["心梗", "1"]]
        assert "1 of 2" in dialog.summary.text()
        for act in (save.act, dialog.clear.click, load.act):
            act()
        dialog.go.click()

    answer(person, page.table.variables, define)
    page.table.unit.activated.emit(1)
    person.wait()
    assert [each.name for each in page.table.study.table.variables] == ["心肌梗塞"]
    assert shown(page.table, "心肌梗塞") == ["9", "1", "9"]


def test_criteria_choose_the_rows_of_the_table_and_of_table_one(person, page):
    def choose(dialog):
        at = [each.name for each in dialog.variables.values].index("年龄")
        dialog.variables.item(at).setCheckState(Qt.CheckState.Checked)
        dialog.value.setEditText("70")
        dialog.exclude.click()
        person.wait()
        assert dialog.flow.rows[1] == ["Exclude: 年龄 ≥ 70", "1", "0", "1"]
        dialog.go.click()

    answer(person, page.table.criteria, choose)
    assert shown(page.table, "年龄") == ["64"]
    page.tabs.setCurrentWidget(page.summary)
    person.wait()
    assert page.summary.table.rows[0] == ["n", "1"]
    assert "1 patients remained" in page.summary.methods.toPlainText()


def test_a_column_sorts_and_filters(person, page):
    _up, down, narrow, _edit = page.table.row_tools.commands(Heading("年龄"))
    down.act()
    assert shown(page.table, "年龄") == ["70", "64"]
    person.in_dialog = lambda dialog: (dialog.highest.setText("65"), dialog.go.click())
    narrow.act()
    assert shown(page.table, "年龄") == ["64"]


def test_the_search_box_finds_a_patient_or_a_column(person, page):
    view = page.table
    view.row_tools.search.textEdited.emit("b")
    assert shown(view, "年龄") == ["70"]
    view.row_tools.search.textEdited.emit("血红蛋白")
    assert (view.grid.place, len(view.browser.rows)) == ((1, Heading("首次血红蛋白")), 2)


def test_a_number_with_two_sexes_waits_for_a_decision(person, tmp_path):
    person.window.just_extract()
    page = person.go_to("extract")
    page.model.choose(Shipped.DICTIONARY)
    rows = [["病案号", "性别", "现病史"], ["A", "男", "发热。"], ["A", "女", "咳嗽。"]]
    person.drop(page, write_csv(tmp_path / "a.csv", rows))
    person.wait()
    assert "separate rows" in page.notice.text
    assert shown(page.table, "发热") == ["1", "9"]
    answer(person, page.table.identities, lambda dialog: (dialog.same.click(), dialog.go.click()))
    assert shown(page.table, "发热") == ["1"]
    assert "separate rows" not in page.notice.text
    assert "proposed" in page.notice.text


def test_the_users_codes_reach_the_workbook(person, page, tmp_path, monkeypatch):
    path = write_csv(tmp_path / "icd.csv", [["编码", "名称"], ["I21.9", "心肌梗死"]])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    next(each for each in page.menu.commands() if "dictionary" in each.text).act()
    person.wait()
    person.save_as(page.export_button, book := tmp_path / "a.xlsx")
    [row] = [row for row in sheet(book, "Entities") if row["Code"]]
    assert (row["Entity"], row["Standard name"], row["Code"]) == ("心梗", "心肌梗死", "I21.9")


def test_a_checked_sample_is_reported_in_the_codebook(person, page, tmp_path):
    cells = page.table.study.table.columns["高血压"]
    page.table.grid.go_to(0, Heading("高血压"))

    def agree(dialog):
        if not isinstance(dialog, SampleDialog):
            dialog.go.click()
            return
        while dialog.place:
            assert not page.table.isVisible()
            dialog.answer.codes[cells.automatic(dialog.place[0]).value].click()

    answer(person, page.table.check, agree)
    person.save_as(page.export_button, book := tmp_path / "a.xlsx")
    assert "1 of the 1 cells coded yes" in sheet(book, "Codebook")[-1]["Finding"]
