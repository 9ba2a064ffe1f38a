"""The values that follow the names of tests: 血压 140/90mmHg, WBC 9.8×10⁹/L."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from bingli.annotation.records import Record, Span
from bingli.annotation.text import fold
from bingli.core.clinical.rules import kind_of, rules

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?![\d.]*[-/年])|\d+)(?:\.\d+)?"
_ENDS = re.compile(r"\s*(?:$|[,。;、)↑↓\r\n]|\.(?!\d)|左右)|\s+(?![\d年月日天周次])")
_SIGNS = {"大于": ">", "小于": "<", "≧": "≥", "≦": "≤", ">=": "≥", "<=": "≤"}


@dataclass(frozen=True)
class Measurement:
    test: Span
    value: tuple[int, int]
    unit: tuple[int, int]
    """Empty when none is written."""
    sign: str
    """<, >, ≤ or ≥, for a value beyond what the test can measure."""
    number: float
    second: float | None
    """The diastolic pressure, or the other end of a range."""


@cache
def _pattern() -> re.Pattern[str]:
    data = rules("measurements")
    units = "|".join([data["power"], *data["units"]])
    bound = "|".join(data["bound_units"])
    return re.compile(
        rf"(?:{'|'.join(data['links'])}){{0,6}}"
        rf"(?P<value>(?P<sign>[<>]=?|[≤≥≦≧]|[大小]于)?\s*(?P<number>(?:(?<![a-z\d])-)?{_NUMBER})"
        rf"(?:\s*(?:/|[-~—–至]{{1,2}})\s*(?P<second>{_NUMBER}))?)(?![\d]|\.\d)"
        rf"(?:\s*(?:(?P<unit>{units})|(?P<bound>{bound}))(?![a-z]{{1,2}}(?![a-z])|/))?"
    )


def measurements(record: Record) -> Iterator[Measurement]:
    """The patient's own results. A target or a threshold (如体温>38.5℃) is none."""
    text = fold(record.text)
    tests = [span for span in record.spans or () if kind_of(span.type) == "test"]
    reached = 0
    for span in sorted(tests, key=lambda span: (span.start, -span.end)):
        if span.start < reached or span.assertion not in (None, "present", "past"):
            continue
        reached = span.end
        if found := _read(text, span):
            reached = found.unit[1]
            yield found


def _read(text: str, test: Span) -> Measurement | None:
    name, found = text[test.start : test.end], _pattern().match(text, test.end)
    # In CA12535U/ml nothing says where the name ends.
    if not found or text[test.end - 1 : test.end + 1].isdigit():
        return None
    second = _float(found["second"]) if found["second"] else None
    sign, end = found["sign"] or "", found.end("value")
    value = (found.start("sign" if sign else "number"), end)
    read = Measurement(
        test, value, (end, end), _SIGNS.get(sign, sign), _float(found["number"]), second
    )
    if found["unit"]:
        return replace(read, unit=found.span("unit"))
    if found["bound"]:
        fits = (
            re.fullmatch(units, found["bound"]) and re.search(names, name)
            for units, names in rules("measurements")["bound_units"].items()
        )
        return replace(read, unit=found.span("bound")) if any(fits) else None
    # With no unit, a number may as well be a date, a stage (T3) or the first item of a report.
    is_date = re.fullmatch(r"(19|20)\d\d\D\d+|\d\d?-\d\d?|(19|20)\d{6}", found["value"].strip())
    is_item = text[end : end + 1] in (".", "、", ")") and found["number"] == "1"
    is_stage = len(name) == 1 and read.number < 10
    return read if _ENDS.match(text, end) and not (is_date or is_item or is_stage) else None


def _float(number: str) -> float:
    return float(number.replace(",", ""))
