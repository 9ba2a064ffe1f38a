"""Where a cancer began, how large it is there, and where it has spread."""

from collections.abc import Iterator, Sequence

from bingli.annotation.doubts import ORIGIN
from bingli.annotation.observations import Observation
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.sites import find_size, list_ending_at
from bingli.core.extraction.stages.tumours.common import (
    PATTERNS,
    assertion_of,
    find_all,
    observed,
    specimen_at,
)
from bingli.core.terminology import sites
from bingli.core.terminology.patterns import end_before, start_after
from bingli.core.terminology.sites import NODES, Site, side_of

_CLAUSE = 80
"""At most this many characters of one clause are read."""


def metastases(note: Note) -> Iterator[Observation]:
    """One observation for each site. Lymph nodes give 淋巴结转移 as well."""
    for found in find_all("metastasis", note):
        if found[0] not in ("转移", "m") and not PATTERNS.cancer.search(
            note.folded, max(found.start() - _CLAUSE, 0), found.end() + _CLAUSE
        ):
            continue
        places = _join_stations(note.folded, _places(note, *found.span()))
        if not places:
            continue
        assertion, doubt = assertion_of(note, *found.span())
        earliest = max(found.start() - _CLAUSE, 0)
        if PATTERNS.none_positive.match(note.folded, found.end()) or (
            PATTERNS.none_positive_before.search(
                note.folded, max(found.start() - 12, 0), found.start()
            )
            and not PATTERNS.some_positive.search(note.folded, earliest, found.start())
        ):
            assertion = "absent"
        if assertion == "present" and PATTERNS.suspicion.search(
            note.folded, earliest, found.start()
        ):
            doubt = doubt or "wording"
        for site in places:
            start, end = min(site.start, found.start()), max(site.end, found.end())
            status = {"assertion": assertion, "doubt": doubt}
            written = note.text[site.start : site.end]
            yield observed(
                "转移部位", start, end, written, attributes={"organ": site.organ}, **status
            )
            if site.organ == NODES:
                attributes = specimen_at(note, start)
                is_pathology = PATTERNS.pathology.search(note.folded, max(start - 100, 0), start)
                if not is_pathology or "术中" in note.folded[max(start - 8, 0) : start]:
                    attributes = {}
                yield observed("淋巴结转移", start, end, attributes=attributes, **status)


def judged_nodes(note: Note) -> Iterator[Observation]:
    """What the note says of 淋巴结转移 without the word 转移."""
    if "lnm" in note.folded:
        for found in PATTERNS.short_for_nodal_spread.finditer(note.folded):
            assertion, doubt = assertion_of(note, *found.span())
            yield observed("淋巴结转移", *found.span(), assertion=assertion, doubt=doubt)
    if NODES not in note.folded and "ln" not in note.folded:
        return
    for pattern, assertion in (("clear_nodes", "absent"), ("involved_nodes", "present")):
        for found in find_all(pattern, note):
            attributes = specimen_at(note, found.start())
            yield observed("淋巴结转移", *found.span(), assertion=assertion, attributes=attributes)


def _places(note: Note, start: int, end: int) -> list[Site]:
    """The sites that the word 转移 in this range refers to."""
    text = note.folded
    clause = start_after(sites.PATTERNS.clause_end, text, start, _CLAUSE)
    before = note.sites.within(clause, start)
    if before and not _is_primary(text, before[-1]):
        gap = text[before[-1].end : start]
        if PATTERNS.to_metastasis.fullmatch(gap):
            return _secondary(note, before[-1])
    if (lead := PATTERNS.spread_to.match(text, end)) and (after := _list_from(note, lead.end())):
        return after
    # 肝内多发结节，考虑转移 gives the sites with their findings, and then the verdict.
    if found := _abnormal_sites(note, clause, start):
        return found
    if PATTERNS.none_found.fullmatch(text, clause, start) and text.startswith(",", clause - 1):
        earlier = start_after(sites.PATTERNS.clause_end, text, clause - 1, _CLAUSE)
        subject = note.sites.within(earlier, clause)[:1]
        is_subject = subject and (subject[0].start == earlier or text[subject[0].start - 1] == ":")
        if is_subject and not _is_primary(text, subject[0]):
            return subject
    if not PATTERNS.verdict_clause.fullmatch(text, clause, start):
        return []
    sentence = start_after(sites.PATTERNS.sentence_end, text, start, 2 * _CLAUSE)
    for _step in range(4):
        if clause <= sentence:
            break
        clause_end = clause - 1
        clause = start_after(sites.PATTERNS.clause_end, text, clause_end, _CLAUSE)
        if note.sites.within(clause, clause_end):
            return _abnormal_sites(note, clause, clause_end)
    return []


def _is_primary(text: str, site: Site) -> bool:
    return site.organ != NODES and bool(PATTERNS.primary.match(text, site.end))


def _secondary(note: Note, last: Site) -> list[Site]:
    return [site for site in list_ending_at(note, last) if not _is_primary(note.folded, site)]


