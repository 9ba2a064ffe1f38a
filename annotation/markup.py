"""Labelled text written inline, for the sample notes and for examples: 有[哮喘|Dis]."""

import re

from bingli.annotation.records import Record, Span

_MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]|]+)\]")


def marked(markup: str) -> Record:
    text, spans, position = "", [], 0
    for mark in _MARK.finditer(markup):
        text += markup[position : mark.start()]
        spans.append(Span(len(text), len(text) + len(mark[1]), mark[2]))
        text += mark[1]
        position = mark.end()
    return Record(text + markup[position:], tuple(spans))
