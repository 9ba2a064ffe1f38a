"""MedTator's XML: the note under TEXT, and under TAGS an element for each entity or relation."""

import re
from collections.abc import Iterator
from typing import Any

from bingli.annotation.definitions import FLAG
from bingli.annotation.formats import notes
from bingli.annotation.formats.collecting import BROKEN_LINKS, Collector
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import Malformed, checked, from_utf16
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_WHOLE_DOCUMENT = "-1~-1"
_OWN_KEYS = ("id", "spans", "start", "end", "text")
_NO_VALUE = ("", "NA")
_RANGE = re.compile(r"\s*(\d{1,9})~(\d{1,9})\s*")


def recognises(root: Any) -> bool:
    return root.find("TEXT") is not None and root.find("TAGS") is not None


def read(file: File, root: Any) -> Iterator[Record]:
    for record in notes.read(file, root.findtext("TEXT")):
        found = Collector(file.labels)
        for tag in root.iterfind("TAGS/*"):
            try:
                _read_tag(file, record.text, tag, found)
            except Malformed as error:
                raise file.problem(str(error), line(tag.sourceline)) from error
        yield found.into(record, file.warn_about)


def _read_tag(file: File, text: str, tag: Any, found: Collector) -> None:
    """The older MAE tool writes start and end in place of spans."""
    offsets = tag.get("spans") or f"{tag.get('start', -1)}~{tag.get('end', -1)}"
    values = {k: v for k, v in tag.items() if k not in _OWN_KEYS and v.strip() not in _NO_VALUE}
    if offsets != _WHOLE_DOCUMENT:
        id_ = tag.get("id") or tag
        found.add(id_, _spans(file, text, tag, offsets))
        for name, value in values.items():
            found.describe(id_, name, value)
    elif any(key.endswith("ID") for key in tag.attrib):
        _read_relation(tag.tag, values, found)
    elif len(values) > 1:
        for name, value in values.items():
            found.label(f"{tag.tag}.{name}", value)
    else:
        found.label(tag.tag, next(iter(values.values()), FLAG))


def _read_relation(name: str, values: dict[str, str], found: Collector) -> None:
    """Each argument is two keys, such as drugID and drugText. The first points at the others."""
    roles = [key.removesuffix("ID") for key in values if key.endswith("ID")]
    roles.sort(key=lambda role: role != "from")
    arguments = {role + ending for role in roles for ending in ("ID", "Text")}
    extra = {key: value for key, value in values.items() if key not in arguments}
    if len(roles) < 2:
        found.leave_out(BROKEN_LINKS)
    for role in roles[1:]:
        kind = name if len(roles) == 2 else f"{name}.{role}"
        found.relate(values[roles[0] + "ID"], values[role + "ID"], kind, extra)


def _spans(file: File, text: str, tag: Any, offsets: str) -> list[Span]:
    spans = []
    for piece in offsets.split(","):
        if not (found := _RANGE.fullmatch(piece)):
            raise Malformed(_('expected offsets such as spans="2~4"'))
        spans.append(Span(int(found[1]), int(found[2]), tag.tag))
    if len(spans) > 1:
        cause = _("{id} is in several pieces, and each became a span", id=tag.get("id", tag.tag))
        file.warn_about(cause)
        return [from_utf16(text, span) for span in spans]
    # MedTator runs in a browser, which counts UTF-16 units. Scripts count characters.
    span, mention = spans[0], tag.get("text")
    if not _is_at(text, span, mention):
        span = from_utf16(text, span)
    return [checked(text, span, None if _is_at(text, span, mention) else mention)]


def _is_at(text: str, span: Span, mention: str | None) -> bool:
    """XML turns the line ends in an attribute into spaces."""
    return mention is not None and text[span.start : span.end].split() == mention.split()
