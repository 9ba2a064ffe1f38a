"""The dose, frequency and route that follow a drug's name."""

import re
from collections.abc import Callable
from functools import cache

from bingli.core.extraction.note import Entity
from bingli.core.extraction.numerals import number_of
from bingli.core.terminology.drugs import PATTERNS
from bingli.core.terminology.rules import rules

_PERIODS = {"小时": "h", "天": "d", "日": "d", "周": "w", "月": "m"}
_FRACTIONS = {"1/2": "0.5", "1/4": "0.25", "3/4": "0.75"}
_MOST_GRAMS = 3
_UNIT_WORDS = re.compile(r"[^/.·•*() 每]+")


def read_dosing(text: str, drug: Entity, start: int, end: int) -> int:
    """Read one detail after another from `start`, until other words come. Return where they did.

    So nothing is taken from beyond the drug's own words: in 阿司匹林，血糖 6.1 there is no dose.
    """
    position = reached = start
    while position < end and not PATTERNS.after_dosing.match(text, position):
        # What follows a change of dose is said of the new dose, and not of the one that was read.
        if "dose" in drug.attributes and PATTERNS.change.match(text, position):
            break
        has_left_clause = "," in text[start:position] and reached == start
        for key, pattern, value_of in _readers():
            found = pattern.match(text, position)
            if not found or found.end() > end:
                continue
            if pattern is PATTERNS.bare_dose and (has_left_clause or reached > start):
                continue
            if key and _is_of_something_else(text, found):
                return reached
            if key and (value := value_of(found)):
                drug.add_detail(key, value, *found.span())
                reached = found.end()
            position = found.end()
            break
        else:
            break
    return reached


def _is_of_something_else(text: str, found: re.Match[str]) -> bool:
    """Whether the words begin a clause with another subject, as in 华法林3mg，每周复查."""
    return text[found.start() - 1] == "," and bool(PATTERNS.other_subject.match(text, found.end()))


@cache
def _readers() -> list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]]]:
    """The first that matches wins. Those with no key are passed over."""
    return [
        ("", PATTERNS.strength, str),
        ("", PATTERNS.former_dose, str),
        ("dose", PATTERNS.split_dose, _split_dose),
        ("frequency", PATTERNS.frequency, frequency_of),
        ("dose", PATTERNS.dose, dose_of),
        ("dose", PATTERNS.auc, lambda found: f"AUC{found['auc']}"),
        ("route", PATTERNS.route, lambda found: route_of(found[0])),
        ("", PATTERNS.change, str),
        ("", PATTERNS.filler, str),
        ("dose", PATTERNS.bare_dose, lambda found: found["bare"]),
    ]


def _unit(written: str) -> str:
    return str(rules("drugs")["units"].get(written, written))


def dose_of(found: re.Match[str]) -> str:
    """20mg/日 and 每日20mg are daily totals, which say nothing of how often the drug is taken."""
    amount = found["amount"].replace(" ", "").replace(",", "").replace("~", "-")
    if amount in _FRACTIONS:
        amount = _FRACTIONS[amount]
    elif not amount[0].isdecimal():
        # 两三片 is a guess, and stays as written.
        number = number_of(amount)
        amount = f"{number:g}" if number else amount
    if found["and_half"] and amount.isdecimal():
        amount += ".5"
    per = [_unit(word) for word in _UNIT_WORDS.findall(found["per"].replace("m*2", "m2"))]
    if found["each_day"] and "d" not in per:
        per.append("d")
    return "/".join([amount + _unit(found["unit"]), *per])


def _split_dose(found: re.Match[str]) -> str:
    """早2片晚3片 is given as its daily total. Tablets and milligrams have no total."""
    shares = [
        (number_of(share["amount"]) or 0, _unit(share["unit"] or ""))
        for share in PATTERNS.share.finditer(found[0])
    ]
    units = {unit for _amount, unit in shares if unit}
    if units == {"g", "mg"}:
        return f"{sum(amount * 1000 if unit == 'g' else amount for amount, unit in shares):g}mg/d"
    # With no unit, large numbers are more likely readings of blood sugar.
    if len(units) > 1 or (not units and max(shares)[0] > _MOST_GRAMS):
        return ""
    return f"{sum(amount for amount, _written in shares):g}{''.join(units)}/d"


def route_of(written: str) -> str:
    routes = rules("drugs")["routes"].items()
    return next((route for route, pattern in routes if re.fullmatch(pattern, written)), written)


def frequency_of(found: re.Match[str]) -> str:
    parts = {name: words for name, words in found.groupdict().items() if words}
    kind, words = next(iter(parts.items()))
    if kind == "latin":
        return _usual(re.sub("[. ]", "", words))
    if kind == "between":
        return f"{words.replace('~', '-')}/d"
    if kind in ("qd", "qn", "bid", "tid", "qod", "qw", "q1m", "prn", "once"):
        return kind
    count = f"{number_of(words):g}"
    if kind.startswith("daily"):
        return str(rules("drugs")["daily"].get(count, f"{count}/d"))
    if kind.startswith("weekly"):
        return str(rules("drugs")["weekly"].get(count, f"{count}/w"))
    period = list(parts.values())[1]
    return _usual(f"q{count}{_PERIODS.get(period, period)}")


def _usual(frequency: str) -> str:
    return str(rules("drugs")["frequencies"].get(frequency, frequency))
