"""Which mentions a variable's words, sites and codes match."""

import re
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from bingli.annotation.roles import Role
from bingli.annotation.text import fold
from bingli.core.study.cells import TEXT_SEPARATOR
from bingli.core.study.index import Mention
from bingli.core.study.variables import ValueType, Variable
from bingli.core.terminology.coding.ranges import CodeRanges
from bingli.core.terminology.diagnoses import has_grade
from bingli.core.terminology.dictionary import built_in_dictionary
from bingli.core.terminology.names import Names, plain_diagnosis
from bingli.core.terminology.rules import any_of, group_of, rules, term_table

NOT_NEGATED = "(?<!非)(?<!不)"


class Match(NamedTuple):
    """What a mention can say about the variable that it matches."""

    can_deny: bool
    """Whether denying the mention denies the variable.

    无糖尿病肾病 does not deny 糖尿病, 无高热 does not deny 发热,
    and 未行胃癌根治术 does not deny 胃癌.
    """
    is_proposed: bool = False
    """It matches only by a code that nobody has confirmed."""
    is_by_site: bool = False
    """It matches only once its site is put before its text, as 腺癌 at 直肠 matches 直肠*癌."""


@cache
def study_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rules("study")["patterns"][name])


def code_ranges(variable: Variable) -> CodeRanges:
    """Its codes, with any that were typed among its words. B12 may be either, so it is both."""
    typed = [word for word in variable.contains if study_pattern("code").fullmatch(fold(word))]
    return CodeRanges.parse(" ".join([variable.codes, *typed]))


class Wordings:
    """Every way to word each mention, and the mentions that hold each character.

    A mention's wordings are its text, its standard name and the plain form of a diagnosis, then its
    text after its site and the drugs of a regimen, each on a line of its own.
    """

    def __init__(self, mentions: Sequence[Mention], names: Names) -> None:
        self.mentions, self.names = mentions, names
        self.own: list[str] = []
        self.all: list[str] = []
        self._holding: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        for number, mention in enumerate(mentions):
            text, site = re.sub("[\r\n]", "", fold(mention.text)), fold(mention.site)
            standard = mention.name or names.standard(text, mention.role).name
            plain = plain_diagnosis(text) if mention.role is Role.DISEASE else text
            # Many mentions differ only in their site.
            own = sys.intern("\n".join(dict.fromkeys((text, fold(standard), plain))))
            lines = [own]
            if site not in text:
                lines.append(site + text)
            if mention.drugs:
                lines += fold(mention.drugs).split(fold(TEXT_SEPARATOR))
            self.own.append(own)
            self.all.append("\n".join(lines))
            for character in set(self.all[-1]):
                self._holding[character].append(number)

    def likely(self, spellings: Iterable[str]) -> set[int]:
        """The numbers of the mentions that may match any of these spellings.

        A mention must hold the spelling's longest part between stars. To save time, only those
        that have the spelling's rarest character are tried.
        """
        found: set[int] = set()
        for spelling in spellings:
            lists = [self._holding.get(each, array("I")) for each in spelling if each not in "=*"]
            if not lists:
                return set(range(len(self.mentions)))
            literal = max(spelling.removeprefix("=").split("*"), key=len)
            found.update(at for at in sorted(lists, key=len)[0] if literal in self.all[at])
        return found


