import multiprocessing
import shutil
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog

from bingli.annotation.detail_scoring import score_details
from bingli.annotation.records import Record
from bingli.annotation.scoring import score
from bingli.core.models.common.hardware import GIGABYTE
from bingli.core.models.extractor import Device
from bingli.core.models.folders import library, packing
from bingli.core.models.folders.card import read_card
from bingli.core.models.training.computer import Computer, Processor
from bingli.core.models.training.corpus import Corpus
from bingli.core.operations import subprocess_extractor
from bingli.core.operations.train import Training
from bingli.gui import preferences
from bingli.gui.models.train_dialog import LLM, TrainDialog
from tests.tiny import NOTES, RELATED, TINY, tiny_llm

PC = Computer(Processor("CPU", 8 * GIGABYTE, seconds=1e-4))


def test_train_on_finished_records_then_carry_the_model_away(
    person, project, base, tmp_path, monkeypatch
):
    def choose(dialog):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(base))
        person.click(dialog.folder)
        dialog.name.setText("心内科/一期")
        assert "This will take about" in dialog.estimate.text()
        person.click(dialog.go)

    project.import_records(NOTES, "test")
    page = person.open(project, "models")
    person.in_dialog = choose
    person.click(page.train_button)
    person.wait()
    [(folder, card)] = library.installed().items()
    assert card.name == "心内科-一期"
    assert card.training["records"] + card.scores["records"] == len(NOTES)
    assert len(page.curves.points["loss"]) == card.settings["epochs"]

    assert "Make a compact model" in page.notice.text
    assert page.compact.isVisible()
    assert person.window.minimumSizeHint().height() < 690

    person.save_as(page.pack, tmp_path / "送出")
    person.drop(page, tmp_path / "送出.bingli-model")
    person.wait()
    assert page.models.count() == 3
    person.click(page.delete)
    assert "Delete the model 送出" in person.told.pop()
    person.click(page.use)
    assert person.window.workspace.extract.model.chosen == folder


def test_cancelling_keeps_earlier_models_and_a_checkpoint(person, project, base, model, tmp_path):
    packing.pack(model, tmp_path / "a.bingli-model")
    packing.unpack(tmp_path / "a.bingli-model", library.free_folder("earlier"))
    page = person.open(project, "models")
    output = library.free_folder("endless")
    with person.qtbot.waitSignal(page.jobs.plotted, timeout=180_000):
        page.train(
            Training(Corpus(NOTES, []), output, replace(TINY, epochs=10**6), str(base), None)
        )
    person.click(page.jobs.cancel_button)
    person.wait()
    assert [card.name for card in library.installed().values()] == ["earlier"]
    assert len(list(output.parent.glob("endless.partial/checkpoint-*.pt"))) == 1


def test_with_nothing_finished_the_page_says_so(person, project):
    person.click(person.open(project, "models").train_button)
    person.wait()
    assert "no finished record has an entity" in person.told.pop()


def test_a_missing_base_is_not_fetched_unless_the_user_asks(person, monkeypatch):
    monkeypatch.setattr("bingli.core.operations.train.find_base", lambda _base: None)
    dialog = TrainDialog(person.window, "m", Corpus(NOTES, []), [], PC)
    assert dialog.download.isVisibleTo(dialog)
    assert not dialog.go.isEnabled()
    assert not dialog.jobs.busy


def test_training_can_start_once_other_programs_are_closed(person, base, monkeypatch):
    free = "bingli.gui.models.train_dialog.free_system_memory"
    monkeypatch.setattr(free, lambda: 0.2 * GIGABYTE)
    preferences.remember("base", str(base))
    dialog = TrainDialog(person.window, "m", Corpus(NOTES, []), [], PC)
    assert "Close other programs" in dialog.estimate.text()
    assert not dialog.go.isEnabled()
    monkeypatch.setattr(free, lambda: 4 * GIGABYTE)
    person.qtbot.waitUntil(dialog.go.isEnabled, timeout=30_000)
    dialog.reject()


