"""How much memory an adapter LLM needs, worked out from its base's configuration without torch."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.common.hardware import GIGABYTE, can_quantize
from bingli.core.models.folders.bases import find_base
from bingli.core.models.llm.settings import DEFAULT_BASE, PAPER_BASE, Settings, Variant

TOKENS_PER_CHARACTER = 3
"""A character of a note makes about this many tokens, with its questions and answers."""
PROMPT_TOKENS = 200
CHARACTERS_PER_ANSWER = 10
CACHE_GROWTH = 1.25
"""A full key-value cache is replaced by one that is this much larger."""
GPU_CHUNK, CPU_CHUNK = 2048, 384
"""Extraction runs the model on this many tokens at a time."""
GPU_BATCH, CPU_BATCH, SMALLEST_BATCH = 8000, 1000, 250
"""The characters that extraction reads together."""
SLACK = 1.2
"""Working memory is fragmented, so it takes this much more than its tensors."""


@dataclass(frozen=True)
class Shape:
    """The sizes of a model with Llama's kind of layer."""

    layers: int
    width: int
    units: int
    """The inner width of an FFN."""
    heads: int
    key_heads: int
    head_size: int
    vocabulary: int
    tied: bool
    """Whether the output layer shares the embeddings' weights."""

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Shape":
        """Read a config.json of transformers, or of ChatGLM2."""

        def first(*names: str) -> int:
            return next((int(config[name]) for name in names if config.get(name)), 0)

        width, heads = config["hidden_size"], config["num_attention_heads"]
        return cls(
            layers=first("num_hidden_layers", "num_layers"),
            width=width,
            units=first("intermediate_size", "ffn_hidden_size"),
            heads=heads,
            key_heads=first("num_key_value_heads", "multi_query_group_num") or heads,
            head_size=first("head_dim", "kv_channels") or width // heads,
            vocabulary=first("vocab_size", "padded_vocab_size"),
            tied=bool(config.get("tie_word_embeddings")),
        )

    @property
    def ffn_weights(self) -> int:
        return 3 * self.width * self.units

    @property
    def layer_weights(self) -> int:
        return self.ffn_weights + 2 * self.width * (self.heads + self.key_heads) * self.head_size

    @property
    def weights(self) -> int:
        embeddings = self.vocabulary * self.width * (1 if self.tied else 2)
        return self.layers * self.layer_weights + embeddings

    @property
    def activations(self) -> int:
        """About how many numbers one layer computes for one token."""
        return 10 * self.width + 4 * self.units


OFFERED_SHAPES = {
    DEFAULT_BASE: Shape(28, 2048, 6144, 16, 8, 128, 151_936, tied=True),
    PAPER_BASE: Shape(28, 4096, 13_696, 32, 2, 128, 65_024, tied=False),
}
"""The sizes of the offered bases, so that memory can be checked before a download."""


def shape_of(base: str) -> Shape | None:
    """Return the base's sizes, or None if it is not on this computer or is not an LLM."""
    if not (folder := find_base(base)):
        return OFFERED_SHAPES.get(base)
    try:
        return Shape.of(json.loads((folder / "config.json").read_bytes()))
    except (OSError, ValueError, KeyError, TypeError, ZeroDivisionError):
        return None


class Fit(NamedTuple):
    """A way to load and run an LLM, and the memory that it takes."""

    bits: int
    parts: int
    """Each training batch is run in this many parts."""
    batch_characters: int
    memory: float


