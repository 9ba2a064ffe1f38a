"""The project. Every write is one named operation here, and is on disk when it returns."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, reading, writing
from bingli.annotation.records import Record, Span
from bingli.annotation.schema import Schema
from bingli.core.batches import batched
from bingli.core.store import history, layers, schemas, sweeping
from bingli.core.store.database import REVISION, Database
from bingli.core.store.importing import Import
from bingli.core.store.studies import Studies
from bingli.core.store.values import GOLD, Entry, Imported, Layer, LayerKind, Status

SUFFIX = ".bingli"
BATCH = 200


class Project:
    """Safe to share between threads. Long operations let others in between their batches."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        """Open an existing project. Unless `read_only`, no other process can write to it."""
        self.path = path
        with reading(path):
            path.open("rb").close()
        # A sweep removes whatever is hidden, so only one operation at a time may hide things.
        self._bulk = threading.Lock()
        self._database = Database(path)
        self.study = Studies(self._database)
        with ExitStack() as held:
            held.callback(self._database.close)
            outdated = self._database.revision() != REVISION
            if outdated or not read_only:
                held.enter_context(_sole_writer(path))
                if outdated:
                    self._database.migrate()
                sweeping.sweep(self._database)
            self.gold = self.layer(GOLD)
            self._held = held.pop_all()

    @classmethod
    def create(cls, path: Path, schema: Schema) -> Self:
        if path.exists():
            raise Problem(_("{path} exists already. Choose another name.", path=path))
        partial = path.with_name(f".{path.name}.partial")
        database = Database(partial, shown_as=path)
        with writing(path):
            partial.write_bytes(b"")
            try:
                database.migrate()
                with database.transaction() as connection:
                    schemas.create(connection, schema)
                    layers.create(connection, LayerKind.GOLD, GOLD)
                database.close()
                partial.rename(path)
            finally:
                database.close()
                partial.unlink(missing_ok=True)
        return cls(path)

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    # Reading

    def schema(self, *, offered: bool = True) -> Schema:
        with self._database.transaction() as connection:
            return schemas.read(connection, offered=offered)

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

    def find(self, layer: Layer, search: str = "", statuses: Sequence[Status] = ()) -> list[int]:
        with self._database.transaction() as connection:
            return layers.find(connection, layer.id, search, statuses)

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
                found = layers.read(connection, layer.id, ids)
            yield from found

    def finished(self, layer: Layer) -> Iterator[Record]:
        """The records that are done in this layer: the only ones fit to train on or export."""
        ids = self.members(layer, [Status.DONE])
        in_order = ids if layer.kind == LayerKind.RUN else sorted(ids)
        return (entry.record for entry in self.entries(layer, in_order))

    def inputs_of(self, run: Layer) -> Imported:
        """What the run was started on, to start another on."""
        with self._database.transaction() as connection:
            ids = layers.members(connection, run.id, ())
            return Imported(run.accounts, ids, readings=layers.readings(connection, run.id))

    def can(self, layer: Layer, stack: history.Stack) -> bool:
        with self._database.transaction() as connection:
            return history.top(connection, layer.id, stack) is not None

    # A person's edits

    def set_spans(self, layer: Layer, record_id: int, spans: Iterable[Span]) -> None:
        with self._database.transaction() as connection:
            [before] = layers.read(connection, layer.id, [record_id])
            record = replace(before.record, spans=tuple(sorted(spans)))
            status = Status.STARTED if before.status == Status.NEW else before.status
            after = replace(before, record=record, status=status)
            history.edit(connection, layer.id, "label", before, after)

    def set_done(self, layer: Layer, record_id: int, done: bool) -> None:
        with self._database.transaction() as connection:
            [before] = layers.read(connection, layer.id, [record_id])
            if done != (before.status == Status.DONE):
                after = replace(before, status=Status.DONE if done else Status.STARTED)
                history.edit(connection, layer.id, "finish" if done else "reopen", before, after)

    def step(self, layer: Layer, stack: history.Stack) -> int | None:
        """Undo or redo the layer's last edit. Gives the record that changed, if any."""
        with self._database.transaction() as connection:
            return history.step(connection, layer.id, stack)

    # Imports and runs

    def import_records(
        self,
        records: Iterable[Record],
        name: str,
        layer: str = GOLD,
        *,
        for_extraction: bool = False,
    ) -> Imported:
        """All of them or none. For an extraction, any spans they have are left out."""
        with self._bulk:
            try:
                job = Import(self._database, name, layer, for_extraction=for_extraction)
                return job.run(records)
            finally:
                # What cannot be swept now stays hidden until the project is next opened.
                with suppress(Problem):
                    sweeping.sweep(self._database)

    def start_run(self, model: str, what: Imported, details: Mapping[str, Any]) -> Layer:
        """A layer in which these records wait for the model's predictions."""
        with self._bulk:
            with self._database.transaction() as connection:
                run = layers.create(connection, LayerKind.RUN, model=model, details=details)
            for ids in batched(what.record_ids, 5 * BATCH):
                with self._database.transaction() as connection:
                    layers.enrol(connection, run, ids, what.readings)
            with self._database.transaction() as connection:
                name = layers.free_name(connection, model)
                layers.publish(connection, run, name)
                history.audit(connection, "run", name=name)
        return self.layer(name)

    def add_predictions(self, run: Layer, predicted: Iterable[tuple[int, Record]]) -> None:
        changes = [(record_id, Status.DONE, record) for record_id, record in predicted]
        with self._database.transaction() as connection:
            layers.write(connection, run.id, changes)

    def delete_run(self, run: Layer) -> None:
        """Records that were added only for it go too, unless someone has labelled them."""
        with self._bulk:
            with self._database.transaction() as connection:
                layers.publish(connection, run.id, None)
                history.audit(connection, "delete run", name=run.name)
            sweeping.sweep(self._database)
            sweeping.forget_extracted(self._database)


@contextmanager
def _sole_writer(path: Path) -> Iterator[None]:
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
