"""Erases patients' text permanently from the project, its history and its backups."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ahocorasick_rs import AhoCorasick
from sqlalchemy import ColumnElement, Connection, delete, func, inspect, select, update

from bingli.core.runtime.batches import batched
from bingli.core.store import backups, history, settings, sweeping, tables, wordings
from bingli.core.store.database import Database
from bingli.core.store.erasing_codings import coded_in_notes, forget_codings
from bingli.core.store.erasing_studies import StudyNotes
from bingli.core.store.rewriting import rewrite_all
from bingli.core.store.strings import Rewrite
from bingli.core.store.studies import forget_run
from bingli.core.store.tables import annotations, imports, layers, records

DELETED_RECORDS = "deleted_records"
"""The setting with the UUIDs of deleted records, which a task file may still bring back."""
_FILE = func.json_extract(records.c.source, "$.file")
_TABLES_WITH_FILE_NAMES = ("imports", "history", "layers")


@dataclass(frozen=True)
class Deletion:
    """What to delete. It uses UUIDs and fingerprints, since ids may differ in a backup."""

    records: Sequence[tuple[str, str]]
    """Each record's UUID and fingerprint."""
    layer: str | None = None
    """The UUID of a run."""


def mask(database: Database, rewrite: Rewrite, hint: str) -> list[Path]:
    """Rewrite the strings that hold `hint`. Give the backups that had to be removed."""

    def apply(each: Database) -> None:
        with each.transaction() as connection:
            notes = StudyNotes(connection)
            rewrite_all(connection, rewrite, hint)
            notes.follow(connection)

    return _everywhere(database, apply, "mask everywhere")


def delete_record(database: Database, record_id: int) -> list[Path]:
    """Delete the record and its labels in every layer. Give the backups that had to be removed."""
    with database.transaction() as connection:
        going = _identities(connection, records.c.id == record_id)
        earlier = settings.read(connection, DELETED_RECORDS, [])
        settings.write(connection, DELETED_RECORDS, [*earlier, *(uuid for uuid, _print in going)])
    return _everywhere(database, partial(_delete, Deletion(going)), "delete record")


def delete_run(database: Database, run_id: int) -> list[Path]:
    """Delete the run, and the records that were imported only for it and are in no other layer."""
    in_others = (annotations.c.record_id == records.c.id) & (annotations.c.layer_id != run_id)
    unused = ~select(annotations.c.id).where(in_others).exists()
    with database.transaction() as connection:
        going = _identities(connection, records.c.for_extraction & unused)
        run = connection.execute(select(*layers.c["uuid", "name"]).where(layers.c.id == run_id))
        uuid, name = run.one()
    return _everywhere(database, partial(_delete, Deletion(going, uuid)), "delete run", name=name)


def _identities(connection: Connection, chosen: ColumnElement[bool]) -> list[tuple[str, str]]:
    rows = connection.execute(select(*records.c["uuid", "fingerprint"]).where(chosen))
    return [(row.uuid, row.fingerprint) for row in rows]


def _everywhere(
    database: Database, apply: Callable[[Database], None], action: str, **details: object
) -> list[Path]:
    """Erase from the backups first. If that fails, the user still sees the text and can retry."""

    def erase(each: Database) -> None:
        apply(each)
        each.compact()

    with database.backup_lock:
        removed = backups.clean(database, erase)
        erase(database)
        with database.transaction() as connection:
            history.audit(connection, action, **details)
    return removed


