"""The commands that work on a project. They load the store only when they run."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.schema import built_in, schema_for
from bingli.core.cli.options import (
    FormatOption,
    IdentifyingColumnsOption,
    InputPaths,
    Output,
    Session,
    SheetsOption,
    ShortNamesOption,
)
from bingli.core.store.values import GOLD
from bingli.core.study.study import Sheet, WorkbookChoices

if TYPE_CHECKING:
    from bingli.core.store.project import Project

ProjectPath = Annotated[Path, Argument(metavar="PROJECT", help="NAME.bingli", readable=False)]
LayerOption = Annotated[str, Option(help="gold, or the name of an annotator or a run.")]


PASSWORD = "BINGLI_PASSWORD"


@contextmanager
def opened(path: Path, *, read_only: bool) -> Iterator["Project"]:
    """Open a project for a command. If it turns out to be damaged, point to its backup.

    The password is never an argument, which other users and the shell's history could see.
    """
    from bingli.core.store import backups
    from bingli.core.store.database import Damaged, is_encrypted
    from bingli.core.store.project import Project

    password = os.environ.get(PASSWORD, "")
    if not password and is_encrypted(path) and sys.stdin.isatty():
        password = getpass(_("Password") + ": ")
    try:
        with Project(path, read_only=read_only, password=password) as project:
            project.verify()
            yield project
    except Damaged as damaged:
        if not (backup := backups.latest(path)):
            raise
        advice = _("To restore its backup {backup}, open the project in the window.", backup=backup)
        raise Damaged(f"{damaged} {advice}") from damaged


class BuiltIn(StrEnum):
    """The built-in schemas that a new project can start with."""

    CEMR = "cemr"
    CCKS = "ccks"
    CMEEE = "cmeee"


def import_(
    session: Session,
    path: ProjectPath,
    inputs: InputPaths,
    layer: LayerOption = GOLD,
    schema: Annotated[
        BuiltIn | None, Option(help="The schema of a new project. By default, the labels decide.")
    ] = None,
    deidentify: Annotated[
        bool, Option("--deidentify", help="Mask identifiers before storing the records.")
    ] = False,
) -> None:
    """Add records to a project, which is created if need be."""
    from bingli.core.operations.importing import import_inputs, import_lines
    from bingli.core.privacy.choices import project_choices, remember
    from bingli.core.store.project import Project

    if not layer.strip():
        raise Problem(_("A layer needs a name."))
    source = session.read(inputs)
    if not path.exists():
        # Reading everything first also means that bad input leaves no empty project behind.
        records = session.progress.each(_("Checking the files"), source)
        types = {span.type for r in records if r.is_labelled for span in r.spans or ()}
        Project.create(
            path, built_in(schema) if schema else schema_for(types), os.environ.get(PASSWORD, "")
        ).close()
    with opened(path, read_only=False) as project:
        if deidentify:
            remember(project, project_choices(project))
        result = import_inputs(project, source, session.progress, layer)
        for line in import_lines(result, project.schema()):
            session.progress.note(line)


def export(
    session: Session,
    path: ProjectPath,
    output: Output,
    layer: LayerOption = GOLD,
    to: FormatOption = None,
    everything: Annotated[
        bool, Option("--all", help="Also write unfinished records, without labels.")
    ] = False,
    metadata: Annotated[bool, Option("--metadata", help="Include the source's columns.")] = False,
    mask: Annotated[
        bool | None,
        Option("--mask/--no-mask", help="By default a corpus is masked, and a run is not."),
    ] = None,
    sheet: SheetsOption = None,
    short_names: ShortNamesOption = False,
    identifying_columns: IdentifyingColumnsOption = False,
) -> None:
    """Write the finished records of a project's layer."""
    from bingli.core.operations.export import export_layer, layer_privacy

    with opened(path, read_only=True) as project:
        chosen = project.layer(layer)
        count = export_layer(
            project,
            chosen,
            output,
            to,
            session.progress,
            everything=everything,
            privacy=layer_privacy(chosen, mask=mask, metadata=metadata),
            workbook=WorkbookChoices(tuple(sheet or Sheet), short_names, identifying_columns),
        )
    session.progress.note(_("Records written to {path}: {count}", path=output, count=count))
