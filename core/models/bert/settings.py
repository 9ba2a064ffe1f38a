"""What can be chosen about a multi-level BERT and its training."""

import math
from dataclasses import dataclass
from enum import StrEnum

DEFAULT_BASE = "google-bert/bert-base-chinese"
MOST_EPOCHS = 30


class Combine(StrEnum):
    """The ways to combine a character's vectors from several layers into one."""

    ATTENTION = "attention"
    CONCAT = "concat"
    AVERAGE = "average"
    LAST = "last"


class Head(StrEnum):
    """The output layers that a BERT can have. With AUTO, training chooses from the corpus."""

    AUTO = "auto"
    TAGS = "tags"
    CRF = "crf"
    SPANS = "spans"


class Preset(StrEnum):
    """The named sets of settings in `PRESETS`."""

    DEFAULT = "default"
    COMPACT = "compact"
    PAPER = "paper"


@dataclass(frozen=True)
class Settings:
    """The settings of a multi-level BERT, which are saved in its card."""

    combine: Combine = Combine.ATTENTION
    layers: int = 0
    """How many of the last layers are combined; 0 is all."""
    depth: int = 0
    """How many of the base's layers are kept; 0 is all."""
    heads: int = 0
    """How many attention heads are kept in each layer; 0 is all."""
    units: int = 0
    """How many units of each layer's feed-forward network are kept; 0 is all."""
    dictionary: bool = False
    """Whether the built-in dictionary's matches are an input."""
    head: Head = Head.AUTO
    piece_length: int = 128
    epochs: int = 4
    min_steps: int = 0
    """A small corpus gets more epochs, so that it has about this many updates."""
    batch_characters: int = 900
    batch_size: int = 0
    """The number of pieces in a batch. If it is 0, `batch_characters` sets the size."""
    learning_rate: float = 1e-4
    layer_decay: float = 0.92
    """Each layer learns at this share of the rate of the one above it."""
    head_learning_rate: float = 1e-3
    dropout: float = 0.1
    encoder_dropout: bool = False
    swap_mentions: float = 0.15
    """The chance that a mention is replaced by another of its type, anew in each epoch."""
    swap_records: float = 1
    """The share of records in which that happens. A teacher has read only the unchanged ones."""
    mask_characters: float = 0.04
    """The chance that a character is masked. This replaces dropout, which is slow on CPUs."""
    adversarial: float = 0
    """How far each piece's embeddings are moved, in the direction that raises its loss most."""
    prunes_for_cpu: bool = False
    """Whether to prune the network that runs on a CPU, if its dev results barely change."""
    taught_records: int = 0
    """How many of the first training records a teacher reads; 0 is all."""
    seed: int = 1

    def epochs_for(self, characters: int) -> int:
        steps = max(1, math.ceil(characters / self.batch_characters))
        return max(self.epochs, min(math.ceil(self.min_steps / steps), MOST_EPOCHS))


PRESETS = {
    Preset.DEFAULT: Settings(dictionary=True, min_steps=300, adversarial=0.3, prunes_for_cpu=True),
    Preset.COMPACT: Settings(
        combine=Combine.LAST,
        depth=4,
        heads=4,
        units=512,
        dictionary=True,
        epochs=7,
        min_steps=900,
        learning_rate=3e-4,
        layer_decay=0.9,
        swap_mentions=0.3,
        swap_records=0.4,
    ),
    Preset.PAPER: Settings(
        head=Head.TAGS,
        piece_length=64,
        epochs=10,
        batch_size=32,
        learning_rate=1e-5,
        layer_decay=1,
        head_learning_rate=1e-5,
        dropout=0.3,
        encoder_dropout=True,
        swap_mentions=0,
        mask_characters=0,
    ),
}
