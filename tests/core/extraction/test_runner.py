import os
from dataclasses import asdict, replace
from itertools import cycle, starmap, takewhile

import pytest

from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.core.extraction import runner
from bingli.core.extraction.journal import Journal
from bingli.core.extraction.pipeline import Pipeline, rule_stages
from bingli.core.extraction.stage import Stage
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.recipes.making import written_notes
from bingli.core.runtime import workers
from bingli.core.runtime.progress import SILENT, Cancelled
from bingli.core.terminology.dictionary import Dictionary
from bingli.core.terminology.names import Term
from tests.support import Listener

RECORDS = [Record(text) for text in ("无发热", "可", "咳嗽", "血红蛋白96g/L", "头痛")]


class Counting(DictionaryExtractor):
    def __init__(self):
        super().__init__()
        self.read = []

    def terms_in(self, text):
        self.read.append(text.text)
        return super().terms_in(text)


def run(pipeline, items):
    return [item for batch in runner.run(pipeline, items, SILENT, 5) for item in batch]


def test_an_interrupted_command_goes_on_where_it_stopped(tmp_path):
    model, listener = Counting(), Listener(cancel_at=3)
    journal = Journal(tmp_path / "a.xlsx", model, listener)
    with pytest.raises(Cancelled):
        for batch in runner.run(Pipeline(model), journal.items(RECORDS), listener, 5):
            journal.save(batch)
    [file] = tmp_path.iterdir()
    assert file.read_bytes().isascii()
    file.write_bytes(file.read_bytes()[:-2])

    model, listener = Counting(), Listener()
    found = run(Pipeline(model), Journal(tmp_path / "a.xlsx", model, listener).items(RECORDS))
    assert model.read == ["咳嗽", "血红蛋白96g/L", "头痛"]
    assert listener.notes == ["Records done by an interrupted run: 2."]
    assert [item.record for item in found] == Pipeline(model).read(RECORDS)
    assert found[0].record.spans[0].assertion == "absent"


def test_a_new_stage_reads_stored_notes_without_the_model():
    class Length(Stage):
        name = "length"

        def read(self, note):
            for entity in note.entities:
                entity.add_detail("length", str(len(entity.text)), entity.start, entity.end)

    model = Counting()
    stored = run(Pipeline(model), [runner.Item(*pair) for pair in enumerate(RECORDS)])
    again = run(Pipeline(model, [*rule_stages(), Length()]), stored)
    assert len(model.read) == len(RECORDS)
    assert again[0].record.spans[0].attributes["length"] == "2"
    assert again[3].record.observations == stored[3].record.observations != ()


def test_a_note_is_scanned_by_the_dictionary_once(monkeypatch):
    scanned, find = [], Dictionary.find
    monkeypatch.setattr(Dictionary, "find", lambda *given: scanned.append(given[1]) or find(*given))
    Pipeline(DictionaryExtractor()).read(RECORDS[:1])
    assert scanned == ["无发热"]


class Signing(Stage):
    """Says which process read a note."""

    name = "signing"

    def read(self, note):
        note.observations.append(Observation("process", "", 0, 0, os.getpid()))


@pytest.mark.parametrize("terms", [(), (Term("胃癌", "C16.900", (), "Dis"),)])
def test_workers_give_the_results_that_one_process_gives(monkeypatch, terms):
    monkeypatch.setattr(runner, "spare_cores", lambda: 1)
    monkeypatch.setattr(runner, "LARGEST_BATCH", 5)
    model, stages = DictionaryExtractor(), rule_stages(terms)
    notes = [Record(note.text) for note in written_notes()[::25]]
    notes.append(Record("2019-3-6确诊胃癌，3天后口服替吉奥60mg bid。"))
    expected, from_worker = Pipeline(model, stages).read(notes), set()
    numbers = takewhile(lambda _n: len(from_worker) < len(notes), cycle(range(len(notes))))
    items = (runner.Item(number, notes[number]) for number in numbers)
    for batch in runner.run(Pipeline(model, [Signing(), *stages]), items, SILENT, 10**6):
        for number, record, _versions in batch:
            signature, *observations = record.observations
            assert asdict(replace(record, observations=(*observations,))) == asdict(
                expected[number]
            )
            if signature.value != os.getpid():
                from_worker.add(number)


def test_a_few_notes_start_no_worker(monkeypatch):
    monkeypatch.setattr(runner, "spare_cores", lambda: 1)
    monkeypatch.delattr(workers, "Child")
    assert len(run(Pipeline(Counting()), starmap(runner.Item, enumerate(RECORDS)))) == 5
