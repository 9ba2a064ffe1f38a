import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from bingli.annotation.language import Language
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.store.values import Status
from tests.support import mentions, read, write, write_csv


@pytest.fixture
def open_notes(person, project):
    def opened(*texts, spans=None, meta=None):
        project.import_records([Record(text, spans, meta=meta or {}) for text in texts], "test")
        project.set_setting("suggestions", "off")
        return person.open(project)

    return opened


def labels(page):
    return mentions(page.project.entry(page.project.gold, page.entry.id).record)


def test_label_after_a_rare_character_and_a_crlf_then_reopen_and_export_bio(
    person, project, tmp_path
):
    page = person.open(project)
    person.drop(page, write(tmp_path / "门诊.txt", "咬𬌗痛\r\n伴发热。"))
    person.wait()
    person.drag(page.view, 6, 8)
    person.press("2", "Ctrl+Return")

    person.window.close_project()
    page = person.open(project)
    assert labels(page) == [("发热", "Sym")]
    person.in_dialog = lambda dialog: (dialog.format.setCurrentText("BIO"), dialog.go.click())
    person.save_as(page.export_button, tmp_path / "out.bio")
    assert (tmp_path / "out.bio").read_bytes().decode() == (
        "咬\tO\n𬌗\tO\n痛\tO\n<U+000D>\tO\n<U+000A>\tO\n伴\tO\n发\tB-Sym\n热\tI-Sym\n。\tO\n"
    )
    assert [(r.text, r.spans) for r in read(tmp_path / "out.bio")] == [
        ("咬𬌗痛\r\n伴发热。", (Span(6, 8, "Sym"),))
    ]


@pytest.mark.parametrize(
    ("before", "steps"),
    [
        ("𬌗", 1),
        ("👨‍👩‍👧", 1),
        ("\r\n", 1),
        ("\r", 1),
        ("\u2028", 1),
        ("\xa0", 1),
        ("\ufeff", 1),
        ("10⁹", 3),
        ("e\u0301", 1),
    ],
)
def test_keys_alone_select_what_is_seen(person, open_notes, before, steps):
    page = open_notes(f"{before}发热了")
    person.press(*["Right"] * steps, "Shift+Right", "Shift+Right", "2")
    assert page.entry.record.spans == (Span(len(before), len(before) + 2, "Sym"),)


def test_a_selection_is_trimmed_and_whitespace_alone_is_no_span(person, open_notes):
    page = open_notes("有  发热 。")
    person.drag(page.view, 1, 3)
    person.press("2")
    assert page.entry.status == Status.NEW
    person.drag(page.view, 6, 1)
    person.press("2")
    assert labels(page) == [("发热", "Sym")]


def test_change_resize_delete_and_undo(person, open_notes):
    page = open_notes("右下腹痛3天", spans=(Span(2, 4, "Dis"),))
    person.click_character(page.view, 2)
    person.press("2", "Ctrl+Left", "Ctrl+Left", "Ctrl+Left", "Alt+Right", "Alt+Left")
    assert labels(page) == [("右下腹痛", "Sym")]
    person.press("Del")
    assert labels(page) == []
    person.press(*["Ctrl+Z"] * 6)
    assert labels(page) == [("腹痛", "Dis")]
    assert not page.undo.isEnabled()
    person.click(page.redo)
    assert labels(page) == [("腹痛", "Sym")]


def test_nested_spans_can_each_be_picked(person, open_notes):
    inner, outer = Span(0, 2, "Test"), Span(0, 4, "Abn")
    page = open_notes("血压升高", spans=(inner, outer))
    picked = []
    for _ in range(2):
        person.click_character(page.view, 1)
        picked.append(page.view.current)
    person.press("Tab")
    assert [*picked, page.view.current] == [inner, outer, inner]
    page.tabs.entities.selectRow(1)
    assert page.view.current == outer


def test_done_goes_on_and_undo_comes_back(person, open_notes):
    page = open_notes("一般可", "发热")
    person.click(page.finish)
    assert page.view.text == "发热"
    person.press("Ctrl+Z")
    assert (page.view.text, page.entry.status) == ("一般可", Status.NEW)


def test_the_bio_view_follows_each_edit(person, open_notes):
    page = open_notes("无发热")
    page.tabs.setCurrentWidget(page.tabs.bio)
    person.drag(page.view, 1, 3)
    person.press("2")
    assert [(token, tag.text) for token, tag in page.tabs.bio.rows] == [
        ("无", "O"),
        ("发", "B-Sym"),
        ("热", "I-Sym"),
    ]


def test_typing_in_the_search_box_searches_and_never_labels(person, open_notes):
    page = open_notes("发热", "咳嗽2天")
    assert not page.view.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
    person.drag(page.view, 0, 2)
    person.press("Ctrl+F", "2")
    person.qtbot.waitUntil(lambda: page.view.text == "咳嗽2天")
    assert not page.project.can_undo(page.project.gold)


def test_markup_in_a_record_is_shown_as_typed(open_notes):
    page = open_notes("<b>P<0.01", meta={"科室": "<i>内科"})
    [shown] = [label for label in page.findChildren(QLabel) if "<i>内科" in label.text()]
    assert shown.textFormat() == Qt.TextFormat.PlainText
    assert "&lt;i&gt;内科" in shown.toolTip()


def test_importing_twice_accounts_for_every_row(person, project, tmp_path):
    page = person.open(project)
    for _ in range(2):
        person.drop(page, write_csv(tmp_path / "导出.csv"))
        person.wait()
    assert "Rows and notes: 3. Read: 0. Empty: 1. Already there: 2." in page.notice.text
    assert len(page.records.ids) == 3


def test_the_sample_opens_in_either_language_and_fits_a_small_screen(person):
    person.window.open_sample()
    for language, title in ((Language.ZH, "标注"), (Language.EN, "Annotate")):
        person.window.switch_language(language)
        page = person.go_to("annotate")
        assert page.title == title
        assert len(page.tabs.entities.rows) == len(page.view.spans) > 20
        assert person.window.minimumSizeHint().width() <= 1366


def test_a_file_that_is_no_project_leaves_the_open_one(person, open_notes, tmp_path):
    page = open_notes("发热")
    person.window.open_project(write_csv(tmp_path / "a.bingli"))
    assert "not a Bingli project" in person.told.pop()
    assert person.window.workspace.annotate is page
