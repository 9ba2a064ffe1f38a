from dataclasses import replace
from itertools import combinations

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog, QPushButton

from bingli.annotation.definitions import (
    ASSERTION_TYPE,
    VALUE_KEYS,
    AttributeType,
    RelationType,
    Value,
)
from bingli.annotation.labelling import Labelling, Link, Relation
from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.schema import KEYS, built_in
from bingli.annotation.spans import Span
from bingli.core.operations import concordance
from bingli.core.operations.label_all import find_matches, label_all
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from bingli.gui.annotate.hints import hint_for
from bingli.gui.annotate.schema.definition_tabs import RelationsTab
from bingli.gui.start import SchemaDialog
from tests.support import write

LEFT = Qt.MouseButton.LeftButton
SCHEMA = replace(
    built_in("cemr").with_types(["Dose"]),
    attributes=(
        ASSERTION_TYPE,
        AttributeType("侧别", (Value("左", key="Z"), Value("右", key="Shift+A")), ("Dis",)),
        AttributeType("途径", types=("Med",), key="X"),
    ),
    relations=(
        RelationType("剂量", ("Med",), ("Dose",), key="1"),
        RelationType("治疗", ("Med",), ("Dis",), key="2"),
        RelationType("导致", ("Med",), ("Dis",), key="3"),
    ),
    labels=(AttributeType("文书", (Value("病程", key="B"),)),),
)
NOTE = "[肺癌|Dis]，[咳嗽|Sym]，予[顺铂|Med][40mg|Dose]，[吉西他滨|Med][1.6g|Dose]"


@pytest.fixture
def open_notes(person, tmp_path):
    def opened(*notes, source="off"):
        project = Project.create(tmp_path / "relations.bingli", SCHEMA)
        records = [marked(note) if isinstance(note, str) else note for note in notes]
        ids = project.import_records(records, "test").record_ids
        project.edit(project.gold, "reopen", ids, lambda e: replace(e, status=Status.STARTED))
        project.set_setting("suggestions", source)
        project.set_setting("most_useful", False)
        page = person.open(project)
        person.wait()
        page.view.setFocus()
        return page

    return opened


def stored(page, id_=None):
    return page.project.entry(page.project.gold, id_ or page.entry.id).record


def links(page, id_=None):
    record = stored(page, id_)
    return [
        (record.mention(a), kind, record.mention(b))
        for a, b, kind in sorted(record.labelling.links())
    ]


def attributes(page, id_=None):
    record = stored(page, id_)
    return {record.mention(s): s.all_attributes for s in record.spans if s.all_attributes}


def test_a_relation_is_drawn_by_keys_and_undone(person, open_notes):
    page = open_notes(NOTE)
    person.press("Tab", "Tab", "Tab", "R")
    targets = [page.view.record.mention(span) for span in page.view.linking.targets]
    assert targets == ["肺癌", "40mg", "1.6g"]
    person.press("1", "R", "Shift+Tab", "Tab", "Tab", "Shift+Tab", "Esc", "R")
    while page.view.linking.target.type != "Dis":
        person.press("Tab")
    person.press("1", "2")
    assert links(page) == [("顺铂", "治疗", "肺癌"), ("顺铂", "剂量", "40mg")]
    assert [span.type for span in stored(page).spans] == [
        "Dis",
        "Sym",
        "Med",
        "Dose",
        "Med",
        "Dose",
    ]
    person.press("Ctrl+Z")
    assert links(page) == [("顺铂", "剂量", "40mg")]


def test_a_relation_may_be_started_at_its_tail_and_is_removed_the_same_way(person, open_notes):
    page = open_notes(NOTE)
    person.press("Shift+Tab", "R", "Space")
    assert links(page) == [("吉西他滨", "剂量", "1.6g")]
    person.press("R", "Tab", "Del")
    assert (links(page), len(stored(page).spans)) == ([], 6)


def test_a_span_that_nothing_can_join_says_so_and_keys_change_nothing(person, open_notes):
    page = open_notes(NOTE)
    before = stored(page).labelling
    person.press("Tab", "Tab", "R")
    assert "No relation type" in page.view.link_tool.hint
    person.press("1", "Tab", "Del")
    assert stored(page).labelling == before


def on_first_line(view, box):
    return (box.center() + view._origin() + QPointF(0, view._layout.tops[0])).toPoint()


