"""The user's options for reading inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bingli.annotation.formats.layout import (
    Layout,
    column_names,
    plain,
    propose,
    propose_header,
    roles,
)
from bingli.annotation.formats.table import Table
from bingli.annotation.language import _
from bingli.annotation.records import ColumnRoles, Record


class Unusable(Exception):
    """Says why a table or record cannot be read with these options."""


@dataclass(frozen=True)
class Options(ColumnRoles):
    """Holds the user's choices for reading. Bingli proposes whatever they left out."""

    encoding: str | None = None
    header_row: int | None = None
    text_columns: Sequence[str] = ()
    layouts: Mapping[tuple[Path, str | None], Layout] = field(default_factory=dict)
    """Choices for one file and sheet, as made in the preview. They override the other options."""
    assertions: Mapping[str, str] = field(default_factory=dict)
    """Maps another tool's assertion values to Bingli's assertions, or to "keep"."""

    def layout_of(self, table: Table) -> Layout:
        """How to read the table. A layout with no text columns means that it is left out."""
        if chosen := self.layouts.get((table.file.path, table.sheet)):
            return chosen
        if table.skip_reason and not self.text_columns:
            raise Unusable(table.skip_reason)
        if (self.header_row or 0) > len(table.head):
            raise Unusable(_("there is no row {number}", number=self.header_row))
        proposed = propose(table.head, self._header_of(table))
        names = column_names(table.head, proposed.header_row)
        parts = self._roles(names, proposed.roles)
        texts = [_column(name, names) for name in self.text_columns]
        texts = texts or [name for name in proposed.text_columns if name not in parts]
        if not texts:
            raise Unusable(
                _(
                    "no column looks like notes. Name the text column, one of: {names}",
                    names=", ".join(names),
                )
            )
        columns = tuple(dict.fromkeys(texts))
        return Layout(proposed.header_row, columns, date_order=self.date_order).with_roles(parts)

    def assign_roles(self, record: Record) -> Record:
        """Find the numbers and the date among the metadata of a JSON or XML record."""
        source, names = record.source, list(record.meta)
        if not names:
            return record
        known = source.roles
        proposed = known if source.column or any(known) else roles(names)
        return replace(record, source=source.with_roles(self._roles(names, proposed)))

    def _roles(self, names: Sequence[str], proposed: Sequence[str | None]) -> list[str | None]:
        pairs = zip(self.roles, proposed, strict=True)
        return [_column(chosen, names) if chosen else default for chosen, default in pairs]

    def _header_of(self, table: Table) -> int | None:
        """The row that the user gave, or that holds the text columns they named."""
        wanted = set(map(plain, self.text_columns))
        if self.header_row is not None or not wanted:
            return self.header_row
        rows = enumerate(table.head[:30], 1)
        holding = [number for number, row in rows if wanted <= set(map(plain, row))]
        proposed = propose_header(table.head)
        return proposed if proposed in holding else next(iter(holding), None)


def _column(wanted: str, names: Sequence[str]) -> str:
    alike = [wanted] if wanted in names else [n for n in names if plain(n) == plain(wanted)]
    if not alike:
        raise Unusable(
            _(
                "there is no column “{name}”. There are: {names}",
                name=wanted,
                names=", ".join(names),
            )
        )
    return alike[0]
