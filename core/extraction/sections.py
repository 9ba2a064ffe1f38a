"""The parts of a note, by the headings in `assets/rules/sections.toml`."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from bingli.annotation.formats.layout import plain
from bingli.annotation.records import Record
from bingli.core.terminology.rules import rules
from bingli.core.terminology.scanner import Scanner

_FIRST_LINE = re.compile(r"\s*[^\r\n]*")


@dataclass(frozen=True, slots=True)
class Section:
    """A range of a note. Its kind, such as "family" or "plan", is empty for ordinary text."""

    heading: str
    start: int
    end: int
    kind: str = ""


class Sections:
    """A note divided at its headings. The text before the first is under its column's name."""

    def __init__(self, folded: str, record: Record) -> None:
        self.titles = _titles(record)
        """The column's name and the note's kind, where the table gives them."""
        headings = _heading_scanner().ranges(folded)
        ends = [start for start, _end in headings] + [len(folded)]
        title = next(filter(None, map(_heading_in_title, self.titles)), "")
        self._sections = [Section(title, 0, ends[0], _rule_for(title).get("kind", ""))]
        for (start, body), limit in zip(headings, ends[1:], strict=True):
            heading, end = folded[start:body], limit
            rule = _rule_for(heading)
            if rule.get("one_paragraph") and (line := _FIRST_LINE.match(folded, body + 1, end)):
                end = line.end()
            if "until" in rule and (stop := re.compile(rule["until"]).search(folded, body, end)):
                end = stop.end()
            self._sections.append(Section(heading, start, end, rule["kind"]))
            if end < limit:
                self._sections.append(Section("", end, limit))
        self._starts = [section.start for section in self._sections]

    def around(self, offset: int) -> Section:
        return self._sections[bisect_right(self._starts, offset) - 1]


def _titles(record: Record) -> list[str]:
    kinds = (record.value(name) for name in record.meta if _is_kind_column(name))
    return [title for title in (record.source.column, *kinds) if title]


@lru_cache(maxsize=1024)
def _is_kind_column(name: str) -> bool:
    return bool(re.fullmatch(rules("sections")["kind_columns"], plain(name)))


@lru_cache(maxsize=1024)
def _heading_in_title(title: str) -> str:
    """The heading within a column's name, such as 家族史 in 家族史描述, if there is only one."""
    name = plain(title)
    found = {
        section["kind"]: match[0]
        for section in reversed(rules("sections")["section"])
        if section["kind"] and (match := re.search("|".join(section["headings"]), name))
    }
    if "admission" in found or "discharge" in found:
        found.pop("examination", None)
    if len(found) != 1 or re.search(rules("sections")["mixed_columns"], name):
        return ""
    return found.popitem()[1]


@lru_cache(maxsize=1024)
def _rule_for(heading: str) -> dict[str, Any]:
    sections = rules("sections")["section"]
    return next((s for s in sections if re.fullmatch("|".join(s["headings"]), heading)), {})


@cache
def _heading_scanner() -> Scanner:
    data = rules("sections")
    headings = "|".join(each for section in data["section"] for each in section["headings"])
    return Scanner(
        f"{data['before_heading']}(?:(?:{headings}){data['after_heading']}|{data['common_headings']})"
    )
