#!/usr/bin/env python3
"""Set Bingli up in .venv if need be, and then run it.

python run.py [ARGUMENTS]      the window, or any bingli command
python run.py test [ARGUMENTS] the tests
python run.py lint             ruff, mypy and import-linter
"""

import os
import subprocess
import sys
import venv
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
TESTED_TORCH = "torch==2.13.0"


def call(program: str, *arguments: str, folder: Path | None = ROOT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=folder):
        sys.exit(status)


def set_up(extras: str) -> None:
    """Once done, this needs no network until pyproject.toml changes."""
    version = sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()[:12]
    done = ENVIRONMENT / f"installed-{version}{extras}"
    if done.exists():
        return
    print("Setting up Bingli in .venv. This takes a few minutes.", file=sys.stderr)
    # A torch that is there already may be a GPU build that the user chose.
    torch = [] if any(ENVIRONMENT.glob("**/site-packages/torch")) else [TESTED_TORCH]
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    call("python", "-m", "pip", "install", "--quiet", *torch, "--editable", f".{extras}")
    done.touch()
    (ENVIRONMENT / f"installed-{version}").touch()


def lint() -> None:
    # mypy names modules after folders, so it is shown the four folders under their real name.
    package = ROOT / "build" / "lint" / "bingli"
    package.mkdir(parents=True, exist_ok=True)
    for name in ("annotation", "assets", "core", "gui"):
        (package / name).unlink(missing_ok=True)
        (package / name).symlink_to(ROOT / name, target_is_directory=True)
    call("ruff", "check")
    call("ruff", "format", "--check")
    call("mypy")
    call("lint-imports")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Bingli needs Python 3.11 or later.")
    arguments = sys.argv[1:]
    set_up("[dev]" if arguments[:1] in (["test"], ["lint"]) else "")
    if arguments[:1] == ["lint"]:
        lint()
    elif arguments[:1] == ["test"]:
        call("pytest", *arguments[1:])
    else:
        call("bingli", *arguments, folder=None)


if __name__ == "__main__":
    main()
