"""The `bingli` entry point, which runs a command or opens the window."""

import gc
import io
import multiprocessing
import sys
from collections.abc import Container
from pathlib import Path

from bingli.core.runtime.workers import GC_THRESHOLD


def main() -> None:
    multiprocessing.freeze_support()
    # Every child process imports this module too, and needs none of the commands.
    from bingli.core.cli.app import COMMANDS, app

    gc.set_threshold(GC_THRESHOLD)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # A Windows program without a console has no streams, but libraries still write to them.
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            # On Chinese Windows a redirected stream uses GBK, which lacks some characters.
            stream.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    if arguments and not _names_project(arguments, COMMANDS):
        app(prog_name="bingli")
    else:
        # Qt is imported only here, so the commands run on a server that lacks its libraries.
        from bingli.gui.application import run

        sys.exit(run(Path(arguments[0]) if arguments else None))


def _names_project(arguments: list[str], commands: Container[str]) -> bool:
    """Whether the only argument is a project. A mistyped command must not open a window."""
    first = Path(arguments[0])
    alone = len(arguments) == 1 and arguments[0] not in commands
    return alone and (first.suffix.startswith(".bingli") or first.is_file())
