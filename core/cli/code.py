"""The command that codes diagnoses, operations or drugs against the user's list."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.language import _
from bingli.core.cli.options import InputPaths, Output, Session
from bingli.core.operations.code import code_files


def code(
    session: Session,
    inputs: InputPaths,
    output: Output,
    dictionary: Annotated[Path, Option(help="Your list of codes and names, such as ICD-10.")],
    learn: Annotated[Path | None, Option(help="Codings that a person has confirmed.")] = None,
) -> None:
    """Match each record's whole text to your list, and write OUT.xlsx or OUT.jsonl."""
    records = session.read(inputs)
    code_files(records, output, dictionary, learn, session.progress)
    for line in (*report_lines(records.reports), _("Wrote {path}", path=output)):
        session.progress.note(line)
