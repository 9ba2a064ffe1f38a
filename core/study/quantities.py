"""Numbers with units, as details and columns write them: 150mg, 3.5×2.0cm, 64岁."""

import re

from bingli.annotation.text import fold, visible
from bingli.core.terminology.rules import rules

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]\d+)?"
_QUANTITY = re.compile(rf"({_NUMBER})(|[^\d.,~-][^\d]*(?:(?<=m)2)?)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_TIMES = re.compile("[×x*]")


def parse_quantity(text: str) -> tuple[float, str] | None:
    """The number and its unit. A size gives its largest dimension, so 3.5×2cm is 3.5 cm."""
    parts = _TIMES.split(_THOUSANDS.sub("", visible(fold(text))))
    found = [match for part in parts if (match := _QUANTITY.fullmatch(part))]
    if len(found) < len(parts):
        return None
    unit = found[-1][2]
    numbers = [in_unit(float(match[1]), match[2], unit) for match in found]
    known = [number for number in numbers if number is not None]
    return (max(known), unit) if len(known) == len(numbers) else None


def in_unit(number: float, unit: str, wanted: str) -> float | None:
    """The number in the wanted unit, or None if it cannot be converted. An empty unit fits all."""
    unit, wanted = fold(unit), fold(wanted)
    if unit == wanted or not unit or not wanted:
        return number
    # 85mg/m2 can become g/m2, but never mg.
    (unit, _slash, per), (wanted, _slash, wanted_per) = unit.partition("/"), wanted.partition("/")
    for factors in rules("study")["units"].values():
        if unit in factors and wanted in factors and per == wanted_per:
            return rounded(number * factors[unit] / factors[wanted])
    return None


def rounded(number: float) -> float:
    """Round to six significant digits, to hide floating-point error. Whole numbers are kept."""
    return float(number) if float(number).is_integer() else float(f"{number:.6g}")


def daily_dose(dose: str, frequency: str) -> str:
    """The amount in a day: 1.5g bid gives 3g, and 20mg/d gives 20mg. It is empty if unknown."""
    if dose.endswith("/d"):
        return dose.removesuffix("/d")
    quantity, times = parse_quantity(dose), rules("study")["times_a_day"].get(frequency)
    if not (quantity and times):
        return ""
    return f"{quantity[0] * times:.10g}{quantity[1]}"
