from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.core.models.training.corpus import divide
from tests.support import Listener
from tests.tiny import NOTES


def visits(patients):
    return [
        replace(
            marked(f"{patient}号第{visit}次[咳|Sym]"),
            meta={"p": str(patient)},
            source=Source(patient_column="p"),
        )
        for patient in range(patients)
        for visit in range(3)
    ]


def test_a_patient_is_on_one_side_and_stays_there_as_the_corpus_grows():
    small, large = divide(visits(100)), divide(visits(300)[::-1])
    held = {record.patient for record in large.dev}
    assert 15 < len(held) < 45
    assert held.isdisjoint(record.patient for record in large.train)
    assert {record.patient for record in small.dev} == {p for p in held if int(p) < 100}


def test_a_text_that_is_trained_on_never_counts_as_dev():
    assert divide(NOTES[:2], NOTES[1:3]).dev == [NOTES[2]]
    with pytest.raises(Problem, match="no labelled entities outside the training records"):
        divide(NOTES, NOTES)


def test_predictions_and_unlabelled_records_are_not_learned_from():
    others = [Record("未标"), replace(NOTES[1], model="m")]
    assert divide([NOTES[0], *others]).train == [NOTES[0]]
    with pytest.raises(Problem, match="nothing to learn from"):
        divide([*others, marked("一般可")])


def test_a_type_that_only_the_dev_set_has_is_named():
    listener = Listener()
    divide(NOTES[:1], NOTES[1:2], listener)
    assert listener.notes[0].endswith("count as missed: Dis, Med")
