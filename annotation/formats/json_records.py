"""JSON files, as lines or as one array. Each record's format is recognised by its keys."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from bingli.annotation.formats import (
    ccks,
    chineseblue,
    cluener,
    cmeee,
    doccano,
    jsonl,
    label_studio,
    limits,
)
from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.labels import Malformed
from bingli.annotation.formats.unread_labels import keys_with_offsets
from bingli.annotation.language import _
from bingli.annotation.records import Record, Source
from bingli.annotation.text import is_blank

SUFFIXES = (".json", ".jsonl", ".ndjson")

_OTHER_FORMATS = (ccks, cmeee, cluener, chineseblue, label_studio, doccano)
_FORMATS_WITH_DETAILS = (jsonl, label_studio, doccano)
_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_ONE_DOCUMENT = re.compile(r"\s*(\[|\{\s*[\r\n])")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def recognises(head: str) -> bool:
    return bool(_START.match(head))


def read(file: File) -> Iterator[Record]:
    report = file.new_report()
    unread: set[str] = set()
    for number, place, item in _items(file):
        record = _record(file, place, item)
        for key in keys_with_offsets(item, record):
            if key not in unread:
                unread.add(key)
                cause = _(
                    "“{key}” seems to hold labels in a format that Bingli does not know, so they "
                    "were not read as labels. Convert them to “entities” with “start”, “end” and "
                    "“type”",
                    key=key,
                )
                file.warn_about(cause, place)
        if is_blank(record.text):
            report.empty.append(number)
            if "text" not in item and not ccks.recognises(item):
                continue
        else:
            report.read += 1
        # A blank text is passed on too, so that output stays line for line with input.
        yield (
            record if record.source.file else replace(record, source=Source(file.name, row=number))
        )


def _record(file: File, place: str, item: Any) -> Record:
    if not isinstance(item, dict):
        raise file.problem(_("a record should be a JSON object"), place)
    known = (each for each in _OTHER_FORMATS if each.recognises(item))
    chosen = jsonl if jsonl.recognises(item) else next(known, jsonl)
    parse: Callable[..., Record] = chosen.parse
    if chosen in _FORMATS_WITH_DETAILS:
        parse = partial(parse, report=file.labels)
    if limits.depth(item) > limits.NESTING:
        raise file.problem(_("the JSON is nested too deeply, or holds a huge number"), place)
    try:
        return parse(item, lambda cause: file.warn_about(cause, place))
    except Malformed as error:
        raise file.problem(str(error), place) from error


def _items(file: File) -> Iterator[tuple[int, str, Any]]:
    if _ONE_DOCUMENT.match(file.text(4096)):
        whole = _load(file, file.text(), 1)
        for number, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield number, _("record {number}", number=number), item
        return
    for number, content in enumerate(file.lines(), 1):
        # Files joined end to end carry their byte-order marks into the middle.
        if content := content.strip().lstrip("\ufeff"):
            yield number, line(number), _load(file, content, number)


def _load(file: File, content: str, first_line: int) -> Any:
    try:
        value = json.loads(content, strict=False, parse_constant=lambda _name: None)
    except json.JSONDecodeError as error:
        cause = _("this is not valid JSON ({reason})", reason=f"{error.msg}: {error.colno}")
        raise file.problem(cause, line(first_line + error.lineno - 1)) from error
    except (RecursionError, ValueError) as error:
        raise file.problem(
            _("the JSON is nested too deeply, or holds a huge number"), line(first_line)
        ) from error
    if _SURROGATE_ESCAPE.search(content):
        mended, count = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
        if count:
            file.warn_about(_("half of a surrogate pair was read as U+FFFD"), line(first_line))
            return json.loads(mended)
    return value
