from dataclasses import replace

import pytest

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.extraction import runner
from bingli.core.extraction.journal import Journal
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.models.bert.details.plan import plan_for
from bingli.core.models.bert.training import train
from bingli.core.models.loading import load_extractor
from bingli.core.models.training.corpus import Corpus
from bingli.core.runtime.progress import SILENT
from tests.support import Listener
from tests.tiny import RELATED, TINY


def trained(base, folder, **options):
    from bingli.core.models.bert.training import train

    return train(Corpus(RELATED, []), folder, TINY, base=str(base), **options)


@pytest.fixture(scope="module")
def folder(base, tmp_path_factory):
    trained(base, folder := tmp_path_factory.mktemp("models") / "related")
    return folder


def said(record):
    labelling = record.labelling
    return [(s, s.assertion, s.attributes.get("程度")) for s in labelling.spans], labelling.links()


@pytest.mark.parametrize("int8", [True, False])
def test_it_learns_relations_and_attributes_and_rules_do_not_overwrite_them(folder, int8):
    found = Pipeline(load_extractor(folder, int8=int8)).read(Record(r.text) for r in RELATED)
    assert list(map(said, found)) == list(map(said, RELATED))


def test_a_long_note_gets_each_relation_once(folder):
    [found] = Pipeline(load_extractor(folder)).read([Record(RELATED[0].text * 100)])
    spans = found.labelling.by_id
    assert len(found.relations) == len(set(found.relations))
    neighbours = [r for r in found.relations if 0 < spans[r.head].start - spans[r.tail].start < 12]
    assert {spans[r.head].start // 512 for r in neighbours} == set(
        range(len(found.text) // 512 + 1)
    )


def test_a_resumed_command_keeps_what_the_model_gave(folder, tmp_path):
    model, results = load_extractor(folder), []
    for _attempt in range(2):
        journal = Journal(tmp_path / "a.jsonl", model, SILENT)
        items = journal.items(Record(record.text) for record in RELATED)
        batches = list(runner.run(Pipeline(model), items, SILENT, len(RELATED)))
        results.append([said(item.record) for batch in batches for item in batch])
        for batch in batches:
            journal.save(batch)
        model.find = None
    assert results[1] == results[0] == list(map(said, RELATED))


def test_assertions_stay_with_the_rules_where_those_are_better(base, tmp_path):
    card = trained(base, tmp_path / "m", rules_f1=101, progress=(listener := Listener()))
    assert list(card.details["owners"]) == ["程度"]
    assert any("left to the rules" in note for note in listener.notes)


def test_a_model_that_leaves_assertions_to_the_rules_flags_where_it_is_sure_of_another(
    base, tmp_path
):
    notes = [marked("无[胸痛|Sym|absent]，有[肺炎|Dis|possible]，伴[发热|Sym|present]。")]
    train(Corpus(notes, []), tmp_path / "m", TINY, base=str(base), rules_f1=101)
    model, results = load_extractor(tmp_path / "m"), []
    for _attempt in range(2):
        journal = Journal(tmp_path / "a.jsonl", model, SILENT)
        [batch] = runner.run(Pipeline(model), journal.items([Record(notes[0].text)]), SILENT, 1)
        results.append([(span.assertion, span.doubt) for span in batch[0].record.spans])
        journal.save(batch)
    assert results == [[("absent", ""), ("present", "model-possible"), ("present", "")]] * 2
    assert not any(span.doubt for span in next(model.extract([notes[0].text])))


def test_free_text_is_not_learned_and_stays_off_the_card():
    notes = [marked(f"[头孢|Med|医师=王{n}|route=po]") for n in range(5)]
    assert plan_for(notes).values == {"route": ["", "po"]}


def test_swapping_mentions_keeps_relations_and_assertions():
    from random import Random

    from bingli.core.models.bert.examples import swap_mentions

    spans = Labelling(marked("[头孢|Med|past]治[肺炎|Dis]").spans).spans
    record = replace(Record("头孢治肺炎", spans), relations=(Relation(1, 2, "treats"),))
    others = {"Med": [marked("[阿莫西林|Med]")], "Dis": [marked("[疖|Dis]")]}
    swapped = swap_mentions(record, others, 1, Random(1))
    [(head, tail, _name)] = swapped.labelling.links()
    assert (swapped.mention(head), head.assertion, swapped.mention(tail)) == (
        "阿莫西林",
        "past",
        "疖",
    )
