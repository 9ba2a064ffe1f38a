import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from bingli.annotation.markup import marked
from bingli.annotation.schema import built_in
from bingli.core.operations.project_coding import load_list
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.terminology.coding.values import ListKind
from tests.code_lists import extracted, write_list
from tests.support import write_csv

CELLS = ["卵巢Ca", "高血压", "卵巢Ca", "哮病", "卵巢Ca", "急性前壁心肌梗死", "急性前壁心肌梗死"]


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "a.bingli", built_in("cemr"))


@pytest.fixture
def page(person, project, tmp_path):
    extracted(project, tmp_path, *CELLS, "卵巢囊肿伴肺炎")
    page = person.open(project, "coding")
    person.wait()
    person.drop(page, write_list(tmp_path / "icd.csv"))
    person.wait()
    return page


def listed(page):
    return {row[0]: (row[2].text, row[3].text) for row in page.wordings.rows}


def stored(page, wording):
    records = page.project.finished(page.queue.run)
    return {s.code for record in records for s in record.spans if record.mention(s) == wording}


def test_wordings_are_reviewed_by_keyboard_commonest_first(person, page):
    assert list(listed(page))[:2] == ["卵巢Ca", "急性前壁心肌梗死"]
    assert listed(page)["卵巢Ca"] == ("C56.x00", "proposed")
    assert "高血压" not in listed(page)
    person.press("Return")
    assert listed(page)["卵巢Ca"] == ("C56.x00", "confirmed")
    assert stored(page, "卵巢Ca") == {"C56.x00"}

    assert page.heading.text() == "急性前壁心肌梗死"
    second = page.chooser.choice.listed[1].code
    person.press("2")
    assert stored(page, "急性前壁心肌梗死") == {second}
    person.press("Ctrl+Z")
    assert page.heading.text() == "急性前壁心肌梗死"
    assert stored(page, "急性前壁心肌梗死") == {""}
    person.press("0")
    assert listed(page)["急性前壁心肌梗死"] == ("", "none fits")
    person.wait()


def test_the_list_is_searched_and_several_codes_are_ticked(person, page):
    person.press("/", "M", "8", "0", "Return", "Space", "Return")
    assert stored(page, "卵巢Ca") == {"C56.x00; M8010/3"}
    person.press("/")
    page.chooser.search.setText("房颤")
    person.press("Return", "Return")
    assert stored(page, "急性前壁心肌梗死") == {"I48.x01"}
    person.wait()


def test_enter_accepts_nothing_when_a_search_finds_nothing(person, page):
    person.press("/", "Z", "9", "9", "Return", "Return")
    assert listed(page)["卵巢Ca"] == ("C56.x00", "proposed")
    person.press("Esc", "Down", "Return")
    assert listed(page)["卵巢Ca"][0] not in ("", "C56.x00")
    person.wait()


def test_earlier_codings_settle_their_wordings(person, page, tmp_path, monkeypatch):
    path = write_csv(tmp_path / "old.csv", [["原文", "编码"], ["卵巢Ca", "C56.x00"]])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    page.load_earlier.act()
    person.wait()
    assert "Wordings learned: 1." in page.notice.text
    assert "卵巢Ca" not in listed(page)
    page.everything.setChecked(True)
    assert listed(page)["卵巢Ca"] == ("C56.x00", "confirmed")
    assert listed(page)["高血压"] == ("I10.x00", "sure")


def test_a_bad_list_is_refused_and_the_old_one_stays(person, page, tmp_path):
    person.drop(page, write_csv(tmp_path / "bad.csv", [["名称"], ["肺炎"]]))
    person.wait()
    assert "no column of codes" in person.told.pop()
    person.wait()
    assert listed(page)["卵巢Ca"] == ("C56.x00", "proposed")


def test_an_annotator_codes_the_picked_span_and_undoes_it(person, project, tmp_path):
    load_list(project, ListKind.DIAGNOSES, write_list(tmp_path / "icd.csv"), SILENT)
    project.import_records([marked("确诊[卵巢Ca|Dis]，查[血常规|Test]。")], "notes")
    page = person.open(project)

    def accept(dialog):
        dialog.activateWindow()
        person.qtbot.waitUntil(dialog.chooser.table.hasFocus)
        person.qtbot.keyClick(dialog.windowHandle(), Qt.Key.Key_1)

    person.in_dialog = accept
    page.view.pick(page.view.spans[0])
    person.press("C")
    person.wait()
    QApplication.processEvents()
    span = page.entry.record.spans[0]
    assert (span.name, span.code) == ("卵巢恶性肿瘤", "C56.x00")
    person.press("Ctrl+Z")
    assert page.entry.record.spans[0].code == ""
    page.view.pick(page.view.spans[1])
    person.press("C")
    person.wait()
    assert "no code list for that type" in page.notice.text


@pytest.mark.parametrize("key", ["0", "2"])
def test_undoing_a_decision_brings_the_proposal_back(person, page, key):
    person.press(key)
    person.qtbot.waitUntil(lambda: len(page.queue.coder.confirmed) == 1)
    person.press("Ctrl+Z")
    person.qtbot.waitUntil(lambda: not page.queue.coder.confirmed)
    person.press("Return")
    assert stored(page, "卵巢Ca") == {"C56.x00"}
    person.wait()
