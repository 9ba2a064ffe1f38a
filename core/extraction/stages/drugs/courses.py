"""How many cycles of a drug were given, and whether it was stopped.

`ends` says where each drug's own words end, after its dose, frequency and route.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from bingli.core.extraction.note import Entity
from bingli.core.extraction.numerals import number_of
from bingli.core.terminology.drugs import PATTERNS, generic_name
from bingli.core.terminology.patterns import start_after
from bingli.core.terminology.scanner import scanner

_REACH = 150
"""How far a number of cycles may be from the first drug of its course."""


def add_cycles(text: str, given: Sequence[Entity], ends: dict[Entity, int]) -> None:
    """A number of cycles holds for the drugs of the course before it, or else of that after it."""
    if not given:
        return
    starts = [entity.start for entity in given]
    reached = 0
    for found in scanner("drugs", "cycles").matches(text):
        count = number_of(found["count"] or found["starred"])
        near = text[max(found.start() - 8, 0) : found.end() + 12]
        if not count or (found["times"] and not PATTERNS.chemotherapy_times.search(near)):
            continue
        first = max(reached, start_after(PATTERNS.course_start, text, found.start(), _REACH))
        index = bisect_left(starts, found.start())
        course = list(given[bisect_left(starts, first) : index])
        if course and not PATTERNS.to_cycles.fullmatch(
            text, min(ends.get(course[-1], course[-1].end), found.start()), found.start()
        ):
            course = []
        if not any(generic_name(each.text) for each in course):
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


def add_stops(text: str, given: Sequence[Entity], ends: dict[Entity, int]) -> None:
    """停用 before a list and 已停药 after it hold for all of it."""
    limits = [*(drug.start for drug in given[1:]), len(text)]
    for drug, limit in zip(given, limits, strict=False):
        before = PATTERNS.stop_before.search(text, max(drug.start - 10, 0), drug.start)
        found = before or PATTERNS.stop_after.match(text, ends.get(drug, drug.end))
        if found and found.end() > limit:
            continue
        if found and not PATTERNS.only_advised.search(text, max(found.start() - 8, 0), found.end()):
            drug.add_detail("stopped", "yes", *found.span())
    pairs = [(a, b) for a, b in pairwise(given) if is_listed(text, ends.get(a, a.end), b)]
    for drug, following in pairs:
        if precedes(drug, "stopped"):
            copy_details(drug, following, ["stopped"])
    for drug, following in reversed(pairs):
        if not precedes(following, "stopped"):
            copy_details(following, drug, ["stopped"])


def is_listed(text: str, previous_end: int, drug: Entity) -> bool:
    """Whether the drug is the next member of a list."""
    return bool(PATTERNS.joint.fullmatch(text, previous_end, drug.start))


def precedes(drug: Entity, key: str) -> bool:
    """Whether a detail was read from words before the drug's name."""
    return key in drug.evidence and drug.evidence[key][0] < drug.start


def copy_details(source: Entity, target: Entity, keys: Sequence[str]) -> None:
    for key in keys:
        if key in source.evidence:
            target.add_detail(key, source.attributes[key], *source.evidence[key])