def _list_from(note: Note, start: int) -> list[Site]:
    found: list[Site] = []
    for site in note.sites.within(start, start + _CLAUSE):
        if found and sites.PATTERNS.joint.fullmatch(note.folded, found[-1].end, site.start):
            found.append(site)
        elif site.start == start:
            found = [site]
    return found


def _abnormal_sites(note: Note, start: int, end: int) -> list[Site]:
    """The sites in a clause that are followed by a finding."""
    text, found = note.folded, []
    inside = note.sites.within(start, end)
    for site, next_start in zip(inside, [*(s.start for s in inside[1:]), end], strict=False):
        finding = text[site.end : next_start]
        if _is_primary(text, site) or PATTERNS.normal.search(finding) or "术" in finding:
            continue
        if sites.PATTERNS.landmark.match(text, site.start):
            continue
        if site.organ == NODES or PATTERNS.abnormal.search(finding):
            found += [each for each in _secondary(note, site) if each not in found]
    return found


def _join_stations(text: str, places: list[Site]) -> list[Site]:
    """纵隔、右肺门多发淋巴结 is one place of lymph nodes, and says nothing about the lung."""
    joined: list[Site] = []
    for site in places:
        while (
            site.organ == NODES
            and joined
            and joined[-1].organ != NODES
            and _is_station(text, joined[-1], site)
        ):
            site = Site(joined.pop().start, site.end, NODES)
        joined.append(site)
    return joined


def _is_station(text: str, place: Site, nodes: Site) -> bool:
    if PATTERNS.to_nodes.fullmatch(text, place.end, nodes.start):
        return True
    return bool(PATTERNS.node_station.search(text[place.start : place.end]))


def primaries(note: Note, spread: Sequence[Observation]) -> Iterator[Observation]:
    """Each mention of a primary site, and the size of each organ's tumour."""
    text = note.folded
    if not PATTERNS.cancer.search(text):
        return
    sized: set[str] = set()
    for site, end, is_named in _primary_sites(note):
        assertion, doubt = assertion_of(note, site.start, end)
        attributes = {"organ": site.organ}
        written = note.text[site.start : site.end]
        yield observed(
            "原发部位",
            site.start,
            end,
            written,
            assertion=assertion,
            doubt=doubt if is_named else ORIGIN,
            attributes=attributes,
        )
        if assertion in ("present", "possible") and site.organ not in sized:
            sized.add(site.organ)
            is_removed = bool(PATTERNS.removed.match(text, end))
            if not is_removed and (size := _size_at(note, site, spread)):
                yield observed("原发灶大小", *size, note.text[slice(*size)], attributes=attributes)
                sized.add("")
    if sized and "" not in sized:
        for found in find_all("tumour_size", note):
            before = text[
                start_after(sites.PATTERNS.sentence_end, text, found.start(), 40) : found.end()
            ]
            if specimen_at(note, found.start()) and "转移" not in before and NODES not in before:
                start, end = found.span("size")
                yield observed("原发灶大小", start, end, note.text[start:end])
                break


def _primary_sites(note: Note) -> Iterator[tuple[Site, int, bool]]:
    """Each site, the end of the name of its cancer, and whether that name holds the site."""
    text = note.folded
    for site in note.sites.all:
        if site.organ == NODES or PATTERNS.not_a_primary.fullmatch(site.organ):
            continue
        found = PATTERNS.primary.match(text, site.end)
        if found and not PATTERNS.secondary.match(text, site.start):
            yield site, found.end(), True
    for found in find_all("primary_verdict", note):
        start = start_after(sites.PATTERNS.sentence_end, text, found.start(), 30)
        for site in _abnormal_sites(note, start, found.start())[:1]:
            if site.organ != NODES:
                yield site, found.end(), False


def _size_at(note: Note, primary: Site, spread: Sequence[Observation]) -> tuple[int, int] | None:
    """The size of the most likely mass in the primary's organ, on its side."""
    text, side = note.folded, side_of(note.folded[primary.start : primary.end])
    has_spread_there = any(each.attributes.get("organ") == primary.organ for each in spread)
    best: tuple[int, tuple[int, int]] | None = None
    for site in note.sites.all:
        written = text[site.start : site.end]
        if site.organ != primary.organ and not written.lstrip("左右侧").startswith(primary.organ):
            continue
        if side and side_of(written) not in (side, ""):
            continue
        end = end_before(PATTERNS.other_finding, text, site.end, 2 * _CLAUSE)
        size = find_size(text, site.end, end)
        if size is None or site.organ == NODES:
            continue
        finding = text[site.end : end_before(sites.PATTERNS.clause_end, text, site.end, _CLAUSE)]
        if not PATTERNS.mass.search(text, site.end, size.end() + 12) or "未见" in finding:
            continue
        is_large = bool(PATTERNS.large_mass.search(text, site.end, end))
        if not is_large and (has_spread_there and "多" in finding):
            continue
        rank = 2 if is_large else 0
        if text[primary.start : primary.end] in written:
            rank += 1
        if best is None or rank > best[0]:
            best = rank, size.span()
    return best[1] if best else None
