"""The stage that says where each finding and operation is, and how large each lesion."""

import re
from functools import lru_cache
from itertools import zip_longest

from bingli.annotation.roles import Role
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stage import Stage
from bingli.core.terminology.drugs import regimens
from bingli.core.terminology.patterns import end_before, start_after
from bingli.core.terminology.sites import DATA_FILES, PATTERNS, Site, side_of

_FINDINGS = (Role.DISEASE, Role.SYMPTOM, Role.SIGN)
_REACH = 60
"""How far a site or a size may be from its entity."""


class Places(Stage):
    """Fills `site`, `side` and `size`, and says which kind of `procedure` a treatment is.

    The site is the one in the entity's own words, or else the nearest before it in its clause.
    In 右肺上叶见一结节，约2×1cm the entity 结节 gets 右肺上叶, right and 2×1cm.
    """

    name = "sites"
    data_files = (*DATA_FILES, "terms/regimens.toml")

    def read(self, note: Note) -> None:
        for entity in note.entities:
            if entity.role is Role.TREATMENT:
                _add_procedure(note, entity)
            is_finding = entity.role in _FINDINGS and not PATTERNS.test_result.search(entity.text)
            if is_finding or "procedure" in entity.attributes:
                _add_site(note, entity)
        _add_sizes(note)


def list_ending_at(note: Note, last: Site) -> list[Site]:
    """The sites of a list such as 肝、脾及双肾, given its last member."""
    members = [last]
    for site in reversed(note.sites.within(last.start - 2 * _REACH, last.start)):
        if not _are_listed(note, site, members[0]):
            break
        members.insert(0, site)
    return members


def _are_listed(note: Note, one: Site, following: Site) -> bool:
    gap = one.end, following.start
    return one.end == following.start or bool(PATTERNS.joint.fullmatch(note.folded, *gap))


def find_size(folded: str, start: int, end: int) -> re.Match[str] | None:
    """The first size in a range. A distance, such as 距肛缘5cm, is none."""
    for found in PATTERNS.size.finditer(folded, start, end):
        is_distance = PATTERNS.not_a_size.search(
            folded, max(found.start() - 12, 0), found.start()
        ) or PATTERNS.after_distance.match(folded, found.end())
        if not is_distance:
            return found
    return None


def _add_procedure(note: Note, entity: Entity) -> None:
    # A model may leave the approach out of the name: 内镜下[息肉切除术].
    approach = PATTERNS.approach.search(note.folded, max(entity.start - 12, 0), entity.start)
    name = note.folded[entity.start : entity.end]
    if kind := _kind_of_procedure(name, approach[0] if approach else ""):
        entity.add_detail("procedure", kind, entity.start, entity.end)


@lru_cache(maxsize=2**12)
def _kind_of_procedure(name: str, approach: str) -> str:
    # A model may take the 术 of SOX术后辅助化疗 for the end of a name.
    if PATTERNS.not_a_procedure.search(name) or name.removesuffix("术") in regimens():
        return ""
    for kind, pattern, words in (
        ("operation", PATTERNS.major_operation, name),
        ("biopsy", PATTERNS.biopsy, name),
        ("endoscopy", PATTERNS.endoscopy, approach + name),
        ("intervention", PATTERNS.intervention, name),
        ("operation", PATTERNS.operation, name),
    ):
        if pattern.search(words):
            return kind
    return ""


def _add_site(note: Note, entity: Entity) -> None:
    place = _site_inside(note, entity)
    if place is None and entity.role in _FINDINGS:
        place = _site_after(note, entity) or _site_before(note, entity)
    if place:
        entity.add_detail("site", note.text[slice(*place)], *place)
    first, last = place or (entity.start, entity.end)
    if not PATTERNS.side.search(
        note.folded, max(min(first, entity.start - 3), 0), max(last, entity.end)
    ):
        return
    # 左侧偏瘫 has a side, though it names no site.
    lead = PATTERNS.side_before.search(note.folded, max(entity.start - 3, 0), entity.start)
    for start, end in (place or (0, 0), (lead.start() if lead else entity.start, entity.end)):
        words = PATTERNS.not_a_side.sub("", note.folded[start:end])
        if side := side_of(words):
            entity.add_detail("side", side, start, end)


