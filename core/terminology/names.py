"""One name for everything that means the same, and the user's codes for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bingli.annotation.formats.file import Warn
from bingli.annotation.formats.lists import read_list, words
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.roles import Role, usual_role
from bingli.annotation.schema import built_in
from bingli.annotation.text import fold
from bingli.core.terminology.drugs import drug_names
from bingli.core.terminology.rules import GROUPS, group_of, rules

_HEADERS = {
    "name": r"(?!.*(类|科室|英文|拼音|别名|章|节))"
    r"(.*名称|.*name|.*术语|标准名|诊断|疾病|term|description)",
    "code": r"(?!.*(类|附加|拼音|五笔|助记))(.*(编码|代码|code)|icd\d*(cm3?)?码?)",
    "synonyms": r"同义词|别名|别称|缩写|简称|synonyms?|alias(es)?",
    "type": r"(实体)?类型|(entity)?type",
}


@dataclass(frozen=True)
class Term:
    name: str
    code: str = ""
    synonyms: Sequence[str] = ()
    type: str = ""

    @property
    def spellings(self) -> list[str]:
        return [fold(word) for word in (self.name, *self.synonyms)]


@cache
def _built_in() -> dict[tuple[str, str], Term]:
    """By group as well as spelling, since one abbreviation may be a disease's and a test's."""
    terms = (
        Term(name, "", synonyms, kind)
        for kind, table in (rules("synonyms") | {"Med": drug_names()}).items()
        for name, synonyms in table.items()
    )
    return {
        (group_of(usual_role(term.type)), word): term for term in terms for word in term.spellings
    }


class Names:
    def __init__(self, own: Sequence[Term] = ()) -> None:
        # Of two terms with one spelling the first wins, and a name wins over a synonym.
        self._own = {word: term for term in reversed(own) for word in term.spellings}
        self._own |= {fold(term.name): term for term in reversed(own)}
        self.standard = cache(self._standard)

    def _standard(self, mention: str, role: Role) -> Term:
        """The user's term for it, by any known spelling; else the usual name, or itself."""
        word = fold(mention)
        usual = _built_in().get((group_of(role), word), Term(mention))
        own = (self._own[each] for each in (word, *usual.spellings) if each in self._own)
        return next(own, usual)

    def spellings(self, word: str, group: str) -> set[str]:
        word = fold(word)
        usual = [_built_in().get((each, word)) for each in ([group] if group else GROUPS)]
        found = {word, *(each for term in usual if term for each in term.spellings)}
        own = [self._own[each] for each in found if each in self._own]
        # With 糖尿病 as a synonym of 2型糖尿病, 1型糖尿病 must not become one.
        added = {each for term in own for each in term.spellings} - found
        return found | {f"={each}" if each in word else each for each in added}


def read_dictionary(path: Path, warn: Warn) -> list[Term]:
    types = {
        fold(title): kind.name
        for kind in built_in("cemr").types
        for title in (kind.name, kind.chinese, kind.english)
    }
    terms = []
    for place, row in read_list(path, _HEADERS, _("Name, Code, Synonyms, Type"), warn):
        if row["type"] and fold(row["type"]) not in types:
            raise Problem(
                _(
                    "{place}: “{value}” should be empty, or one of: {choices}",
                    place=place,
                    value=row["type"],
                    choices=", ".join(kind.label for kind in built_in("cemr").types),
                )
            )
        kind = types.get(fold(row["type"]), "")
        terms.append(Term(row["name"], row["code"], words(row["synonyms"]), kind))
    return terms