def test_the_device_and_the_bits_can_be_chosen(person):
    with_card = replace(PC, gpu=Processor("card", 12 * GIGABYTE, "bfloat16", 1e-6))
    dialog = TrainDialog(person.window, "m", Corpus(NOTES, []), [], with_card)
    assert dialog.hardware.device.isVisibleTo(dialog)
    dialog.preset.setCurrentIndex(dialog.preset.findData(LLM))
    dialog.hardware.bits.setCurrentIndex(dialog.hardware.bits.findData(16))
    assert (dialog.training().device, dialog.training().bits) == (Device.CUDA, 16)
    dialog.preset.setCurrentIndex(0)
    dialog.hardware.device.setCurrentText("CPU")
    assert (dialog.training().device, dialog.training().bits) == (Device.CPU, 0)
    dialog.reject()


def test_extraction_uses_the_device_chosen_on_the_page(person, project, model, monkeypatch):
    asked = []
    monkeypatch.setattr(subprocess_extractor, "load_extractor", lambda *given: asked.append(given))
    page = person.open(project, "models")
    for index in (1, 0):
        page.hardware.device.setCurrentIndex(index)
        subprocess_extractor.kept_extractor(model)
    subprocess_extractor._kept.cache_clear()
    assert asked == [(model, Device.CPU), (model, Device.AUTO)]


def test_a_compact_model_is_made_from_a_full_one_and_unlabelled_notes(person, project, model):
    def accept(dialog):
        assert "without changing them: 1." in dialog.estimate.text()
        assert dialog.training().corpus.unlabelled == [Record("口服头孢，无发热。")]
        person.click(dialog.go)

    shutil.copytree(model, library.free_folder("tiny"))
    project.import_records([*NOTES, Record("口服头孢，无发热。")], "test")
    page = person.open(project, "models")
    person.in_dialog = accept
    person.click(page.compact)
    person.wait()
    student = read_card(library.free_folder("x").with_name("tiny compact"))
    assert (student.training["teacher"], student.settings["depth"]) == ("tiny", 4)
    assert not page.compact.isVisible()


def test_the_help_menu_checks_this_computer(person, monkeypatch):
    def copy(dialog):
        person.wait()
        person.click(dialog.copy)
        assert dialog.verdict.text() == "Every check passed."

    monkeypatch.setattr("bingli.core.operations.doctor.has_torch", lambda: False)
    person.in_dialog = copy
    actions = {action.text(): action for action in person.window.findChildren(QAction)}
    actions["Check this computer…"].trigger()
    assert "the starter model" in QApplication.clipboard().text()


def test_an_llm_trains_shows_its_chart_and_extracts_in_a_child(person, project, tmp_path):
    def choose(dialog):
        dialog.preset.setCurrentIndex(dialog.preset.findData(LLM))
        person.choose(tiny_llm(tmp_path / "base"))
        person.click(dialog.folder)
        person.click(dialog.go)

    project.import_records(NOTES, "test")
    page = person.open(project, "models")
    person.in_dialog = choose
    person.click(page.train_button)
    person.wait()
    assert page.card.drift.isVisibleTo(page)
    person.click(page.use)
    extract = person.window.workspace.extract
    extract.whole_project.act()
    person.wait()
    assert len(list(extract.project.finished(extract.run))) == len(NOTES)

    for child in multiprocessing.active_children():
        child.kill()
        child.join()
    extract.whole_project.act()
    person.wait()
    assert len(list(extract.project.finished(extract.run))) == len(NOTES)
    assert len(extract.project.layers()) == 3


def test_a_card_lists_the_scores_of_relations_and_attributes(person, project):
    card = read_card(Path(__file__).parents[1] / "fixtures/0001/quick")
    pairs = [(record.labelling, record.labelling) for record in RELATED]
    scores = score((a.spans, b.spans) for a, b in pairs) | score_details(pairs)
    view = person.open(project, "models").card
    view.show_card(replace(card, scores=scores), project.schema())
    assert [(row[0], row[4]) for row in view.scores.rows[-4:]] == [
        ("Relation: treats", "2"),
        ("Attribute: Assertion", "9"),
        ("Attribute: 程度", "2"),
        ("All attributes", "11"),
    ]


def test_a_cards_chart_is_shown_with_the_card(person, project):
    page = person.open(project, "models")
    page.card.show_card(
        read_card(Path(__file__).parents[1] / "fixtures/0001/llm"), project.schema()
    )
    assert page.card.drift.isVisibleTo(page)
