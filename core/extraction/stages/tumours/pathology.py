"""The grade, the immunohistochemical markers, invasion and margins."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from bingli.annotation.observations import Observation
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.tumours.common import (
    PATTERNS,
    assertion_of,
    find_all,
    observed,
    specimen_at,
    whose,
)
from bingli.core.terminology.rules import rules
from bingli.core.terminology.scanner import Scanner

_LEVELS = str.maketrans("差好", "低高")
_NUMBERED = {
    numeral: level
    for level, numerals in {"高": "i 1", "中": "ii Ⅱ 2", "低": "iii Ⅲ 3"}.items()
    for numeral in numerals.split()
}


def grades(note: Note) -> Iterator[Observation]:
    for start, end, levels in _graded(note):
        attributes = specimen_at(note, start)
        if PATTERNS.only_a_part.search(note.folded, max(start - 12, 0), start):
            attributes["extent"] = "part"
        value = "-".join(level for level in "高中低未" if level in levels) + "分化"
        yield observed(
            "分化程度",
            start,
            end,
            value,
            assertion=whose(note, start, end),
            doubt="wording" if "extent" in attributes or "未" in levels else "",
            attributes=attributes,
        )


def _graded(note: Note) -> Iterator[tuple[int, int, str]]:
    """The range of each grade, with words that hold its levels."""
    text = note.folded
    if "分化" not in text and "癌" not in text:
        return
    for found in find_all("grade", note):
        start, end = found.span()
        near = text[max(start - 30, 0) : end + 30]
        is_of_cancer = PATTERNS.cancer.search(near) or "病理" in near
        if is_of_cancer and not PATTERNS.not_a_grade.match(text, end):
            yield start, end, (found["levels"] or found["after"]).translate(_LEVELS)
    for found in find_all("numbered_grade", note):
        yield *found.span(), "".join(_NUMBERED[each] for each in found.groups() if each)


@cache
def _marker_names() -> tuple[Scanner, list[str]]:
    spellings = rules("tumours")["markers"]
    names = "|".join(f"({pattern})" for pattern in spellings.values())
    return Scanner(rf"(?<![a-z])(?:{names})(?![a-z])"), list(spellings)


def markers(note: Note) -> Iterator[Observation]:
    text = note.folded
    spellings, names = _marker_names()
    for found in spellings.matches(text):
        name, start = names[(found.lastindex or 1) - 1], found.start()
        result = PATTERNS.result.match(text, found.end())
        if not result or PATTERNS.gene_test.search(text, max(start - 12, 0), start):
            continue
        marker = observed(name, start, result.end(), attributes=specimen_at(note, start))
        written = (result["bracket"] or result["bare"]).strip() + (result["share"] or "")
        read = {"HER2": _with_score, "Ki-67": _with_percentage}.get(name, _with_sign)
        if complete := read(marker, written):
            yield complete


def _with_score(marker: Observation, written: str) -> Observation | None:
    """HER2 (-) is 0. 阴性 may be 1+ too. 阳性 may be 3+ or an amplified 2+, so it has no score."""
    if PATTERNS.negative.search(written) and "+" not in written:
        return replace(marker, value="0", doubt="wording" if written == "阴性" else "")
    scores = [
        int(each["digit"]) if each["digit"] else len(each["pluses"])
        for each in PATTERNS.score.finditer(written)
    ]
    if not scores:
        return None
    is_range = bool(PATTERNS.score_range.search(written)) and "%" not in written
    score = max(scores) if is_range else scores[0]
    # A lone + is 1+ to a pathologist, but a clinician may mean that it is positive.
    doubt = "wording" if is_range or written == "+" else ""
    return replace(marker, value=f"{score}+" if score else "0", doubt=doubt)


def _with_percentage(marker: Observation, written: str) -> Observation | None:
    """A range counts as its upper end."""
    found = PATTERNS.percent.search(written)
    if not found or float(found["high"]) > 100:
        return None
    sign = (found["sign"] or "").replace("小于", "<").replace("大于", ">")
    doubt = "wording" if found["low"] else ""
    return replace(marker, value=float(found["high"]), unit="%", sign=sign, doubt=doubt)


def _with_sign(marker: Observation, written: str) -> Observation | None:
    """The value is 阳性 or 阴性, with any percentage of stained cells as an attribute."""
    if PATTERNS.negative.search(written) and "+" not in written:
        return replace(marker, value="阴性")
    if not PATTERNS.positive.search(written):
        return None
    share = PATTERNS.percent.search(written)
    attributes = {**marker.attributes, "percent": share["high"]} if share else marker.attributes
    is_doubtful = bool(share and share["sign"] == "<") or "-" in written.replace("%-", "")[-2:]
    return replace(
        marker, value="阳性", attributes=attributes, doubt="wording" if is_doubtful else ""
    )


def invasion(note: Note) -> Iterator[Observation]:
    """Cancer in vessels, nerves and margins. 切缘 is present when a margin is involved."""
    text = note.folded
    if not PATTERNS.cancer.search(text):
        return
    for name, pattern in (
        ("脉管侵犯", "vessel_invasion"),
        ("神经侵犯", "nerve_invasion"),
    ):
        for found in find_all(pattern, note):
            if {"未", "无"} & set(found["inner"] or ""):
                assertion, doubt = "absent", ""
            else:
                assertion, doubt = assertion_of(note, *found.span())
            yield observed(name, *found.span(), assertion=assertion, doubt=doubt)
    for found in find_all("margin", note):
        if "距" not in text[max(found.start() - 5, 0) : found.start()]:
            assertion = "absent" if found["clear"] else "present"
            yield observed("切缘", *found.span(), assertion=assertion)
