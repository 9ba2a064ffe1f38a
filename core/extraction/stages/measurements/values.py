"""One value as it is written: its sign, its numbers and its unit."""

import re
from dataclasses import dataclass

from bingli.core.extraction.stages.measurements.names import PATTERNS
from bingli.core.terminology.units import spelled

_SIGNS = {"大于": ">", "高于": ">", "超过": ">", "&gt;": ">", "≧": "≥", ">=": "≥"}
_SIGNS |= {"小于": "<", "低于": "<", "不足": "<", "&lt;": "<", "≦": "≤", "<=": "≤"}
_THOUSANDS_AND_POINT = str.maketrans({",": "", " ": "", "。": "."})


@dataclass(slots=True)
class Value:
    """A value with its range of the text, which includes the unit."""

    start: int
    end: int
    number: float
    second: float | None = None
    """The other end of a range, or the diastolic pressure."""
    unit: str = ""
    sign: str = ""
    has_bound_unit: bool = False
    """Whether its unit, such as cm or g, might as well be that of a size or a dose."""
    is_pressure_pair: bool = False
    upper_pressures: tuple[float, float] | None = None
    """The 150 and 95 of 130-150/80-95."""


def read_value(text: str, start: int, *, is_signed: bool = False) -> Value | None:
    """The value that starts here. A dash before it is a minus only if `is_signed`."""
    found = PATTERNS.value.match(text, start)
    if not found:
        return None
    first = found.start("sign" if found["sign"] else "number")
    if found["whole_unit"]:
        # 1米72 is 1.72 m, 38度5 is 38.5 degrees, and 6斤8两 is 6.8 斤.
        number = float(f"{found['number'].partition('.')[0]}.{found['part']}")
        return Value(
            first, found.end(), number, unit=spelled(found["whole_unit"]), has_bound_unit=True
        )
    power = int(found["exponent"] or 0) + (4 if found["myriad"] else 0)
    number = _number(found["number"], power)
    if found["minus"] and is_signed:
        first, number = min(first, found.start("minus")), -number
    second = _number(found["second"], power) if found["second"] else None
    unit = found["unit"] or found["bound_unit"] or ""
    end = found.end() if unit or found["gap"].strip(" \t|") else found.start("gap")
    sign = ">" if found["odd"] else _sign(found, text, end)
    return Value(first, end, number, second, spelled(unit), sign, bool(found["bound_unit"]))


def read_pressure(text: str, start: int) -> Value | None:
    """A blood pressure such as 140/90mmHg or 130-150/80-95mmHg."""
    found = PATTERNS.blood_pressure.match(text, start)
    if not found:
        return None
    systolic, diastolic = float(found["systolic"]), float(found["diastolic"])
    unit, sign = spelled(found["unit"] or ""), _sign(found, text, found.end())
    value = Value(start, found.end(), systolic, diastolic, unit, sign, is_pressure_pair=True)
    if found["top_systolic"] or found["top_diastolic"]:
        value.upper_pressures = (
            float(found["top_systolic"] or systolic),
            float(found["top_diastolic"] or diastolic),
        )
    return value


def _number(written: str, power: int) -> float:
    return float(f"{written.translate(_THOUSANDS_AND_POINT)}e{power}")


def _sign(found: re.Match[str], text: str, end: int) -> str:
    if found["sign"]:
        return _SIGNS.get(found["sign"], found["sign"])
    if beyond := PATTERNS.beyond.match(text, end):
        return ">" if beyond["above"] else "<"
    return ""
