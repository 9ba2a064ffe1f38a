"""The dose, frequency and route that follow a drug's name."""

import re
from collections.abc import Callable
from functools import cache

from bingli.core.extraction.note import Entity
from bingli.core.extraction.numerals import number_of
from bingli.core.terminology.drugs import PATTERNS
from bingli.core.terminology.rules import rules

_LATIN = {"st": "once", "sos": "prn", "q1d": "qd", "q24h": "qd", "q1w": "qw", "q2d": "qod"}
_PERIODS = {"小时": "h", "h": "h", "天": "d", "日": "d", "周": "w"}
_UNIT_WORDS = re.compile(r"[^/.· ]+")


def read_dosing(text: str, drug: Entity, start: int, end: int) -> int:
    """Read one detail after another from `start`, until other words come. Return where they did.

    So nothing is taken from beyond the drug's own words: in 阿司匹林，血糖 6.1 there is no dose.
    """
    position = reached = start
    while position < end and not PATTERNS.route_of_next.match(text, position):
        has_left_clause = "," in text[start:position] and reached == start
        for key, pattern, value_of in _readers():
            found = pattern.match(text, position)
            if not found or found.end() > end:
                continue
            if pattern is PATTERNS.bare_dose and (has_left_clause or reached > start):
                continue
            if key and (value := value_of(found)):
                drug.add_detail(key, value, *found.span())
                reached = found.end()
            position = found.end()
            break
        else:
            break
    return reached


@cache
def _readers() -> list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]]]:
    """The first that matches wins. Those with no key are passed over."""
    return [
        ("", PATTERNS.strength, str),
        ("frequency", PATTERNS.frequency, frequency_of),
        ("dose", PATTERNS.split_dose, _split_dose),
        ("dose", PATTERNS.dose, dose_of),
        ("dose", PATTERNS.auc, lambda found: f"AUC{found['auc']}"),
        ("route", PATTERNS.route, lambda found: route_of(found[0])),
        ("", PATTERNS.filler, str),
        ("dose", PATTERNS.bare_dose, lambda found: found["bare"]),
    ]


def _unit(written: str) -> str:
    return str(rules("drugs")["units"].get(written, written))


def dose_of(found: re.Match[str]) -> str:
    """20mg/日 and 每日20mg are daily totals, which say nothing of how often the drug is taken."""
    amount = found["amount"].replace(" ", "").replace("~", "-")
    if not amount[0].isdecimal():
        amount = f"{number_of(amount):g}"
    per = [_unit(word) for word in _UNIT_WORDS.findall(found["per"])]
    if found["each_day"] and "d" not in per:
        per.append("d")
    return "/".join([amount + _unit(found["unit"]), *per])


def _split_dose(found: re.Match[str]) -> str:
    """早2片晚3片 is given as its daily total."""
    return f"{float(found['morning']) + float(found['evening']):g}{_unit(found['unit'])}/d"


def route_of(written: str) -> str:
    routes = rules("drugs")["routes"].items()
    return next((route for route, pattern in routes if re.fullmatch(pattern, written)), written)


def frequency_of(found: re.Match[str]) -> str:
    parts = {name: words for name, words in found.groupdict().items() if words}
    kind, words = next(iter(parts.items()))
    if kind == "latin":
        latin = re.sub("[. ]", "", words)
        return _LATIN.get(latin, latin)
    if kind in ("qd", "qn", "bid", "tid", "qod", "qw", "prn", "once"):
        return kind
    count = f"{number_of(words):g}"
    if kind.startswith("daily"):
        return str(rules("drugs")["daily"].get(count, f"{count}/d"))
    if kind.startswith("weekly"):
        return str(rules("drugs")["weekly"].get(count, f"{count}/w"))
    every = f"q{count}{_PERIODS[list(parts.values())[1]]}"
    return _LATIN.get(every, every)
