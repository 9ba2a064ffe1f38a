"""Applying a pipeline to many notes. The window and the commands both use this."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from typing import NamedTuple

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.core.extraction.note import Note
from bingli.core.extraction.pipeline import (
    ENTITIES,
    Pipeline,
    join_versions,
    parse_versions,
    read_details,
)
from bingli.core.runtime.progress import Progress
from bingli.core.runtime.workers import spare_cores, spread

BATCH_SECONDS = 0.8
"""How long the model should take over one batch, and so about how long cancelling takes."""
LARGEST_BATCH = 100
FEWEST_FOR_WORKERS = 1500
"""With fewer notes than this, starting a worker takes about as long as it saves."""


class Item(NamedTuple):
    """A record for the runner, with the versions of the stages that have already read it."""

    id: int
    record: Record
    versions: str = ""


def run(
    pipeline: Pipeline, items: Iterable[Item], progress: Progress, total: int, done: int = 0
) -> Iterator[list[Item]]:
    """Give the items back in order and in batches, each read by the whole pipeline.

    The caller saves each batch. When it passes a saved item in again, the model does not read it a
    second time, which is how an interrupted run resumes.

    The model works on the next batch while the other stages read this one, in this process and in
    workers. No stage looks beyond its note, so the results do not depend on who read it.
    """
    progress.step(_("Extracting"), done, total)
    model, given = _ModelStep(pipeline), deque[list[Item]]()

    def with_entities(thread: ThreadPoolExecutor) -> Iterator[list[Note]]:
        remaining = iter(items)
        batch = model.next_batch(remaining)
        reading = thread.submit(model.read, batch)
        while batch:
            given.append(batch)
            notes, batch = reading.result(), model.next_batch(remaining)
            reading = thread.submit(model.read, batch)
            yield notes

    @cache
    def renewed(versions: str) -> str:
        return join_versions(parse_versions(versions) | pipeline.versions)

    workers = spare_cores() if total - done >= FEWEST_FOR_WORKERS else 0
    stages = partial(read_details, pipeline.worker_stages)
    with (
        ThreadPoolExecutor(1) as thread,
        closing(spread(stages, with_entities(thread), workers, progress)) as results,
    ):
        for notes, found in results:
            read = zip(given.popleft(), pipeline.finish(notes, found), strict=True)
            yield [Item(item.id, record, renewed(item.versions)) for item, record in read]
            done += len(notes)
            progress.step(_("Extracting"), done, total)
    if pipeline.extractor:
        for remark in pipeline.extractor.remarks():
            progress.note(remark)


class _ModelStep:
    """Gives batches their entities, and fits the size of a batch to the model's speed."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._smallest = self._size = pipeline.extractor.notes_at_once if pipeline.extractor else 1

    def _is_read(self, item: Item) -> bool:
        version = self._pipeline.versions.get(ENTITIES)
        return version is not None and parse_versions(item.versions).get(ENTITIES) == version

    def next_batch(self, items: Iterator[Item]) -> list[Item]:
        batch, unread = [], 0
        for item in items:
            batch.append(item)
            if not self._is_read(item):
                unread += 1
            if unread >= self._size or len(batch) >= LARGEST_BATCH:
                break
        return batch

    def read(self, batch: list[Item]) -> list[Note]:
        notes, unread = [Note(item.record) for item in batch], []
        for item, note in zip(batch, notes, strict=True):
            if self._is_read(item):
                self._pipeline.reuse_entities(note)
            else:
                unread.append(note)
        began = time.perf_counter()
        self._pipeline.find_entities(unread)
        if unread:
            fitting = int(len(unread) * BATCH_SECONDS / max(time.perf_counter() - began, 1e-6))
            self._size = max(self._smallest, min(fitting, 2 * self._size, LARGEST_BATCH))
        return notes
