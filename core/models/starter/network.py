"""The starter's network by itself, without the dictionary."""

from bingli.assets import ASSETS
from bingli.core.models.extractor import Device, Extractor
from bingli.core.models.folders.card import read_card

STARTER_FOLDER = ASSETS / "starter"


def starter_network(device: Device = Device.CPU, *, int8: bool = True) -> Extractor:
    from bingli.core.models.bert.folder import open_tagger

    tagger = open_tagger(STARTER_FOLDER, read_card(STARTER_FOLDER), device, int8=int8)
    tagger.keeps_unsure_edges = True
    return tagger
