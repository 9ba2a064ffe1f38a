"""Fingerprints, by which an import recognises records that the project already has."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import groupby

from bingli.annotation.records import Record, is_uuid, text_key
from bingli.annotation.text import is_blank


@dataclass(frozen=True)
class Arrival:
    """A record that is being imported, with the keys by which it can be recognised."""

    record: Record
    fingerprint: str
    uuid: str | None
    """This is set when the record comes from a project's export."""
    key: str | None
    """Any other id that the record has in its file."""
    as_masked: str | None = None
    """The fingerprint of the masked record, which is the one that Bingli 0.1 stored."""


def arrivals(
    records: Iterable[Record], fingerprints: Iterable[str] | None = None
) -> Iterator[Arrival]:
    """Give each record its keys. For masked records, pass the originals' `fingerprints`."""
    if fingerprints is None:
        return _fingerprinted(records)
    return (
        replace(each, fingerprint=original, as_masked=each.fingerprint)
        for each, original in zip(_fingerprinted(records), fingerprints, strict=True)
    )


def _fingerprinted(records: Iterable[Record]) -> Iterator[Arrival]:
    """Yield the records that have text, each with its keys.

    A fingerprint covers the row's values, the column and the text. It is the same whichever columns
    were chosen as text, and after an export to JSONL and back. Identical rows are numbered, so that
    every one is kept, and every one is recognised the next time.
    """
    seen: Counter[bytes] = Counter()
    for row in _by_row(record for record in records if not is_blank(record.text)):
        values = {**row[0].meta, **{r.source.column: r.text for r in row if r.source.column}}
        filled = {name: text for name, value in values.items() if (text := str(value).strip())}
        for record in row:
            source = record.source
            given = None if record.id.startswith(text_key(record.text)) else record.id or None
            uuid = given if given and is_uuid(given) else None
            # Only the file name distinguishes a note from another patient's with the same text.
            name = source.column or (source.file if source.row is None else given)
            parts = [filled, record.extra, name, record.text]
            digest = sha256(json.dumps(parts, sort_keys=True).encode()).digest()[:16]
            seen[digest] += 1
            fingerprint = f"{digest.hex()}-{seen[digest]}"
            yield Arrival(record, fingerprint, uuid, None if uuid else given)


def _by_row(records: Iterable[Record]) -> Iterator[list[Record]]:
    def place(record: Record) -> object:
        return record.source.file, record.source.sheet, record.source.row, record.meta

    for _place, group in groupby(records, place):
        row: list[Record] = []
        for record in group:
            if row and record.source.column in {None, *(other.source.column for other in row)}:
                yield row
                row = []
            row.append(record)
        yield row
