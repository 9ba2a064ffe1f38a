import pytest
from PySide6.QtCore import Qt

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Origin, Span
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from tests.support import mentions


@pytest.fixture
def open_notes(person, project):
    def opened(*notes, source="dictionary"):
        project.import_records([marked(n) if "[" in n else Record(n) for n in notes], "test")
        project.set_setting("suggestions", source)
        page = person.open(project)
        person.wait()
        return page

    return opened


def stored(page, id_=None):
    record = page.project.entry(page.project.gold, id_ or page.entry.id).record
    return mentions(record) if record.spans else []


def suggested(page):
    return [page.view.text[span.start : span.end] for span in sorted(page.view.suggested)]


def test_suggestions_are_no_labels_until_accepted_and_stay_rejected(person, project, open_notes):
    page = open_notes("无发热，有咳嗽、头痛、腹泻")
    assert (suggested(page), stored(page)) == (["发热", "咳嗽", "头痛", "腹泻"], [])
    person.press("Space", "Space", "Del", "1")
    assert stored(page) == [("发热", "Sym"), ("头痛", "Dis")]
    first = page.entry.record.spans[0]
    assert (first.assertion, first.origin) == ("absent", Origin.ACCEPTED)

    person.window.close_project()
    page = person.open(project)
    person.wait()
    assert suggested(page) == ["腹泻"]
    person.press("A")
    assert len(stored(page)) == 3
    person.press(*["Ctrl+Z"] * 3)
    assert suggested(page) == ["咳嗽", "头痛", "腹泻"]


def test_a_rejection_outlives_the_renaming_of_its_type(person, open_notes):
    page = open_notes("发热，咳嗽")
    person.press("Space", "Del")

    def rename(dialog):
        dialog.types.table.selectRow(1)
        person.qtbot.keyClicks(dialog.types.fields["name"], "ptom")
        dialog.go.click()

    person.in_dialog = rename
    person.click(page.edit_types)
    person.wait()
    assert [(span.start, span.type) for span in page.view.suggested] == [(3, "Symptom")]


def test_finishing_leaves_suggestions_out_and_passes_over_finished_records(person, open_notes):
    page = open_notes("发热", "[咳嗽|Sym]", "头痛")
    person.press("Ctrl+Return")
    assert (stored(page, 1), page.view.text) == ([], "头痛")


def test_they_can_be_turned_off(person, open_notes):
    page = open_notes("发热")
    page.suggester.setCurrentIndex(0)
    page.suggester.activated.emit(0)
    person.wait()
    assert (suggested(page), page.project.setting("suggestions")) == ([], "off")


def test_the_quick_learner_learns_any_schema_but_not_under_the_users_hands(person, tmp_path):
    project = Project.create(tmp_path / "a.bingli", Schema().with_types(["部位"]))
    slip = "见[左臂|部位]红[，|部位]可"
    notes = [slip, *(f"见[左臂|部位]红，{word}" for word in "甲乙丙丁")]
    project.import_records(
        [*map(marked, notes), Record("见左臂红，戊"), Record("见左臂红，己")], "test"
    )
    project.set_setting("position", 6)
    page = person.open(project)
    person.wait()
    assert suggested(page) == []
    person.press("Ctrl+Down")
    person.wait()
    assert suggested(page) == ["左臂"]
    assert sorted(page.suggestions.most_useful) == [6, 7]
    page.records.go_to(1)
    page.suggestions.most_useful = [7, 6]
    person.press("Ctrl+Return")
    assert page.entry.id == 7


def test_assertions_and_clauses_by_keys(person, open_notes):
    page = open_notes("一般可，右下腹痛，余无", source="off")
    person.press(".", ".", "Ctrl+Shift+Left", "2", "Alt+5")
    assert (stored(page), page.entry.record.spans[0].assertion) == ([("右下腹痛", "Sym")], "absent")


def test_label_all_like_this_is_reviewed_and_is_one_step(person, open_notes):
    page = open_notes("发热，又发热", "发热门诊", "[发热待查|Dis]", "伴发热", source="off")

    def untick(dialog):
        assert [match.entry.id for match in dialog.listed.ticked] == [1, 2, 4]
        assert "【发热】门诊" in dialog.listed.item(1).text()
        dialog.listed.item(1).setCheckState(Qt.CheckState.Unchecked)
        dialog.go.click()

    person.in_dialog = untick
    person.press("Shift+Right", "Shift+Right", "2", "L")
    person.wait()
    assert [len(stored(page, id_)) for id_ in (1, 2, 3, 4)] == [2, 0, 1, 1]
    page.view.setFocus()
    person.click(page.undo)
    assert [len(stored(page, id_)) for id_ in (1, 2, 3, 4)] == [1, 0, 1, 0]


