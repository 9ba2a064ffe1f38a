import threading
from dataclasses import replace
from itertools import count

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.extraction.runner import Item
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.loading import Shipped
from bingli.core.runtime.progress import SILENT
from bingli.core.store.values import Status
from tests.support import sheet, write, write_csv
from tests.tiny import NOTES


@pytest.fixture
def page(person):
    person.window.just_extract()
    page = person.go_to("extract")
    page.model.choose(Shipped.DICTIONARY)
    return page


def choose_folder(page, folder, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    page.model.setCurrentIndex(page.model.count() - 1)
    page.model.activated.emit(page.model.count() - 1)


def test_a_dropped_export_becomes_a_workbook(person, page, tmp_path):
    person.drop(page, write_csv(tmp_path / "导出.csv"))
    person.wait()
    assert "Read: 2. Empty: 1." in page.notice.text
    assert [row[0].text for row in page.notes.reading.entities.rows] == ["胸痛"]
    person.save_as(page.export_button, tmp_path / "结果")
    rows = sheet(tmp_path / "结果.xlsx", "Entities")
    assert [(row["住院号"], row["Entity"]) for row in rows] == [
        ("0012", entity) for entity in ("胸痛", "高血压", "头晕", "发热", "阿莫西林")
    ]


def test_the_proposed_columns_can_be_changed(person, page, tmp_path):
    def change(preview):
        assert [choice.currentText() for choice in preview.roles.values()] == [
            "住院号",
            "病案号",
            "入院日期",
        ]
        preview.roles["Patient ID"].setCurrentText("住院号")
        preview.texts.item(5).setCheckState(Qt.CheckState.Unchecked)
        preview.go.click()

    person.in_dialog = change
    person.drop(page, write_csv(tmp_path / "导出.csv"))
    person.wait()
    records = list(page.project.finished(page.run))
    assert [(record.source.column, record.patient) for record in records] == [
        ("现病史", "0012")
    ] * 2
    assert records[0].meta["主诉"] == "胸痛2天"


def test_a_pasted_note_is_extracted_and_not_stored(person, page, tmp_path):
    page.tabs.setCurrentWidget(page.paste)
    page.paste.note.setPlainText("咬𬌗可\xa0\n伴发热")
    person.click(page.paste.go)
    person.wait()
    assert page.paste.reading.view.text == "咬𬌗可\xa0\n伴发热"
    person.save_as(page.export_button, tmp_path / "a.xlsx")
    assert [(row["Entity"], row["Start"]) for row in sheet(tmp_path / "a.xlsx", "Entities")] == [
        ("发热", 6)
    ]
    assert page.project.find(page.project.gold) == []
    page.paste.note.setPlainText("糖尿病")
    assert not page.export_button.isEnabled()


def test_a_file_in_another_encoding_is_read_once_it_is_named(person, page, tmp_path):
    def name_it(dialog):
        dialog.choice.setCurrentText("BIG5")
        dialog.go.click()

    person.in_dialog = name_it
    readers = []
    page.preview([write(tmp_path / "a.txt", "發熱", "big5")], "", readers.append, "utf-8")
    person.wait()
    assert [record.text for record in readers[0](SILENT)] == ["發熱"]


def test_the_same_files_with_a_trained_model(person, page, model, tmp_path, monkeypatch):
    person.drop(page, write(tmp_path / "a.txt", NOTES[2].text))
    person.wait()
    choose_folder(page, model, monkeypatch)
    person.click(page.again)
    person.wait()
    assert (page.run.model, page.notes.reading.view.spans) == ("tiny", NOTES[2].spans)
    assert len(page.study.runs) == 2


def test_the_window_answers_during_a_run_which_can_be_cancelled_and_continued(
    person, page, tmp_path, monkeypatch
):
    reached, release = threading.Event(), threading.Event()
    terms_in, numbers = DictionaryExtractor.terms_in, count()

    def slow(dictionary, text):
        if next(numbers) == 15:
            reached.set()
            release.wait(60)
        return terms_in(dictionary, text)

    monkeypatch.setattr(DictionaryExtractor, "terms_in", slow)
    person.drop(page, write_csv(tmp_path / "a.csv", [["主诉"], *[["发热"]] * 50]))
    person.qtbot.waitUntil(reached.is_set, timeout=60_000)
    annotate = person.go_to("annotate")
    person.click(annotate.finish)
    assert page.project.count(page.project.gold, Status.DONE) == 1

    person.go_to("extract")
    person.click(page.jobs.cancel_button)
    release.set()
    person.wait()
    assert 0 < page.project.count(page.run, Status.DONE) < 50
    assert not page.export_button.isEnabled()
    person.click(page.resume)
    person.wait()
    assert page.export_button.isEnabled()


def test_the_notes_are_listed_again_only_when_a_job_has_read_more(page, monkeypatch):
    project, refreshed = page.project, []
    what = project.import_records([Record("发热"), Record("咳嗽")], "a")
    run = project.start_run("model", what, {"types": []})
    page.notes.show_run(run)
    monkeypatch.setattr(page.notes.records, "refresh", lambda: refreshed.append(True))
    page.jobs.advanced.emit()
    assert (refreshed, page.notes.reading.view.spans) == ([], ())
    project.add_predictions(run, [Item(1, replace(marked("[发热|Sym]"), model="model"))])
    for _step in range(3):
        page.jobs.advanced.emit()
    assert (refreshed, len(page.notes.reading.view.spans)) == ([True], 1)


def test_bad_input_models_and_outputs_each_get_a_message(person, page, tmp_path, monkeypatch):
    person.drop(page, write(tmp_path / "a.jsonl", '{"text": "可"}\n{'))
    person.wait()
    assert "a.jsonl, line 2" in person.told.pop()
    assert page.project.find(page.project.gold) == []

    choose_folder(page, tmp_path, monkeypatch)
    assert "not a Bingli model" in person.told.pop()
    assert page.model.chosen is Shipped.DICTIONARY

    source = write_csv(tmp_path / "导出.csv")
    person.drop(page, source)
    person.wait()
    person.save_as(page.export_button, tmp_path / "missing" / "a.xlsx")
    assert "Cannot write" in person.told.pop()


def test_deleting_results_forgets_their_notes(person, page, tmp_path):
    person.drop(page, write(tmp_path / "a.txt", "发热"))
    person.wait()
    page.menu.commands()[-1].act()
    assert "Delete these results?" in person.told.pop()
    person.wait()
    assert (page.run, page.project.find(page.project.gold)) == (None, [])
