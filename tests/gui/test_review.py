"""The tabs of the Review page, by mouse and keys."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.store.project import Project
from bingli.core.store.values import Remarks, Status
from bingli.gui import theme
from tests.support import mentions, sheet


def open_tab(person, project, name):
    review = person.open(project, "review")
    review.tabs.setCurrentWidget(tab := getattr(review, name))
    person.wait()
    return review, tab


def adjudicate(person, project, *markups):
    for name, markup in zip("甲乙丙", markups, strict=False):
        project.import_records([marked(markup)], "a", name)
    review, judge = open_tab(person, project, "adjudication")
    person.qtbot.waitUntil(judge.versions.hasFocus)
    return review.project, judge


def test_space_settles_no_tie_and_a_letter_says_for_whom(person, project):
    lead, judge = adjudicate(person, project, "[左胸痛|Sym]", "左[胸痛|Sym]")
    person.press("Space", "Return", "C", "Del")
    assert (judge.hint.text(), judge.view.spans) == ("A tie. Press A for 甲 / B for 乙", ())
    person.press("Ctrl+Return")
    assert (lead.count(lead.gold, Status.DONE), lead.can_undo(lead.gold)) == (0, False)
    person.press("B")
    assert judge.undo_bar.words.text() == "Took the version of 乙: 胸痛 · Symptom"
    person.press("Ctrl+Z", "Down", "Space", "Ctrl+Return")
    assert [mentions(record) for record in lead.finished(lead.gold)] == [[("左胸痛", "Sym")]]


def test_space_takes_the_majority_and_a_types_key_gives_a_label_of_ones_own(person, project):
    lead, judge = adjudicate(
        person, project, "[咳|Sym]，[左胸|Sym]痛", "[咳|Sym]，左[胸痛|Sym]", "咳，左胸痛"
    )
    assert "The majority is 甲、乙" in judge.hint.text()
    person.press("Space", lead.schema()["Dis"].key, "F2", "Alt+Right", "F2", "Ctrl+Return")
    [record] = lead.finished(lead.gold)
    assert mentions(record) == [("咳", "Sym"), ("左胸痛", "Dis")]


def test_taking_the_undisputed_is_one_step(person, project):
    project.import_records([marked("[咳|Sym]"), marked("[热|Sym]")], "a", "甲")
    review, judge = open_tab(person, project, "adjudication")
    person.click(judge.unanimous)
    person.wait()
    assert list(judge.records.ids) == []
    person.click(judge.undo_bar.undo)
    person.wait()
    assert (list(judge.records.ids), review.project.can_undo(project.gold)) == ([1, 2], False)


def test_the_concordance_changes_the_selected_lines_and_undoes_it(person, project):
    project.import_records([marked("[贫血|Sym]貌"), marked("无[贫血|Sym]")], "a")
    review, lines = open_tab(person, project, "concordance")

    def said():
        return [
            (s.type, s.assertion) for r in review.project.finished(project.gold) for s in r.spans
        ]

    lines.search.setText("贫血")
    person.press("Return")
    person.wait()
    lines.table.setFocus()
    person.press("Ctrl+A")
    lines.new_type.setCurrentIndex(lines.new_type.findData("Dis"))
    person.click(lines.retype)
    person.wait()
    lines.table.selectRow(0)
    lines.value.setCurrentIndex(lines.value.findData("absent"))
    person.click(lines.assign)
    person.wait()
    assert said() == [("Dis", None), ("Dis", "absent")]
    person.press("Ctrl+Z", "Ctrl+Z")
    person.wait()
    assert said() == [("Sym", None)] * 2
    assert [mention.span.type for mention in lines.mentions] == ["Sym"] * 2


def test_a_flagged_row_shows_the_annotators_labels_and_opens_the_record(person, project):
    project.import_records([marked("[咳|Sym]"), marked("[热|Sym]")], "a", "甲")
    flag = Remarks(flagged=True, comment="算症状吗")
    project.edit(project.layer("甲"), "comment", [2], lambda entry: replace(entry, remarks=flag))
    comments = person.open(project, "review").comments
    assert (comments.view.text, len(comments.view.spans), comments.said.text()) == (
        "热",
        1,
        "算症状吗",
    )
    comments.table.setFocus()
    person.press("Return")
    annotate = person.window.workspace.annotate
    assert (annotate.isVisible(), annotate.view.text) == (True, "热")


def test_agreement_on_a_record_label_opens_and_is_exported(person, project, tmp_path):
    for name, kind in (("甲", "病程"), ("乙", "出院")):
        project.import_records([replace(marked("[咳|Sym]"), labels={"文书": kind})], "a", name)
    review, tab = open_tab(person, project, "agreement")
    tab.sheet.table.setCurrentIndex(tab.sheet.table.model().index(2, 6))
    assert [cell.text for cell in tab.cases.table.rows[0][1:]] == ["文书=病程", "文书=出院"]
    person.save_as(review.export_button, tmp_path / "一致性.xlsx")
    assert [row["B says"] for row in sheet(tmp_path / "一致性.xlsx", "Differences")] == [
        "文书=出院"
    ]


def test_a_departments_records_go_out_again_with_the_changed_guideline(person, project, tmp_path):
    def revise(dialog):
        dialog.text.appendPlainText("部位另标。")
        dialog.note.setText("部位不再算在症状内")
        dialog.go.click()

    def hand_out(dialog):
        person.wait()
        dialog.column.setCurrentText("科室")
        dialog.value.setCurrentIndex(dialog.value.findData("外科"))
        person.wait()
        person.qtbot.keyClick(dialog.names, "\r")

    notes = [Record(text, (), meta={"科室": text[:2]}) for text in ("内科咳嗽", "外科腹痛")]
    project.import_records(notes, "a", "甲")
    _review, tab = open_tab(person, project, "guideline")
    person.in_dialog = revise
    person.click(tab.revise)
    assert tab.changes.toPlainText().split("\n\n") == ["部位不再算在症状内", "+ 部位另标。"]
    person.in_dialog = hand_out
    person.choose(tmp_path)
    person.click(tab.again)
    person.wait()
    [path] = tmp_path.glob("*.bingli-task")
    page = person.open(Project(path))
    assert (page.view.text, page.entry.number, len(page.records.ids)) == ("外科腹痛", 2, 1)
    assert "部位不再算在症状内" in page.notice.text


def test_an_unticked_box_can_be_seen_in_the_dark_theme(qapp, qtbot, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(theme, "is_dark", lambda: True)
        theme.apply(qapp)
        qtbot.addWidget(box := QCheckBox())
        picture = box.grab().toImage()
    theme.apply(qapp)
    middle = [picture.pixelColor(x, picture.height() // 2).lightness() for x in range(16)]
    assert max(middle) - min(middle) > 100


def test_finishing_the_last_record_goes_round_to_one_that_waits(person, project):
    project.import_records([marked("[咳|Sym]"), marked("[热|Sym]")], "a", "甲")
    _review, judge = open_tab(person, project, "adjudication")
    judge.records.go_to(2)
    person.click(judge.finish)
    assert judge.records.current_id == 1
    person.click(judge.finish)
    assert judge.subject.text() == "This record is gold."
