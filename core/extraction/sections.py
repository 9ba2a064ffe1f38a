"""The parts of a note, by their headings."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from typing import Any

from bingli.annotation.formats.layout import plain
from bingli.annotation.records import Record
from bingli.core.terminology.rules import any_of, rules

_LINE = re.compile(r"\s*[^\r\n]*")


@dataclass(frozen=True)
class Section:
    heading: str
    start: int
    end: int
    value: str | None = None
    roles: tuple[str, ...] = ()


@cache
def _patterns() -> tuple[list[re.Pattern[str]], re.Pattern[str]]:
    groups = [any_of(group["headings"]) for group in rules("assertions")["section"]]
    name = "|".join(group.pattern for group in groups)
    # A heading opens a clause. 否认家族史，… and 高血压病史：5年 are none.
    return groups, re.compile(
        rf"(?<![一-鿿■])(?:({name})(?=\s*[:】\]]|\s)|(家族史|既往史|(?:入院)?查体|体格检查)(?![,。;、]))"
    )


def _title(record: Record, groups: list[re.Pattern[str]]) -> str:
    """The heading in the column's name or the note's kind. 现病史及家族史 is under none."""
    kinds = (
        record.value(n)
        for n in record.meta
        if re.fullmatch(rules("assertions")["kind_columns"], plain(n))
    )
    for name in map(plain, (record.source.column or "", *kinds)):
        if len(found := [hit[0] for group in groups[:-1] if (hit := group.search(name))]) == 1:
            return "" if re.search("现病史|主诉", name) else found[0]
    return ""


class Sections:
    def __init__(self, masked: str, record: Record) -> None:
        """`masked` is the text as the rules read it. The column's name heads all of it."""
        groups, heading = _patterns()
        heads = [(match[0], match.start(), match.end()) for match in heading.finditer(masked)]
        title = _title(record, groups)
        self._starts = [0, *(start for _name, start, _end in heads)]
        self._sections = []
        ends = [*self._starts[1:], len(masked)]
        for (name, start, body), end in zip([(title, 0, 0), *heads], ends, strict=True):
            given: dict[str, Any] = next(
                (
                    section
                    for section, group in zip(rules("assertions")["section"], groups, strict=True)
                    if group.fullmatch(name)
                ),
                {},
            )
            if body and given.get("one_paragraph") and (line := _LINE.match(masked, body + 1)):
                end = min(end, line.end())
            if body and (stop := any_of(given.get("until", ())).search(masked, body, end)):
                end = stop.end()
            roles = tuple(given.get("roles", ()))
            self._sections.append(Section(name, start, end, given.get("value"), roles))

    def around(self, offset: int) -> Section:
        section = self._sections[bisect_right(self._starts, offset) - 1]
        return section if offset < section.end else Section("", section.end, offset + 1)
