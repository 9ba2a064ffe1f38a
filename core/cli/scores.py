"""The commands that compare two sets of labels."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table
from typer import Argument, Option

from bingli.annotation.language import _
from bingli.annotation.schema import Schema
from bingli.core.analysis import agreement as agreeing
from bingli.core.analysis import evaluation
from bingli.core.analysis.cases import KIND_NAMES
from bingli.core.analysis.errors import Analysis
from bingli.core.cli.options import Session
from bingli.core.operations import export as exporting
from bingli.core.privacy.gate import MASKED, UNCHANGED, records_gate

JsonOption = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
MaskOption = Annotated[bool, Option("--mask/--no-mask", help="Mask the report's identifiers.")]


def evaluate(
    session: Session,
    gold: Annotated[Path, Argument(help="The correct labels.", readable=False)],
    predicted: Annotated[Path, Argument(help="The output of extract.", readable=False)],
    as_json: JsonOption = False,
    output: Annotated[Path | None, Option("--output", "-o", help="REPORT.xlsx")] = None,
    train: Annotated[
        Path | None, Option(help="The training set, to score seen and unseen mentions apart.")
    ] = None,
    mask: MaskOption = True,
) -> None:
    """Give strict precision, recall and F1, and count the kinds of error."""
    result = evaluation.evaluate(session.read([gold]), session.read([predicted]))
    if output:
        exporting.refuse_overwriting(output, filter(None, [gold, predicted, train]))
        exporting.format_of(output, "xlsx")
        learned = session.read([train]) if train else ()
        seen = result.seen | {record.mention(s) for record in learned for s in record.spans or ()}
        records = [pair.gold for pair in result.pairs]
        gate = records_gate(records, MASKED if mask else UNCHANGED, session.progress)
        analysis = Analysis(result.pairs, Schema(), seen)
        exporting.export_errors(analysis, gate, output, result.remarks)
    for remark in result.remarks:
        session.progress.note(remark)
    if as_json:
        typer.echo(json.dumps(result.figures))
        return
    _print(*evaluation.score_table(result.figures))
    errors = (f"{_(KIND_NAMES[kind])} {count}" for kind, count in result.figures["errors"].items())
    typer.echo("\n" + " · ".join(errors))
    for key, title in (("relations", _("Relations")), ("attributes", _("Attributes"))):
        if result.figures[key]["gold"]:
            titles, rows = evaluation.score_table(result.figures[key])
            typer.echo()
            _print([title, *titles[1:]], rows)


def agreement(
    session: Session,
    first: Annotated[Path, Argument(metavar="A", help="One annotator's labels.", readable=False)],
    second: Annotated[
        Path, Argument(metavar="B", help="Another annotator's labels.", readable=False)
    ],
    as_json: JsonOption = False,
    output: Annotated[Path | None, Option("--output", "-o", help="REPORT.xlsx")] = None,
    mask: MaskOption = True,
) -> None:
    """Give span F1 and character kappa, on the records that both have labelled."""
    pairs = evaluation.in_common(session.read([first]), session.read([second]))
    sheet = agreeing.agreement_sheet([("A", "B", pairs)], Schema())
    if output:
        exporting.refuse_overwriting(output, [first, second])
        records = [pair.gold for pair in pairs]
        gate = records_gate(records, MASKED if mask else UNCHANGED, session.progress)
        exporting.export_agreement(sheet, gate, output)
    if as_json:
        typer.echo(json.dumps(agreeing.agreement(pairs)))
        return
    _print(sheet.columns[2:], (row[2:] for row in sheet.rows))


def _print(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(titles[0], *(Column(title, justify="right") for title in titles[1:]), box=None)
    for row in rows:
        table.add_row(*(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row))
    Console(markup=False, highlight=False, emoji=False).print(table)
