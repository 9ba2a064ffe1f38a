"""Estimates of time and memory, the settings chosen by them, and a student's unlabelled notes."""

from dataclasses import replace
from pathlib import Path

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.core.analysis.parts import split
from bingli.core.models.bert.settings import PRESETS, Preset
from bingli.core.models.common.hardware import GIGABYTE
from bingli.core.models.extractor import Device
from bingli.core.models.llm import settings as llm
from bingli.core.models.training import unlabelled
from bingli.core.models.training.computer import Computer, Processor
from bingli.core.models.training.corpus import Corpus
from bingli.core.operations import training_setup
from bingli.core.operations.train import Training
from bingli.core.operations.training_plan import plan_training
from bingli.core.runtime.progress import SILENT
from bingli.core.store.parts import Part

CORPUS = Corpus([Record("病" * 400)] * 1000, [])
FULL = Training(CORPUS, Path("m"), PRESETS[Preset.DEFAULT], "not/here")
QWEN = Training(CORPUS, Path("m"), llm.Settings(), llm.DEFAULT_BASE)


def computer(memory=16, gpu=None, fault=""):
    card = gpu and Processor("card", gpu * GIGABYTE, "bfloat16", 1e-6)
    return Computer(Processor("CPU", memory * GIGABYTE, seconds=2e-4), card, fault)


@pytest.fixture
def _quantizing(monkeypatch):
    for module in ("models.llm.memory", "operations.training_plan"):
        monkeypatch.setattr(f"bingli.core.{module}.can_quantize", lambda: True)


def test_the_full_bert_fits_in_3_gb():
    plan = plan_training(FULL, computer(3))
    assert plan.training.parts == 1
    assert "GB of memory on the CPU" in plan.describe()[0]


def test_with_less_memory_only_the_batches_are_split():
    paper = replace(FULL, settings=PRESETS[Preset.PAPER])
    plan = plan_training(paper, computer(3))
    assert plan.training.parts > 1
    assert plan.training.settings == paper.settings
    assert plan.memory <= 3 * GIGABYTE < plan_training(paper, computer()).memory


def test_with_too_little_memory_the_message_names_what_does_fit():
    with pytest.raises(Problem, match=r"1\.8 GB are free.*compact BERT"):
        plan_training(FULL, computer(1.8))
    assert plan_training(replace(FULL, settings=PRESETS[Preset.COMPACT]), computer(1.8))


def test_a_card_that_is_too_small_or_faulty_gives_the_cpu_unless_it_was_asked_for():
    assert plan_training(FULL, computer(gpu=4)).training.device == Device.CUDA
    for pc, why in ((computer(gpu=1), "free"), (computer(fault="No kernels."), "No kernels")):
        plan = plan_training(FULL, pc)
        assert plan.training.device == Device.CPU
        assert why in plan.describe()[1]
        with pytest.raises(Problem, match=why):
            plan_training(replace(FULL, device=Device.CUDA), pc)


@pytest.mark.usefixtures("_quantizing")
def test_an_llm_gets_smaller_batches_before_fewer_bits():
    remarks = {
        gpu: " ".join(plan_training(QWEN, computer(gpu=gpu)).remarks) for gpu in (11, 5.4, 4)
    }
    assert remarks[11] == ""
    assert "parts" in remarks[5.4]
    assert "bits" not in remarks[5.4]
    assert "in 8 bits" in remarks[4]
    with pytest.raises(Problem, match="would fit in 4 bits"):
        plan_training(replace(QWEN, bits=16), computer(gpu=4))


def test_unlabelled_notes_add_time_only_with_a_teacher(tmp_path):
    compact = replace(FULL, settings=PRESETS[Preset.COMPACT])
    more = replace(compact, corpus=replace(CORPUS, unlabelled=CORPUS.train))
    alone, ignored, taught = (
        plan_training(job, computer()).seconds
        for job in (compact, more, replace(more, teacher=tmp_path))
    )
    assert alone == ignored < taught / 2


def test_the_sample_of_unlabelled_notes_is_capped_and_ignores_their_order(monkeypatch):
    monkeypatch.setattr(unlabelled, "MOST_CHARACTERS", 700)
    notes = [Record(f"第{number:03}天发热") for number in range(200)] + [
        Record("长" * 101),
        Record(" "),
    ]
    one, other = (unlabelled.with_unlabelled(CORPUS, each, 7) for each in (notes, notes[::-1]))
    assert one == other
    assert len(one.unlabelled) == 100 // 7


def test_no_note_of_a_dev_or_test_patient_is_read_for_a_student(project, monkeypatch):
    def of(patient, record):
        return replace(record, meta={"p": str(patient)}, source=Source(patient_column="p"))

    labelled = [of(number, marked(f"[发热|Sym]{number}天")) for number in range(1, 11)]
    unfinished = [of(number, Record(f"咳嗽{number}天")) for number in range(1, 13)]
    project.import_records([*labelled, *unfinished], "test")
    trained = {entry.record.patient for entry in split(project, SILENT)[Part.TRAIN]}
    monkeypatch.setattr(training_setup, "teachers_for", lambda _corpus: {Path("m"): None})
    monkeypatch.setattr(training_setup, "_measured", [computer()])
    corpus, _computer = training_setup.prepare_training(project, SILENT)
    assert len(trained) == 6
    assert {record.text for record in corpus.unlabelled} == {
        f"咳嗽{patient}天" for patient in (*trained, 11, 12)
    }
