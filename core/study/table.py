"""The findings table: a row for each patient or visit, and a code for each finding."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from bingli.annotation.language import N_
from bingli.annotation.roles import Role
from bingli.annotation.text import fold
from bingli.core.study.findings import USUAL, Finding, Matcher, ready_made
from bingli.core.study.mention_index import UNCLEAR, Mention, MentionIndex, Note
from bingli.core.terminology.names import Names, Term
from bingli.core.terminology.rules import group_of

COMMONEST = 20


class Code(IntEnum):
    """In the order in which they prevail."""

    YES = 1
    SUSPECTED = 2
    DENIED = 0
    UNMENTIONED = 9


CODE_NAMES = {
    Code.YES: N_("Yes"),
    Code.SUSPECTED: N_("Suspected"),
    Code.DENIED: N_("Denied"),
    Code.UNMENTIONED: N_("Not mentioned"),
}
CONFLICT_RULE = N_(
    "Where mentions conflict, yes prevails over suspected, and suspected over denied. A cell with "
    "both a denial and a yes or a suspicion is flagged, and so is one whose only denial is across "
    "a comma, as 咳嗽 in 无发热，咳嗽."
)
# A relative's disease and a planned operation say nothing of the patient.
_CODES = {
    "present": Code.YES,
    "past": Code.YES,
    "possible": Code.SUSPECTED,
    "absent": Code.DENIED,
    UNCLEAR: None,
}


@dataclass(frozen=True)
class Verdict:
    """What a person read in some notes. It outlives runs, and yields to no model."""

    finding: str
    notes: frozenset[str]
    code: Code
    sampled: bool = False


@dataclass(frozen=True)
class Study:
    """All that the user has said about the table."""

    findings: Sequence[Finding] = ()
    terms: Sequence[Term] = ()
    verdicts: Sequence[Verdict] = ()
    """Oldest first."""
    by_visit: bool = False


@dataclass(frozen=True, slots=True)
class Cell:
    code: Code
    flagged: bool = False
    corrected: bool = False


class FindingsTable:
    def __init__(self, mention_index: MentionIndex, study: Study) -> None:
        self.mention_index, self.study, self.names = mention_index, study, Names(study.terms)
        self.rows = mention_index.rows(by_visit=study.by_visit)
        self._verdicts: defaultdict[tuple[str, str], list[tuple[int, Verdict]]] = defaultdict(list)
        self._given = 0
        for verdict in study.verdicts:
            self.accept(verdict)
        self.findings = list(map(self.resolve_group, study.findings)) or self.commonest()
        self._said = [self._evidence(finding) for finding in self.findings]

    def notes(self, row: int) -> list[Note]:
        return [self.mention_index.notes[index] for index in self.rows[row]]

    def keys(self, row: int) -> frozenset[str]:
        return frozenset(note.key for note in self.notes(row))

    def accept(self, verdict: Verdict) -> None:
        self._given += 1
        for key in verdict.notes:
            self._verdicts[verdict.finding, key].append((self._given, verdict))

    def withdraw(self, row: int, column: int) -> None:
        for verdict in self.verdicts(row, column):
            for key in verdict.notes:
                given = self._verdicts[verdict.finding, key]
                given[:] = [pair for pair in given if pair[1] != verdict]

    def verdicts_given(self) -> set[Verdict]:
        return {verdict for given in self._verdicts.values() for _order, verdict in given}

    def verdicts(self, row: int, column: int) -> list[Verdict]:
        """Those on any of the row's notes, newest first."""
        if not self._verdicts:
            return []
        name = self.findings[column].name
        given = {pair for key in self.keys(row) for pair in self._verdicts.get((name, key), ())}
        return [verdict for _order, verdict in sorted(given, key=lambda pair: -pair[0])]

    def automatic(self, row: int, column: int) -> Cell:
        return _prevailing(self._codes(self.rows[row], column))

    def cell(self, row: int, column: int) -> Cell:
        """A verdict stands for the notes that it was given on. Newer notes speak for themselves."""
        if not (verdicts := self.verdicts(row, column)):
            return self.automatic(row, column)
        unread, codes, unclear = set(self.keys(row)), set[Code | None](), False
        for verdict in verdicts:
            if verdict.notes <= unread:
                unread -= verdict.notes
                codes.add(verdict.code)
            elif verdict.notes & unread:
                # It covers other rows too, so nothing says whether it was meant for this one.
                unclear = True
        rest = [index for index in self.rows[row] if self.mention_index.notes[index].key in unread]
        cell = _prevailing(codes | self._codes(rest, column))
        return Cell(cell.code, cell.flagged or unclear, corrected=bool(codes))

    def _codes(self, notes: Iterable[int], column: int) -> set[Code | None]:
        said = self._said[column]
        return {code for note in notes if note in said for code in said[note]}

    def _evidence(self, finding: Finding) -> dict[int, tuple[Code | None, ...]]:
        """What each note says. None is a denial that may not be one."""
        said: dict[int, tuple[Code | None, ...]] = {}
        matcher = Matcher(finding, self.names)
        for mention in self.mention_index.matching(matcher):
            codes = dict(_CODES)
            if not finding.history:
                del codes["past"]
            if not matcher.is_denied_by(mention[0], fold(mention[1])):
                del codes["absent"], codes[UNCLEAR]
            for note, assertion in self.mention_index.occurrences(mention):
                if assertion in codes and codes[assertion] not in said.get(note, ()):
                    said[note] = (*said.get(note, ()), codes[assertion])
        return said

    def resolve_group(self, finding: Finding) -> Finding:
        """With the group of types that it is most often found in, if it names none."""
        if finding.among != USUAL:
            return finding
        found = self.mention_index.matching(Matcher(replace(finding, among=""), self.names))
        exact = [mention for mention in found if fold(mention[1]) in map(fold, finding.contains)]
        groups: Counter[str] = Counter()
        for mention in exact or found:
            groups[group_of(mention[0])] += self.mention_index.tally(mention).total()
        return replace(finding, among=max(groups, key=groups.__getitem__, default="condition"))

    def commonest(self) -> list[Finding]:
        """Those that most rows affirm, and any that were corrected in these notes."""
        mention_index = self.mention_index
        candidates = {
            each.name: (each, mention_index.matching(Matcher(each, self.names)))
            for each in ready_made()
        }
        covered = {
            mention
            for finding, found in candidates.values()
            for mention in found
            if finding.among or group_of(mention[0]) != "treatment"
        }
        taken = set(candidates)
        for mention in mention_index.mentions:
            kind, text = mention
            name = self.names.standard(text, kind).name
            if mention not in covered and name not in taken and _may_be_finding(kind, name):
                finding = Finding(name, (name,), among=group_of(kind))
                candidates.setdefault(name, (finding, []))[1].append(mention)

        row_of = {note: row for row, notes in enumerate(self.rows) for note in notes}

        def affirmed(mentions: list[Mention]) -> int:
            found = (pair for mention in mentions for pair in mention_index.occurrences(mention))
            return len({row_of[note] for note, said in found if _CODES.get(said) is Code.YES})

        counts = {name: affirmed(found) for name, (_each, found) in candidates.items() if found}
        ranked = sorted(counts, key=lambda name: -counts[name])[:COMMONEST]
        here = {note.key for note in mention_index.notes}
        corrected = [name for (name, key), given in self._verdicts.items() if given and key in here]
        chosen = dict.fromkeys([*ranked, *corrected])
        return [candidates[name][0] for name in chosen if name in candidates]


def _may_be_finding(role: Role, name: str) -> bool:
    return len(name) > 1 and role not in ("test", "sign", "site")


def _prevailing(codes: set[Code | None]) -> Cell:
    denials = codes & {Code.DENIED, None}
    code = next((code for code in Code if code in codes), Code.UNMENTIONED)
    if code in (Code.YES, Code.SUSPECTED):
        return Cell(code, flagged=bool(denials))
    return Cell(Code.DENIED, flagged=code is not Code.DENIED) if denials else Cell(code)
