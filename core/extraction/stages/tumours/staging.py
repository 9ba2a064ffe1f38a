"""TNM and the stage group."""

import re
from collections.abc import Iterable, Iterator

from bingli.annotation.observations import Observation
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.tumours.common import (
    PATTERNS,
    find_all,
    observed,
    specimen_at,
    whose,
)

_ROMAN = {
    spelling: roman
    for roman, spellings in {
        "0": "0",
        "I": "i 1 一",
        "II": "ii Ⅱ 2 二",
        "III": "iii Ⅲ 3 三",
        "IV": "iv Ⅳ 4 四",
    }.items()
    for spelling in spellings.split()
}


def stages(note: Note) -> Iterator[Observation]:
    whole = list(find_all("tnm", note))
    taken = {offset for found in whole for offset in range(*found.span())}
    alone = [
        found
        for found in find_all("lone", note)
        if found.start() not in taken and _is_a_stage(note, found)
    ]
    for found in (*whole, *alone):
        yield from _categories(note, found)
    yield from _groups(note, [found.end() for found in whole])


def nodal_spread(staged: Iterable[Observation]) -> Iterator[Observation]:
    """N0 denies 淋巴结转移, and N1 affirms it. N1c means deposits, and Nx nothing.

    The pathology of an untreated tumour overrules a clinical stage.
    """
    own = [each for each in staged if each.name == "N分期" and each.assertion == "present"]
    has_pathology = any(each.attributes.get("prefix") == "p" and each.value != "x" for each in own)
    for each in own:
        is_overruled = has_pathology and each.attributes.get("prefix") == "c"
        if each.value not in ("x", "1c") and not is_overruled:
            yield observed(
                "淋巴结转移",
                each.start,
                each.end,
                assertion="absent" if each.value == "0" else "present",
                doubt=each.doubt or ("" if "basis" in each.attributes else "clinical"),
            )


def _is_a_stage(note: Note, found: re.Match[str]) -> bool:
    """pT3, 分期：T3 and 直肠癌T3期 are stages. T3 with nothing to say so is not."""
    start, end = found.span()
    written = note.text[start:end]
    if found["prefix"] and written[0].islower() and not written.islower():
        return True
    if PATTERNS.says_stage.search(note.folded, max(start - 24, 0), start):
        return True
    is_of_cancer = PATTERNS.group_near.search(note.folded, max(start - 28, 0), start)
    return bool(found["t"] and is_of_cancer and note.folded.startswith("期", end))


def _categories(note: Note, found: re.Match[str]) -> Iterator[Observation]:
    start, end = found.span()
    before = note.folded[max(start - 30, 0) : start]
    heading = PATTERNS.says_ptnm.search(before)
    prefix = found["prefix"] or (heading["prefix"] if heading else "")
    attributes = {"prefix": prefix} if prefix else {}
    if "p" in prefix or (not prefix and PATTERNS.says_pathological.search(before)):
        attributes["basis"] = "pathology"
    parts, assertion = found.groupdict(), whose(note, start, end)
    for letter in "tnm":
        if value := parts[letter]:
            # T3-4 is kept as it is written, since the note does not decide between the two.
            other_end = (parts.get(f"{letter}_range") or "").strip(f"-~/{letter}")
            yield observed(
                f"{letter.upper()}分期",
                start,
                end,
                f"{value}-{other_end}" if other_end else value.replace("o", "0"),
                assertion=assertion,
                doubt="wording" if other_end else "",
                attributes=attributes,
            )


def _groups(note: Note, tnm_ends: list[int]) -> Iterator[Observation]:
    text = note.folded
    after_tnm = {gap.end() for end in tnm_ends if (gap := PATTERNS.after_tnm.match(text, end))}
    for found in find_all("group", note):
        start, end = found.span()
        if PATTERNS.not_a_group.match(text, end) and not (start in after_tnm and found["word"]):
            continue
        if start in after_tnm or _is_a_group(text, found):
            value = _ROMAN[found["number"]] + (found["letter"] or "").upper()
            assertion, attributes = whose(note, start, end), specimen_at(note, start)
            yield observed("分期", start, end, value, assertion=assertion, attributes=attributes)


def _is_a_group(text: str, found: re.Match[str]) -> bool:
    """Many things have a 期, so a stage group must stand by a cancer."""
    start, end = found.span()
    before = text[max(start - 28, 0) : start]
    if before[-1:].isascii() and before[-1:].isalnum() and not PATTERNS.group_after.search(before):
        return False
    if not found["word"]:
        return bool(PATTERNS.says_stage.search(before)) or bool(
            found["letter"] and PATTERNS.group_after.search(before)
        )
    if found["number"] in "01234一二三四" and not found["letter"]:
        # 术后2期化疗 counts courses.
        return bool(PATTERNS.group_after.search(before)) and not before.endswith("术后")
    return bool(PATTERNS.group_near.search(before) or PATTERNS.group_before.match(text, end))
