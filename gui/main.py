"""The `bingli` command: one of the commands, or else the window."""

import io
import multiprocessing
import sys
from pathlib import Path

from bingli.core.cli.app import COMMANDS, app


def main() -> None:
    multiprocessing.freeze_support()
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # A Windows program without a console has none, and libraries write there regardless.
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            # Redirected on a Chinese Windows it is GBK, which lacks some characters.
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    if arguments and not _names_project(arguments):
        app(prog_name="bingli")
    else:
        # Qt is imported only here, so the commands run on a server that lacks its libraries.
        from bingli.gui.application import run

        sys.exit(run(Path(arguments[0]) if arguments else None))


def _names_project(arguments: list[str]) -> bool:
    """A mistyped command should get the list of commands, not a window."""
    first = Path(arguments[0])
    alone = len(arguments) == 1 and arguments[0] not in COMMANDS
    return alone and (first.suffix.startswith(".bingli") or first.is_file())
