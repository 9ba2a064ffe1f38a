"""The project. Every write is one named operation here, and is on disk when it returns."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from sqlalchemy import Connection

from bingli.annotation import editing
from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, SchemaEdit
from bingli.annotation.schema_changes import LabelCounts, Renaming
from bingli.core.extraction.runner import Item
from bingli.core.runtime.batches import batched
from bingli.core.runtime.files import building
from bingli.core.store import (
    backups,
    erasing,
    history,
    identity,
    layers,
    schemas,
    settings,
    sweeping,
    wordings,
)
from bingli.core.store import entries as stored
from bingli.core.store.changes import Changes
from bingli.core.store.codings import Codings
from bingli.core.store.database import REVISION, Database, is_encrypted
from bingli.core.store.guidelines import Guidelines
from bingli.core.store.importing import Import
from bingli.core.store.parts import Parts
from bingli.core.store.strings import Rewrite
from bingli.core.store.studies import Studies
from bingli.core.store.team import Team
from bingli.core.store.values import GOLD, Entry, Imported, Layer, LayerKind, Query, Status

SUFFIX = ".bingli"
BATCH = 100


class Project:
    """An open project file, which threads can share. Long operations run in short batches."""

    def __init__(self, path: Path, *, read_only: bool = False, password: str = "") -> None:
        """Open an existing project. Unless `read_only`, no other process can write to it."""
        self.path = path
        self.password = password if is_encrypted(path) else ""
        # A sweep removes whatever is hidden, so only one operation at a time may hide things.
        self._bulk = threading.Lock()
        self._database = Database(path, password=self.password)
        self.parts = Parts(self._database)
        self.listeners = self._database.listeners
        """Each listener is called with the `Changes` of every write, on the thread that wrote."""
        self.damage_listeners = self._database.damage_listeners
        self.studies, self.team = Studies(self._database), Team(self._database)
        self.guidelines = Guidelines(self._database)
        self.codings = Codings(self._database)
        with ExitStack() as held:
            held.callback(self._database.close)
            outdated = self._database.revision() != REVISION
            if outdated or not read_only:
                held.enter_context(sole_writer(path))
                if outdated:
                    backups.make(self._database, backups.UPGRADE)
                    self._database.migrate()
                sweeping.sweep(self._database)
            self.gold = self.layer(GOLD)
            self.task: dict[str, Any] | None = self.setting("task")
            """For a task file: whose it is, and from which project."""
            self._held = held.pop_all()

    @classmethod
    def create(cls, path: Path, schema: Schema, password: str = "") -> Self:
        if path.exists():
            raise Problem(_("{path} exists already. Choose another name.", path=path))
        with building(path) as partial, closing(Database(partial, path, password)) as database:
            # Create the file first: the operating system says why that fails, and SQLite does not.
            partial.touch()
            database.migrate()
            with database.transaction() as connection:
                schemas.create(connection, schema)
                layers.create(connection, LayerKind.GOLD, GOLD)
        return cls(path, password=password)

    def close(self) -> None:
        self._held.close()

    def back_up(self) -> Path | None:
        """Back up the project if it has changed since the last backup."""
        return backups.make(self._database) if backups.is_due(self.path) else None

    def verify(self) -> None:
        """Read the whole file, and raise `Damaged` if any part of it is damaged."""
        self._database.verify()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    # Reading

    def schema(self) -> Schema:
        with self._database.transaction() as connection:
            return schemas.read(connection)

    def layers(self) -> list[Layer]:
        with self._database.transaction() as connection:
            return layers.listed(connection)

    def layer(self, name: str) -> Layer:
        named = {layer.name: layer for layer in self.layers()}
        if name not in named:
            raise Problem(
                _(
                    "{path} has no layer “{name}”. It has: {names}",
                    path=self.path,
                    name=name,
                    names=", ".join(named),
                )
            )
        return named[name]

    def find(self, layer: Layer, wanted: Query = Query()) -> list[int]:
        with self._database.transaction() as connection:
            return layers.find(connection, layer.id, wanted)

    def members(self, layer: Layer, statuses: Sequence[Status] = ()) -> list[int]:
        with self._database.transaction() as connection:
            return layers.members(connection, layer.id, statuses)

    def count(self, layer: Layer, status: Status) -> int:
        with self._database.transaction() as connection:
            return layers.size(connection, layer.id, status)

    def entry(self, layer: Layer, record_id: int) -> Entry:
        return next(self.entries(layer, [record_id]))

    def entries(self, layer: Layer, record_ids: Iterable[int]) -> Iterator[Entry]:
        for ids in batched(record_ids, BATCH):
            with self._database.transaction() as connection:
                found = stored.read(connection, layer.id, ids)
            yield from found

    def finished(self, layer: Layer) -> Iterator[Record]:
        """The records that are done in this layer: the only ones fit to train on or export."""
        ids = self.members(layer, [Status.DONE])
        in_order = ids if layer.kind == LayerKind.RUN else sorted(ids)
        return (entry.record for entry in self.entries(layer, in_order))

    def done(self, layer: Layer) -> Iterator[Entry]:
        return self.entries(layer, sorted(self.members(layer, [Status.DONE])))

    def inputs_of(self, run: Layer) -> Imported:
        """The run's input records, so that another run can be started on them."""
        with self._database.transaction() as connection:
            ids = layers.members(connection, run.id, ())
            return Imported(run.reports, ids, readings=layers.readings(connection, run.id))

    def can_undo(self, layer: Layer) -> bool:
        return self.has_step(layer, "undo")

    def can_redo(self, layer: Layer) -> bool:
        return self.has_step(layer, "redo")

    def has_step(self, layer: Layer, stack: history.Stack) -> bool:
        return self.top_step(layer, stack) is not None

    def top_step(self, layer: Layer, stack: history.Stack) -> int | None:
        """The number of the edit that `step` would undo or redo."""
        with self._database.transaction() as connection:
            return history.top(connection, layer.id, stack)

    def label_counts(self) -> LabelCounts:
        with self._database.transaction() as connection:
            return layers.label_counts(connection)

    def setting(self, name: str, default: Any = None) -> Any:
        with self._database.transaction() as connection:
            return settings.read(connection, name, default)

    def set_setting(self, name: str, value: object) -> None:
        with self._database.transaction() as connection:
            if settings.read(connection, name) != value:
                settings.write(connection, name, value)

    # A person's edits

    def edit(
        self, layer: Layer, action: str, record_ids: Iterable[int], change: Callable[[Entry], Entry]
    ) -> Changes:
        """Change these records as they are now, in one step that can be undone."""
        with self._database.transaction() as connection:
            if changes := _changes(connection, layer.id, record_ids, change):
                history.edit(connection, layer.id, action, changes)
        return self._database.announce(Changes({change.after.id for change in changes}))

    def edit_schema(self, edit: SchemaEdit) -> Changes:
        """Change the schema and all people's labels. The undo step belongs to the gold layer."""

        def follow(entry: Entry) -> Entry:
            labelling = editing.retype(entry.record.labelling, edit.gone)
            return entry.with_labelling(renaming.apply(labelling))

        people = [layer.id for layer in self.layers() if layer.kind != LayerKind.RUN]
        with self._database.transaction() as connection:
            before = schemas.read(connection)
            renaming = Renaming(before, schemas.edited_details(before, edit))
            searches = [Query(type=name) for name in edit.gone]
            searches += _touched_by(renaming, layers.label_counts(connection))
            changes = []
            for layer in people:
                found = (layers.find(connection, layer, search) for search in searches)
                changes += _changes(connection, layer, set().union(*found), follow)
            history.edit(
                connection, self.gold.id, "schema", changes, schemas.planned(connection, edit)
            )
        return self._database.announce(
            Changes({change.after.id for change in changes}, schema=True)
        )

    def step(self, layer: Layer, stack: history.Stack) -> Changes:
        """Undo or redo the layer's last edit."""
        with self._database.transaction() as connection:
            changes = history.step(connection, layer.id, stack)
        return self._database.announce(changes)

    # Imports and runs

    def import_records(
        self,
        records: Iterable[Record],
        name: str,
        layer: str = GOLD,
        *,
        for_extraction: bool = False,
        fingerprints: Iterable[str] | None = None,
    ) -> Imported:
        """Import all the records, or none if it fails. For an extraction, spans are left out.

        Records that were masked on the way in come with the `fingerprints` of their originals.
        """
        with self._bulk:
            try:
                job = Import(self._database, name, layer, for_extraction=for_extraction)
                result = job.run(identity.arrivals(records, fingerprints))
            finally:
                # What cannot be swept now stays hidden until the project is next opened.
                with suppress(Problem):
                    sweeping.sweep(self._database)
        has_grown = bool(result.new_types or result.new_definitions)
        self._database.announce(Changes(records=True, schema=has_grown, layers=True))
        return result

    def start_run(self, model: str, what: Imported, details: Mapping[str, Any]) -> Layer:
        """Create a run, in which these records wait for the model's predictions."""
        with self._bulk:
            with self._database.transaction() as connection:
                run = layers.create(connection, LayerKind.RUN, model=model, details=details)
            for ids in batched(what.record_ids, 10 * BATCH):
                with self._database.transaction() as connection:
                    layers.enrol(connection, run, ids, what.readings)
            with self._database.transaction() as connection:
                name = layers.free_name(connection, model)
                layers.publish(connection, run, name)
                history.audit(connection, "run", name=name)
        self._database.announce(Changes(layers=True))
        return self.layer(name)

    def versions(self, run: Layer) -> dict[int, str]:
        """For each record of the run, in order, the versions of the stages that have read it."""
        with self._database.transaction() as connection:
            return layers.versions(connection, run.id)

    def add_predictions(self, run: Layer, items: Sequence[Item]) -> None:
        changes = [(item.id, Status.DONE, item.record) for item in items]
        with self._database.transaction() as connection:
            stored.write(connection, run.id, changes, {item.id: item.versions for item in items})
            wordings.link(connection, run.id, items)

    # Erasing. Each method also cleans the history and the backups, and returns any removed backups.

    def delete_run(self, run: Layer) -> list[Path]:
        """Delete the run, and the records that were added only for it and that nobody labelled."""
        return self._erase(erasing.delete_run, run.id)

    def delete_record(self, record_id: int) -> list[Path]:
        return self._erase(erasing.delete_record, record_id)

    def mask_everywhere(self, rewrite: Rewrite, hint: str) -> list[Path]:
        return self._erase(erasing.mask, rewrite, hint)

    def _erase(self, erase: Callable[..., list[Path]], *what: object) -> list[Path]:
        with self._bulk:
            removed = erase(self._database, *what)
        self._database.announce(Changes(records=True, layers=True))
        return removed

    def has_had_records(self) -> bool:
        """Whether the project or any of its backups holds a record."""
        return bool(self.find(self.gold)) or backups.hold_records(self._database)


