"""Rewriting text wherever a project file holds it.

The tables and columns are read from the file itself. So a new table is covered without a change
here, and so is a backup in an earlier format.
"""

import json
from collections.abc import Collection, Iterator

from sqlalchemy import Connection

from bingli.annotation.text import fold_character
from bingli.core.store.database import has_checksums, text_columns
from bingli.core.store.strings import CELLS, OWN_NAMES, Rewrite, rewritten

OWN_TABLES = {"alembic_version", "entity_types"}
"""These hold only Bingli's own words."""
HINT_LENGTH = 4


def rewrite_all(
    connection: Connection, rewrite: Rewrite, hint: str = "", tables: Collection[str] = ()
) -> None:
    """Rewrite the strings of these tables, or of all. Rows that lack `hint` may be skipped."""
    for table, column, is_json in text_columns(connection):
        is_own = table in OWN_TABLES or not OWN_NAMES.isdisjoint((column, f"{table}.{column}"))
        if is_own or (tables and table not in tables):
            continue
        changes = list(_changes(connection, table, column, rewrite, hint, is_json=is_json))
        if changes:
            statement = f'UPDATE "{table}" SET "{column}" = ? WHERE rowid = ?'
            if (table, column) == ("records", "text") and has_checksums(connection):
                statement = "UPDATE records SET text = ?1, checksum = checksum(?1) WHERE rowid = ?2"
            connection.exec_driver_sql(statement, changes)


def _changes(
    connection: Connection, table: str, column: str, rewrite: Rewrite, hint: str, *, is_json: bool
) -> Iterator[tuple[str, int]]:
    query = f'SELECT rowid, CAST("{column}" AS TEXT) FROM "{table}" WHERE "{column}" GLOB ?'
    for row, stored in connection.exec_driver_sql(query, (_glob(hint),)):
        before = json.loads(stored) if is_json else stored
        is_cell = column in CELLS or (table, column) == ("records", "key")
        after = rewritten(before, rewrite, is_cell=is_cell, name=column)
        if after != before:
            yield json.dumps(after, ensure_ascii=False) if is_json else after, row


def _glob(hint: str) -> str:
    """A pattern that lets SQLite skip most rows. It allows gaps, and any case or width."""
    classes = []
    for character in [each for each in hint if each.isalnum()][:HINT_LENGTH]:
        folded = fold_character(character)
        variants = {character, folded, folded.upper()[0]}
        variants |= {chr(ord(each) + 0xFEE0) for each in variants if each.isascii()}
        classes.append(f"[{''.join(variants)}]" if len(variants) > 1 else character)
    return "*".join(["", *classes, ""])
