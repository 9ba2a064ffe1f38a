"""Applying a pipeline to many notes. The window and the commands both use this."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.core.extraction.note import Note
from bingli.core.extraction.pipeline import ENTITIES, Pipeline, join_versions, parse_versions
from bingli.core.runtime.progress import Progress

BATCH_SECONDS = 0.8
"""How long the model should take over one batch, and so about how long cancelling takes."""
LARGEST_BATCH = 200


class Item(NamedTuple):
    """A record on its way through the runner, with the stages that have read it so far."""

    id: int
    record: Record
    versions: str = ""


def run(
    pipeline: Pipeline, items: Iterable[Item], progress: Progress, total: int, done: int = 0
) -> Iterator[list[Item]]:
    """Give the items back in order and in batches, each read by the whole pipeline.

    The caller saves each batch. When it passes a saved item in again, the model does not read it a
    second time, which is how an interrupted run resumes. The model works on the next batch while
    the other stages read this one, so that no core waits.
    """
    progress.step(_("Extracting"), done, total)
    model = _ModelStep(pipeline)
    remaining = iter(items)
    with ThreadPoolExecutor(1) as thread:
        batch = model.next_batch(remaining)
        reading = thread.submit(model.read, batch)
        while batch:
            current, notes = batch, reading.result()
            batch = model.next_batch(remaining)
            reading = thread.submit(model.read, batch)
            yield [
                Item(
                    item.id,
                    record,
                    join_versions(parse_versions(item.versions) | pipeline.versions),
                )
                for item, record in zip(current, pipeline.read_details(notes), strict=True)
            ]
            done += len(current)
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
