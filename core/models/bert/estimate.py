"""How much time and memory the training of a BERT needs, worked out without torch.

The figures were fitted to runs on a CPU.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bingli.core.models.bert.details.plan import PASSAGE_CHARACTERS, plan_for
from bingli.core.models.bert.folder import ENCODER
from bingli.core.models.bert.settings import Combine, Settings
from bingli.core.models.folders.bases import find_base
from bingli.core.models.training.computer import LAYER_WEIGHTS, Processor
from bingli.core.models.training.corpus import Corpus

KEPT_EMBEDDINGS = 12_000
"""Only the tokens of single characters are kept, which are about this many in a Chinese base."""
SLACK = 1.25
"""Activations are fragmented, so they take this much more than their tensors."""
EXPORT_COPIES = 5
"""Making the int8 model holds about this many copies of the weights."""
BYTES_PER_CHARACTER = 150
"""What the records, an epoch's examples and a teacher's scores take."""
OTHER_LAYERS = 0.4
"""The embeddings, the head and the dev score take about as long as this many layers."""
ATTENTION_LAYERS = 2.1
"""So does the attention over layers."""
ADVERSARIAL_WORK = 1.6
"""Adversarial training adds a pass that needs no gradients of the weights, and no update."""
TEACHER_WORK = 0.2
"""A teacher reads a character in this share of the time that it took to train on one."""
CPU_COPY_SECONDS = 90
"""About how long it takes to prune and check the int8 copy. This is done on the CPU."""
PYTHON_SECONDS = 3e-5
"""The time for each character in an epoch that no GPU shortens, such as the CRF's."""


@dataclass(frozen=True)
class Shape:
    """The sizes of an encoder. The defaults are those of BERT-base."""

    layers: int = 12
    width: int = 768
    heads: int = 12
    head_size: int = 64
    units: int = 3072
    vocabulary: int = KEPT_EMBEDDINGS

    @property
    def layer_weights(self) -> int:
        return self.width * (4 * self.heads * self.head_size + 2 * self.units)

    @property
    def weights(self) -> int:
        return self.layers * self.layer_weights + self.vocabulary * self.width

    def pruned(self, settings: Settings) -> "Shape":
        return replace(
            self,
            layers=min(self.layers, settings.depth or self.layers),
            heads=min(self.heads, settings.heads or self.heads),
            units=min(self.units, settings.units or self.units),
        )


def shape_of(base: str, teacher: Path | None) -> Shape:
    """Read the teacher's or the base's shape. One that cannot be read is taken to be BERT-base."""
    folder = teacher or find_base(base)
    if folder:
        with suppress(OSError, ValueError, KeyError, TypeError, ZeroDivisionError):
            config = json.loads((folder / (ENCODER if teacher else "config.json")).read_bytes())
            width, heads = config["hidden_size"], config["num_attention_heads"]
            return Shape(
                layers=config["num_hidden_layers"],
                width=width,
                heads=heads,
                head_size=width // heads,
                units=config["intermediate_size"],
                vocabulary=min(config["vocab_size"], KEPT_EMBEDDINGS),
            )
    return Shape()


@dataclass(frozen=True)
class Needs:
    """Estimates the seconds and the bytes that one run takes, besides those of torch itself."""

    start: Shape
    """The shape of the base or the teacher, before it is pruned."""
    settings: Settings
    corpus: Corpus
    has_teacher: bool = False

    def seconds(self, processor: Processor) -> float:
        shape = self.start.pruned(self.settings)
        others = OTHER_LAYERS
        if self.settings.combine == Combine.ATTENTION:
            others += ATTENTION_LAYERS
        layers = shape.layers * shape.layer_weights / LAYER_WEIGHTS + others * shape.width / 768
        epoch = layers * processor.seconds + PYTHON_SECONDS
        if self.settings.adversarial:
            epoch *= ADVERSARIAL_WORK
        seconds = epoch * self.settings.epochs_for(self.corpus.characters)
        if self.has_teacher:
            seconds += TEACHER_WORK * self.start.weights / LAYER_WEIGHTS * processor.seconds
        is_pruned = self.settings.prunes_for_cpu and self.corpus.dev
        return seconds * self._characters + (CPU_COPY_SECONDS if is_pruned else 0)

    def training_memory(self, parts: int) -> float:
        """Return the bytes on the device that trains, if each batch is run in this many parts."""
        weights = 4 * self._weights
        tokens = max(self._batch_tokens / parts, min(self._batch_tokens, self._example_tokens))
        activations = SLACK * 4 * tokens * self._activations
        # A whole batch's gradients take the place of its activations. Those of parts stay.
        working = max(activations, weights) if parts == 1 else activations + weights
        # AdamW keeps two moments of each weight.
        return max(3 * weights + working, self._starting_memory)

    def loading_memory(self) -> float:
        """Return the bytes of system memory for loading and saving, even with a GPU."""
        return max(self._starting_memory, EXPORT_COPIES * 4 * self._weights)

    @property
    def corpus_memory(self) -> float:
        return BYTES_PER_CHARACTER * self._characters

    @property
    def _starting_memory(self) -> float:
        """The base or teacher is loaded whole, beside its file, and is then pruned."""
        start, settings = self.start, self.settings
        numbers = 2 * start.weights
        if settings.heads or settings.units:
            # Pruning holds the covariance of the inputs of two matrices in each layer.
            numbers += start.pruned(settings).layers * (start.width**2 + start.units**2)
        return 4 * numbers

    @cached_property
    def _characters(self) -> int:
        unlabelled = self.corpus.unlabelled if self.has_teacher else []
        return self.corpus.characters + sum(len(record.text) for record in unlabelled)

    @property
    def _weights(self) -> int:
        shape = self.start.pruned(self.settings)
        if self.settings.combine == Combine.ATTENTION:
            return shape.weights + 4 * shape.width**2
        return shape.weights

    @property
    def _batch_tokens(self) -> int:
        settings = self.settings
        tokens = settings.batch_size * settings.piece_length or settings.batch_characters
        return min(tokens, 2 * self._characters)

    @cached_property
    def _example_tokens(self) -> int:
        """A batch cannot be split below one piece, or one passage if relations are learned."""
        return PASSAGE_CHARACTERS if plan_for(self.corpus.train) else self.settings.piece_length

    @property
    def _activations(self) -> float:
        """About how many numbers the backward pass needs for each token."""
        shape, settings = self.start.pruned(self.settings), self.settings
        attention = shape.heads * settings.piece_length
        layer = 6 * shape.width + 4 * shape.heads * shape.head_size + 2 * shape.units
        layer += 3 * attention // 2
        if settings.encoder_dropout:
            layer += 2 * shape.width + 2 * attention
        total = shape.layers * layer
        if settings.combine == Combine.ATTENTION:
            total += (2 * shape.layers + 6 * self.start.heads) * shape.width
        return total
