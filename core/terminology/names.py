"""Standard names for synonyms, and the user's codes for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.roles import Role, usual_role
from bingli.annotation.schema import built_in
from bingli.annotation.text import fold
from bingli.core.terminology.diagnoses import PATTERNS, bare_name, grade_in_digits
from bingli.core.terminology.drugs import drug_names
from bingli.core.terminology.rules import GROUPS, group_of, rules


@dataclass(frozen=True)
class Term:
    """A standard name, with its code, its other spellings and its entity type where known."""

    name: str
    code: str = ""
    synonyms: Sequence[str] = ()
    type: str = ""

    @property
    def spellings(self) -> list[str]:
        return [fold(word) for word in (self.name, *self.synonyms)]


@cache
def _built_in() -> dict[tuple[str, str], Term]:
    """The terms by group and spelling, since one abbreviation may name a disease and a test."""
    terms = (
        Term(name, "", synonyms, kind)
        for kind, table in (rules("synonyms") | {"Med": drug_names()}).items()
        for name, synonyms in table.items()
    )
    return {
        (group_of(usual_role(term.type)), word): term for term in terms for word in term.spellings
    }


def usual_term(mention: str, role: Role) -> Term:
    """The built-in name for this spelling, or else the mention without a diagnosis's ending."""
    known, group, bare = _built_in(), group_of(role), bare_name(mention, role)
    return known.get((group, fold(mention))) or known.get((group, fold(bare))) or Term(bare)


@lru_cache(2**12)
def plain_diagnosis(mention: str) -> str:
    """A diagnosis as it is compared: folded, with no abbreviation, and with its grade in digits.

    高血压病Ⅲ级 gives 高血压3级, and CML-CP gives 慢性髓系白血病-cp.
    """
    name = fold(usual_term(mention, Role.DISEASE).name)
    name = PATTERNS.latin_name.sub(lambda word: usual_term(word[0], Role.DISEASE).name, name)
    return fold(name) + grade_in_digits(mention, Role.DISEASE)


class Names:
    """Looks a whole mention up among the user's own terms and the built-in synonyms."""

    def __init__(self, own: Sequence[Term] = ()) -> None:
        # Of two terms with one spelling the first wins, and a name wins over a synonym.
        self._own = {word: term for term in reversed(own) for word in term.spellings}
        self._own |= {fold(term.name): term for term in reversed(own)}
        self._terms, self.standard = own, lru_cache(2**14)(self._standard)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process gets the terms, and makes its own cache."""
        return Names, (self._terms,)

    def _standard(self, mention: str, role: Role) -> Term:
        """The user's term for any spelling of the mention, or else the result of `usual_term`."""
        word, usual = fold(mention), usual_term(mention, role)
        own = (self._own[each] for each in (word, *usual.spellings) if each in self._own)
        return next(own, usual)

    def spellings(self, word: str, group: str) -> set[str]:
        """Every folded spelling of the word. One that starts with = must match a whole mention."""
        word = fold(word)
        usual = [_built_in().get((each, word)) for each in ([group] if group else GROUPS)]
        found = {word, *(each for term in usual if term for each in term.spellings)}
        if grade_in_digits(word, Role.DISEASE):
            found.add(plain_diagnosis(word))
        own = [self._own[each] for each in found if each in self._own]
        # With 糖尿病 as a synonym of 2型糖尿病, 1型糖尿病 must not become one.
        added = {each for term in own for each in term.spellings} - found
        return found | {f"={each}" if each in word else each for each in added}


def read_dictionary(path: Path, warn: Warn) -> list[Term]:
    # Every worker process imports this module, and needs none of the readers of files.
    from bingli.core.terminology.list_files import read_rows

    types = {
        fold(title): kind.name
        for kind in built_in("cemr").types
        for title in (kind.name, kind.chinese, kind.english)
    }
    terms = []
    for row in read_rows(path, warn):
        if row.type and fold(row.type) not in types:
            raise Problem(
                _(
                    "{place}: “{value}” should be empty, or one of: {choices}",
                    place=f"{path}, {row.place}",
                    value=row.type,
                    choices=", ".join(kind.label for kind in built_in("cemr").types),
                )
            )
        terms.append(Term(row.name, row.code, row.synonyms, types.get(fold(row.type), "")))
    return terms
