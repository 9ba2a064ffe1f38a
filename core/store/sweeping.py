"""Deletes unpublished and unused rows, in short batches."""

from typing import Any

from sqlalchemy import ColumnElement, Table, delete, select

from bingli.core.store.database import Database
from bingli.core.store.tables import (
    annotations,
    entity_types,
    imports,
    layers,
    records,
    spans,
)

BATCH = 500


def sweep(database: Database) -> None:
    """Remove hidden layers and unpublished imports, as a failed import or a crash leaves them."""
    hidden = layers.c.name.is_(None)
    _delete(database, annotations, annotations.c.layer_id.in_(select(layers.c.id).where(hidden)))
    removed = _delete(database, layers, hidden)
    unpublished = ~imports.c.published
    _delete(database, records, records.c.import_id.in_(select(imports.c.id).where(unpublished)))
    if _delete(database, imports, unpublished) or removed:
        unoffered = entity_types.c.position.is_(None) & ~entity_types.c.edited
        _delete(database, entity_types, unoffered & _unused(spans.c.type_id, entity_types))


def _unused(reference: ColumnElement[Any], table: Table) -> ColumnElement[bool]:
    return ~select(reference).where(reference == table.c.id).exists()


def _delete(database: Database, table: Table, condition: ColumnElement[bool]) -> bool:
    """Delete the rows, and say whether there were any. If there were none, nothing is written."""
    found = False
    while True:
        with database.transaction() as connection:
            ids = (
                connection.execute(select(table.c.id).where(condition).limit(BATCH)).scalars().all()
            )
            if not ids:
                return found
            connection.execute(delete(table).where(table.c.id.in_(ids)))
        found = True


def forget_unused(database: Database) -> None:
    """Remove the records that came only to be extracted from, and that no layer has."""
    _delete(database, records, records.c.for_extraction & _unused(annotations.c.record_id, records))
