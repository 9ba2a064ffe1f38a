"""Finding the sites of the body in a text, with the words of `assets/terms/sites.toml`."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ahocorasick_rs import AhoCorasick, MatchKind

from bingli.core.terminology.patterns import Patterns
from bingli.core.terminology.rules import rules, term_table

PATTERNS = Patterns("sites")
DATA_FILES = ("rules/sites.toml", "terms/sites.toml")
NODES = "淋巴结"
_LONGEST = 40
"""No site has more characters. The limit keeps the work linear on a text of nothing but organs."""


@dataclass(frozen=True, slots=True)
class Site:
    """A site as written, with its side and parts: 右肺上叶尖段 lies in the organ 肺."""

    start: int
    end: int
    organ: str


class Sites:
    """The sites of one folded text, in its order. No two overlap."""

    def __init__(self, folded: str) -> None:
        self.all = list(_find(folded))
        self._starts = [site.start for site in self.all]
        self._ends = [site.end for site in self.all]

    def overlapping(self, start: int, end: int) -> list[Site]:
        return self.all[bisect_right(self._ends, start) : bisect_left(self._starts, end)]

    def within(self, start: int, end: int) -> list[Site]:
        return self.all[bisect_left(self._starts, start) : bisect_right(self._ends, end)]


def side_of(site: str) -> str:
    """Which side a site's words name: "left", "right", "both", or "" for none."""
    if PATTERNS.both_sides.search(site):
        return "both"
    if "左" in site:
        return "left"
    return "right" if "右" in site else ""


@cache
def _kinds() -> dict[str, set[str]]:
    """Each word with the lists that it is in. A word that names no site has none."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for table in (term_table("sites"), rules("sites")["words"]):
        for kind in ("organs", "parts", "positions", "sides"):
            for word in table.get(kind, "").split():
                kinds[word].add(kind)
        for word in table["not_sites"].split():
            kinds.setdefault(word, set())
    return kinds


@cache
def _scanner() -> tuple[AhoCorasick, list[tuple[str, set[str]]]]:
    return AhoCorasick(list(_kinds()), MatchKind.LeftmostLongest), list(_kinds().items())


@cache
def _organs() -> dict[str, str]:
    """The organ that each site is part of. Of two, the one that is listed first wins."""
    within = term_table("sites")["within"]
    parts = {word: organ for organ in reversed(within) for word in within[organ].split()}
    return {**parts, **{organ: organ for organ in within}, **rules("sites")["organs"]}


def _find(folded: str) -> Iterator[Site]:
    """Words that follow each other make one site, until a new side follows its organ."""
    scanner, entries = _scanner()
    words = [(start, end, *entries[n]) for n, start, end in scanner.find_matches_as_indexes(folded)]
    reached = index = 0
    while index < len(words):
        start, end, word, kinds = words[index]
        index += 1
        if "organs" not in kinds or start < reached:
            continue
        if lead := PATTERNS.lead.search(folded, max(reached, start - 10), start):
            start = lead.start()
        organ = _organs().get(word, word)
        while end - start < _LONGEST:
            if segment := PATTERNS.segment.match(folded, end):
                end = segment.end()
            while index < len(words) and words[index][0] < end:
                index += 1
            if index == len(words) or words[index][0] != end:
                break
            _start, next_end, word, kinds = words[index]
            if "sides" in kinds:
                # The side of 甲状腺右侧叶 narrows the organ, but that of 肝右肺 begins a new site.
                if not PATTERNS.part_after_side.match(folded, next_end):
                    break
            elif not kinds or PATTERNS.not_a_part.match(folded, end):
                break
            elif "organs" in kinds and "parts" not in kinds:
                inner = _organs().get(word, word)
                if PATTERNS.listed_organs.fullmatch(f"{organ} {inner}") and inner != organ:
                    break
                if organ != NODES and (inner in _organs() or organ not in _organs()):
                    organ = inner
            end = next_end
        if folded[end - 1] == "外" and organ in _organs():
            # 肝外转移 is anywhere but in the liver.
            organ += "外"
        reached = end
        if folded.endswith(organ * 2, start, end):
            # The second 肺 of 右肺肺癌 begins the disease's name, and adds nothing to the site.
            end -= len(organ)
        yield Site(start, end, organ)