def middle(view, span):
    return ((view.point_of(span.start) + view.point_of(span.end)) / 2).toPoint()


def test_dragging_from_a_tag_draws_a_relation_and_dragging_on_text_selects(person, open_notes):
    page = open_notes(NOTE)
    view, qtbot = page.view, person.qtbot
    drug, dose = view.spans[2:4]
    lane = next(m.lane for m in view._labels.lines[0].marks if m.span == drug)
    qtbot.mousePress(view.viewport(), LEFT, pos=on_first_line(view, lane))
    qtbot.mouseMove(view.viewport(), middle(view, dose))
    qtbot.mouseRelease(view.viewport(), LEFT, pos=middle(view, dose))
    assert links(page) == [("顺铂", "剂量", "40mg")]
    person.drag(view, drug.start, dose.end)
    assert view.selection == (drug.start, dose.end)


def test_a_clicked_arc_is_retyped_and_deleted(person, open_notes):
    page = open_notes(NOTE)
    view = page.view
    person.press("Tab", "R", "2")
    [(_arc, label)] = view._labels.lines[0].arcs
    person.qtbot.mouseClick(view.viewport(), LEFT, pos=on_first_line(view, label))
    person.press("3")
    assert links(page) == [("顺铂", "导致", "肺癌")]
    person.press("Del")
    assert (links(page), len(stored(page).spans)) == ([], 6)


def test_attributes_and_record_labels_are_set_by_keys(person, open_notes):
    def type_route(dialog):
        dialog.field.setText(" <b>静滴 ")
        dialog.go.click()

    page = open_notes(NOTE)
    person.in_dialog = type_route
    person.press("Tab", "Z", "Shift+A", "Alt+2", "X", "Tab", "Z", "Tab", "B", "X")
    assert attributes(page) == {
        "肺癌": {"assertion": "past", "侧别": "右"},
        "顺铂": {"途径": "<b>静滴"},
    }
    assert stored(page).labels == {"文书": "病程"}
    assert page.record_labels.buttons["文书"].text() == "文书: 病程"
    assert page.view._labels.lines[0].marks[0].tag == "Dis·past·右"


def test_no_fixed_key_is_offered_to_the_schema(open_notes):
    page = open_notes(NOTE)
    own = {
        *page.types.type_actions,
        *page.view.attribute_keys.actions,
        *page.view.label_keys.actions,
    }
    actions = {*page.actions(), *page.view.actions()} - own
    fixed = {key.toString() for action in actions for key in action.shortcuts()}
    assert "R" in fixed
    assert fixed.isdisjoint([*KEYS, *VALUE_KEYS])


def test_in_a_dense_note_no_label_covers_another_and_both_ends_are_shown(open_notes):
    record = marked("[肺癌|Dis]，" + "[顺铂|Med][40mg|Dose]、[氟尿嘧啶|Med][0.5g|Dose]，" * 12)
    drugs = range(2, len(record.spans), 2)
    relations = [
        each for at in drugs for each in (Relation(at, at + 1, "剂量"), Relation(at, 1, "治疗"))
    ]
    view = open_notes(record.with_labelling(Labelling(record.spans, relations))).view
    lines = [line.arcs for line in view._labels.lines]
    for end in ("head", "tail"):
        shown = {arc.link for line in lines for arc, _box in line if getattr(arc, end) is not None}
        assert shown == view.links
    for line in lines:
        for (a, first), (b, second) in combinations(line, 2):
            assert (a.label, first) == (b.label, second) or not first.intersects(second)
        assert all(box.left() >= 0 and box.right() <= view.width() for _arc, box in line)
        assert all(arc.lane < 4 for arc, _box in line)


def test_records_are_filtered_by_a_relation(person, open_notes):
    page = open_notes("[头痛|Sym]", NOTE)
    page.records.go_to(2)
    person.press("Tab", "R", "2")
    choice = page.browser.type
    choice.setCurrentText("→ 治疗")
    choice.activated.emit(choice.currentIndex())
    person.wait()
    assert page.records.ids == [2]


def type_name(person, field, name):
    field.setText(name)
    field.textEdited.emit(name)


