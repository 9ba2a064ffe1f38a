"""Keeps the studies consistent when notes are masked or deleted.

A correction knows its patient and its notes only by hashes of their numbers and texts. Masking
changes those hashes, and the old ones could be guessed back, so they are replaced.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, inspect, select, update

from bingli.annotation.dates import time_order
from bingli.annotation.records import Record, Source
from bingli.annotation.text import fold
from bingli.core.store.tables import (
    annotations,
    corrections,
    records,
    studies,
    study_edits,
    study_runs,
)
from bingli.core.study.identities import identity_of
from bingli.core.study.index import IndexedNote
from bingli.core.study.rows import Rows
from bingli.core.study.unfolding import Unfolding

Notes = Mapping[int, IndexedNote]
"""The notes of one run, by their records' ids."""

_HASH = re.compile(r"\b[0-9a-f]{16}\b")
_COLUMNS_WITH_HASHES = (
    ("corrections", "owner"),
    ("corrections", "notes"),
    ("studies", "design"),
    ("study_edits", "details"),
)


class StudyNotes:
    """The notes of the studies, as they are before an erasure. Call `follow` after it."""

    def __init__(self, connection: Connection) -> None:
        self._runs: list[tuple[int, dict[str, bool], Notes]] = []
        # A backup may be of the first format, which has no studies.
        if not inspect(connection).has_table(studies.name):
            return
        corrected = set(connection.execute(select(corrections.c.study_id)).scalars())
        query = select(studies.c.id, study_runs.c.layer_id, studies.c.design).join(study_runs)
        for study_id, run_id, design in connection.execute(query).all():
            decisions = design.get("same_person", {})
            if decisions or study_id in corrected:
                self._runs.append((run_id, decisions, _notes(connection, run_id, {})))

    def follow(self, connection: Connection) -> None:
        """Keep each correction with its patient, and delete what was read from deleted notes."""
        if not self._runs:
            return
        existing = set(connection.execute(select(records.c.id)).scalars())
        renamed: dict[str, str] = {}
        deleted: dict[str, str] = {}
        remaining: dict[str, str] = {}
        remaining_owners: set[str] = set()
        for run_id, decisions, before in self._runs:
            now = _notes(connection, run_id, before)
            # The run itself may have gone, and left its records to other layers.
            after = {id_: now.get(id_, note) for id_, note in before.items() if id_ in existing}
            for old, new in _same_rows(before, after, decisions):
                renamed[old] = new
                remaining_owners.add(new)
            for id_, note in before.items():
                if id_ in after:
                    renamed[note.identity.note_key] = after[id_].identity.note_key
                    remaining[after[id_].identity.note_key] = after[id_].record.text
                else:
                    deleted[note.identity.note_key] = note.record.text
        _rename(connection, {old: new for old, new in renamed.items() if old != new})
        _forget_answers(connection, deleted, remaining, remaining_owners)


def _notes(connection: Connection, run_id: int, earlier: Notes) -> Notes:
    """The run's notes. Those that have not changed are taken from `earlier`, to save memory."""
    query = (
        select(*records.c["id", "uuid", "key", "text", "meta", "source"], annotations.c.reading)
        .join(annotations)
        .where(annotations.c.layer_id == run_id)
        .order_by(annotations.c.id)
    )
    notes = {}
    for row in connection.execute(query):
        reading = row.reading or {"meta": row.meta, "source": row.source}
        source = Source(**reading["source"])
        record = Record(row.text, id=row.key or row.uuid, meta=reading["meta"], source=source)
        if row.id in earlier and earlier[row.id].record == record:
            notes[row.id] = earlier[row.id]
            continue
        identity, order = identity_of(record), time_order(record)
        notes[row.id] = IndexedNote(row.id, record, "", Unfolding(b"", ""), identity, None, order)
    return notes


def _same_rows(
    before: Notes, after: Notes, decisions: Mapping[str, bool]
) -> Iterator[tuple[str, str]]:
    """The old and the new hash of each row and each conflict that still has a note."""
    old_notes, new_notes = list(before.values()), list(after.values())
    place = {id_: at for at, id_ in enumerate(after)}

    def places(numbers: Sequence[int]) -> tuple[int, ...]:
        return tuple(place[old_notes[at].id] for at in numbers if old_notes[at].id in place)

    old_conflicts = Rows(old_notes, {}, by_visit=False).conflicts
    new_keys = {each.notes: each.key for each in Rows(new_notes, {}, by_visit=False).conflicts}
    keys = {each.key: new_keys.get(places(each.notes), each.key) for each in old_conflicts}
    yield from keys.items()
    new_decisions = {keys.get(key, key): decision for key, decision in decisions.items()}
    for by_visit in (False, True):
        old = Rows(old_notes, decisions, by_visit=by_visit)
        new = Rows(new_notes, new_decisions, by_visit=by_visit)
        for owner, members in zip(old.owners, old.notes, strict=True):
            if left := places(members):
                yield owner, owner if owner in new.by_owner else new.owners[new.row_of[left[0]]]


def _rename(connection: Connection, hashes: Mapping[str, str]) -> None:
    for table, column in _COLUMNS_WITH_HASHES:
        stored = connection.exec_driver_sql(f"SELECT id, {column} FROM {table}").all()
        for id_, old in stored:
            if (new := _HASH.sub(lambda found: hashes.get(found[0], found[0]), old)) != old:
                statement = f"UPDATE {table} SET {column} = ? WHERE id = ?"
                connection.exec_driver_sql(statement, (new, id_))


def _forget_answers(
    connection: Connection,
    deleted: Mapping[str, str],
    remaining: Mapping[str, str],
    owners: Collection[str],
) -> None:
    """Delete a correction if its patient's last note, or the only note it quotes, is deleted.

    `deleted` and `remaining` have the texts of notes by their keys.
    """
    going = set()
    for row in connection.execute(select(corrections)).all():
        lost = {key: deleted[key] for key in row.notes if key in deleted and key not in remaining}
        if not lost:
            continue
        others = [remaining[key] for key in row.notes if key in remaining]
        its = corrections.c.id == row.id
        if not (others or row.owner in owners) or _quotes_only(row.value, lost.values(), others):
            going.add(row.id)
            connection.execute(delete(corrections).where(its))
            continue
        values: dict[str, Any] = {"notes": [key for key in row.notes if key not in lost]}
        if _quotes_only(row.automatic or "", lost.values(), others):
            values["automatic"] = "*" * len(row.automatic)
        connection.execute(update(corrections).where(its).values(values))
    if going:
        _forget_edits(connection, going)


def _quotes_only(value: str, lost: Collection[str], others: Collection[str]) -> bool:
    """A single character is a code such as 1 for yes, which a note holds only by chance."""
    words = fold(value)
    return (
        len(words) > 1
        and any(words in fold(text) for text in lost)
        and not any(words in fold(text) for text in others)
    )


def _forget_edits(connection: Connection, correction_ids: Collection[int]) -> None:
    """Undo must not reach a later correction that is given one of these ids."""
    for id_, details in connection.execute(select(*study_edits.c["id", "details"])).all():
        kept = {
            name: side
            | {"corrections": [c for c in side["corrections"] if c[0] not in correction_ids]}
            for name, side in details.items()
        }
        its = study_edits.c.id == id_
        if kept["undo"] == kept["redo"]:
            connection.execute(delete(study_edits).where(its))
        elif kept != details:
            connection.execute(update(study_edits).where(its).values(details=kept))
