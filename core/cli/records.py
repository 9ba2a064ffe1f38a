"""The commands that read and write records."""

import json
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table
from typer import Argument, Option

from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, model_schema
from bingli.core import evaluation, exporting
from bingli.core.accounts import account_lines, count_records
from bingli.core.cli.options import (
    BitsOption,
    DeviceOption,
    FormatOption,
    InputPaths,
    Output,
    Session,
)
from bingli.core.clinical.assertion import with_assertions
from bingli.core.clinical.findings import read_findings
from bingli.core.clinical.names import read_dictionary, with_terms
from bingli.core.clinical.table import Study
from bingli.core.files import replacing
from bingli.core.models.extractor import Device
from bingli.core.models.journal import Journalled
from bingli.core.models.loading import load_extractor, model_named
from bingli.core.models.prediction import predict

FindingsOption = Annotated[Path | None, Option(help="A table of definitions. Else the commonest.")]
DictionaryOption = Annotated[Path | None, Option(help="A table of your own names and codes.")]


class Rows(StrEnum):
    PATIENT = "patient"
    VISIT = "visit"


def extract(
    session: Session,
    inputs: InputPaths,
    output: Output,
    model: Annotated[str, Option(help="A model's folder, starter or dictionary.")] = "starter",
    device: DeviceOption = Device.AUTO,
    int8: Annotated[bool, Option("--int8/--float32", help="The precision on a CPU.")] = True,
    bits: BitsOption = None,
    findings: FindingsOption = None,
    dictionary: DictionaryOption = None,
    rows: Annotated[Rows, Option(help="What a row of the findings table is.")] = Rows.PATIENT,
) -> None:
    """Find entities, and write them to OUT.xlsx or OUT.jsonl. Run it again to resume."""
    exporting.format_of(output)
    exporting.refuse_overwriting(output, filter(None, (findings, dictionary)))
    progress = session.progress
    study = Study(
        read_findings(findings, progress.note) if findings else (),
        read_dictionary(dictionary, progress.note) if dictionary else (),
        by_visit=rows is Rows.VISIT,
    )
    records = session.read(inputs)
    total = count_records(records, progress)
    loaded = with_terms(
        load_extractor(model_named(model), device, int8=int8, bits=int(bits or 0)), study.terms
    )
    extractor = Journalled(loaded, output, progress)
    found = progress.each(_("Extracting"), predict(extractor, records), total)
    _write(session, records, found, output, None, model_schema(Schema(), extractor.types), study)
    extractor.discard()
    for remark in loaded.remarks():
        progress.note(remark)


def assertions(
    session: Session,
    inputs: InputPaths,
    output: Output,
    again: Annotated[bool, Option("--replace", help="Also of spans that have one.")] = False,
) -> None:
    """Say of each span whether it is present, absent, planned, possible, past or family."""
    exporting.format_of(output)
    records = session.read(inputs)
    checked = session.progress.each(_("Checking the files"), records)
    if not any(has_spans := [bool(record.spans) for record in checked]):
        raise Problem(_("These records have no entities. Use “bingli extract” to find them."))
    decided = (with_assertions(record, again=again) for record in records)
    found = session.progress.each(_("Reading records"), decided, len(has_spans))
    _write(session, records, found, output, None, Schema(), Study())


def convert(session: Session, inputs: InputPaths, output: Output, to: FormatOption = None) -> None:
    """Write records and their labels in another format."""
    exporting.format_of(output, to)
    records = session.read(inputs)
    total = count_records(records, session.progress)
    _write(
        session,
        records,
        session.progress.each(_("Reading records"), records, total),
        output,
        to,
        Schema(),
    )


def _write(
    session: Session,
    inputs: Inputs,
    records: Iterable[Record],
    output: Path,
    to: str | None,
    schema: Schema,
    study: Study | None = None,
) -> None:
    progress = session.progress
    exporting.refuse_overwriting(output, (Path(each.path) for each in inputs.accounts if each.read))
    exporting.export(
        records,
        output,
        to,
        schema=schema,
        accounts=lambda: inputs.accounts,
        study=study,
        progress=progress,
    )
    for line in account_lines(inputs.accounts):
        progress.note(line)
    progress.note(_("Wrote {path}", path=output))


def evaluate(
    session: Session,
    gold: Annotated[Path, Argument(help="The right answers.", readable=False)],
    predicted: Annotated[Path, Argument(help="What extract wrote.", readable=False)],
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="REPORT.xlsx")] = None,
) -> None:
    """Give strict precision, recall and F1, and count the kinds of error."""
    from bingli.core.reports.scores import ERROR_NAMES, write_scores

    result = evaluation.evaluate(session.read([gold]), session.read([predicted]))
    if output:
        exporting.refuse_overwriting(output, [gold, predicted])
        exporting.format_of(output, "xlsx")
        with replacing(output) as file:
            write_scores(file, result)
    for remark in result.remarks:
        session.progress.note(remark)
    if as_json:
        typer.echo(json.dumps(result.figures))
        return
    titles, rows = evaluation.score_table(result.figures)
    table = Table(titles[0], *(Column(title, justify="right") for title in titles[1:]), box=None)
    for row in rows:
        table.add_row(*(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row))
    errors = (f"{_(ERROR_NAMES[kind])} {count}" for kind, count in result.figures["errors"].items())
    Console(markup=False, highlight=False, emoji=False).print(
        table, "", " · ".join(errors), sep="\n"
    )
