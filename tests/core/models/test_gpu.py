"""These need only the ML stack: run them with --noconftest on a bare GPU server."""

from dataclasses import replace

import pytest
import torch

from bingli.core.models.bert.folder import open_tagger
from bingli.core.models.bert.training import train
from bingli.core.models.corpus import Corpus
from bingli.core.models.extractor import Device
from tests.tiny import NOTES, TINY, tiny_base

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.mark.parametrize("head", ["tags", "spans"])
def test_a_model_trained_on_the_gpu_gives_the_same_spans_on_either_device(tmp_path, head):
    base = tiny_base(tmp_path / "base")
    card = train(Corpus(NOTES, []), tmp_path / "m", replace(TINY, head=head), base=str(base))
    assert card.training["device"] == "cuda"
    for device in (Device.CUDA, Device.CPU):
        found = open_tagger(tmp_path / "m", card, device).extract(note.text for note in NOTES)
        assert list(found) == [list(note.spans) for note in NOTES]
