"""What a GPU would do, simulated on the CPU. test_gpu.py checks the same on a real card."""

import subprocess
import sys
import warnings
import weakref
from dataclasses import replace
from importlib.util import find_spec

import pytest
import torch

from bingli.annotation.problems import Problem
from bingli.core.models.bert.folder import open_tagger
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.torch_runtime import TorchRuntime
from bingli.core.models.bert.training import train
from bingli.core.models.bert.weights import load_network
from bingli.core.models.common import devices
from bingli.core.models.common.hardware import GIGABYTE
from bingli.core.models.extractor import Device
from bingli.core.models.folders.card import read_card
from bingli.core.models.llm.base import Base
from bingli.core.models.llm.dialogue import Dialogue
from bingli.core.models.llm.extractor import LlmExtractor
from bingli.core.models.llm.settings import Variant
from bingli.core.models.llm.trainer import Trainer, recompute_activations
from bingli.core.models.training.corpus import Corpus
from bingli.core.models.training.fitting import trainable
from tests.support import Listener
from tests.tiny import NOTES, TINY, TINY_LLM, tiny_llm

CPU = torch.device("cpu")
SHORT, SHORT_LLM = replace(TINY, epochs=2), replace(TINY_LLM, epochs=2)
WORDS = {"Dis": "疾病", "Sym": "症状", "Test": "检查", "Med": "药物"}
TEXTS = [note.text for note in NOTES]
needs_bitsandbytes = pytest.mark.skipif(
    not find_spec("bitsandbytes"), reason="the quantized extra is not installed"
)


def raising(error):
    def fail(*_arguments, **_options):
        raise error

    return fail


@pytest.fixture
def card(monkeypatch):
    """An NVIDIA driver, and a torch that says that it can use the card."""
    monkeypatch.setattr(devices, "has_cuda_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_gpu_error", devices._gpu_error.__wrapped__)


@pytest.fixture(scope="module")
def llm_base(tmp_path_factory):
    return Base("tiny", tiny_llm(tmp_path_factory.mktemp("llm")))


def loaded(base, settings=SHORT_LLM, bits=0):
    torch.manual_seed(0)
    return base.load(settings, CPU, base.fit(settings, CPU, bits, training=True), training=True)


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (
            "CUDA error: no kernel image is available\nCompile with",
            "install-torch.*no kernel image",
        ),
        ("CUDA error: out of memory", "memory is full"),
    ],
)
def test_a_card_that_runs_no_kernel_gives_the_cpu_and_a_reason(card, monkeypatch, error, advice):
    monkeypatch.setattr(devices, "_run_kernels", raising(RuntimeError(error)))
    assert devices.choose_device(Device.AUTO) == CPU
    with pytest.raises(Problem, match=advice):
        devices.choose_device(Device.CUDA)


def test_extraction_says_once_why_it_fell_back_to_the_cpu(card, model, monkeypatch):
    monkeypatch.setattr("bingli.core.models.bert.folder.has_cuda_driver", lambda: True)
    monkeypatch.setattr(devices, "_run_kernels", raising(RuntimeError("no kernel image")))
    tagger = open_tagger(model, read_card(model), Device.AUTO)
    assert next(tagger.extract(TEXTS)) == list(NOTES[0].spans)
    [remark] = tagger.remarks()
    assert "no kernel image" in remark
    assert tagger.remarks() == open_tagger(model, read_card(model), Device.CPU).remarks() == []


def test_an_old_driver_and_a_cpu_build_are_told_apart(card, monkeypatch):
    def too_old():
        warnings.warn("The NVIDIA driver on your system is too old", stacklevel=1)
        return False

    monkeypatch.setattr(torch.cuda, "is_available", too_old)
    assert "too old" in devices.gpu_fault()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    assert "built for the CPU only" in devices.gpu_fault()
    monkeypatch.setattr(devices, "has_cuda_driver", lambda: False)
    assert devices.gpu_fault() == ""


def test_torch_may_take_only_what_is_free_on_the_card(card, monkeypatch):
    shares = []
    monkeypatch.setattr(devices, "_run_kernels", lambda: None)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _gpu: (5 * GIGABYTE, 8 * GIGABYTE))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _gpu: GIGABYTE)
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _gpu: GIGABYTE)
    monkeypatch.setattr(
        torch.cuda, "set_per_process_memory_fraction", lambda share, _gpu: shares.append(share)
    )
    assert devices.choose_device(Device.AUTO).type == "cuda"
    assert shares == [pytest.approx(5.6 / 8)]


@pytest.mark.parametrize(
    ("owner", "method", "error"),
    [
        (torch.optim.AdamW, "step", torch.OutOfMemoryError()),
        (MultiLevelBert, "to", RuntimeError("CUDA error: out of memory")),
        (MultiLevelBert, "read_embedded", RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")),
    ],
)
def test_a_lack_of_memory_anywhere_says_what_to_do(
    base, tmp_path, monkeypatch, owner, method, error
):
    monkeypatch.setattr(owner, method, raising(error))
    with pytest.raises(Problem, match="too little free memory"):
        train(Corpus(NOTES, []), tmp_path / "m", SHORT, base=str(base))


def test_a_failed_batch_is_freed_before_the_next_try(base, tmp_path, monkeypatch):
    failed, backward = [], torch.Tensor.backward

    def small_card(loss):
        assert not any(reference() is not None for reference in failed)
        if not failed:
            failed.append(weakref.ref(loss))
            raise torch.OutOfMemoryError
        backward(loss)

    read = MultiLevelBert.read_embedded

    def watched(network, *inputs):
        assert not any(reference() is not None for reference in failed)
        return read(network, *inputs)

    monkeypatch.setattr(torch.Tensor, "backward", small_card)
    monkeypatch.setattr(MultiLevelBert, "read_embedded", watched)
    train(Corpus(NOTES, []), tmp_path / "m", SHORT, base=str(base), device=Device.CPU)
    assert failed


def test_a_batch_in_parts_makes_the_same_update(base, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "bingli.core.models.training.fitting.fast_precision", lambda _: torch.float32
    )
    losses = []
    for parts in (1, 3):
        listener = Listener()
        options = {"base": str(base), "device": Device.CPU, "progress": listener}
        train(Corpus(NOTES, []), tmp_path / "m", replace(TINY, epochs=4), parts=parts, **options)
        losses.append([loss for _curve, _epoch, loss in listener.points])
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)