def test_a_blank_project_gets_its_schema_before_any_import(person, tmp_path, monkeypatch):
    def choose_blank(dialog):
        dialog.choice.setCurrentIndex(dialog.choice.count() - 1)
        dialog.go.click()

    def define(dialog):
        for name in ("药物", "剂量"):
            dialog.types.add.click()
            type_name(person, dialog.types.fields["name"], name)
        dialog.tabs.setCurrentWidget(tab := dialog.relations)
        tab.add.click()
        type_name(person, tab.name, "用量")
        tab.heads.item(1).setCheckState(Qt.CheckState.Unchecked)
        tab.tails.item(0).setCheckState(Qt.CheckState.Unchecked)
        dialog.tabs.setCurrentWidget(tab := dialog.attributes)
        tab.add.click()
        type_name(person, tab.name, "途径")
        for name in ("口服", "静滴"):
            tab.add_value.click()
            type_name(person, tab.value_name, name)
        tab.value_key.textActivated.emit("Z")
        dialog.tabs.setCurrentWidget(dialog.types)
        dialog.types.table.selectRow(0)
        type_name(person, dialog.types.fields["name"], "西药")
        dialog.go.click()

    path = tmp_path / "blank.bingli"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    person.in_dialog = choose_blank
    person.window._new()
    page = person.go_to("annotate")
    person.in_dialog = define
    person.click(page.edit_first)
    schema = page.project.schema()
    assert schema.relations == (RelationType("用量", ("西药",), ("剂量",), key="1"),)
    assert schema.attributes[1] == AttributeType(
        "途径", (Value("口服", key="X"), Value("静滴", key="Z"))
    )

    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    another = SchemaDialog(person.window)
    another.copy.click()
    assert another.schema == schema


def test_removing_and_renaming_are_counted_first_and_bad_names_refused(person, open_notes):
    page = open_notes(NOTE, Record("无"))
    person.press("Tab", "Z", "R", "2", "B")

    def edit(dialog):
        dialog.relations.table.selectRow(1)
        type_name(person, dialog.relations.name, "剂量")
        dialog.go.click()
        assert "name of its own" in person.told.pop()
        type_name(person, dialog.relations.name, "用于")
        dialog.attributes.table.selectRow(1)
        dialog.attributes.remove_value.click()
        dialog.labels.remove.click()
        dialog.go.click()

    person.in_dialog = edit
    person.click(page.edit_types)
    assert [line[-10:] for line in person.told.pop().splitlines()[:2]] == [
        "deleted: 2",
        "renamed: 1",
    ]
    assert (links(page), attributes(page)) == ([("顺铂", "用于", "肺癌")], {})
    assert {link.type for link in page.view.links} == {"用于"}


def waiting(page):
    record = page.view.record
    return [
        (record.mention(each[0]), each[2])
        for each in page.view.open_suggestions
        if not isinstance(each, Span)
    ]


def test_suggested_details_are_no_labels_until_accepted_and_stay_rejected(person, open_notes):
    page = open_notes("口服[希罗达|Med][1.5g|Dose]，予[顺铂|Med][40mg|Dose]。", source="dictionary")
    assert waiting(page) == [("希罗达", "口服"), ("希罗达", "剂量"), ("顺铂", "剂量")]
    assert (links(page), attributes(page)) == ([], {})
    person.press("Space", "Del", "Space", "Del")
    person.wait()
    assert (links(page), attributes(page)) == ([("希罗达", "剂量", "1.5g")], {})

    project = page.project
    person.window.close_project()
    page = person.open(project)
    person.wait()
    assert waiting(page) == []
    person.press(*["Ctrl+Z"] * 3, "A")
    assert (len(links(page)), attributes(page)) == (2, {"希罗达": {"途径": "口服"}})


def test_a_span_that_is_drawn_gets_its_relation_suggested(person, open_notes):
    page = open_notes(Record("予顺铂40mg"), source="dictionary")
    page.view.select(3, 7)
    person.press("7")
    person.wait()
    assert waiting(page) == [("顺铂", "剂量")]
    person.press("Space", "Space")
    assert links(page) == [("顺铂", "剂量", "40mg")]


def test_unknown_assertions_are_mapped_before_an_import(person, project, tmp_path):
    def map_it(dialog):
        dialog.choices["Negation"].setCurrentText("absent")
        dialog.go.click()

    write(tmp_path / "a.txt", "无咳嗽")
    path = write(tmp_path / "a.ann", "T1\tSym 1 3\t咳嗽\nA1\tNegation T1\nA2\tAssertion T1 存疑\n")
    page = person.open(project)
    person.in_dialog = map_it
    person.drop(page, path)
    person.wait()
    assert attributes(page, 1) == {"咳嗽": {"assertion": "absent", "Assertion": "存疑"}}


