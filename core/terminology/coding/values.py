"""The plain values of coding, which the store and the window use without the matcher."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bingli.annotation.language import _
from bingli.annotation.roles import Role
from bingli.annotation.text import visible
from bingli.core.terminology.names import Term


class ListKind(StrEnum):
    """The kind of a code list: diagnoses, operations or drugs."""

    DIAGNOSES = "diagnoses"
    OPERATIONS = "operations"
    DRUGS = "drugs"

    @property
    def role(self) -> Role:
        """The role of the entities that are coded against it."""
        return {"diagnoses": Role.DISEASE, "operations": Role.TREATMENT, "drugs": Role.DRUG}[self]

    @property
    def title_text(self) -> str:
        titles = {"diagnoses": _("Diagnoses"), "operations": _("Operations"), "drugs": _("Drugs")}
        return titles[self]

    @classmethod
    def of_code(cls, code: str) -> "ListKind":
        """Guess from the shape: ICD-10 is a diagnosis, ICD-9-CM-3 an operation, else a drug."""
        if re.match(r"[A-Za-z]\d\d(?!X?[A-WYZ])", code):
            return cls.DIAGNOSES
        return cls.OPERATIONS if re.match(r"\d\d?(\.|$)", code) else cls.DRUGS

    @classmethod
    def of_list(cls, terms: Sequence[Term]) -> "ListKind":
        """Guess the list's kind from the shape of most of its codes."""
        kinds = Counter(cls.of_code(term.code) for term in terms[:: len(terms) // 500 + 1])
        return max(cls, key=lambda kind: kinds[kind])


def wording_key(text: str) -> str:
    """The key for comparing wordings. It ignores case, width, spaces and outer punctuation."""
    return visible(unicodedata.normalize("NFKC", text).lower()).strip('。.;,"')


@dataclass(frozen=True)
class Match:
    """A term of the list, with its score for one wording, from 0 to 1."""

    term: Term
    score: float
    sure: bool = False
    """Whether it may be filled in without review."""


@dataclass(frozen=True)
class Coding:
    """The matcher's answers for one wording, and its best candidates, which include them."""

    answers: Sequence[Match] = ()
    candidates: Sequence[Match] = ()

    @property
    def is_sure(self) -> bool:
        return bool(self.answers) and all(match.sure for match in self.answers)


@dataclass(frozen=True)
class Confirmed:
    """The terms that a person gave a wording. With none, the list has no term for it."""

    text: str
    terms: Sequence[Term]
    disputed: bool = False
    """Whether the wording was also coded in other ways, too often to trust this one."""

    @property
    def matches(self) -> list[Match]:
        return [Match(term, 1.0, sure=not self.disputed) for term in self.terms]
