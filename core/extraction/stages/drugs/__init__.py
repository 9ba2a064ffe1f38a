"""The stage that reads how each drug was given."""

import re
from collections.abc import Iterable, Sequence

from bingli.annotation.observations import Observation
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.drugs.courses import (
    add_cycles,
    add_stops,
    copy_details,
    is_listed,
    precedes,
)
from bingli.core.extraction.stages.drugs.dosing import dose_of, frequency_of, read_dosing, route_of
from bingli.core.extraction.stages.drugs.lists import doses_before, share_details
from bingli.core.extraction.stages.drugs.regimens import find_regimens, unmarked
from bingli.core.terminology.drugs import DATA_FILES, PATTERNS, find_drug_names, generic_name

_REACH = 150
"""How far a detail may be from its drug."""


class Drugs(Stage):
    """Fills `dose`, `frequency`, `route`, `cycles` and `stopped`, and the `drugs` of a regimen.

    In 口服希罗达1.5g 每日两次 the drug gets the name 卡培他滨, 1.5g, bid and po. What the model
    did not mark becomes an observation: of the kind "regimen", or "drug" if it has a dose.
    """

    name = "drugs"
    revision = 2
    data_files = (*DATA_FILES, "rules/assertions.toml")

    def read(self, note: Note) -> None:
        text = note.folded
        missed = _missed_drugs(note)
        drugs = _in_order([*filter(_is_drug, note.entities), *missed])
        for drug in drugs:
            name = generic_name(drug.text)
            if name != drug.text and not (drug.name or drug.code):
                drug.name = name
        ends = _add_dosing(text, drugs)
        regimens = list(find_regimens(note, drugs))
        given = _in_order([*drugs, *(entity for entity, _is_marked in regimens)])
        therapies = [each for each in note.entities if PATTERNS.in_cycles.search(each.text)]
        add_cycles(text, _in_order([*given, *therapies]), ends)
        add_stops(text, given, ends)
        note.observations += [_observation("drug", drug) for drug in missed]
        note.observations += [
            _observation("regimen", each) for each, marked in regimens if not marked
        ]


def _in_order(entities: Iterable[Entity]) -> list[Entity]:
    return sorted(dict.fromkeys(entities), key=lambda each: (each.start, each.end))


def _missed_drugs(note: Note) -> list[Entity]:
    """Known names that the model did not mark. The dose after each shows that it is a drug."""
    text = note.folded
    dosed = [
        (start, end)
        for start, end in find_drug_names(text)
        if PATTERNS.dose_follows.match(text, end) and PATTERNS.starts_word.match(text, start)
    ]
    if not dosed:
        return []
    taken = {
        offset
        for entity in note.entities
        # 白蛋白 may be a test, but a model takes any unknown abbreviation for one.
        if _is_drug(entity)
        or (
            entity.role is Role.TEST
            and not entity.text.isascii()
            and not PATTERNS.overrun.search(entity.text)
        )
        for offset in range(entity.start, entity.end)
    }
    return [unmarked(note, *each, Role.DRUG) for each in dosed if taken.isdisjoint(range(*each))]


def _is_drug(entity: Entity) -> bool:
    """Models take some drugs for treatments."""
    if entity.role is Role.DRUG:
        return not PATTERNS.only_details.fullmatch(entity.text.lower())
    return entity.role is Role.TREATMENT and bool(generic_name(entity.text))


def _name_end(text: str, drug: Entity) -> int:
    """Where the name ends, in an entity that may hold some of the details too."""
    if generic_name(drug.text):
        return drug.end
    overrun = PATTERNS.overrun.search(text, drug.start + 2, drug.end)
    if overrun and generic_name(text[drug.start : overrun.start()]):
        return overrun.start()
    name = PATTERNS.chinese_name.match(text, drug.start, drug.end)
    if name and generic_name(name[0]) and PATTERNS.detail_follows.match(text, name.end()):
        return name.end()
    dose = PATTERNS.dose.search(text, drug.start + 2, drug.end + 8)
    return min(dose.start(), drug.end) if dose else drug.end


def _add_dosing(text: str, drugs: Sequence[Entity]) -> dict[Entity, int]:
    """Return where each drug's own words end."""
    ends: dict[Entity, int] = {}
    starts = [len(text)]
    before = doses_before(text, drugs)
    following: Entity | None = None
    for drug in reversed(drugs):
        if following and _is_other_name(text, drug, following):
            # 奥沙利铂(乐沙定)200mg names one drug twice.
            copy_details(following, drug, ("dose", "frequency", "route"))
            ends[drug] = ends[following]
        else:
            reached = read_dosing(
                text, drug, _name_end(text, drug), min(starts[-1], drug.end + _REACH)
            )
            ends[drug] = max(reached, drug.end)
            if solvent := PATTERNS.in_solvent.match(text, ends[drug]):
                later = [start for start in starts[-2:] if start >= solvent.end()]
                read_dosing(text, drug, solvent.end(), min([*later, solvent.end() + _REACH]))
        starts.append(before[drug].start() if drug in before else drug.start)
        following = drug
    previous: Entity | None = None
    for drug in drugs:
        _add_words_before(text, drug, previous, ends[previous] if previous else 0, before.get(drug))
        previous = drug
    share_details(text, drugs, ends)
    return ends


def _is_other_name(text: str, drug: Entity, following: Entity) -> bool:
    return bool(
        PATTERNS.to_other_name.fullmatch(text, drug.end, following.start)
        and PATTERNS.closes_name.match(text, following.end)
    )


def _add_words_before(
    text: str, drug: Entity, previous: Entity | None, earliest: int, dose: re.Match[str] | None
) -> None:
    """口服 before a list holds for all of it. A dose may come first too: 予20mg呋塞米."""
    end = dose.start() if dose else drug.start
    start = max(earliest, end - 16)
    if PATTERNS.no_direction.match(text, end):
        start = end
    if found := PATTERNS.route_before.search(text, start, end):
        drug.add_detail("route", route_of(found["route"]), *found.span("route"))
    elif previous and is_listed(text, earliest, drug) and precedes(previous, "route"):
        copy_details(previous, drug, ["route"])
    if found := PATTERNS.frequency_before.search(text, start, end):
        drug.add_detail("frequency", frequency_of(found), *found.span())
    if dose:
        drug.add_detail("dose", dose_of(dose), *dose.span())
    # 每日口服阿司匹林100mg is a daily total.
    if (
        "dose" in drug.evidence
        and "frequency" not in drug.attributes
        and not drug.attributes["dose"].endswith("/d")
        and PATTERNS.daily_before.search(text, start, end)
    ):
        drug.attributes["dose"] += "/d"


def _observation(kind: str, entity: Entity) -> Observation:
    return Observation(
        kind,
        entity.name or entity.text,
        entity.start,
        entity.end,
        assertion=entity.assertion or "present",
        doubt=entity.doubt,
        attributes=entity.attributes,
    )