def test_flag_skip_search_and_come_back(person, project, open_notes):
    page = open_notes("甲", "乙", "丙", "[丁|Med]", source="off")

    def comment(dialog):
        dialog.comment.setText("<b>请看")
        dialog.go.click()

    person.in_dialog = comment
    page.view.setFocus()
    person.press("S")
    assert (page.view.text, page.project.entry(page.project.gold, 1).status) == (
        "乙",
        Status.SKIPPED,
    )
    person.qtbot.waitUntil(page.view.hasFocus)
    person.press("F")
    for choice, index, found in ((page.browser.status, 4, [2]), (page.browser.type, 5, [4])):
        choice.setCurrentIndex(index)
        choice.activated.emit(index)
        person.wait()
        assert page.records.ids == found
        choice.setCurrentIndex(0)
    page.browser.search.setText("请看")
    person.qtbot.waitUntil(lambda: page.records.ids == [1, 2])
    page.records.go_to(2)
    person.window.close_project()
    assert person.open(project).view.text == "乙"


def test_the_schema_is_edited_with_a_count_first_and_undone_after_a_restart(
    person, project, open_notes
):
    page = open_notes("[咳|Sym][啰音|Abn][CT|Test][癌|Dis]", source="off")
    before = page.project.schema()

    def edit(dialog):
        dialog.types.table.selectRow(5)
        dialog.types.merge_targets.actions()[1].trigger()
        dialog.types.table.selectRow(2)
        dialog.types.remove.click()
        dialog.types.table.selectRow(0)
        person.qtbot.keyClicks(dialog.types.fields["name"], "ease")
        dialog.types.add.click()
        person.qtbot.keyClicks(dialog.types.fields["name"], "Dis")
        dialog.types.key.textActivated.emit("1")
        dialog.guideline.setPlainText("新规范")
        dialog.go.click()

    person.in_dialog = edit
    person.click(page.edit_types)
    assert person.told.pop().count(": 1") == 3
    assert [kind for _text, kind in stored(page)] == ["Sym", "Sym", "Disease"]
    after = page.project.schema()
    assert (after.names, after["Dis"].key) == (["Disease", "Sym", "Tre", "Med", "Dis"], "1")
    assert (after.current_name("Abn"), after.current_name("Test"), after.guideline) == (
        "Sym",
        None,
        "新规范",
    )

    person.window.close_project()
    page = person.open(project)
    person.click(page.undo)
    assert page.project.schema() == before
    assert [kind for _text, kind in stored(page)] == ["Sym", "Abn", "Test", "Dis"]
    person.click(page.redo)
    assert page.project.schema() == after


def test_one_key_lists_the_keys_and_others_change_the_size(person, open_notes):
    page = open_notes("[血压升高|Abn]", source="off")
    scale, gap, listed = page.view.scale, page.view.gap, {}
    person.press("Ctrl+=", "Ctrl+]")
    assert page.view.scale > scale
    assert page.view.gap > gap
    person.in_dialog = lambda dialog: listed.update(dialog.keys)
    person.press("Shift+F1")
    assert {"1", "Space", "L", "Alt+Left", "Ctrl+Z"} <= set(listed)


def test_overlapping_spans_get_lanes_of_their_own(person, project):
    spans = (Span(0, 3, "Dis"), Span(1, 2, "Sym"), Span(2, 4, "Abn"))
    project.import_records([Record("甲乙丙丁", spans)], "test")
    lanes = [mark.lane for mark in person.open(project).view._labels.lines[0].marks]
    assert not any(a.intersects(b) for at, a in enumerate(lanes) for b in lanes[:at])


def test_a_label_inside_a_suggestion_leaves_it_open(person, open_notes):
    page = open_notes("腹痛")
    person.press("Shift+Right", "6")
    assert (stored(page), suggested(page)) == ([("腹", "Abn")], ["腹痛"])


@pytest.mark.parametrize(
    ("key", "labels", "status"),
    [("Key_A", [("发热", "Sym")], "done"), ("Key_Delete", [], "done"), ("Key_Escape", [], "new")],
)
def test_finishing_with_open_suggestions_asks_and_takes_one_key(
    person, open_notes, key, labels, status
):
    def answer(dialog):
        dialog.activateWindow()
        person.qtbot.waitUntil(lambda: dialog.focusWidget().hasFocus())
        person.qtbot.keyClick(dialog.windowHandle(), getattr(Qt.Key, key))

    page = open_notes("发热")
    person.in_dialog = answer
    person.press("Ctrl+Return")
    assert (stored(page, 1), page.project.entry(page.project.gold, 1).status) == (labels, status)
