from dataclasses import replace

import pytest

from bingli.core.models.bert import cpu_copy
from bingli.core.models.bert.training import train
from bingli.core.models.extractor import Device
from bingli.core.models.loading import load_extractor
from bingli.core.models.training.corpus import Corpus
from tests.tiny import NOTES, RELATED, TINY

PRUNING = replace(TINY, prunes_for_cpu=True)


def trained(base, folder, dev, notes=NOTES):
    card = train(Corpus(notes, dev), folder, PRUNING, base=str(base))
    return card.training["pruned_for_cpu"]


def size(folder, name):
    return (folder / name).stat().st_size


def test_only_the_int8_copy_is_pruned_and_it_finds_the_same(base, model, tmp_path):
    assert trained(base, tmp_path / "m", NOTES * 12)
    assert size(tmp_path / "m", "model.onnx") < size(model, "model.onnx") - 2000
    assert size(tmp_path / "m", "model.safetensors") == size(model, "model.safetensors")
    found = load_extractor(tmp_path / "m", Device.CPU).extract(note.text for note in NOTES)
    assert list(found) == [list(note.spans) for note in NOTES]


def test_nothing_is_pruned_when_the_dev_records_are_too_few_to_judge(base, tmp_path):
    assert not trained(base, tmp_path / "m", NOTES)


@pytest.mark.parametrize("spoilt", ["head", "details"])
def test_a_copy_that_reads_differently_is_not_used(base, tmp_path, monkeypatch, spoilt):
    def spoil(network, *_arguments):
        for weights in getattr(network, spoilt).parameters():
            weights.detach().zero_()

    monkeypatch.setattr(cpu_copy, "prune", spoil)
    monkeypatch.setattr(cpu_copy, "FEWEST_ENTITIES", 1)
    assert not trained(base, tmp_path / "m", RELATED, RELATED)
    [spans] = load_extractor(tmp_path / "m", Device.CPU).extract([RELATED[0].text])
    assert spans == list(RELATED[0].spans)
