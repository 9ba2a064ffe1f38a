"""The tests of `assets/terms/tests.toml`, their usual units, and converting values to them."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache

from bingli.annotation.text import fold
from bingli.core.terminology.rules import rules, term_table

_PREFIXES = {"k": 3, "": 0, "d": -1, "c": -2, "m": -3, "μ": -6, "n": -9, "p": -12, "f": -15}
_PREFIXED = re.compile("([kdcmμnpf]?)(mol|g|IU|U|Eq|AU|L|mH2O|m|s)")
_POWER_OF_TEN = re.compile(r"×10\^(\d+)")
_SAME_SIZE = {"IU": "U", "d": "24h", "个": "", "mm3": "μL"}


@dataclass(frozen=True)
class KnownTest:
    """A laboratory test, vital sign or score. `tests.toml` explains the fields."""

    name: str
    unit: str
    possible: list[float]
    also: list[str]
    ambiguous: list[str] = field(default_factory=list)
    convert: dict[str, float] = field(default_factory=dict)
    fraction: bool = False
    needs_unit: bool = False


@cache
def known_tests() -> dict[str, KnownTest]:
    """Every test, by its standard name."""
    return {name: KnownTest(name, **keys) for name, keys in term_table("tests")["tests"].items()}


@cache
def _by_spelling() -> dict[str, KnownTest]:
    tests = known_tests().values()
    return {fold(word): test for test in tests for word in (test.name, *test.also)}


def known_test(name: str) -> KnownTest | None:
    """The test that has this standard name, or another name that can mean nothing else."""
    return known_tests().get(name) or _by_spelling().get(fold(name))


def standard_unit(name: str) -> str:
    """The usual unit of a test. It is empty for a ratio, and for a test that is not known."""
    test = known_test(name)
    return test.unit if test else ""


def is_possible(name: str, value: float) -> bool:
    """Whether a living patient can have this value, which is in the test's standard unit."""
    test = known_test(name)
    return test is None or test.possible[0] <= value <= test.possible[1]


@lru_cache(maxsize=4096)
def spelled(unit: str) -> str:
    """One spelling for each unit: umol/l and µmol/L are both μmol/L."""
    unit = "".join(fold(unit).split())
    for pattern, spelling in rules("measurements")["spellings"].items():
        unit = re.sub(pattern, spelling, unit)
    return unit


def convert(name: str, value: float, unit: str, to: str | None = None) -> float | None:
    """A test's value in another unit, by default its standard one, or None if that is not certain.

    A value with no unit is taken to be in the standard one if it is possible there, unless
    laboratories differ on that test's unit.
    """
    test = known_test(name)
    unit, wanted = spelled(unit), spelled(standard_unit(name) if to is None else to)
    if test is None:
        factor = 1 if to is None else _metric_factor(unit, wanted)
    elif test.unit == "U/mL" and unit in ("U/L", "IU/L"):
        # No laboratory reports CA125 or its like per litre, so this is a typo for U/mL or kU/L.
        return None
    else:
        given = _to_standard(test, unit) if unit else _factor_without_unit(test, value)
        asked = _to_standard(test, wanted)
        factor = given / asked if given and asked else None
        if unit and factor is None:
            factor = _metric_factor(unit, wanted)
    # Rounding keeps 1.72 m from becoming 172.00000000000003 cm.
    return None if factor is None else float(f"{value * factor:.10g}")


def _factor_without_unit(test: KnownTest, value: float) -> float | None:
    if test.fraction and value < 1:
        return 100
    if not test.unit:
        return 1
    return 1 if is_possible(test.name, value) and not test.needs_unit else None


def _to_standard(test: KnownTest, unit: str) -> float | None:
    for other, factor in ((test.unit, 1.0), *test.convert.items()):
        if metric := _metric_factor(unit, spelled(other)):
            return metric * factor
    return None


@lru_cache(maxsize=4096)
def _metric_factor(unit: str, to: str) -> float | None:
    """The factor between two units that differ only by metric prefixes, as g/dL and mg/L do."""
    (bases, power), (wanted_bases, wanted_power) = _parsed(unit), _parsed(to)
    return 10.0 ** (power - wanted_power) if bases == wanted_bases else None


def _parsed(unit: str) -> tuple[list[str], int]:
    """A unit's base units and its power of ten: mg/dL gives ["g", "L"] and -2."""
    bases: list[str] = []
    total = 0
    for part in unit.split("/"):
        base, power = _SAME_SIZE.get(part, part), 0
        if count := _POWER_OF_TEN.fullmatch(base):
            base, power = "", int(count[1])
        elif prefixed := _PREFIXED.fullmatch(base):
            base, power = _SAME_SIZE.get(prefixed[2], prefixed[2]), _PREFIXES[prefixed[1]]
        total += -power if bases else power
        bases.append(base)
    return bases, total
