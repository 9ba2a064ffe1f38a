"""Which entities are coded, and what a coding puts on them.

Only a sure or confirmed code goes into `Span.code`. A proposal goes into the attributes
`proposed_code` and `proposed_name`, so that nothing can count it by mistake.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.terminology.coding.values import Confirmed, ListKind, Match
from bingli.core.terminology.diagnoses import as_in_code_lists
from bingli.core.terminology.names import Term, usual_term
from bingli.core.terminology.rules import rules

PROPOSED_CODE, PROPOSED_NAME = "proposed_code", "proposed_name"
WHOLE_ITEM = "whole_item"
"""The attribute of an entity that stands for one item of a cell, and that no model found."""
OF_ITEM = "of_item"
"""In a column of operations, whether a treatment is "all" of its item or a "part" of one."""
SEPARATOR = "; "
"""Stands between the codes, or the names, of a wording that has several."""
APPROACH_REACH = 40

_KINDS = {kind.role: kind for kind in ListKind}


def list_for(role: Role) -> ListKind | None:
    """The list that may have codes for this role. ICD-10 has a chapter of symptoms and signs."""
    return ListKind.DIAGNOSES if role in (Role.SYMPTOM, Role.SIGN) else _KINDS.get(role)


def with_terms(span: Span, terms: Sequence[Term]) -> Span:
    """The span as a person has coded it, with no proposal left."""
    proposal = (PROPOSED_CODE, PROPOSED_NAME)
    return replace(
        span,
        name=SEPARATOR.join(term.name for term in terms),
        code=SEPARATOR.join(term.code for term in terms),
        attributes={key: value for key, value in span.attributes.items() if key not in proposal},
    )


def wording_of(text: str, span: Span) -> tuple[ListKind, str] | None:
    """The list that an entity is coded against and its wording, or None if it is not coded.

    Treatments that are no procedure, such as 补液, are not coded, and nor are regimens of drugs.
    Nor is the 剖宫产 of an item 子宫下段剖宫产, since the whole item has another code.
    """
    kind, mention = _KINDS.get(span.role), text[span.start : span.end]
    if kind is None or "drugs" in span.attributes:
        return None
    if kind is ListKind.OPERATIONS:
        share = span.attributes.get(OF_ITEM)
        if share == "part" or not (share or "procedure" in span.attributes):
            return None
        before = fold(text[max(span.start - APPROACH_REACH, 0) : span.start])
        approach = re.search(rules("coding")["note"]["approach"], before)
        if approach and "镜" not in mention:
            return kind, f"{approach[1]}下{mention}"
    if kind is ListKind.DIAGNOSES and WHOLE_ITEM not in span.attributes:
        return kind, as_in_code_lists(mention)
    return kind, mention


@dataclass(frozen=True)
class SpanCodes:
    """The names and codes that every entity with one wording gets."""

    name: str = ""
    """The list's name if every code is sure, or else the usual name. Empty if it is the text."""
    code: str = ""
    proposed_name: str = ""
    proposed_code: str = ""

    @classmethod
    def of(cls, kind: ListKind, wording: str, answers: Sequence[Match]) -> "SpanCodes":
        sure = [match.term for match in answers if match.sure]
        proposed = [match.term for match in answers if not match.sure]
        name = usual_term(wording, kind.role).name
        if sure and not proposed:
            name = SEPARATOR.join(term.name for term in sure)
        return cls(
            "" if name == wording else name,
            SEPARATOR.join(term.code for term in sure),
            SEPARATOR.join(term.name for term in proposed),
            SEPARATOR.join(term.code for term in proposed),
        )

    @classmethod
    def confirmed(cls, kind: ListKind, confirmed: Confirmed) -> "SpanCodes":
        return cls.of(kind, confirmed.text, confirmed.matches)

    @classmethod
    def on(cls, span: Span) -> "SpanCodes":
        proposed = (span.attributes.get(key, "") for key in (PROPOSED_NAME, PROPOSED_CODE))
        return cls(span.name, span.code, *proposed)

    @property
    def attributes(self) -> dict[str, str]:
        if not self.proposed_code:
            return {}
        return {PROPOSED_CODE: self.proposed_code, PROPOSED_NAME: self.proposed_name}

    @property
    def is_sure(self) -> bool:
        return bool(self.code) and not self.proposed_code
