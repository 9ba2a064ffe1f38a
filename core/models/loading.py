"""Opening any kind of model as an extractor."""

from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.card import read_card
from bingli.core.models.dictionary import Dictionary, built_in_terms
from bingli.core.models.extractor import Device, Extractor


def load_extractor(
    folder: Path | None, device: Device = Device.AUTO, *, int8: bool = True
) -> Extractor:
    """The model in `folder`, or with None the one that ships."""
    if folder is None:
        return Dictionary(built_in_terms())
    card = read_card(folder)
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