def test_the_last_character_of_a_wrapped_line_can_be_selected(person, open_notes):
    view = open_notes("咳嗽伴发热" * 30).view
    end = next(at for at in range(150) if view.point_of(at).y() > view.point_of(0).y())
    person.press("Shift+End")
    assert view.selection == (0, end)
    inside = view.point_of(end - 2).toPoint()
    edge = (2 * view.point_of(end - 1) - view.point_of(end - 2)).toPoint()
    for first, last in ((inside, edge), (edge, inside)):
        person.qtbot.mousePress(view.viewport(), LEFT, pos=first)
        person.qtbot.mouseMove(view.viewport(), last)
        person.qtbot.mouseRelease(view.viewport(), LEFT, pos=last)
        assert view.selection == (end - 2, end)


def test_an_arrow_leaves_a_picked_span_at_its_edge(person, open_notes):
    page = open_notes("予[顺铂|Med]40mg静滴")
    person.press("Tab", "Right", *["Shift+Right"] * 4)
    assert page.view.selection == (3, 7)
    person.press("Tab", "Left")
    assert page.view.caret == 1


def test_the_keys_still_label_after_a_notice_is_closed(person, open_notes):
    page = open_notes(NOTE)
    page.say(["Done."])
    person.click(page.notice.findChildren(QPushButton)[-1])
    assert page.notice.isHidden()
    assert page.view.hasFocus()


def test_undoing_a_change_of_schema_says_so(person, open_notes):
    page = open_notes(NOTE)

    def add_a_relation(dialog):
        tab = dialog.findChild(RelationsTab)
        tab.add.click()
        for ticks, at in ((tab.heads, 1), (tab.tails, 0)):
            ticks.every.click()
            ticks.item(at).setCheckState(Qt.CheckState.Checked)
        dialog.go.click()

    person.in_dialog = add_a_relation
    person.click(page.edit_types)
    added = page.project.schema().relations[-1]
    assert (added.heads, added.tails) == (("Sym",), ("Dis",))
    person.click(page.undo)
    assert page.notice.text == "Undone: a change to the types or the guideline"


def test_a_change_of_type_removes_a_relation_that_is_not_allowed_until_it_is_undone(
    person, open_notes
):
    page = open_notes("予[顺铂|Med][40mg|Dose]")
    person.press("Tab", "Tab", "R")
    assert hint_for(page.view).startswith("顺铂 → 40mg")
    person.press("Space")
    before = stored(page).labelling
    person.press("2")
    assert links(page) == []
    assert "the new type cannot have them: 1" in page.notice.text
    person.press("Ctrl+Z")
    assert stored(page).labelling == before
    assert links(page) == [("顺铂", "剂量", "40mg")]


def test_changing_types_in_bulk_removes_and_counts_relations_that_are_not_allowed(tmp_path):
    note = marked("予[顺铂|Med][40mg|Dose]").labelling
    labelling = Labelling(note.spans, [Relation(1, 2, "剂量")])
    with Project.create(tmp_path / "bulk.bingli", SCHEMA) as project:
        project.import_records([Record("予顺铂40mg").with_labelling(labelling)], "test")
        found = concordance.find_mentions(project, concordance.Wanted("40mg"), SILENT)
        assert concordance.retype(project, found, "Sym").relations_lost == 1
        project.step(project.gold, "undo")
        assert project.entry(project.gold, 1).record.labelling == labelling
        assert label_all(project, find_matches(project, "40mg", Span(0, 4, "Sym"), SILENT)) == 1
        assert project.entry(project.gold, 1).record.relations == ()
        project.step(project.gold, "undo")
        assert project.entry(project.gold, 1).record.labelling == labelling


def test_the_hint_points_out_a_relation_that_the_schema_does_not_allow(person, open_notes):
    page = open_notes("予[顺铂|Med][40mg|Sym]")
    page.view.relink([Link(*page.view.labels, "剂量")], [])
    person.press("Tab")
    assert "剂量 does not join these types" in hint_for(page.view)
