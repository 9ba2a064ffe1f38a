"""The commands that read and write records."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import starmap
from pathlib import Path
from typing import Annotated

from typer import Option

from bingli.annotation.editing import without_assertions
from bingli.annotation.formats.inputs import Inputs
from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, model_schema
from bingli.core.cli.options import (
    BitsOption,
    DeviceOption,
    FormatOption,
    IdentifyingColumnsOption,
    InputPaths,
    Output,
    Session,
    SheetsOption,
    ShortNamesOption,
)
from bingli.core.extraction import runner
from bingli.core.extraction.journal import Journal
from bingli.core.extraction.pipeline import Pipeline, rule_stages
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.models.dictionary.with_dictionary import with_terms
from bingli.core.models.extractor import Device
from bingli.core.models.loading import load_extractor, model_named
from bingli.core.operations import export as exporting
from bingli.core.operations.deidentify import deidentify_files
from bingli.core.operations.reading import files_read, read_inputs
from bingli.core.privacy.deidentifier import Choices, Deidentifier, pseudonym_key
from bingli.core.privacy.gate import unchanged
from bingli.core.runtime.files import claiming
from bingli.core.study.definitions import read_definitions, with_group
from bingli.core.study.rows import ALL_CONFLICTS
from bingli.core.study.study import Sheet, Study, WorkbookChoices
from bingli.core.terminology.names import read_dictionary

FindingsOption = Annotated[
    Path | None, Option(help="A table of variables. By default, those that fit the notes.")
]
DictionaryOption = Annotated[Path | None, Option(help="A table of your own names and codes.")]


class Rows(StrEnum):
    """What one row of the findings table stands for."""

    PATIENT = "patient"
    VISIT = "visit"


class SharedIds(StrEnum):
    """What to do when one number has two names or sexes, or one identity card two numbers."""

    FLAG = "flag"
    SAME = "same"
    DIFFERENT = "different"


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
    conflicting_ids: Annotated[
        SharedIds, Option(help="Whether people whose numbers conflict are the same person.")
    ] = SharedIds.FLAG,
    group_by: Annotated[str, Option(help="The variable that divides Table 1.")] = "",
    sheet: SheetsOption = None,
    short_names: ShortNamesOption = False,
    identifying_columns: IdentifyingColumnsOption = False,
) -> None:
    """Find entities, and write them to OUT.xlsx or OUT.jsonl. Run it again to resume."""
    exporting.format_of(output)
    exporting.refuse_overwriting(output, filter(None, (findings, dictionary)))
    progress = session.progress
    variables, criteria = read_definitions(findings, progress.note) if findings else ((), ())
    decided = conflicting_ids is not SharedIds.FLAG
    study = Study(
        with_group(variables, group_by),
        criteria,
        by_visit=rows is Rows.VISIT,
        group_by=group_by,
        same_person={ALL_CONFLICTS: conflicting_ids is SharedIds.SAME} if decided else {},
        terms=read_dictionary(dictionary, progress.note) if dictionary else (),
        workbook=WorkbookChoices(tuple(sheet or Sheet), short_names, identifying_columns),
    )
    records = session.read(inputs)
    with claiming(output), read_inputs(records, progress) as spooled:
        loaded = load_extractor(model_named(model), device, int8=int8, bits=int(bits or 0))
        extractor = with_terms(loaded, study.terms)
        pipeline = Pipeline(extractor, rule_stages(study.terms))
        journal = Journal(output, extractor, progress)

        def found() -> Iterator[Record]:
            for batch in runner.run(pipeline, journal.items(spooled), progress, len(spooled)):
                journal.save(batch)
                yield from (item.record for item in batch)

        schema = model_schema(Schema(), extractor.types)
        _write(session, records, found(), output, None, schema, study)
        journal.discard()


def assertions(
    session: Session,
    inputs: InputPaths,
    output: Output,
    again: Annotated[bool, Option("--replace", help="Replace existing assertions too.")] = False,
) -> None:
    """Say of each span whether it is present, absent, planned, possible, past or family."""
    is_workbook = exporting.format_of(output) == "xlsx"
    pipeline = Pipeline(None, rule_stages() if is_workbook else [Assertions()])
    records, progress = session.read(inputs), session.progress
    with read_inputs(records, progress) as spooled:
        if not any(record.spans for record in spooled):
            raise Problem(_("These records have no entities. Use “bingli extract” to find them."))
        given = map(without_assertions, spooled) if again else spooled
        batches = runner.run(
            pipeline, starmap(runner.Item, enumerate(given)), progress, len(spooled)
        )
        found = (item.record for batch in batches for item in batch)
        _write(session, records, found, output, None, Schema(), Study())


def convert(session: Session, inputs: InputPaths, output: Output, to: FormatOption = None) -> None:
    """Write records and their labels in another format."""
    exporting.format_of(output, to)
    records = session.read(inputs)
    with read_inputs(records, session.progress) as spooled:
        found = session.progress.each(_("Reading records"), spooled, len(spooled))
        _write(session, records, found, output, to, Schema())


def deidentify(
    session: Session,
    inputs: InputPaths,
    output: Output,
    to: FormatOption = None,
    report: Annotated[Path | None, Option(help="Write what was masked to REPORT.xlsx.")] = None,
    keep: Annotated[list[str] | None, Option(help="Never mask this. Repeatable.")] = None,
    also: Annotated[list[str] | None, Option(help="Mask this too. Repeatable.")] = None,
    key: Annotated[Path | None, Option(help="The file with the secret key for pseudonyms.")] = None,
) -> None:
    """Mask names, numbers and addresses in the text, and give identifying columns pseudonyms."""
    records, progress = session.read(inputs), session.progress
    deidentifier = Deidentifier(pseudonym_key(key), Choices(keep or (), also or ()))
    found = deidentify_files(records, output, to, deidentifier, progress, report)
    for line in (*report_lines(records.reports), *found.lines(), _("Wrote {path}", path=output)):
        progress.note(line)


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
    exporting.refuse_overwriting(output, files_read(inputs))
    exporting.export(
        unchanged(records),
        output,
        to,
        schema=schema,
        reports=lambda: inputs.reports,
        study=study,
        progress=progress,
    )
    for line in report_lines(inputs.reports):
        progress.note(line)
    progress.note(_("Wrote {path}", path=output))