@dataclass(frozen=True)
class Needs:
    """Estimates the bytes that a base takes with these settings, on a GPU or on a CPU."""

    shape: Shape
    settings: Settings
    on_gpu: bool
    training: bool
    has_half: bool = False
    """Whether training computes in 16 bits. On a CPU it then holds a copy of each weight."""

    def fit(self, base: str, free: float, bits: int = 0) -> Fit:
        """Return the best way that fits in `free` bytes. If `bits` is given, it is kept."""
        ways = list(self._ways(bits))
        for way in ways:
            if way.memory <= free:
                return way
        sentences = [
            _(
                "{base} needs about {needed:.1f} GB of memory on the {device}, and {free:.1f} GB "
                "are free. Close other programs, or choose a smaller base.",
                base=base,
                needed=ways[-1].memory / GIGABYTE,
                device="GPU" if self.on_gpu else "CPU",
                free=max(0, free) / GIGABYTE,
            )
        ]
        if min(way.memory for way in self._ways(4)) <= free:
            sentences.append(_("It would fit in 4 bits (--bits 4)."))
            if not can_quantize():
                sentences.append(str(needs_extra()))
        raise Problem(" ".join(sentences))

    def _ways(self, bits: int) -> Iterator[Fit]:
        """Yield the ways to run, best first. Smaller batches are tried before fewer bits."""
        if not self.on_gpu:
            choices = [bits if bits in (4, 8) else 32]
        elif bits:
            choices = [bits]
        else:
            choices = [16, 8, 4] if can_quantize() else [16]
        for choice in choices:
            for parts in range(1, self.settings.batch_size + 1) if self.training else [1]:
                characters = GPU_BATCH if self.on_gpu else CPU_BATCH
                while characters >= SMALLEST_BATCH:
                    # Training also extracts, for its dev score.
                    working = max(self._extraction(characters), self._update(choice, parts))
                    yield Fit(choice, parts, characters, self._weights(choice) + SLACK * working)
                    characters //= 2

    @property
    def _number_bytes(self) -> int:
        return 2 if self.on_gpu else 4

    def _weights(self, bits: int) -> float:
        """The bytes of the weights. Embeddings and the two copied FFNs are never quantized."""
        shape, copied = self.shape, 2 * self.shape.ffn_weights
        total = shape.weights * self._number_bytes
        if bits < 16:
            quantized = shape.layers * shape.layer_weights - copied
            # In 4 bits, every 64 weights share a scale of 32 bits.
            total -= round(quantized * (self._number_bytes - (4.5 if bits == 4 else 8) / 8))
        elif self.training and self.has_half and not self.on_gpu:
            total += 2 * shape.weights
        if Variant(self.settings.variant).has_adapters:
            # In training, a weight also has a gradient, AdamW's two moments and a 16-bit copy.
            total += copied * (18 if self.training else 4)
        return total

    def _extraction(self, characters: int) -> float:
        shape, chunk = self.shape, GPU_CHUNK if self.on_gpu else CPU_CHUNK
        # Besides the cache, the keys and values that a chunk needs are copied for one layer.
        keys_and_values = 2 * (CACHE_GROWTH * shape.layers + 1) * shape.key_heads * shape.head_size
        # The mask is built in a few steps as booleans, and attention turns it into numbers.
        mask = chunk * (4 + self._number_bytes)
        per_token = keys_and_values * self._number_bytes + mask
        logits = characters / CHARACTERS_PER_ANSWER * shape.vocabulary
        tokens = PROMPT_TOKENS + characters * TOKENS_PER_CHARACTER
        return tokens * per_token + (logits + chunk * shape.activations) * self._number_bytes

    def _update(self, bits: int, parts: int) -> float:
        if not self.training:
            return 0
        shape, settings = self.shape, self.settings
        pieces = -(-settings.batch_size // parts)
        tokens = PROMPT_TOKENS + pieces * settings.piece_length * TOKENS_PER_CHARACTER
        # A GPU keeps only each layer's input, and computes the rest again when it is needed.
        if self.on_gpu:
            kept = shape.layers * shape.width + 2 * shape.activations
        else:
            kept = shape.layers * shape.activations
        # A third of the tokens are answers, whose logits are held three times as float32.
        logits = tokens / 3 * shape.vocabulary * 12
        unpacked = shape.ffn_weights * self._number_bytes if bits < 16 else 0
        return tokens * kept * self._number_bytes + logits + unpacked


def needs_extra() -> Problem:
    return Problem(_("A 4- or 8-bit base needs an extra: pip install '.[quantized]'"))
