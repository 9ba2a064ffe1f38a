"""The plain values of coding, which the store and the window use without the matcher."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bingli.annotation.language import _
from bingli.annotation.roles import Role
from bingli.annotation.text import is_invisible
from bingli.core.terminology.names import Term


class ListKind(StrEnum):
    """What a code list is a list of."""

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
        """By its shape: ICD-10 or its morphology codes, ICD-9-CM-3, or anything else."""
        if re.match(r"[A-Za-z]\d\d(?!X?[A-WYZ])", code):
            return cls.DIAGNOSES
        return cls.OPERATIONS if re.match(r"\d\d?(\.|$)", code) else cls.DRUGS

    @classmethod
    def of_list(cls, terms: Sequence[Term]) -> "ListKind":
        """By the shape of most of its codes."""
        kinds = Counter(cls.of_code(term.code) for term in terms[:: len(terms) // 500 + 1])
        return max(cls, key=lambda kind: kinds[kind])


def wording_key(text: str) -> str:
    """What makes two wordings the same one: all but case, width, spaces and a closing stop."""
    folded = unicodedata.normalize("NFKC", text).lower()
    visible = "".join(each for each in folded if not is_invisible(each))
    return visible.strip('。.;,"')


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
