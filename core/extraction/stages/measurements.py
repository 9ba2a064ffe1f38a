"""The values that follow the names of tests: 血压 140/90mmHg, WBC 9.8×10⁹/L."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from bingli.annotation.observations import Observation
from bingli.annotation.records import Record
from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.extraction.note import Note
from bingli.core.extraction.stage import Stage
from bingli.core.terminology.names import Names, Term
from bingli.core.terminology.rules import GROUPS, rules

VITAL_UNITS = ("℃", "次/分", "mmHg")
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?![\d.]*[-/年])|\d+)(?:\.\d+)?"
_ENDS = re.compile(r"\s*(?:$|[,。;、)↑↓\r\n]|\.(?!\d)|左右)|\s+(?![\d年月日天周次])")
_SIGNS = {"大于": ">", "小于": "<", "≧": "≥", "≦": "≤", ">=": "≥", "<=": "≤"}
_SIGNS |= {"&gt;": ">", "&lt;": "<"}
_MARKER_NUMBER = re.compile(r"(?<=ca|抗原)[ -]?\d{2,3}(?:[-.]\d)?(?=[ :]+\d)")
"""The 724 of CA 724 2270U/ml."""


@dataclass(frozen=True)
class Measurement:
    test: Span
    name: str
    """As written, or the test that is implied: 体温 for 发热，最高39℃."""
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
        rf"(?P<value>(?P<sign>[<>]=?|[≤≥≦≧]|[大小]于|&[gl]t;)?\s*(?P<number>(?:(?<![a-z\d])-)?{_NUMBER})"
        rf"(?:\s*(?:/|[-~—–至]{{1,2}})\s*(?P<second>{_NUMBER}))?)(?![\d]|\.\d|,\d\d?[×x*m])"
        rf"(?:\s*[↑↓]?(?:\([\d.]+[-~][\d.]+\))?(?:(?P<unit>{units})|(?P<bound>{bound})(?!钟))(?![a-z]{{1,2}}(?![a-z])|/))?"
    )


class Measurements(Stage):
    """Reads the value and the unit that follow the name of a test.

    BP 140/90mmHg gives the observation 血压, with the values 140 and 90 and the unit mmHg.
    """

    name = "measurements"
    data_files = ("rules/measurements.toml", "rules/synonyms.toml")

    def __init__(self, terms: Sequence[Term] = ()) -> None:
        self._names = Names(terms)

    def read(self, note: Note) -> None:
        for each in measurements(note):
            note.observations.append(
                Observation(
                    "measurement",
                    _test_name(each, self._names),
                    each.test.start,
                    each.unit[1],
                    each.number,
                    each.standard_unit,
                    each.second,
                    each.sign,
                )
            )


def _test_name(read: Measurement, names: Names) -> str:
    """P is the pulse or phosphorus, and 白细胞 in urine is no blood count."""
    written, name = read.name, names.standard(read.name, Role.TEST).name
    if read.specimen and read.specimen not in written and read.standard_unit not in VITAL_UNITS:
        return f"{read.specimen} {written}"
    return (
        written
        if len(written) == 1 and written.isascii() and read.standard_unit not in (*VITAL_UNITS, "")
        else name
    )


def measurements(note: Note) -> Iterator[Measurement]:
    """The patient's own results. A target or a threshold (如体温>38.5℃) is none."""
    record, text = note.record, note.folded
    reached, previous = 0, None
    for entity in sorted(note.entities, key=lambda entity: (entity.start, -entity.end)):
        if entity.start < reached or entity.assertion not in (None, "present", "past"):
            continue
        span, found = Span(entity.start, entity.end, entity.type), []
        if entity.role is Role.TEST:
            if number := _MARKER_NUMBER.match(text, span.end):
                span = replace(span, end=number.end())
            reached = span.end
            read = _read(text, span, re.split("[:：]", record.mention(span).rstrip(":："))[-1])
            found = _unpaired(record, previous, read) if read else []
            previous = span
        elif entity.role in GROUPS["condition"]:
            found = _implied(record, text, span)
        for each in found:
            reached = each.unit[1]
            yield _standardised(text, each)


def _unpaired(record: Record, previous: Span | None, read: Measurement) -> list[Measurement]:
    """ALT/AST 380/219 is two tests' values."""
    start = max(0, read.test.start - 4)
    joint = re.search(r"(?<=\w)\s*/\W?$", fold(record.text[start : read.test.start]))
    slash = read.value[0] + fold(record.text[slice(*read.value)]).find("/")
    if not joint or slash < read.value[0] or re.search("血压|bp", fold(read.name)):
        return [read]
    second = replace(read, value=(slash + 1, read.value[1]), number=read.second or 0, second=None)
    if not previous or previous.end != start + joint.start():
        return [second]
    first = replace(read, test=previous, name=record.mention(previous), second=None)
    return [replace(first, value=(read.value[0], slash)), second]


def _implied(record: Record, text: str, span: Span) -> list[Measurement]:
    data = rules("measurements")
    if lead := re.compile(data["lead"]).match(text, span.end):
        for rule in data["implied"]:
            named = re.search(rule["mention"], record.mention(span))
            read = named and _read(text, replace(span, end=lead.end()), named.expand(rule["test"]))
            if read and re.fullmatch(rule["unit"], _standardised(text, read).standard_unit):
                return [replace(read, test=replace(span, type="Test"))]
    return []


def _read(text: str, test: Span, written: str) -> Measurement | None:
    name, found = fold(written), _pattern().match(text, test.end)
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
    read = Measurement(test, written, value, (end, end), _SIGNS.get(sign, sign), number, second)
    # 白细胞1度 is a grade of toxicity.
    if found["unit"] in ("度", "°") and number < 5 and not re.search(data["signed"], name):
        return None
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
