"""What a new model starts from: a pretrained base, or a teacher that Bingli trained."""

import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path

from torch import nn
from transformers import PreTrainedModel

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.models.bert.base import load_base
from bingli.core.models.bert.folder import VOCABULARY, settings_of
from bingli.core.models.bert.settings import Settings
from bingli.core.models.bert.vocabulary import Vocabulary
from bingli.core.models.bert.weights import load_network
from bingli.core.models.folders.bases import find_base
from bingli.core.models.folders.card import Card
from bingli.core.models.folders.download import download_base
from bingli.core.models.training.corpus import Corpus


@dataclass(frozen=True)
class Start:
    """The weights that training starts from, and what the new model's card takes over."""

    base: str
    encoder: PreTrainedModel
    vocabulary: Vocabulary
    types: list[str]
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    learned: frozenset[str] = frozenset()
    term_vectors: nn.Embedding | None = None


def from_base(base: str, mirror: str | None, corpus: Corpus) -> Start:
    encoder, vocabulary = load_base(base, find_base(base) or download_base(base, mirror))
    return Start(base, encoder, vocabulary, corpus.types)


def from_teacher(folder: Path, card: Card) -> Start:
    network = load_network(folder, card)
    vocabulary = Vocabulary.read(card.checked(folder, VOCABULARY))
    return Start(
        card.base,
        network.encoder,
        vocabulary,
        card.types,
        card.salt,
        frozenset(card.learned),
        network.term_vectors,
    )


def student_corpus(corpus: Corpus, teacher: Card) -> Corpus:
    """The corpus without the dev records that the teacher learned from, and would give away."""
    if unknown := sorted(set(corpus.types) - set(teacher.types)):
        raise Problem(
            _(
                "The teacher {name} does not know these types: {types}",
                name=teacher.name,
                types=", ".join(unknown),
            )
        )
    return replace(corpus, dev=[record for record in corpus.dev if not teacher.knows(record.text)])


def student_settings(settings: Settings, teacher: Card) -> Settings:
    """The settings with the teacher's head, and layers that are no wider than the teacher's."""
    taught = settings_of(teacher)
    return replace(
        settings,
        head=taught.head,
        heads=min(filter(None, (settings.heads, taught.heads)), default=0),
        units=min(filter(None, (settings.units, taught.units)), default=0),
    )
