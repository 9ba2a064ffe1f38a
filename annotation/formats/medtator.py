"""MedTator's XML: the note under TEXT, and under TAGS an element for each entity."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bingli.annotation.formats import notes
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import Malformed, checked, from_utf16, visible
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_WHOLE_DOCUMENT = "-1~-1"
_RANGE = re.compile(r"\s*(\d{1,9})~(\d{1,9})\s*")


def recognises(root: Any) -> bool:
    return root.find("TEXT") is not None and root.find("TAGS") is not None


def read(file: File, root: Any) -> Iterator[Record]:
    for record in notes.read(file, root.findtext("TEXT")):
        spans = []
        for tag in root.iterfind("TAGS/*"):
            try:
                spans += _spans(file, record.text, tag)
            except Malformed as error:
                raise file.problem(str(error), line(tag.sourceline)) from error
        kept = visible(record.text, spans, lambda cause: file.warn(file.describe(cause)))
        yield replace(record, spans=kept)


def _spans(file: File, text: str, tag: Any) -> list[Span]:
    """A relation has no offsets, and gives no span. The older MAE tool writes start and end."""
    offsets = tag.get("spans") or f"{tag.get('start', -1)}~{tag.get('end', -1)}"
    if offsets == _WHOLE_DOCUMENT:
        return []
    spans = []
    for piece in offsets.split(","):
        if not (found := _RANGE.fullmatch(piece)):
            raise Malformed(_('expected offsets such as spans="2~4"'))
        spans.append(Span(int(found[1]), int(found[2]), tag.tag))
    if len(spans) > 1:
        cause = _("{id} is in several pieces, and each became a span", id=tag.get("id", tag.tag))
        file.warn(file.describe(cause))
        return [from_utf16(text, span) for span in spans]
    # MedTator runs in a browser, which counts UTF-16 units. Scripts count characters.
    span, mention = spans[0], tag.get("text")
    if not _is_at(text, span, mention):
        span = from_utf16(text, span)
    return [checked(text, span, None if _is_at(text, span, mention) else mention)]


def _is_at(text: str, span: Span, mention: str | None) -> bool:
    """XML turns the line ends in an attribute into spaces."""
    return mention is not None and text[span.start : span.end].split() == mention.split()
