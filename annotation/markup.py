"""Labelled text written inline, for the model-written notes and for examples.

有[哮喘|Dis] marks a span. An assertion and attributes may follow its type, as in
右肺未见[结节|Abn|absent|site=右肺].
"""

import re

from bingli.annotation.records import Record
from bingli.annotation.spans import Span

_MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]]+)\]")


def marked(markup: str) -> Record:
    text, spans, position = "", [], 0
    for mark in _MARK.finditer(markup):
        text += markup[position : mark.start()]
        kind, *details = mark[2].split("|")
        assertion = next((each for each in details if "=" not in each), None)
        attributes = dict(each.split("=", 1) for each in details if "=" in each)
        spans.append(
            Span(len(text), len(text) + len(mark[1]), kind, assertion, attributes=attributes)
        )
        text += mark[1]
        position = mark.end()
    return Record(text + markup[position:], tuple(spans))
