"""These need only the ML stack: run them with --noconftest on a bare GPU server."""

from dataclasses import replace

import pytest
import torch

from bingli.core.models.bert.folder import open_tagger
from bingli.core.models.bert.training import train
from bingli.core.models.extractor import Device
from bingli.core.models.llm import training as llm
from bingli.core.models.llm.folder import open_llm
from bingli.core.models.training.corpus import Corpus
from tests.tiny import NOTES, TINY, TINY_LLM, tiny_base, tiny_llm

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.mark.parametrize("head", ["tags", "crf", "spans"])
def test_a_model_trained_on_the_gpu_gives_the_same_spans_on_either_device(tmp_path, head):
    base = tiny_base(tmp_path / "base")
    card = train(Corpus(NOTES, []), tmp_path / "m", replace(TINY, head=head), base=str(base))
    assert card.training["device"] == "cuda"
    for device in (Device.CUDA, Device.CPU):
        found = open_tagger(tmp_path / "m", card, device).extract(note.text for note in NOTES)
        assert list(found) == [list(note.spans) for note in NOTES]


@pytest.mark.parametrize("bits", [16, 8, 4])
def test_an_llm_trains_and_extracts_on_the_gpu(tmp_path, bits):
    if bits < 16:
        pytest.importorskip("bitsandbytes")
    base, folder = str(tiny_llm(tmp_path / "base")), tmp_path / "m"
    card = llm.train(Corpus(NOTES, []), folder, TINY_LLM, base=base, bits=bits)
    found = open_llm(folder, card, Device.CUDA, bits).extract(note.text for note in NOTES)
    assert list(found) == [list(note.spans) for note in NOTES]
