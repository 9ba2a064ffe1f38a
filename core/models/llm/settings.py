"""What can be chosen about an adapter-tuned LLM and its training."""

from dataclasses import dataclass
from enum import StrEnum

DEFAULT_BASE = "Qwen/Qwen3-1.7B"
PAPER_BASE = "zai-org/chatglm2-6b"


class Variant(StrEnum):
    """The ways to adapt the base model.

    PA and SA add parallel and sequential adapters, and PPA and PSA add prefixes to those. P-tuning
    trains only prefixes. The prompt and in-context baselines train nothing.
    """

    PPA = "ppa"
    PSA = "psa"
    PA = "pa"
    SA = "sa"
    P_TUNING = "p-tuning"
    PROMPT = "prompt"
    IN_CONTEXT = "in-context"

    @property
    def has_adapters(self) -> bool:
        return self in (Variant.PPA, Variant.PSA, Variant.PA, Variant.SA)

    @property
    def learns(self) -> bool:
        return self not in (Variant.PROMPT, Variant.IN_CONTEXT)


class Format(StrEnum):
    """The forms of dialogue: the types first and then each type's entities, or all at once."""

    STEPWISE = "stepwise"
    SINGLE_STEP = "single-step"


@dataclass(frozen=True)
class Settings:
    """The settings of an adapter-tuned LLM, which are saved in its card."""

    variant: Variant = Variant.PPA
    format: Format = Format.STEPWISE
    constrained: bool = True
    nested: bool = False
    """Whether entities may nest. Training sets this from the corpus."""
    absent_types: int = 2
    """In stepwise training, each piece is also asked about this many types that it lacks.

    The second step can then overrule the first, which therefore lists doubtful types too.
    """
    piece_length: int = 64
    prefix_length: int = 16
    epochs: int = 3
    batch_size: int = 4
    """The number of pieces in a batch, each with all its questions."""
    learning_rate: float = 0
    """If this is 0, a rate is chosen to suit the base model."""
    warm_up: float = 0.03
    seed: int = 1


PAPER = Settings(
    constrained=False,
    absent_types=0,
    piece_length=256,
    epochs=10,
    learning_rate=1e-4,
    warm_up=0,
    seed=12345,
)
