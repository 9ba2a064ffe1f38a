"""The generic names of drugs and the drugs of regimens, from the lists in `assets/terms/`."""

from dataclasses import dataclass
from functools import cache, lru_cache

from ahocorasick_rs import AhoCorasick, MatchKind

from bingli.annotation.text import fold
from bingli.core.terminology.patterns import Patterns
from bingli.core.terminology.rules import rules, term_table

PATTERNS = Patterns("drugs")
DATA_FILES = ("rules/drugs.toml", "rules/synonyms.toml", "terms/brands.toml", "terms/regimens.toml")


@dataclass(frozen=True)
class Regimen:
    """A named combination of drugs. A name such as TC has several meanings."""

    name: str
    meanings: tuple[tuple[str, ...], ...]


@cache
def regimens() -> dict[str, Regimen]:
    """Every regimen, by each of its folded spellings."""
    found: dict[str, Regimen] = {}
    for name, entry in term_table("regimens")["regimens"].items():
        regimen = Regimen(name, tuple(map(tuple, entry.get("meanings") or [entry["drugs"]])))
        found |= {fold(word): regimen for word in (name, *entry.get("also", ()))}
    return found


@cache
def drug_names() -> dict[str, list[str]]:
    """Each generic name with its brands, abbreviations and other names."""
    synonyms, brands = rules("synonyms")["Med"], term_table("brands")["brands"]
    return {name: [*synonyms.get(name, ()), *brands.get(name, ())] for name in synonyms | brands}


@cache
def generic_names() -> dict[str, str]:
    """The generic name of each folded spelling."""
    names = drug_names()
    others = {fold(word): name for name, words in names.items() for word in words}
    return others | {fold(name): name for name in names}


@cache
def _automaton() -> AhoCorasick:
    return AhoCorasick(list(generic_names()), MatchKind.LeftmostLongest)


def find_drug_names(folded: str) -> list[tuple[int, int]]:
    """The range of every known name. A short brand may lie inside some other word."""
    return [(start, end) for _name, start, end in _automaton().find_matches_as_indexes(folded)]


@lru_cache(maxsize=2**14)
def generic_name(mention: str) -> str:
    """The generic name, or "" if it is not known. 盐酸伊立替康注射液(开普拓) is 伊立替康."""
    name = PATTERNS.bracket.sub("", fold(mention)).strip()
    without_form = PATTERNS.form.sub("", name)
    for spelling in (name, without_form, PATTERNS.salt.sub("", without_form)):
        if spelling in generic_names():
            return generic_names()[spelling]
    return ""
