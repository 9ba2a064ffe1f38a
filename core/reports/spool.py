"""Records kept on disk for a workbook's sheets, with the columns that say where each is from."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.core.reports.metadata import Metadata
from bingli.core.reports.sheets import Column
from bingli.core.reports.xlsx import Row
from bingli.core.runtime.progress import Progress

_PLACES = {
    "file": N_("File"),
    "sheet": N_("Sheet"),
    "row": N_("Source row"),
    "column": N_("Text column"),
}


class Spool:
    def __init__(self, records: Iterable[Record], file: IO[bytes], progress: Progress) -> None:
        self._file, self._progress = file, progress
        self.metadata = Metadata()
        self._sizes: list[int] = []
        places: set[str] = set()
        for record in records:
            self._sizes.append(file.write(pickle.dumps(record)))
            self.metadata.observe(record)
            places.update(name for name in _PLACES if getattr(record.source, name))
        self._places = [name for name in _PLACES if name in places]

    def __len__(self) -> int:
        return len(self._sizes)

    def replay(self, sheet: str) -> Iterator[tuple[int, Record]]:
        """Each record with its number."""
        self._file.seek(0)
        stage = _("Writing the sheet {name}", name=sheet)
        for number, size in enumerate(self._progress.each(stage, self._sizes, len(self)), 1):
            yield number, pickle.loads(self._file.read(size))

    def source_columns(self, ours: Iterable[Column]) -> list[Column]:
        """The source's own, under titles that differ from ours."""
        taken = {column.title for column in ours}
        return [
            Column(_("{title} (source)", title=name) if name in taken else name)
            for name in self.metadata.names
        ]

    def columns(self, middle: Sequence[Column]) -> list[Column]:
        """The record's number and the source's columns, these, and where the record came from."""
        number = Column(_("Record"))
        places = [Column(_(_PLACES[name])) for name in self._places]
        return [number, *self.source_columns([number, *middle, *places]), *middle, *places]

    def around(self, number: int, record: Record) -> tuple[Row, Row]:
        """The cells before and after the middle ones."""
        places = [getattr(record.source, name) for name in self._places]
        return [number, *self.metadata.cells(record)], places
