"""The workbook of `bingli code`, with a row for each record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.core.privacy.gate import Outgoing
from bingli.core.reports.sheets import Column, workbook
from bingli.core.reports.source_columns import SourceColumns
from bingli.core.reports.xlsx import Row
from bingli.core.runtime.spool import Spool

Matches = Sequence[Mapping[str, Any]]


def _joined(matches: Matches, key: str) -> str:
    return "; ".join(match[key] for match in matches)


def _cells(codes: Matches, candidates: Matches) -> Row:
    sure = [match for match in codes if match["sure"]]
    proposed = [match for match in codes if not match["sure"]]
    given = {match["code"] for match in codes}
    others = [match for match in candidates if match["code"] not in given][:4]
    return [
        *(_joined(matches, key) for matches in (sure, proposed) for key in ("code", "name")),
        "\n".join(f"{match['code']} {match['name']}" for match in others),
    ]


def write_codes(file: BinaryIO, records: Outgoing) -> None:
    """Sure codes and proposals have separate columns, so that neither is taken for the other."""
    source = SourceColumns()
    columns = [
        Column(_("Text"), 40, wrap=True),
        Column(_("Code")),
        Column(_("Standard name"), 30, wrap=True),
        Column(_("Proposed code")),
        Column(_("Proposed name"), 30, wrap=True),
        Column(_("Other candidates"), 50, wrap=True),
    ]

    def observed() -> Iterator[tuple[Record, Row]]:
        for record in records:
            extra = dict(record.extra)
            cells = _cells(extra.pop("codes"), extra.pop("candidates"))
            source.observe(bare := replace(record, extra=extra))
            yield bare, cells

    def rows() -> Iterator[Row]:
        for number, (record, cells) in enumerate(spooled, 1):
            before, after = source.around(number, record)
            yield [*before, record.text, *cells, *after]

    with Spool[tuple[Record, Row]]() as spooled, workbook(file) as book:
        spooled.extend(observed())
        book.table(_("Codes"), source.columns(columns), rows)
