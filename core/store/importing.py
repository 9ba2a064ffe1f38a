"""Imports records into a project."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.annotation.schema_growth import Usage
from bingli.core.runtime.batches import batched
from bingli.core.store import entries as stored
from bingli.core.store import history, identity, layers, schemas, tables
from bingli.core.store.database import Database
from bingli.core.store.tables import annotations, imports, records
from bingli.core.store.values import GOLD, Imported, LayerKind, Status

BATCH = 200

Placed = list[tuple[int, Record]]

_KNOWN = select(records).where(
    (records.c.uuid == bindparam("uuid"))
    | records.c.fingerprint.in_([bindparam("fingerprint"), bindparam("as_masked")])
)


class Import:
    """One import. It writes hidden records in short batches, then publishes them in one step."""

    def __init__(self, database: Database, name: str, layer: str, *, for_extraction: bool) -> None:
        self._database = database
        self._name = name
        self._layer = layer
        self._for_extraction = for_extraction
        self._result = Imported()
        self._types: set[str] = set()
        self._usage = Usage()
        self._corrected: dict[int, Record] = {}
        self._seen_ids: set[int] = set()
        # Hidden layers: one for the labels, under None, and one for each model's predictions.
        self._staged: dict[str | None, int] = {}
        # For each model, the runs that agree with everything read so far.
        self._matching_runs: dict[str, list[int]] = {}
        with database.transaction() as connection:
            self._layers = layers.listed(connection)
            added = insert(imports).values(name=name)
            self._id = connection.execute(added.returning(imports.c.id)).scalar_one()
        self._target = next((each for each in self._layers if each.name == layer), None)

    def run(self, incoming: Iterable[identity.Arrival]) -> Imported:
        for arrivals in batched(incoming, BATCH):
            with self._database.transaction() as connection:
                self._add(connection, arrivals)
        with self._database.transaction() as connection:
            self._publish(connection)
        return self._result

    def _add(self, connection: Connection, arrivals: list[identity.Arrival]) -> None:
        placed = [(self._find_or_insert(connection, each), each.record) for each in arrivals]
        if self._for_extraction:
            return
        # A record that was first added only for a run must now stay when that run is deleted.
        again = records.c.id.in_([id_ for id_, _record in placed]) & records.c.for_extraction
        connection.execute(update(records).where(again).values(for_extraction=False))
        self._stage_labels(connection, [pair for pair in placed if pair[1].is_labelled])
        predicted = [pair for pair in placed if pair[1].spans is not None and pair[1].model]
        for model in dict.fromkeys(str(record.model) for _id, record in predicted):
            self._stage_run(
                connection, model, [pair for pair in predicted if pair[1].model == model]
            )

    def _find_or_insert(self, connection: Connection, arrival: identity.Arrival) -> int:
        """Return the id of the project's matching record, inserting one if there is none."""
        keys = {"uuid": arrival.uuid, "fingerprint": arrival.fingerprint}
        known = connection.execute(_KNOWN, keys | {"as_masked": arrival.as_masked}).all()
        same = [
            row
            for row in known
            if _same_text(row.text, arrival.record.text) and row.id not in self._seen_ids
        ]
        if same:
            row = max(same, key=lambda row: row.uuid == arrival.uuid)
            id_ = int(row.id)
            self._compare(row, arrival.record)
        else:
            # A key that another record already has is replaced with a new one.
            fresh = {
                name: value
                if value and all(getattr(row, name) != value for row in known)
                else tables.new_uuid()
                for name, value in keys.items()
            }
            id_ = self._insert(connection, arrival, fresh)
            self._result.new_ids.add(id_)
        self._seen_ids.add(id_)
        self._result.record_ids.append(id_)
        return id_

    def _compare(self, row: Row[Any], record: Record) -> None:
        """Note any new description of a known record.

        A user may import the same row again with other columns chosen, to correct a wrong choice.
        """
        reading = _description(record)
        stored = Source(**row.source)
        if (record.meta, record.source) == (row.meta, stored):
            return
        if self._for_extraction:
            self._result.readings[row.id] = reading
        elif record.source.column and (
            record.source.roles != stored.roles or record.source.date_order != stored.date_order
        ):
            self._corrected[row.id] = replace(record, text="", meta=row.meta | reading["meta"])

    def _insert(
        self, connection: Connection, arrival: identity.Arrival, keys: dict[str, str]
    ) -> int:
        record = arrival.record
        values = {
            **keys,
            "import_id": self._id,
            **_description(record),
            "for_extraction": self._for_extraction,
            "key": arrival.key,
            "extra": dict(record.extra),
            "text": record.text,
        }
        return int(connection.execute(insert(records), values).lastrowid)

    def _stage_labels(self, connection: Connection, placed: Placed) -> None:
        """Write labels to a hidden layer. Imported labels never overwrite a person's work."""
        if placed and self._target:
            if self._target.kind == LayerKind.RUN:
                raise Problem(
                    _("“{name}” is a model's run, so labels cannot go into it.", name=self._layer)
                )
            entries = stored.read(connection, self._target.id, [id_ for id_, _record in placed])
            pairs = list(zip(entries, placed, strict=True))
            self._result.conflicts += sum(
                entry.status != Status.NEW and not _agree(entry.record, record)
                for entry, (_id, record) in pairs
            )
            placed = [pair for entry, pair in pairs if entry.status == Status.NEW]
        self._types.update(span.type for _id, record in placed for span in record.spans or ())
        for _id, record in placed:
            self._usage.add(record)
        self._stage(connection, None, placed)

    def _stage_run(self, connection: Connection, model: str, placed: Placed) -> None:
        runs = [layer.id for layer in self._layers if layer.model == model]
        ids = [id_ for id_, _record in placed]
        self._matching_runs[model] = [
            run
            for run in self._matching_runs.get(model, runs)
            if all(
                _agree(entry.record, record)
                for entry, (_id, record) in zip(
                    stored.read(connection, run, ids), placed, strict=True
                )
            )
        ]
        self._stage(connection, model, placed)

    def _stage(self, connection: Connection, model: str | None, placed: Placed) -> None:
        if not placed:
            return
        if model not in self._staged:
            kind = LayerKind.RUN if model else LayerKind.ANNOTATOR
            details = {"inputs": self._name}
            self._staged[model] = layers.create(connection, kind, model=model, details=details)
        changes = [(id_, Status.DONE, record) for id_, record in placed]
        stored.write(connection, self._staged[model], changes)

    def _publish(self, connection: Connection) -> None:
        result = self._result
        for id_, record in self._corrected.items():
            corrected = update(records).where(records.c.id == id_)
            connection.execute(corrected.values(_description(record)))
        for model, staged in self._staged.items():
            if model is None:
                self._publish_labels(connection, staged)
            elif not self._matching_runs[model]:
                name = layers.free_name(connection, model if self._layer == GOLD else self._layer)
                layers.publish(connection, staged, name)
                result.runs.append(name)
        connection.execute(update(imports).where(imports.c.id == self._id).values(published=True))
        history.audit(
            connection,
            "import",
            name=self._name,
            records=len(result.new_ids),
            labelled=result.labelled,
        )

    def _publish_labels(self, connection: Connection, staged: int) -> None:
        result = self._result
        result.new_types = schemas.offer(connection, self._types)
        result.new_definitions = schemas.define(connection, self._usage)
        result.labelled = layers.size(connection, staged, Status.DONE)
        if not self._target:
            layers.publish(connection, staged, layers.free_name(connection, self._layer))
            return
        target, theirs = self._target.id, annotations.alias()
        in_target = (theirs.c.layer_id == target) & (theirs.c.record_id == annotations.c.record_id)
        ours = annotations.c.layer_id == staged
        # A record whose edits were all undone already has a row, whose revision number continues.
        untouched = select(annotations.c.record_id).where(
            ours, select(theirs).where(in_target, theirs.c.status == Status.NEW).exists()
        )
        undone = stored.read(connection, staged, connection.execute(untouched).scalars().all())
        stored.write(connection, target, [(each.id, Status.DONE, each.record) for each in undone])
        # Any other record that has a row was labelled while the import ran, and is left alone.
        free = ours & ~select(theirs).where(in_target).exists()
        moved = connection.execute(update(annotations).where(free).values(layer_id=target)).rowcount
        result.conflicts += result.labelled - moved - len(undone)
        result.labelled = moved + len(undone)
        history.forget_redo(connection, target)


def _same_text(ours: str, theirs: str) -> bool:
    """Whether the texts are equal apart from masking, since either may have been masked."""
    pairs = zip(ours, theirs, strict=False)
    return ours == theirs or (
        len(ours) == len(theirs) and all(a == b or "*" in (a, b) for a, b in pairs)
    )


def _description(record: Record) -> dict[str, Any]:
    return {"source": asdict(record.source), "meta": dict(record.meta)}


def _agree(ours: Record, theirs: Record) -> bool:
    return ours.spans is not None and ours.labelling == theirs.labelling
