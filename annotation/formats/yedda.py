"""YEDDA's inline marks: [@text#Label*], and [$text#Label*] for a suggestion."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bingli.annotation.formats import notes
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import non_blank_spans
from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_MARK = re.compile(r"\[([@$])|#([^#\[\]*\s][^#\[\]*\r\n]{0,80})\*\]")


def read(file: File) -> Iterator[Record]:
    """A suggestion is not a label, so only its text is kept."""
    marked, parts, length, position = file.text(), [], 0, 0
    opened: list[tuple[re.Match[str], int]] = []
    spans = []

    def unpaired(mark: re.Match[str]) -> Exception:
        number = marked.count("\n", 0, mark.start()) + 1
        return file.problem(_("the mark {mark} has no partner", mark=mark[0]), line(number))

    for mark in _MARK.finditer(marked):
        parts.append(marked[position : mark.start()])
        length, position = length + len(parts[-1]), mark.end()
        if mark[1]:
            opened.append((mark, length))
        elif not opened:
            raise unpaired(mark)
        else:
            opening, start = opened.pop()
            if opening[1] == "@":
                spans.append(Span(start, length, mark[2].strip()))
    if opened:
        raise unpaired(opened[-1][0])
    for record in notes.read(file, "".join(parts) + marked[position:]):
        kept = non_blank_spans(record.text, spans, file.warn_about)
        yield replace(record, spans=kept)
