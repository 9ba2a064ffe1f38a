"""The columns that say which record a row is from: the source's own, and its place in the file."""

from collections.abc import Iterable, Sequence

from bingli.annotation.language import N_, _
from bingli.annotation.records import Record
from bingli.core.privacy.columns import column_kind
from bingli.core.reports.metadata import Metadata
from bingli.core.reports.sheets import Column
from bingli.core.reports.xlsx import Row

_PLACES = {
    "file": N_("File"),
    "sheet": N_("Sheet"),
    "row": N_("Source row"),
    "column": N_("Text column"),
}
_IDENTIFYING = ("name", "card", "phone", "address")


class SourceColumns:
    """The columns on both sides of a sheet's own. It must first observe every record."""

    def __init__(self, *, identifying: bool = True) -> None:
        """Without `identifying`, names, identity cards, telephones and addresses are left out."""
        self._identifying = identifying
        self.left_out: dict[str, None] = {}
        self.metadata = Metadata()
        self._filled: set[str] = set()

    def observe(self, record: Record) -> None:
        if not self._identifying:
            record = self._without_identifiers(record)
        self.metadata.observe(record)
        self._filled.update(name for name in _PLACES if getattr(record.source, name))

    def _without_identifiers(self, record: Record) -> Record:
        source = record.source
        names = [
            name
            for name in (*record.meta, *record.extra)
            if column_kind(name, source) in _IDENTIFYING and name not in source.roles
        ]
        if not names:
            return record
        self.left_out |= dict.fromkeys(names)
        meta, extra = (
            {name: value for name, value in given.items() if name not in names}
            for given in (record.meta, record.extra)
        )
        return Record("", meta=meta, source=source, extra=extra)

    @property
    def _places(self) -> list[str]:
        return [name for name in _PLACES if name in self._filled]

    def own_columns(self, ours: Iterable[Column]) -> list[Column]:
        """The source's own columns, under titles that differ from ours."""
        taken = {column.title for column in ours}
        return [
            Column(_("{title} (source)", title=name) if name in taken else name)
            for name in self.metadata.names
        ]

    def columns(self, middle: Sequence[Column]) -> list[Column]:
        """The record's number and the source's columns, then `middle`, then the record's place."""
        number = Column(_("Record"))
        places = [Column(_(_PLACES[name])) for name in self._places]
        return [number, *self.own_columns([number, *middle, *places]), *middle, *places]

    def around(self, number: int, record: Record) -> tuple[Row, Row]:
        """The cells before and after the middle ones."""
        places = [getattr(record.source, name) for name in self._places]
        return [number, *self.metadata.cells(record)], places