def _delete(deletion: Deletion, database: Database) -> None:
    with database.transaction() as connection:
        notes, coded = StudyNotes(connection), coded_in_notes(connection)
        its = layers.c.uuid == deletion.layer
        # A backup may be of the first format, which has no studies.
        if inspect(connection).has_table(tables.studies.name):
            for run_id in connection.execute(select(layers.c.id).where(its)).scalars().all():
                forget_run(connection, run_id)
        connection.execute(update(layers).where(its).values(name=None))
    sweeping.sweep(database)
    files: set[str] = set()
    going = list(deletion.records)
    if deletion.layer:
        # A backup may hold notes that were read for the run, and that it then did not take.
        in_a_layer = select(annotations.c.id).where(annotations.c.record_id == records.c.id)
        with database.transaction() as connection:
            unused = _identities(connection, records.c.for_extraction & ~in_a_layer.exists())
        going = list({*going, *unused})
    for some in batched(going, sweeping.BATCH):
        uuids, fingerprints = zip(*some, strict=True)
        chosen = records.c.uuid.in_(uuids) | records.c.fingerprint.in_(fingerprints)
        with database.transaction() as connection:
            rows = connection.execute(select(records.c.id, _FILE).where(chosen)).all()
            files.update(file for _id, file in rows if file)
            ids = {id_ for id_, _file in rows}
            if not deletion.layer:
                _forget_edits(connection, ids)
                _forget_copies(connection, ids)
            connection.execute(delete(tables.history).where(tables.history.c.record_id.in_(ids)))
            connection.execute(delete(records).where(records.c.id.in_(ids)))
    with database.transaction() as connection:
        _forget_imports(connection)
        notes.follow(connection)
        forget_codings(connection, coded - coded_in_notes(connection))
        wordings.forget_unused(connection)
        _forget_files(connection, files - set(connection.execute(select(_FILE)).scalars()))


def _forget_edits(connection: Connection, record_ids: Collection[int]) -> None:
    """Take the records out of edits that changed several. The rest can still be undone."""
    table = tables.history
    shared = table.c.layer_id.is_not(None) & table.c.record_id.is_(None)
    for id_, details in connection.execute(select(*table.c["id", "details"]).where(shared)).all():
        changes = details.get("records", [])
        kept = [change for change in changes if change["id"] not in record_ids]
        if len(kept) == len(changes):
            continue
        if kept or "schema" in details:
            changed = update(table).values(details=details | {"records": kept})
            connection.execute(changed.where(table.c.id == id_))
        else:
            connection.execute(delete(table).where(table.c.id == id_))


def _forget_copies(connection: Connection, record_ids: Collection[int]) -> None:
    """Empty the copies of a deleted record's text in the metadata of its row's other records."""
    going = select(*records.c["text", "source"]).where(records.c.id.in_(record_ids))
    for text, source in connection.execute(going).all():
        if not source.get("column"):
            continue
        same_row = (source["file"] == _FILE) & (
            func.json_extract(records.c.source, "$.row") == source["row"]
        )
        row_ids = connection.execute(select(records.c.id).where(same_row)).scalars().all()
        cell = json.dumps({source["column"]: text}, ensure_ascii=False)[1:-1]
        emptied = json.dumps({source["column"]: ""}, ensure_ascii=False)[1:-1]
        for table, column, key in (
            ("records", "meta", "id"),
            ("annotations", "reading", "record_id"),
        ):
            connection.exec_driver_sql(
                f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE {key} = ?",
                [(cell, emptied, id_) for id_ in row_ids],
            )


def _forget_imports(connection: Connection) -> None:
    """Remove the imports that have no records left, and their names in the audit trail."""
    has_records = select(records.c.id).where(records.c.import_id == imports.c.id).exists()
    connection.execute(delete(imports).where(~has_records))
    connection.exec_driver_sql(
        "UPDATE history SET details = json_remove(details, '$.name') WHERE action = 'import' "
        "AND json_extract(details, '$.name') NOT IN (SELECT name FROM imports)"
    )


def _forget_files(connection: Connection, files: Collection[str]) -> None:
    """Mask the names of files that have no records left, which imports and runs may still hold."""
    if not files:
        return
    automaton = AhoCorasick(files)

    def hide(text: str, _is_cell: bool) -> str:
        for _number, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
            # 1.txt is not in 11.txt.
            if not text[start - 1 : start].isalnum():
                text = text[:start] + "*" * (end - start) + text[end:]
        return text

    rewrite_all(connection, hide, tables=_TABLES_WITH_FILE_NAMES)
