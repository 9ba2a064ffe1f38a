"""Coding records from files, for `bingli code`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.layout import column_names, is_diagnosis, propose
from bingli.annotation.formats.options import Options, Unusable
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.core.operations import export as exporting
from bingli.core.operations.reading import files_read, read_inputs
from bingli.core.privacy.gate import unchanged
from bingli.core.runtime.files import claiming, replacing
from bingli.core.runtime.progress import Progress
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.coder import Coder
from bingli.core.terminology.coding.columns import kind_of_column
from bingli.core.terminology.coding.earlier import read_earlier
from bingli.core.terminology.coding.lists import read_code_list
from bingli.core.terminology.coding.values import ListKind, Match


def code_files(
    inputs: Inputs, output: Path, code_list: Path, earlier: Path | None, progress: Progress
) -> None:
    """Code each record's whole text, and write a workbook or JSON Lines."""
    kind = exporting.format_of(output)
    if kind not in ("xlsx", "jsonl"):
        raise Problem(_("Cannot write {path}: codes go into .xlsx or .jsonl.", path=output))
    progress.step(_("Reading the list"))
    codes = CodeList(read_code_list(code_list, progress.note))
    inputs.options = _with_columns_for(codes.kind, inputs)
    with claiming(output), read_inputs(inputs, progress) as records:
        exporting.refuse_overwriting(
            output, filter(None, (code_list, earlier, *files_read(inputs)))
        )
        confirmed = read_earlier(earlier, codes, progress.note) if earlier else ()
        coder = Coder(codes, confirmed, progress)
        coded = _with_codes(coder, progress.each(_("Coding"), records, len(records)), progress)
        if kind == "jsonl":
            exporting.export(unchanged(coded), output, progress=progress)
        else:
            from bingli.core.reports.codes import write_codes

            with replacing(output) as file:
                write_codes(file, unchanged(coded))


def _with_columns_for(kind: ListKind, inputs: Inputs) -> Options:
    """Choose the columns that suit the kind of list, unless the user has named some."""
    options = inputs.options
    if options.text_columns:
        return options
    layouts, of_diagnoses = {}, []
    for table in inputs.tables():
        if table.skip_reason or table.is_empty or (options.header_row or 0) > len(table.head):
            continue
        proposed = propose(table.head, options.header_row)
        names = column_names(table.head, proposed.header_row)
        # Some columns of diagnoses hold only codes, and those are not proposed as text.
        offered = proposed.text_columns if kind is ListKind.DIAGNOSES else names
        wanted = [name for name in offered if kind_of_column(name) is kind]
        if not wanted and kind is ListKind.OPERATIONS:
            if any(map(is_diagnosis, proposed.text_columns)):
                of_diagnoses.append((table, proposed))
        elif wanted:
            # Reading the table reports any option that does not fit it.
            with suppress(Unusable):
                chosen = replace(options, text_columns=wanted, header_row=proposed.header_row)
                layouts[table.file.path, table.sheet] = chosen.layout_of(table)
    for table, proposed in of_diagnoses:
        if not layouts:
            raise Problem(
                _(
                    "The list is of operations, but {path} seems to have only diagnoses. Use a "
                    "list of diagnoses, or name the column with --text-column.",
                    path=table.file.path,
                )
            )
        layouts[table.file.path, table.sheet] = replace(proposed, text_columns=())
    return replace(options, layouts=layouts)


def _as_json(match: Match) -> dict[str, object]:
    return {"code": match.term.code, "name": match.term.name, "score": match.score}


def _with_codes(coder: Coder, records: Iterable[Record], progress: Progress) -> Iterator[Record]:
    """Add "codes" and "candidates" to each record, and report the counts at the end."""
    sure = proposed = unmatched = 0
    for record in records:
        coding = coder.code(record.text)
        if coding.is_sure:
            sure += 1
        elif coding.answers:
            proposed += 1
        else:
            unmatched += 1
        added = {
            "codes": [_as_json(match) | {"sure": match.sure} for match in coding.answers],
            "candidates": list(map(_as_json, coding.candidates)),
        }
        yield replace(record, extra={**record.extra, **added})
    progress.note(
        _(
            "Sure: {sure}. With proposals to review: {proposed}. With no match: {unmatched}.",
            sure=sure,
            proposed=proposed,
            unmatched=unmatched,
        )
    )
