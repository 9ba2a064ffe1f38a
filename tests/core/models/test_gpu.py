"""These need only the ML stack: run them with --noconftest on a bare GPU server."""

import gc
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.models.bert import estimate
from bingli.core.models.bert.folder import open_tagger
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.settings import PRESETS, Preset
from bingli.core.models.bert.training import train
from bingli.core.models.common import devices
from bingli.core.models.extractor import Device
from bingli.core.models.llm import training as llm
from bingli.core.models.llm.base import Base
from bingli.core.models.llm.folder import open_llm
from bingli.core.models.llm.memory import Needs, Shape
from bingli.core.models.training.computer import measure_computer
from bingli.core.models.training.corpus import Corpus
from bingli.core.operations.self_test import self_test
from bingli.core.runtime.progress import SILENT, Progress
from tests.tiny import NOTES, RELATED, TINY, TINY_LLM, tiny_base, tiny_llm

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


class Notes(Progress):
    def __init__(self):
        self.said = []

    def note(self, message):
        self.said.append(message)


@pytest.fixture
def leave_free(monkeypatch):
    """Gives a function that leaves torch only so many bytes, as if the card were nearly full."""

    def leave(size):
        gc.collect()
        torch.cuda.empty_cache()
        monkeypatch.setattr(devices, "GPU_RESERVE", torch.cuda.mem_get_info(0)[0] - size)

    yield leave
    monkeypatch.undo()
    devices.free_on_gpus()


def test_the_card_is_found_and_passes_the_self_test(tmp_path):
    computer = measure_computer(SILENT)
    assert computer.gpu.free_memory > 0
    assert computer.gpu_fault == ""
    assert [each for each in self_test(Device.CUDA, tmp_path, SILENT) if each.failure] == []


def test_a_pruned_student_with_relations_trains_on_the_gpu(tmp_path):
    base = str(tiny_base(tmp_path / "base"))
    train(Corpus(RELATED, []), tmp_path / "m", TINY, base=base)
    corpus, pruned = Corpus(RELATED, [], [Record("无发热。")]), replace(TINY, heads=1, units=32)
    card = train(corpus, tmp_path / "s", pruned, teacher=tmp_path / "m")
    [described] = open_tagger(tmp_path / "s", card, Device.CUDA).describe(RELATED[:1])
    assert len(described.relations) == 1


def test_torch_raises_rather_than_take_more_than_is_free(leave_free):
    leave_free(2**26)
    device = devices.choose_device(Device.CUDA)
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(2**28, dtype=torch.uint8, device=device)


WIDE = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
WIDE_BYTES = 4 * 17e6
LONG = Corpus([replace(NOTES[0], text=NOTES[0].text.rstrip("。") + "，一般情况可" * 19)] * 64, [])


@pytest.mark.parametrize("copies", [0.5, 3], ids=["placing the model", "the optimizer's step"])
def test_a_card_that_is_too_full_says_what_to_do(tmp_path, leave_free, copies):
    base = str(tiny_base(tmp_path / "base", **WIDE))
    leave_free(copies * WIDE_BYTES)
    with pytest.raises(Problem, match="too little free memory"):
        train(Corpus(NOTES, []), tmp_path / "m", TINY, base=base, device=Device.CUDA)


def test_a_batch_that_does_not_fit_is_split(tmp_path, leave_free, monkeypatch):
    base, sizes = str(tiny_base(tmp_path / "base", **WIDE)), []
    read = MultiLevelBert.read_embedded

    def watched(network, pieces, mask):
        sizes.append(len(pieces))
        return read(network, pieces, mask)

    monkeypatch.setattr(MultiLevelBert, "read_embedded", watched)
    leave_free(7 * WIDE_BYTES)
    settings = replace(PRESETS[Preset.PAPER], piece_length=128, batch_size=64, epochs=2)
    train(LONG, tmp_path / "m", settings, base=base, device=Device.CUDA)
    assert 64 in sizes
    assert {32, 16, 8, 4} & set(sizes)


def peak_of(work):
    gc.collect()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    work()
    return torch.cuda.max_memory_allocated() - before


def test_a_bert_takes_no_more_memory_than_estimated(tmp_path):
    base = str(tiny_base(tmp_path / "base", **WIDE))
    settings = replace(PRESETS[Preset.DEFAULT], epochs=1, min_steps=0)
    peak = peak_of(lambda: train(LONG, tmp_path / "m", settings, base=base))
    assert peak < estimate.Needs(estimate.shape_of(base, None), settings, LONG).training_memory(1)


def test_an_llms_batch_takes_no_more_memory_than_estimated(tmp_path):
    base, settings = tiny_llm(tmp_path / "base"), replace(TINY_LLM, epochs=100)
    card = llm.train(Corpus(NOTES, []), tmp_path / "m", settings, base=str(base))
    shape = Shape.of(Base("", base).config.to_dict())
    fit = Needs(shape, settings, on_gpu=True, training=False).fit("", 2**40, 16)
    # This base's tokens are bytes, so a character makes three times as many as in a real one.
    texts = [f"患者咳嗽{days}天，伴发热。" for days in range(fit.batch_characters // 50)]
    peak = peak_of(lambda: list(open_llm(tmp_path / "m", card, Device.CUDA, 16).extract(texts)))
    assert peak < fit.memory


def test_an_older_card_trains_in_float16_and_survives_an_overflow(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_options: False)
    base, harder = str(tiny_base(tmp_path / "bert")), replace(TINY, adversarial=0.02)
    bert = train(Corpus(NOTES, []), tmp_path / "b", harder, base=base)
    found = open_tagger(tmp_path / "b", bert, Device.CUDA).extract(note.text for note in NOTES)
    assert list(found) == [list(note.spans) for note in NOTES]

    weights = load_file(path := tiny_llm(tmp_path / "base") / "model.safetensors")
    huge = {name: 1000 * value for name, value in weights.items() if "layers.1.mlp" in name}
    save_file({name: value.clone() for name, value in (weights | huge).items()}, tmp_path / "new")
    del weights
    (tmp_path / "new").replace(path)
    notes, settings = Notes(), replace(TINY_LLM, epochs=2)
    card = llm.train(
        Corpus(NOTES, []), tmp_path / "m", settings, base=str(path.parent), progress=notes
    )
    extractor = open_llm(tmp_path / "m", card, Device.CUDA)
    assert len(list(extractor.extract(["发热"]))) == 1
    assert devices.overflow_remark() in notes.said
    assert devices.overflow_remark() in extractor.remarks()


def test_choosing_the_cpu_keeps_4_bits_off_the_card(tmp_path):
    pytest.importorskip("bitsandbytes")
    base, cpu = Base("tiny", tiny_llm(tmp_path)), torch.device("cpu")
    model = base.load(TINY_LLM, cpu, base.fit(TINY_LLM, cpu, 4, training=True), training=True)
    assert {weight.device for weight in model.parameters()} == {cpu}
