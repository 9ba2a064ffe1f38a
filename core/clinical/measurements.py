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
    standard_unit: str = ""
    specimen: str = ""
    """Where it is not blood."""


@cache
def _pattern() -> re.Pattern[str]:
    data = rules("measurements")
    units = "|".join([data["power"], *data["units"]])
    bound = "|".join(data["bound_units"])
    return re.compile(
        rf"(?:{'|'.join(data['links'])}){{0,6}}"
        rf"(?P<value>(?P<sign>[<>]=?|[≤≥≦≧]|[大小]于)?\s*(?P<number>(?:(?<![a-z\d])-)?{_NUMBER})"
        rf"(?:\s*(?:/|[-~—–至]{{1,2}})\s*(?P<second>{_NUMBER}))?)(?![\d]|\.\d|,\d\d?[×x*m])"
        rf"(?:\s*[↑↓]?(?:\([\d.]+[-~][\d.]+\))?(?:(?P<unit>{units})|(?P<bound>{bound}))(?![a-z]{{1,2}}(?![a-z])|/))?"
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
            yield _standardised(text, found)


def _read(text: str, test: Span) -> Measurement | None:
    name, found = text[test.start : test.end], _pattern().match(text, test.end)
    # In CA12535U/ml nothing says where the name ends.
    if not found or text[test.end - 1 : test.end + 1].isdigit():
        return None
    data = rules("measurements")
    if "目标" in name or (not found["unit"] and re.search(data["valueless"], name)):
        return None
    number = _float(found["number"])
    if not re.search(data["signed"], name):
        number = abs(number)
    second = _float(found["second"]) if found["second"] else None
    sign, end = found["sign"] or "", found.end("value")
    value = (found.start("sign" if sign else "number"), end)
    read = Measurement(test, value, (end, end), _SIGNS.get(sign, sign), number, second)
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


def _standardised(text: str, read: Measurement) -> Measurement:
    """One spelling for each unit, so that a column of values can be compared."""
    data, unit = rules("measurements"), "".join(text[slice(*read.unit)].split())
    if power := re.fullmatch(r"(?:[×x*✕]?10\D{0,2}|e\+?)(\d+)(.*)", unit):
        if power[2].endswith("/ml") and power[2] != "/ml":
            read, unit = replace(read, number=float(f"{read.number}e{power[1]}")), power[2]
        else:
            unit = f"×10^{power[1]}{power[2]}"
    elif unit == "度" and (tenths := re.match(r"\d(?!\d)", text[read.unit[1] :])):
        read = replace(read, number=read.number + int(tenths[0]) / 10)
    if beyond := re.match("以[上下]", text[read.unit[1] :][:2]):
        read = replace(read, sign=read.sign or {"以上": ">", "以下": "<"}[beyond[0]])
    is_temperature = 30 < read.number < 45 and unit == "度"
    for pattern, spelling in data["spellings"].items():
        unit = re.sub(pattern, spelling, unit)
    sentence = re.split("[。;\n]", text[max(0, read.test.start - 80) : read.test.start])[-1]
    specimens = re.findall(f"({data['specimens']})|{data['blood']}", sentence)
    specimen = specimens[-1][0] if specimens else ""
    return replace(read, standard_unit="℃" if is_temperature else unit, specimen=specimen)


def _float(number: str) -> float:
    return float(number.replace(",", ""))
