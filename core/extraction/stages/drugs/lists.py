"""The doses and frequencies of drugs that stand in one list.

`ends` says where each drug's own words end, after its dose, frequency and route.
"""

import re
from collections.abc import Iterator, Sequence

from bingli.core.extraction.note import Entity
from bingli.core.extraction.stages.drugs.courses import copy_details
from bingli.core.extraction.stages.drugs.dosing import dose_of, frequency_of
from bingli.core.terminology.drugs import PATTERNS
from bingli.core.terminology.patterns import last_match


def doses_before(text: str, drugs: Sequence[Entity]) -> dict[Entity, re.Match[str]]:
    """The doses that stand before their drugs, as in 予300mg阿司匹林及180mg替格瑞洛."""
    doses: dict[Entity, re.Match[str]] = {}
    previous: Entity | None = None
    for drug in drugs:
        earliest = previous.end if previous else 0
        lead = PATTERNS.between_doses.match(text, earliest) if previous in doses else None
        if lead is None:
            lead = last_match(
                PATTERNS.before_drug, text, max(earliest, drug.start - 16), drug.start
            )
            if lead and previous and PATTERNS.own_route.fullmatch(text, earliest, lead.end()):
                lead = None
        if lead and (dose := PATTERNS.dose_before.fullmatch(text, lead.end(), drug.start)):
            doses[drug] = dose
        previous = drug
    return doses


def share_details(text: str, drugs: Sequence[Entity], ends: dict[Entity, int]) -> None:
    """Give the drugs of each list what is written once, after the last of them."""
    for members in _lists(text, drugs, ends):
        *others, last = members
        _add_respective_doses(text, members)
        shared = [
            key
            for key in ("dose", "frequency", "route")
            if key in last.evidence and PATTERNS.for_all.match(text, last.evidence[key][0])
        ]
        if shared:
            start = min(last.evidence[key][0] for key in shared)
            later = [key for key, (first, _end) in last.evidence.items() if first >= start]
            for drug in others:
                copy_details(last, drug, later)
        _add_cycle_length(text, others, last.end, ends[last])


def _lists(text: str, drugs: Sequence[Entity], ends: dict[Entity, int]) -> Iterator[list[Entity]]:
    """Each run of two or more drugs with only joining words between them."""
    members: list[Entity] = []
    for drug in drugs:
        end = ends[members[-1]] if members else drug.start
        if end < drug.start and not PATTERNS.in_combination.fullmatch(text, end, drug.start):
            if len(members) > 1:
                yield members
            members = []
        members.append(drug)
    if len(members) > 1:
        yield members


def _add_respective_doses(text: str, members: Sequence[Entity]) -> None:
    """紫杉醇、卡铂分别为240mg、500mg is read only if it has as many doses as drugs."""
    doses: list[re.Match[str]] = []
    lead = PATTERNS.respectively.match(text, members[-1].end)
    while lead and (dose := PATTERNS.dose.match(text, lead.end())):
        doses.append(dose)
        lead = PATTERNS.between_doses.match(text, dose.end())
    if len(doses) == len(members):
        for drug, dose in zip(members, doses, strict=True):
            drug.add_detail("dose", dose_of(dose), *dose.span())


def _add_cycle_length(text: str, others: Sequence[Entity], start: int, end: int) -> None:
    """In 奥沙利铂200mg d1+卡培他滨1.5g bid d1-14 q3w the first drug is given every three weeks."""
    for found in PATTERNS.frequency.finditer(text, start, end):
        frequency = frequency_of(found)
        if PATTERNS.cycle_length.fullmatch(frequency):
            for drug in others:
                if not drug.attributes.get("dose", "").endswith("/d"):
                    drug.add_detail("frequency", frequency, *found.span())
