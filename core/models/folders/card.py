"""The model card, `card.json`. A folder counts as a model only if it has one."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, get_origin

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, reading
from bingli.annotation.roles import Role

FORMAT = 2
CARD = "card.json"
EXAMPLES = "examples.json"
"""The file of example sentences from records. Only the in-context baseline has it."""


@dataclass(frozen=True)
class Card:
    """Describes a trained model: its kind, settings, training, scores and files."""

    kind: str
    name: str
    created: str
    base: str
    types: list[str]
    settings: dict[str, Any]
    training: dict[str, Any]
    """Counts of the training data, the device, the time taken and each epoch's dev score."""
    scores: dict[str, Any]
    """The result of `scoring.score` on the dev records. It is empty if there was no dev set."""
    salt: str
    learned: list[str]
    """Salted hashes of the training texts, which show whether a test text was trained on."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of every other file in the folder."""
    details: dict[str, Any] = field(default_factory=dict)
    """The attributes and relations that a BERT gives, as its `DetailPlan`."""

    @cached_property
    def _learned(self) -> frozenset[str]:
        return frozenset(self.learned)

    @property
    def roles(self) -> dict[str, Role]:
        """The clinical role of each type. A type that is not listed takes a role from its name."""
        stated = self.training.get("roles", {})
        return {name: Role(role) for name, role in stated.items() if role in list(Role)}

    def knows(self, text: str) -> bool:
        """Whether the model was trained on exactly this text."""
        return text_hashes(self.salt, [text])[0] in self._learned

    def write(self, folder: Path) -> None:
        content = json.dumps({"format": FORMAT, **asdict(self)}, ensure_ascii=False, indent=1)
        (folder / CARD).write_text(content, encoding="utf-8")

    def checked(self, folder: Path, name: str, shown_as: Path | None = None) -> Path:
        """Return the path of one of the model's files, after verifying its checksum.

        Damaged weights would otherwise load without an error, and predict nonsense.
        """
        path = folder / name
        if name not in self.files or not path.is_file():
            raise Problem(
                _("The model {path} is incomplete: {name} is missing.", path=folder, name=name)
            )
        if checksum(path) != self.files[name]:
            raise damaged(shown_as or folder, name)
        return path


def damaged(folder: Path, name: str) -> Problem:
    return Problem(
        _("The model {path} is damaged: {name} is not as it was saved.", path=folder, name=name)
    )


def checksum(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def text_hashes(salt: str, texts: Iterable[str]) -> list[str]:
    return [sha256((salt + text).encode()).hexdigest()[:16] for text in texts]


def read_card(folder: Path) -> Card:
    with reading(folder):
        folder.stat()
        if not (folder / CARD).is_file():
            raise Problem(
                _(
                    "{path} is not a Bingli model: it has no card.json. "
                    "Choose a folder that training made.",
                    path=folder,
                )
            )
        return parse_card((folder / CARD).read_bytes(), folder)


def parse_card(content: bytes, model: Path) -> Card:
    try:
        given = dict(json.loads(content))
        if given.pop("format") > FORMAT:
            raise Problem(_("{path} was made by a newer Bingli. Please upgrade.", path=model))
        card = Card(**given)
    except (ValueError, TypeError, KeyError) as error:
        raise damaged(model, CARD) from error
    kinds = (
        (getattr(card, part.name), get_origin(part.type) or part.type) for part in fields(card)
    )
    if not all(type(value) is kind for value, kind in kinds) or not all(
        re.fullmatch(r"\w[\w.-]*", name) for name in card.files
    ):
        raise damaged(model, CARD)
    return card
