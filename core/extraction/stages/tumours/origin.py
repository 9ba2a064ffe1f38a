"""Where a cancer began, when the pathology report does not say."""

from collections.abc import Iterator, Sequence

from bingli.annotation.doubts import ORIGIN
from bingli.annotation.observations import Observation
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.tumours.common import PATTERNS, assertion_of, find_all, observed
from bingli.core.terminology.patterns import last_match

_REACH = 200
"""How far before the report the organ may be named."""


def inferred_primary(note: Note, primaries: Sequence[Observation]) -> Iterator[Observation]:
    """In 胃镜见胃窦溃疡，活检为腺癌 the cancer is of the stomach, though the note has no 胃癌.

    It takes the last organ that was examined or operated on before the first such report.
    """
    text = note.folded
    named = (each for each in primaries if each.name == "原发部位" and each.assertion == "present")
    if any(each.attributes["organ"] != "肠" for each in named):
        return
    for found in find_all("carcinoma", note):
        start, end = found.span()
        is_report = PATTERNS.reports.search(text, max(start - 40, 0), start)
        if not is_report or assertion_of(note, start, end)[0] != "present":
            continue
        if place := _last_origin(note, start):
            first, last, organ = place
            yield observed(
                "原发部位",
                first,
                end,
                note.text[first:last] or organ,
                doubt=ORIGIN,
                attributes={"organ": organ},
            )
        return


def _last_origin(note: Note, end: int) -> tuple[int, int, str] | None:
    """The range and the organ of the last words that can say where a specimen is from."""
    text = note.folded
    places = [
        (site.start, site.end, site.organ)
        for site in note.sites.within(end - _REACH, end)
        if PATTERNS.has_carcinomas.fullmatch(site.organ)
        and not PATTERNS.not_the_origin.match(text, site.end)
    ]
    bowel = last_match(PATTERNS.of_the_bowel, text, end - _REACH, end)
    if bowel and not any(organ in ("结肠", "直肠") for _start, _end, organ in places):
        places.append((bowel.start(), bowel.start(), "结直肠"))
    return max(places, default=None)
