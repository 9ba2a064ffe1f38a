"""The stage that reads how each drug was given."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from bingli.annotation.observations import Observation
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.numerals import number_of
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.drugs.dosing import dose_of, read_dosing, route_of
from bingli.core.extraction.stages.drugs.regimens import find_regimens
from bingli.core.terminology.drugs import DATA_FILES, PATTERNS, generic_name
from bingli.core.terminology.patterns import last_match, start_after

_REACH = 150
"""How far a detail may be from its drug."""


class Drugs(Stage):
    """Fills `dose`, `frequency`, `route`, `cycles` and `stopped`, and the `drugs` of a regimen.

    In 口服希罗达1.5g 每日两次 the drug gets the name 卡培他滨, 1.5g, bid and po. A regimen that
    the model did not mark becomes an observation of the kind "regimen".
    """

    name = "drugs"
    data_files = (*DATA_FILES, "rules/assertions.toml")

    def read(self, note: Note) -> None:
        text = note.folded
        drugs = [entity for entity in note.entities if _is_drug(entity)]
        for drug in drugs:
            name = generic_name(drug.text)
            if name != drug.text and not (drug.name or drug.code):
                drug.name = name
        ends = _add_dosing(text, drugs)
        found = list(find_regimens(note, drugs))
        given = {*drugs, *(entity for entity, _is_marked in found)}
        therapies = [each for each in note.entities if PATTERNS.in_cycles.search(each.text)]
        _add_cycles(text, sorted({*given, *therapies}, key=lambda e: (e.start, e.end)), ends)
        _add_stops(text, sorted(given, key=lambda e: (e.start, e.end)), ends)
        note.observations += [_observation(entity) for entity, is_marked in found if not is_marked]


def _is_drug(entity: Entity) -> bool:
    """Models take some drugs for treatments."""
    if entity.role is Role.DRUG:
        return not PATTERNS.only_details.fullmatch(entity.text.lower())
    return entity.role is Role.TREATMENT and bool(generic_name(entity.text))


def _name_end(text: str, drug: Entity) -> int:
    """Where the name ends, in an entity that may hold some of the details too."""
    if generic_name(drug.text):
        return drug.end
    name = PATTERNS.chinese_name.match(text, drug.start, drug.end)
    if name and generic_name(name[0]):
        return name.end()
    dose = PATTERNS.dose.search(text, drug.start + 2, drug.end + 8)
    return min(dose.start(), drug.end) if dose else drug.end


def _add_dosing(text: str, drugs: Sequence[Entity]) -> dict[Entity, int]:
    """Return where each drug's own words end."""
    ends: dict[Entity, int] = {}
    limit = len(text)
    following: Entity | None = None
    for drug in reversed(drugs):
        if following and _is_other_name(text, drug, following):
            # 奥沙利铂(乐沙定)200mg names one drug twice.
            _copy(following, drug, ("dose", "frequency", "route"))
            ends[drug] = ends[following]
        else:
            reached = read_dosing(text, drug, _name_end(text, drug), min(limit, drug.end + _REACH))
            ends[drug] = max(reached, drug.end)
        following, limit = drug, drug.start
    for previous, current in pairwise([None, *drugs]):
        if current:
            _add_words_before(text, current, previous, ends[previous] if previous else 0)
    return ends


def _is_other_name(text: str, drug: Entity, following: Entity) -> bool:
    return bool(
        PATTERNS.to_other_name.fullmatch(text, drug.end, following.start)
        and PATTERNS.closes_name.match(text, following.end)
    )


def _copy(source: Entity, target: Entity, keys: Sequence[str]) -> None:
    for key in keys:
        if key in source.evidence:
            target.add_detail(key, source.attributes[key], *source.evidence[key])


def _add_words_before(text: str, drug: Entity, previous: Entity | None, earliest: int) -> None:
    """口服 before a list holds for all of it. A dose may come first too: 予20mg呋塞米."""
    start = max(earliest, drug.start - 16)
    if found := PATTERNS.route_before.search(text, start, drug.start):
        drug.add_detail("route", route_of(found["route"]), *found.span("route"))
    elif previous and PATTERNS.joint.fullmatch(text, earliest, drug.start):
        if previous.evidence.get("route", (drug.start, 0))[0] < previous.start:
            _copy(previous, drug, ["route"])
    if verb := last_match(PATTERNS.before_drug, text, start, drug.start):
        if found := PATTERNS.dose.fullmatch(text, verb.end(), drug.start):
            drug.add_detail("dose", dose_of(found), *found.span())


def _add_cycles(text: str, given: Sequence[Entity], ends: dict[Entity, int]) -> None:
    """A number of cycles holds for the drugs of the course before it, or else of that after it."""
    if not given:
        return
    starts = [entity.start for entity in given]
    reached = 0
    for found in PATTERNS.cycles.finditer(text):
        count = number_of((found["count"] or found["starred"]).replace("双", "二"))
        near = text[max(found.start() - 8, 0) : found.end() + 12]
        if not count or (found["times"] and not PATTERNS.is_chemotherapy.search(near)):
            continue
        first = max(reached, start_after(PATTERNS.course_start, text, found.start(), _REACH))
        index = bisect_left(starts, found.start())
        course = list(given[bisect_left(starts, first) : index])
        if course and not PATTERNS.to_cycles.fullmatch(
            text, min(ends.get(course[-1], course[-1].end), found.start()), found.start()
        ):
            course = []
        if all(PATTERNS.in_cycles.fullmatch(each.text) for each in course):
            course += _course_from(text, found.end(), given[index : index + 12], ends)
        for entity in course:
            entity.add_detail("cycles", f"{count:g}", *found.span())
        reached = found.end()


def _course_from(
    text: str, start: int, later: Sequence[Entity], ends: dict[Entity, int]
) -> list[Entity]:
    course: list[Entity] = []
    for entity in later:
        gap = PATTERNS.within_course if course else PATTERNS.from_cycles
        if entity.start >= start and not gap.fullmatch(text, start, entity.start):
            break
        course.append(entity)
        start = max(start, ends.get(entity, entity.end))
    return course


def _add_stops(text: str, given: Sequence[Entity], ends: dict[Entity, int]) -> None:
    for previous, drug in pairwise([None, *given]):
        if drug is None:
            continue
        end = ends.get(drug, drug.end)
        if (found := PATTERNS.stop_before.search(text, max(drug.start - 10, 0), drug.start)) or (
            found := PATTERNS.stop_after.match(text, end)
        ):
            drug.add_detail("stopped", "yes", *found.span())
        elif previous and previous.evidence.get("stopped", (end, 0))[0] < previous.start:
            if PATTERNS.joint.fullmatch(text, ends.get(previous, previous.end), drug.start):
                _copy(previous, drug, ["stopped"])
    for drug, following in reversed(list(pairwise(given))):
        is_listed = PATTERNS.joint.fullmatch(text, ends.get(drug, drug.end), following.start)
        if is_listed and following.evidence.get("stopped", (0, 0))[0] >= following.end:
            _copy(following, drug, ["stopped"])


def _observation(regimen: Entity) -> Observation:
    return Observation(
        "regimen",
        regimen.name or regimen.text,
        regimen.start,
        regimen.end,
        assertion=regimen.assertion or "present",
        doubt=regimen.doubt,
        attributes=regimen.attributes,
    )
