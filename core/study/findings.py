"""A finding: a column of the table, defined by what an entity's text contains."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from bingli.annotation.formats.file import Warn
from bingli.annotation.formats.lists import read_list, words
from bingli.annotation.language import N_, Language, _, translate
from bingli.annotation.problems import Problem
from bingli.annotation.roles import Role
from bingli.annotation.text import fold
from bingli.core.terminology.names import Names
from bingli.core.terminology.rules import any_of, group_of, rules

T = TypeVar("T")

AMONG = {
    "condition": N_("Diseases, symptoms and abnormal results"),
    "treatment": N_("Treatments and drugs"),
    "test": N_("Tests"),
    "": N_("All types"),
}
USUAL = "usual"
"""Whichever group the words are most often found in."""
_DEGREE = re.compile("[高低]热|剧烈|严重|持续|大量|喷射|新发")
HISTORY = {True: N_("yes"), False: N_("no")}
TITLES = {
    "name": N_("Finding"),
    "contains": N_("Contains"),
    "excludes": N_("Excludes"),
    "among": N_("Among"),
    "history": N_("History counts"),
}


@dataclass(frozen=True)
class Finding:
    name: str
    contains: Sequence[str]
    """Any of these, or a synonym of one. * is any characters, and =词 is exactly 词."""
    excludes: Sequence[str] = ()
    among: str = "condition"
    """A group of types; "" for all; or `USUAL`."""
    history: bool = True
    """Whether a mention that is stated as history counts."""


class Matcher:
    def __init__(self, finding: Finding, names: Names) -> None:
        def pattern(given: Iterable[str]) -> re.Pattern[str]:
            return any_of(
                _pattern(spelling, is_typed=spelling == fold(word))
                for word in given
                for spelling in names.spellings(word, finding.among)
            )

        self._among, self.names = finding.among, names
        self.contains, self._excludes = pattern(finding.contains), pattern(finding.excludes)
        is_named = self.contains.fullmatch(fold(finding.name))
        self._whole = pattern([finding.name, finding.contains[0]]) if is_named else self.contains

    def wordings(self, role: Role, folded: str) -> str:
        """The mention, and on a second line its standard name."""
        names = (folded, fold(self.names.standard(folded, role).name))
        return "\n".join(re.sub("[\r\n]", "", name) for name in dict.fromkeys(names))

    def __call__(self, role: Role, folded: str) -> bool:
        if self._among and group_of(role) not in (self._among, ""):
            return False
        wordings = self.wordings(role, folded)
        return bool(self.contains.search(wordings) and not self._excludes.search(wordings))

    def is_denied_by(self, role: Role, folded: str) -> bool:
        """无糖尿病肾病 does not deny 糖尿病, nor 无高热 发热, nor 未行胃癌根治术 胃癌."""
        if role == "disease" or (role in ("treatment", "test") and not self._among):
            wordings = [
                *self.wordings(role, folded).split("\n"),
                re.sub("[病症]?史?$", "", folded),
            ]
            return any(map(self._whole.fullmatch, wordings))
        return not _DEGREE.search(folded) or bool(self._whole.fullmatch(folded))


def _pattern(word: str, *, is_typed: bool) -> str:
    """非小细胞肺癌 does not contain 小细胞肺癌, nor ACTH CT, nor 吐字不清 a synonym 吐."""
    if word.startswith("=") or (len(word) == 1 and not is_typed):
        return f"(?m:^{re.escape(word.removeprefix('='))}$)"
    body = ".*".join(map(re.escape, re.split(r"\*+", word)))
    before = "(?<![非不a-z])" if re.match("[a-z]", word) else "(?<![非不])"
    return before + body + "(?![a-z])" * bool(re.match("[a-z]", word[-1:]))


def ready_made() -> list[Finding]:
    return [
        Finding(name, tuple(contains.split()), tuple(excludes.split()), among.removeprefix("all"))
        for among, table in rules("findings").items()
        for name, definition in table.items()
        for contains, _bar, excludes in [definition.partition("|")]
    ]


def definition_cells(finding: Finding) -> list[str]:
    """Under `TITLES`, as `read_findings` reads them."""
    lists = ("、".join(given) for given in (finding.contains, finding.excludes))
    return [finding.name, *lists, _(AMONG[finding.among]), _(HISTORY[finding.history])]


def read_findings(path: Path, warn: Warn) -> list[Finding]:
    """From a table of definitions, such as the one in a workbook of results."""
    headers = {
        key: "|".join(translate(TITLES[key], each).lower().replace(" ", "") for each in Language)
        for key in TITLES
    }
    expected = ", ".join(map(_, TITLES.values()))
    found: dict[str, Finding] = {}
    known = {finding.name: finding for finding in ready_made()}
    for place, row in read_list(path, headers, expected, warn):
        name = row["name"]
        contains = words(row["contains"] or name)
        if not row["contains"] and name.endswith((".", "。")):
            continue  # A remark below the table, as in the codebook.
        if name in found:
            raise Problem(_("{place}: “{name}” is defined twice.", place=place, name=name))
        among = _chosen(place, row["among"], AMONG) if row["among"] else USUAL
        history = _chosen(place, row["history"], HISTORY)
        found[name] = Finding(name, contains, words(row["excludes"]), among, history)
        if name in known and not (row["contains"] or row["excludes"] or row["among"]):
            found[name] = replace(known[name], history=history)
    return list(found.values())


def _chosen(place: str, cell: str, choices: Mapping[T, str]) -> T:
    """In either language. An empty cell is the first."""
    for choice, title in choices.items():
        if fold(cell) in ("", *(fold(translate(title, each)) for each in Language)):
            return choice
    raise Problem(
        _(
            "{place}: “{value}” should be empty, or one of: {choices}",
            place=place,
            value=cell,
            choices="; ".join(map(_, choices.values())),
        )
    )
