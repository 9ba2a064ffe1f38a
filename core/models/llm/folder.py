"""An adapted model's folder, opened as an extractor."""

import json
from pathlib import Path

from safetensors.torch import load_file

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.models.common.devices import choose_device, gpu_fault
from bingli.core.models.extractor import Device
from bingli.core.models.folders.bases import find_base
from bingli.core.models.folders.card import EXAMPLES, Card
from bingli.core.models.llm.adapters import finish_adapters
from bingli.core.models.llm.base import Base
from bingli.core.models.llm.dialogue import Dialogue
from bingli.core.models.llm.extractor import LlmExtractor
from bingli.core.models.llm.settings import Settings, Variant

WEIGHTS = "adapters.safetensors"


def open_llm(folder: Path, card: Card, device: Device, bits: int = 0) -> LlmExtractor:
    settings, base = Settings(**card.settings), _find_trained_base(folder, card)
    examples = []
    if settings.variant == Variant.IN_CONTEXT:
        for text, spans in json.loads(card.checked(folder, EXAMPLES).read_bytes()):
            examples.append(Record(text, tuple(Span(*span) for span in spans)))
    learned = load_file(card.checked(folder, WEIGHTS)) if Variant(settings.variant).learns else {}
    where = choose_device(device)
    fit = base.fit(settings, where, bits, training=False)
    model = base.load(settings, where, fit, training=False)
    model.load_state_dict(learned, strict=False)
    finish_adapters(model)
    dialogue = Dialogue(card.training["words"], settings, examples)
    extractor = LlmExtractor(model, base.tokens(), dialogue, card, fit.batch_characters)
    if device == Device.AUTO and (fault := gpu_fault()):
        extractor.warnings.append(fault)
    return extractor


def _find_trained_base(folder: Path, card: Card) -> Base:
    """Find the model's base beside it, where it was during training, or in the hub's cache."""
    beside = folder.resolve().parent / Path(card.base).name
    places = [beside, Path(card.training["base_folder"]), find_base(card.base)]
    found = [Base(card.base, each) for each in places if each and (each / "config.json").is_file()]
    for base in found:
        if base.fingerprint() == card.training["base_fingerprint"]:
            return base
    advice = _(
        "The model {name} needs the base that it was trained on, {base}. Copy that base's folder "
        "to {path}.",
        name=card.name,
        base=card.base,
        path=beside,
    )
    others = (_("The base in {path} has other weights.", path=base.folder) for base in found[:1])
    raise Problem(" ".join([advice, *others]))