class Matcher:
    """A variable's words with their synonyms, as patterns."""

    def __init__(self, variable: Variable, names: Names) -> None:
        self._variable, self._names = variable, names
        self.spellings = self._spellings(variable.contains)
        """Each spelling, and whether the user typed it."""
        self.excluding_spellings = self._spellings(variable.excludes)
        self._codes = code_ranges(variable)

    # The patterns are compiled lazily, since most ready-made variables never need them.

    @cached_property
    def _contains(self) -> re.Pattern[str]:
        return _pattern(self.spellings)

    @cached_property
    def excludes(self) -> re.Pattern[str]:
        return _pattern(self.excluding_spellings)

    @cached_property
    def _sites(self) -> re.Pattern[str]:
        within = term_table("sites")["within"]
        parts = (p for site in self._variable.sites for p in (site, *within.get(site, "").split()))
        return any_of(re.escape(fold(part)) for part in parts)

    @cached_property
    def _is_named(self) -> bool:
        """Whether the variable's name is one of the things that it looks for."""
        return bool(self._contains.fullmatch(fold(self._variable.name)))

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        """Matches the finding itself. Words after its name and its first word may be narrower."""
        if not self._is_named:
            return self._contains
        return _pattern(self._spellings([self._variable.name, self._variable.contains[0]]))

    def _spellings(self, words: Iterable[str]) -> dict[str, bool]:
        typed = set(map(fold, words))
        group = self._variable.type_group
        return {s: s in typed for word in sorted(typed) for s in self._names.spellings(word, group)}

    def matches(self, wordings: Wordings) -> dict[int, Match]:
        """The mentions that it matches, by their numbers."""
        variable = self._variable
        numbers: Iterable[int] = range(len(wordings.mentions))
        if variable.contains and not self._codes:
            numbers = sorted(wordings.likely(self.spellings))
        found = {}
        for number in numbers:
            if match := self._match(
                wordings.mentions[number], wordings.own[number], wordings.all[number]
            ):
                found[number] = match
        return found

    def broader(self, wordings: Wordings) -> dict[int, Match]:
        """The mentions that can only deny it, as those of 糖尿病 can deny 2型糖尿病."""
        variable = self._variable
        if variable.type is not ValueType.YES_NO or variable.sites or not variable.contains:
            return {}
        word = fold(variable.contains[0]).removeprefix("=")
        found: dict[int, Match] = {}
        for name, kinds in rules("study")["denies"].items():
            if re.fullmatch(kinds, word):
                found |= Matcher(Variable(name, (name,)), self._names).matches(wordings)
        return {number: match for number, match in found.items() if match.can_deny}

    def _match(self, mention: Mention, own: str, wordings: str) -> Match | None:
        variable = self._variable
        if variable.type_group and group_of(mention.role) not in (variable.type_group, ""):
            return None
        by_words = self._contains.search(wordings) or not (variable.contains or self._codes)
        by_code = bool(mention.code) and mention.code in self._codes
        proposed = bool(mention.proposed_code) and mention.proposed_code in self._codes
        if not (by_words or by_code or proposed) or self.excludes.search(wordings):
            return None
        if variable.sites:
            return Match(can_deny=True) if self.is_at_site(own, fold(mention.site)) else None
        if not by_words:
            return Match(can_deny=False, is_proposed=not by_code)
        is_by_site = bool(variable.contains) and not (mention.drugs or self._contains.search(own))
        if is_by_site and study_pattern("named_by_site").fullmatch(own):
            return Match(can_deny=True, is_by_site=True)
        return Match(self._can_deny(mention.role, own), is_by_site=is_by_site)

    def is_at_site(self, text: str, site: str = "") -> bool:
        """Whether it is at a wanted site. 肝内多发转移瘤 is at the liver, and 肝癌肺转移 is not."""
        text = text.partition("\n")[0]
        rest = study_pattern("primary_tumour").sub("", text, 1)
        if rest != text and self._contains.search(rest):
            text, site = rest, "" if site in text else site
        return bool(self._sites.search(f"{text}\n{site}"))

    def _can_deny(self, role: Role, own: str) -> bool:
        if not self._contains.search(own):
            return False
        lines = own.split("\n")
        cancer = study_pattern("spread_ending").sub("", lines[0])
        # Denying a cancer's spread, or one grade or degree of a finding, does not deny it all.
        has_degree = has_grade(lines[0], role) or study_pattern("degree").search(lines[0])
        if (cancer != lines[0] and self._contains.search(cancer)) or has_degree:
            return bool(self._whole.fullmatch(lines[0]))
        names_a_disease = role in (Role.TREATMENT, Role.TEST) and not self._variable.type_group
        if role is Role.DISEASE or names_a_disease:
            lines.append(study_pattern("history_ending").sub("", lines[0]))
            return any(
                map(self._whole.fullmatch, (*lines, *_listed_diseases(lines[0].removesuffix("史"))))
            )
        return not (role is Role.DRUG and self._is_named) or bool(self._whole.search(own))

    def can_deny_in_text(self, word: str) -> bool:
        is_drug = self._variable.type_group == "treatment"
        return self._can_deny(Role.DRUG if is_drug else Role.SYMPTOM, word)


def _listed_diseases(text: str) -> list[str]:
    """The diseases of a list with no commas, such as 高血压糖尿病, if that is what it is."""
    terms = [term for term in built_in_dictionary().find(text) if term.role is Role.DISEASE]
    is_list = sum(term.length for term in terms) == len(text)
    return [text[term.start : term.end] for term in terms] if is_list else []


def _pattern(spellings: dict[str, bool]) -> re.Pattern[str]:
    return any_of(_word_pattern(word, is_typed=typed) for word, typed in spellings.items())


def _word_pattern(word: str, *, is_typed: bool) -> str:
    """The pattern that finds a word in a mention.

    小细胞肺癌 is not found in 非小细胞肺癌, and CT is not found in ACTH. A synonym of one
    character must be the whole mention, so 吐 is not found in 吐字不清.
    """
    if word.startswith("=") or (len(word) == 1 and not is_typed):
        return f"(?m:^{re.escape(word.removeprefix('='))}$)"
    body = ".*".join(map(re.escape, re.split(r"\*+", word)))
    before = NOT_NEGATED + "(?<![a-z])" if re.match("[a-z]", word) else NOT_NEGATED
    after = "(?![a-z])" if re.match("[a-z]", word[-1:]) else ""
    return before + body + after
