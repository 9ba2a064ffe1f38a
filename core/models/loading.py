"""Opening any kind of model as an extractor."""

from enum import StrEnum
from pathlib import Path

from bingli.annotation.language import N_, _
from bingli.annotation.problems import Problem
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.extractor import Device, Extractor
from bingli.core.models.folders.card import Card, read_card
from bingli.core.models.starter.extractor import Starter
from bingli.core.models.starter.network import starter_network


class Shipped(StrEnum):
    """The extractors that come with Bingli."""

    STARTER = "starter"
    DICTIONARY = "dictionary"


Model = Path | Shipped

_LABELS: dict[str, str] = {
    Shipped.STARTER: N_("Starter model"),
    Shipped.DICTIONARY: N_("Built-in dictionary"),
}


def model_label(name: str) -> str:
    return _(_LABELS[name]) if name in _LABELS else name


def model_named(name: str) -> Model:
    """Return the built-in model or folder of this name. ./starter means a folder so named."""
    return Shipped(name) if name in _LABELS else Path(name).absolute()


def load_extractor(
    model: Model, device: Device = Device.AUTO, *, int8: bool = True, bits: int = 0
) -> Extractor:
    if model is Shipped.DICTIONARY:
        return DictionaryExtractor()
    if model is Shipped.STARTER:
        return Starter(starter_network(device, int8=int8))
    folder = Path(model)
    card = read_card(folder)
    extractor = _open(folder, card, device, int8=int8, bits=bits)
    extractor.roles = card.roles
    return extractor


def _open(folder: Path, card: Card, device: Device, *, int8: bool, bits: int) -> Extractor:
    if card.kind == "quick":
        from bingli.core.models.quick.learner import WEIGHTS, Quick

        weights = card.checked(folder, WEIGHTS).read_bytes()
        return Quick(weights, card.types, starter_network(), card)
    if card.kind == "llm":
        from bingli.core.models.llm.folder import open_llm

        return open_llm(folder, card, device, bits)
    if card.kind != "bert":
        raise Problem(
            _(
                "{path} is a kind of model that this Bingli cannot run: {kind}",
                path=folder,
                kind=card.kind,
            )
        )
    from bingli.core.models.bert.folder import open_tagger

    return open_tagger(folder, card, device, int8=int8)
