"""Detects labels in an unknown JSON format, so that the user is warned that they were not read."""

import re
from typing import Any

from bingli.annotation.records import Record

# In a labelled record, these keys were read, or get a warning from the format's own reader.
_READ = {
    *("entities", "label", "labels", "annotations", "completions", "predictions", "drafts"),
    *("mention_data", "relations", "observations"),
}
# start, begin_offset, startIndex, answer_start, char_span, pos and the like.
_OFFSET_KEY = re.compile(r"start|begin|offset|span|^(pos|position|loc|location|idx|range)s?$")
_TAG = re.compile(r"[BIMES][-_].+")
_DIGITS = re.compile(r"\d{1,7}([~,;: -]+\d{1,7})*")


def keys_with_offsets(item: dict[str, Any], record: Record) -> list[str]:
    """The keys of the JSON object that seem to hold labels, and gave the record none."""
    unread = item.keys() - {"text", "source"}
    if record.spans is not None:
        unread = (unread - _READ) & {*record.extra, *record.meta}
    return [key for key in item if key in unread and _holds_offsets(key, item[key], record.text)]


def _holds_offsets(key: str, value: Any, text: str) -> bool:
    match value:
        case dict():
            return any(_holds_offsets(name, inner, text) for name, inner in value.items())
        case list():
            return (
                any(_is_range(each, text) for each in value)
                or any(isinstance(each, str) and _TAG.fullmatch(each) for each in value)
                or any(_holds_offsets(key, each, text) for each in value)
            )
        case bool():
            return False
        case int() | str() if _OFFSET_KEY.search(key.lower()) and _DIGITS.fullmatch(str(value)):
            return all(int(number) <= len(text) for number in re.findall(r"\d+", str(value)))
    return False


def _is_range(value: Any, text: str) -> bool:
    """Whether it is a short list such as [2, 4] or ["症状", 2, 4], and fits in the text."""
    if not isinstance(value, list) or len(value) > 5:
        return False
    numbers = [each for each in value if type(each) is int]
    return len(numbers) >= 2 and 0 <= numbers[0] <= numbers[1] <= len(text)