def test_a_bert_that_overflows_float16_is_read_in_float32(model):
    card = read_card(model)
    network, tagger = load_network(model, card), open_tagger(model, card, Device.CPU)
    network.encoder.encoder.layer[0].intermediate.dense.weight.data *= 1e7
    pieces = [tagger.vocabulary.encode(text) for text in TEXTS]
    half, full = (TorchRuntime(network, 0, kind).run(pieces) for kind in (torch.half, torch.float))
    assert [each.tolist() for each in half] == [each.tolist() for each in full]


def overflowing(base):
    model = loaded(base)
    for weight in model.parameters():
        if not weight.requires_grad:
            weight.data = weight.data.half()
    for weight in model.model.layers[1].mlp.parameters():
        weight.data *= 1000
    return model


def test_an_llm_that_overflows_float16_extracts_in_float32(llm_base):
    dialogue = Dialogue(WORDS, SHORT_LLM)
    half, full = (
        LlmExtractor(model, llm_base.tokens(), dialogue)
        for model in (overflowing(llm_base), overflowing(llm_base).float())
    )
    assert list(half.extract(TEXTS[:2])) == list(full.extract(TEXTS[:2]))
    assert "float32 is used" in half.remarks()[0]


def test_an_llm_that_overflows_float16_goes_on_training(llm_base, tmp_path, monkeypatch):
    monkeypatch.setattr("bingli.core.models.training.fitting.fast_precision", lambda _: torch.half)
    model, listener = overflowing(llm_base), Listener()
    dialogue = Dialogue(WORDS, SHORT_LLM)
    Trainer(model, llm_base.tokens(), dialogue, tmp_path / "c", listener).fit(NOTES, None)
    assert ["float32 is used" in note for note in listener.notes] == [True]
    assert len(listener.points) == SHORT_LLM.epochs


def test_an_llm_asks_about_fewer_sentences_when_memory_runs_out(llm_base, monkeypatch):
    llm = LlmExtractor(loaded(llm_base), llm_base.tokens(), Dialogue(WORDS, SHORT_LLM))
    whole, ask = list(llm.extract(TEXTS[:3])), llm.ask
    full = raising(torch.OutOfMemoryError())
    monkeypatch.setattr(llm, "ask", lambda some: full() if len(some) > 1 else ask(some))
    assert list(llm.extract(TEXTS[:3])) == whole
    monkeypatch.setattr(llm, "ask", full)
    with pytest.raises(Problem, match="fewer bits"):
        list(llm.extract(TEXTS))


def test_recomputing_activations_gives_no_warning_and_the_same_weights(llm_base, tmp_path):
    plain, recomputing = loaded(llm_base), loaded(llm_base)
    recompute_activations(recomputing)
    for model in (plain, recomputing):
        dialogue = Dialogue(WORDS, SHORT_LLM)
        Trainer(model, llm_base.tokens(), dialogue, tmp_path / "c", Listener()).fit(NOTES, None)
    assert recomputing.model.layers[1].gradient_checkpointing
    torch.testing.assert_close(trainable(recomputing), trainable(plain))
    assert list(LlmExtractor(recomputing.eval(), llm_base.tokens(), dialogue).extract(["热"]))


@needs_bitsandbytes
def test_choosing_the_cpu_keeps_4_bits_off_the_gpu(llm_base, monkeypatch):
    import bitsandbytes  # noqa: F401 (It must not see the simulated card.)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", raising(AssertionError("the GPU is used")))
    assert {weight.device for weight in loaded(llm_base, bits=4).parameters()} == {CPU}


@needs_bitsandbytes
def test_4_bit_prefixes_still_learn_after_a_dev_score(llm_base, monkeypatch):
    monkeypatch.setattr("bitsandbytes.nn.modules.has_avx512bf16", lambda: True, raising=False)
    settings = replace(SHORT_LLM, variant=Variant.P_TUNING)
    model, ids = loaded(llm_base, settings, bits=4), torch.tensor([[5, 6, 7]])
    with torch.inference_mode():
        model(ids, use_cache=False)
    model.train()(ids, use_cache=False).logits.square().sum().backward()
    assert all(layer.self_attn.prefix.grad.any() for layer in model.model.layers)


FETCHING_BITSANDBYTES = """
try:
    from kernels import get_kernel
    get_kernel("4bit")
except Exception:
    pass
"""
IMPORT_BITSANDBYTES = """
import sys, torch
from bingli.core.models.llm.precision import quantization

sys.path.insert(0, '.')
quantization(4, 2, torch.float32)
assert "bitsandbytes" in sys.modules
import kernels
"""


def test_importing_bitsandbytes_fetches_nothing(tmp_path):
    """These stand-ins do what the real packages do on a CPU with bfloat16."""
    (tmp_path / "kernels.py").write_text("import os\nget_kernel = lambda name: os._exit(9)")
    (tmp_path / "bitsandbytes.py").write_text(FETCHING_BITSANDBYTES)
    subprocess.run([sys.executable, "-c", IMPORT_BITSANDBYTES], cwd=tmp_path, check=True)
