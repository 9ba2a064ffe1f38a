"""The commands that work on a project. They load the store only when they run."""

import os
import sys
from enum import StrEnum
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.schema import built_in, schema_for
from bingli.core.cli.options import FormatOption, InputPaths, Output, Session
from bingli.core.operations.importing import import_lines
from bingli.core.store.values import GOLD

if TYPE_CHECKING:
    from bingli.core.store.project import Project

ProjectPath = Annotated[Path, Argument(metavar="PROJECT", help="NAME.bingli", readable=False)]
LayerOption = Annotated[str, Option(help="gold, an annotator's name or a run's.")]


PASSWORD = "BINGLI_PASSWORD"


def _opened(path: Path, *, read_only: bool) -> "Project":
    """The password is never an argument, which other users and the shell's history could see."""
    from bingli.core.store.database import is_encrypted
    from bingli.core.store.project import Project

    password = os.environ.get(PASSWORD, "")
    if not password and is_encrypted(path) and sys.stdin.isatty():
        password = getpass(_("Password") + ": ")
    return Project(path, read_only=read_only, password=password)


class BuiltIn(StrEnum):
    CEMR = "cemr"
    CCKS = "ccks"
    CMEEE = "cmeee"


def import_(
    session: Session,
    path: ProjectPath,
    inputs: InputPaths,
    layer: LayerOption = GOLD,
    schema: Annotated[BuiltIn | None, Option(help="For a new project; else by its labels.")] = None,
    deidentify: Annotated[bool, Option("--deidentify", help="As that command does.")] = False,
) -> None:
    """Add records to a project, which is created if need be."""
    from bingli.core.operations.importing import import_inputs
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
    with _opened(path, read_only=False) as project:
        if deidentify:
            remember(project, project_choices(project))
        result = import_inputs(project, source, session.progress, layer)
    for line in import_lines(result):
        session.progress.note(line)


def export(
    session: Session,
    path: ProjectPath,
    output: Output,
    layer: LayerOption = GOLD,
    to: FormatOption = None,
    everything: Annotated[
        bool, Option("--all", help="Unfinished records too, unlabelled.")
    ] = False,
    metadata: Annotated[bool, Option("--metadata", help="With the source's columns.")] = False,
    mask: Annotated[
        bool | None,
        Option("--mask/--no-mask", help="Mask identifiers. The default for a corpus, not a run."),
    ] = None,
) -> None:
    """Write the finished records of a project's layer."""
    from bingli.core.operations.export import export_layer, layer_privacy

    with _opened(path, read_only=True) as project:
        chosen = project.layer(layer)
        count = export_layer(
            project,
            chosen,
            output,
            to,
            session.progress,
            everything=everything,
            privacy=layer_privacy(chosen, mask=mask, metadata=metadata),
        )
    session.progress.note(_("Records written to {path}: {count}", path=output, count=count))
