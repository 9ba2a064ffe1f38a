"""The list of commands."""

from collections.abc import Callable

import typer

from bingli.core.cli import code, doctor, install, models, projects, records, relations, scores
from bingli.core.cli.options import command

COMMANDS: dict[str, Callable[..., None]] = {
    "extract": command(records.extract),
    "assertions": command(records.assertions),
    "relations": command(relations.relations),
    "code": command(code.code),
    "train": command(models.train),
    "evaluate": command(scores.evaluate),
    "agreement": command(scores.agreement),
    "convert": command(records.convert),
    "deidentify": command(records.deidentify),
    "import": command(projects.import_),
    "export": command(projects.export, reads=False),
    "pack": command(models.pack, reads=False),
    "unpack": command(models.unpack, reads=False),
    "install-torch": command(install.install, reads=False),
    "doctor": command(doctor.doctor, reads=False),
}

app = typer.Typer(
    help="Entities in Chinese medical records. “bingli [PROJECT]” opens the window.",
    add_completion=False,
    # Typer's tracebacks show local variables, which may hold patients' notes.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, function in COMMANDS.items():
    app.command(name)(function)
