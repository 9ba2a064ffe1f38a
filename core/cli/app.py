"""The command line's table of contents."""

import typer

from bingli.core.cli.options import command
from bingli.core.cli.train import train

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command("train")(command(train))
app.command("x")(command(train))
