"""A BERT model's folder, opened as an extractor. On a CPU this never imports torch."""

from importlib.util import find_spec
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.bert.details.plan import DetailPlan
from bingli.core.models.bert.settings import Settings
from bingli.core.models.bert.tagger import Runtime, Tagger
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.common.hardware import has_cuda_driver
from bingli.core.models.extractor import Device
from bingli.core.models.folders.card import Card

ENCODER = "encoder.json"
VOCABULARY = "vocabulary.json"
WEIGHTS = "model.safetensors"
INT8 = "model.onnx"
HEADS = "details.onnx"


def settings_of(card: Card) -> Settings:
    return Settings(**card.settings)


def can_teach(card: Card) -> bool:
    """Whether a compact model can be made from this one, which must be a full BERT."""
    return card.kind == "bert" and not card.settings["depth"]


def open_tagger(folder: Path, card: Card, device: Device, *, int8: bool = True) -> Tagger:
    vocabulary = Vocabulary.read(card.checked(folder, VOCABULARY))
    plan = DetailPlan(**card.details)
    runtime: Runtime
    if WEIGHTS not in card.files:
        if device == Device.CUDA or not int8:
            raise Problem(
                _("The model {name} has only int8 weights, which run on the CPU.", name=card.name)
            )
        device = Device.CPU
    on_gpu, warnings = _try_gpu(device)
    if int8 and INT8 in card.files and not on_gpu:
        from bingli.core.models.bert.onnx_runtime import OnnxRuntime

        runtime = OnnxRuntime(
            card.checked(folder, INT8), card.checked(folder, HEADS) if plan else None
        )
    else:
        from bingli.core.models.bert.torch_runtime import extraction_runtime
        from bingli.core.models.bert.weights import load_network

        runtime = extraction_runtime(load_network(folder, card), vocabulary.pad, device)
    settings = settings_of(card)
    return Tagger(card.name, card.types, settings, vocabulary, runtime, card, plan, warnings)


def _try_gpu(device: Device) -> tuple[bool, list[str]]:
    """Return whether the GPU will be used, and a warning if there is one that torch cannot use."""
    if device == Device.CPU or (
        device == Device.AUTO and not (has_cuda_driver() and find_spec("torch"))
    ):
        return False, []
    from bingli.core.models.common.devices import choose_device, gpu_fault

    fault = gpu_fault()
    return choose_device(device).type == "cuda", [fault] if fault else []
