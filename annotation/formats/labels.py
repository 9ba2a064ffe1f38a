"""Checks on JSON keys and offsets, which the readers of labelled files share."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import Any

from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.spans import Span
from bingli.annotation.text import is_blank


class Malformed(Exception):
    """Says what is wrong with one record. The reader adds the file and the place."""


def need(item: Any, key: str, kind: type) -> Any:
    if not isinstance(item, dict) or key not in item:
        raise Malformed(_("“{key}” is missing", key=key))
    # pandas writes whole numbers as 12.0.
    if kind is int and isinstance(item[key], float) and item[key].is_integer():
        return int(item[key])
    if type(item[key]) is not kind:
        expected = {
            str: _("text"),
            int: _("a whole number"),
            list: _("a list"),
            dict: _("an object"),
        }
        raise Malformed(_("“{key}” should be {expected}", key=key, expected=expected[kind]))
    return item[key]


def optional(item: dict[str, Any], key: str, kind: type) -> Any:
    return None if item.get(key) is None else need(item, key, kind)


def exclusive_end(text: str, start: int, end: int, mention: str) -> int:
    """Return the exclusive end. Some copies of a corpus include the end, as the mention shows."""
    return end + 1 if text[start:end] != mention and text[start : end + 1] == mention else end


def checked(text: str, span: Span, mention: str | None = None) -> Span:
    if not 0 <= span.start <= span.end <= len(text):
        raise Malformed(
            _(
                "the entity at {start}–{end} does not fit a text of {length} characters",
                start=span.start,
                end=span.end,
                length=len(text),
            )
        )
    if mention is not None and mention != text[span.start : span.end]:
        raise Malformed(
            _(
                "the entity “{mention}” is not at {start}–{end}, where the text has “{found}”",
                mention=mention,
                start=span.start,
                end=span.end,
                found=text[span.start : span.end],
            )
        )
    if is_blank(span.type):
        raise Malformed(
            _("the entity at {start}–{end} has no type", start=span.start, end=span.end)
        )
    return replace(span, type=" ".join(span.type.split()))


def non_blank_spans(text: str, spans: Iterable[Span], warn: Warn) -> tuple[Span, ...]:
    """The spans in order, without duplicates and without those that hold only whitespace."""
    kept = []
    for span in sorted(dict.fromkeys(spans)):
        if is_blank(text[span.start : span.end]):
            warn(_("an empty entity at {start} was skipped", start=span.start))
        else:
            kept.append(span)
    return tuple(kept)


def entities(
    item: dict[str, Any], text: str, read: Callable[[Any], Span], warn: Warn
) -> tuple[Span, ...] | None:
    """The spans under a JSON record's "entities", or None if it is unlabelled."""
    listed = optional(item, "entities", list)
    return None if listed is None else non_blank_spans(text, map(read, listed), warn)


# Readers ask again for each span of a record.
@lru_cache(maxsize=1)
def utf16_offsets(text: str) -> Sequence[int]:
    """The UTF-16 offset of each character and of the text's end, as JavaScript counts them."""
    return [0, *accumulate(2 if character > "\uffff" else 1 for character in text)]


def from_utf16(text: str, span: Span) -> Span:
    units = utf16_offsets(text)
    start, end = bisect_right(units, span.start) - 1, bisect_left(units, span.end)
    return checked(text, replace(span, start=start, end=end))
