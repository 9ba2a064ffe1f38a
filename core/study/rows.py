"""Grouping notes into the rows of the table, without ever merging different people."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.core.study.identities import Identity, digest
from bingli.core.study.index import IndexedNote

ALL_CONFLICTS = "all"
"""The key of a decision that holds for every conflict that has none of its own."""


@dataclass(frozen=True)
class IdentityConflict:
    """One number with several names or sexes, or one identity card with several numbers."""

    key: str
    numbers: tuple[str, ...]
    notes: tuple[int, ...]
    same_person: bool | None
    """What the user decided. Until they do, the people stay apart and their rows are flagged."""

    def description(self, show: Callable[[str], str] = str) -> str:
        """It names nobody, so that it can go into a log or a workbook. `show` may mask numbers."""
        numbers = ", ".join(map(show, self.numbers))
        if len(self.numbers) > 1:
            return _("The numbers {numbers} have the same identity card.", numbers=numbers)
        return _("The number {number} has more than one name or sex.", number=numbers)


class Rows:
    """The notes of each patient or visit, earliest first."""

    def __init__(
        self, notes: Sequence[IndexedNote], decisions: Mapping[str, bool], *, by_visit: bool
    ) -> None:
        self._notes, self._decisions = notes, decisions
        self.conflicts: list[IdentityConflict] = []
        people = self._people()
        grouped: defaultdict[Hashable, list[int]] = defaultdict(list)
        owners: dict[Hashable, str] = {}
        for number, (note, place) in enumerate(zip(notes, _places(notes), strict=True)):
            identity, person = note.identity, people.get(number)
            key: Hashable
            is_lasting = True
            if identity.patient and not by_visit:
                key = person
            elif identity.visit and not identity.is_serial:
                key = person, identity.visit
            elif identity.visit:
                file, sheet, _row, copy = place
                key, is_lasting = (person, identity.visit, file, sheet, copy), False
            else:
                key, is_lasting = place, False
            if key not in grouped:
                owners[key] = digest(key if is_lasting else (key, note.record.id))
            grouped[key].append(number)

        self.notes = [
            sorted(row, key=lambda number: notes[number].order) if len(row) > 1 else row
            for row in grouped.values()
        ]
        self.owners = list(owners.values())
        """For each row, a hash of its number or, without one, of its first record."""
        self.row_of = [0] * len(notes)
        self.by_note_key: dict[str, tuple[int, ...]] = {}
        for row, members in enumerate(self.notes):
            for number in members:
                self.row_of[number] = row
                note_key = notes[number].identity.note_key
                self.by_note_key[note_key] = (*self.by_note_key.get(note_key, ()), row)
        self.by_owner = {owner: row for row, owner in enumerate(self.owners)}
        self.in_doubt = {
            self.row_of[number]: conflict
            for conflict in self.conflicts
            if conflict.same_person is None
            for number in conflict.notes
        }
        """The rows whose patient the user has yet to decide on."""

    @property
    def undecided_conflicts(self) -> int:
        """How many conflicts between numbers and identities the user has not decided yet."""
        return sum(each.same_person is None for each in self.conflicts)

    def __len__(self) -> int:
        return len(self.notes)

    def note_keys(self, row: int) -> frozenset[str]:
        return frozenset(self._notes[number].identity.note_key for number in self.notes[row])

    def _people(self) -> dict[int, tuple[str, ...]]:
        """For each note that has a number, a key that identifies its person."""
        by_number: defaultdict[str, list[int]] = defaultdict(list)
        for at, note in enumerate(self._notes):
            if number := _own_number(note.identity):
                by_number[number].append(at)
        people: dict[int, tuple[str, ...]] = {}
        for number, members in by_number.items():
            found = self._names_and_sexes(members)
            if len(set(found)) > 1 and not self._conflict((number,), members):
                people |= {at: (number, *who) for at, who in zip(members, found, strict=True)}
            else:
                people |= dict.fromkeys(members, (number,))

        by_card: defaultdict[str, list[int]] = defaultdict(list)
        for at, note in enumerate(self._notes):
            if note.identity.card and note.identity.patient:
                by_card[note.identity.card].append(at)
        merged: dict[tuple[str, ...], tuple[str, ...]] = {}
        for members in by_card.values():
            numbers = tuple(sorted({people[at][0] for at in members}))
            if len(numbers) > 1 and self._conflict(numbers, members):
                first = merged.get(people[members[0]], people[members[0]])
                merged |= {people[at]: first for at in members}
        return {at: merged.get(person, person) for at, person in people.items()}

    def _names_and_sexes(self, members: Sequence[int]) -> list[tuple[str, str]]:
        """The name and sex of each note. A missing one is filled in if only one person fits."""
        given = [(self._notes[at].identity.name, self._notes[at].identity.sex) for at in members]
        distinct = set(given)
        if len(distinct) == 1:
            return given
        if all(len(set(column) - {""}) <= 1 for column in zip(*distinct, strict=True)):
            return [("", "")] * len(given)

        def fuller(who: tuple[str, str]) -> tuple[str, str]:
            name, sex = who
            fitting = [o for o in distinct - {who} if name in ("", o[0]) and sex in ("", o[1])]
            return fitting[0] if len(fitting) == 1 else who

        return list(map(fuller, given))

    def _conflict(self, numbers: tuple[str, ...], members: Sequence[int]) -> bool:
        """Record a conflict, and return whether the user has decided that it is one person."""
        identities = (self._notes[at].identity for at in members)
        key = digest((numbers, sorted({(each.name, each.sex) for each in identities})))
        decision = self._decisions.get(key, self._decisions.get(ALL_CONFLICTS))
        self.conflicts.append(IdentityConflict(key, numbers, tuple(members), decision))
        return bool(decision)


def _own_number(identity: Identity) -> str:
    """The patient's number or, without one, the number of the visit."""
    if identity.patient or identity.is_serial or not identity.visit:
        return identity.patient
    return identity.visit[0]


def _places(notes: Sequence[IndexedNote]) -> Iterator[tuple[object, ...]]:
    """Each note's file, sheet and row, and which file of that name it is from.

    Next month's export often has the same name as this month's, and other patients in its rows.
    """
    seen: dict[tuple[object, ...], tuple[int, Record, tuple[str | None, ...]]] = {}
    for note in notes:
        record, source = note.record, note.record.source
        if not source.file:
            yield None, None, note.id, 0
            continue
        place = source.file, source.sheet, source.row
        copy, earlier, columns = seen.get(place, (0, record, ()))
        if source.column in columns or (columns and _disagree(record, earlier)):
            copy, columns = copy + 1, ()
        seen[place] = copy, record, (*columns, source.column)
        yield *place, copy


def _disagree(record: Record, other: Record) -> bool:
    return any(other.meta.get(name, value) != value for name, value in record.meta.items())