def _touched_by(renaming: Renaming, counts: LabelCounts) -> set[Query]:
    """Searches that find the records whose attributes, relations or record labels would change."""
    return {
        *(Query(attribute=(p[0], "")) for p in counts.attributes if renaming.attribute(p) != p),
        *(Query(label=(p[0], "")) for p in counts.labels if renaming.label(p) != p),
        *(Query(relation=name) for name in counts.relations if renaming.relation(name) != name),
    }


def _changes(
    connection: Connection, layer_id: int, ids: Iterable[int], change: Callable[[Entry], Entry]
) -> list[history.Change]:
    entries = (e for some in batched(ids, BATCH) for e in stored.read(connection, layer_id, some))
    changes = (history.Change(layer_id, entry, change(entry)) for entry in entries)
    return [each for each in changes if _content(each.before) != _content(each.after)]


def _content(entry: Entry) -> object:
    return entry.status, entry.remarks, entry.record.labelling


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    lock = FileLock(f"{path.resolve()}.lock", timeout=0, thread_local=False)
    with writing(path):
        try:
            lock.acquire()
        except Timeout as error:
            raise Problem(
                _("{path} is open in another copy of Bingli. Close that first.", path=path)
            ) from error
    try:
        yield
    finally:
        # Windows refuses while it is held, and filelock removes it there.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