def _site_inside(note: Note, entity: Entity) -> tuple[int, int] | None:
    inside = note.sites.overlapping(entity.start, entity.end)
    if not inside:
        return None
    first = last = inside[0]
    for site in inside[1:]:
        if not _are_listed(note, last, site):
            break
        last = site
    if PATTERNS.tissue.fullmatch(note.folded, first.start, last.end) and (
        outer := _site_before(note, entity)
    ):
        return outer
    if (
        entity.role is Role.DISEASE
        and _narrows(note, entity, first)
        and (outer := _site_before(note, entity))
    ):
        return outer
    if entity.role is not Role.SYMPTOM or first.end - first.start > 1:
        first = list_ending_at(note, first)[0]
    return first.start, last.end


def _narrows(note: Note, entity: Entity, own: Site) -> bool:
    """Whether the entity explains a finding before it, which says where in the organ it lies."""
    text = note.folded
    if not PATTERNS.is_explained.search(text, max(entity.start - 8, 0), entity.start):
        return False
    before = _sites_before(note, entity)
    if not before or before[-1].organ != own.organ or side_of(text[own.start : own.end]):
        return False
    sides = {side_of(text[site.start : site.end]) for site in before if site.organ == own.organ}
    return len(sides - {""}) == 1


def _sites_before(note: Note, entity: Entity) -> list[Site]:
    near = note.sites.within(entity.start - _REACH, entity.start)
    if near and PATTERNS.landmark.match(note.folded, near[-1].start):
        return near[:-1]
    return near


def _site_after(note: Note, entity: Entity) -> tuple[int, int] | None:
    if lead := PATTERNS.site_after.match(note.folded, entity.end):
        for site in note.sites.overlapping(lead.end(), lead.end() + 1):
            return site.start, site.end
    return None


def _site_before(note: Note, entity: Entity) -> tuple[int, int] | None:
    """The nearest site in the sentence, if the words between them allow it."""
    before = _sites_before(note, entity)
    if (
        before
        and _is_said_of(note.folded, entity, before[-1])
        and not PATTERNS.sentence_end.search(note.folded, before[-1].end, entity.start + 1)
    ):
        return list_ending_at(note, before[-1])[0].start, before[-1].end
    return None


def _is_said_of(text: str, entity: Entity, site: Site) -> bool:
    name, gap = text[entity.start : entity.end], text[site.end : entity.start]
    if not gap or PATTERNS.limb_weakness.match(text, site.end - 1, entity.end):
        return True
    if PATTERNS.general.search(name) or PATTERNS.not_between.search(gap):
        return False
    is_local = PATTERNS.local_disease if entity.role is Role.DISEASE else PATTERNS.local
    if entity.role is not Role.SIGN and len(gap) > 1 and not is_local.search(name):
        return False
    # In 腹痛、水肿 the 腹 is part of another complaint's name. In 腹痛，疼痛加重 it is shared.
    if PATTERNS.in_a_name.fullmatch(text, site.start, site.end + 1):
        return gap[0] in name and not PATTERNS.general.search(gap)
    if entity.role is Role.SYMPTOM:
        return len(gap) < _REACH // 2 and not PATTERNS.general.search(gap)
    return "," not in gap or bool(PATTERNS.goes_on.match(text, site.end + gap.rindex(",") + 1))


def _add_sizes(note: Note) -> None:
    """A size belongs to the lesion that it stands right before, or else to the last one."""
    text = note.folded
    if not PATTERNS.length_unit.search(text):
        return
    lesions = [
        entity
        for entity in note.entities
        if entity.role in _FINDINGS
        and entity.assertion != "absent"
        and PATTERNS.lesion.search(text, entity.start, entity.end)
    ]
    taken, ends = set(), {entity.end for entity in lesions}
    for entity in lesions:
        clause = start_after(PATTERNS.clause_end, text, entity.start, 30)
        size = find_size(text, clause, entity.end)
        if size is None or ends & {size.start(), size.start() - 1}:
            continue
        if size.end() > entity.start or PATTERNS.size_before.fullmatch(
            text, size.end(), entity.start
        ):
            entity.add_detail("size", note.text[size.start() : size.end()], *size.span())
            taken.add(size.start())
    for entity, following in zip_longest(lesions, lesions[1:]):
        end = end_before(PATTERNS.sentence_end, text, entity.end, _REACH)
        size = find_size(text, entity.end, min(end, following.start) if following else end)
        if size and size.start() not in taken and not _has_own_subject(note, entity, size.start()):
            entity.add_detail("size", note.text[size.start() : size.end()], *size.span())


def _has_own_subject(note: Note, lesion: Entity, size: int) -> bool:
    """In 肝囊肿，胆总管直径8mm the size is of the duct."""
    for site in note.sites.within(lesion.end, size):
        if note.folded[site.start - 1] in ",、 ":
            return True
    return False
