"""From records to predictions."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import tee

from bingli.annotation.records import Record
from bingli.core.extraction.stages.assertions import with_assertions
from bingli.core.models.extractor import Extractor


def predict(extractor: Extractor, records: Iterable[Record]) -> Iterator[Record]:
    """The records with the extractor's spans in place of any they had. It sees only their text."""
    ours, theirs = tee(records)
    found = extractor.extract(record.text for record in theirs)
    for record, spans in zip(ours, found, strict=True):
        learned = extractor.knows(record.text)
        yield with_assertions(
            replace(record, spans=tuple(sorted(spans)), model=extractor.name, learned=learned)
        )
