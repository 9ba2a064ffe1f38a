#!/usr/bin/env python3
"""Set Bingli up in .venv if need be, and then run it.

python run.py [ARGUMENTS]      the window, or any bingli command
python run.py test [ARGUMENTS] the tests
python run.py lint             ruff, mypy and import-linter
python run.py build FOLDER     a program that needs no Python and no torch
python run.py wheels FOLDER    everything for an offline install on Windows
"""

import os
import shutil
import subprocess
import sys
import venv
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
TESTED_TORCH = "torch==2.13.0"
TRAINING_ONLY = ("accelerate", "onnx>", "psutil", "sentencepiece", "torch", "transformers")


def call(program: str, *arguments: str, folder: Path | None = ROOT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=folder):
        sys.exit(status)


def set_up(extras: str) -> None:
    """Install Bingli in .venv. After that, no network is needed until pyproject.toml changes."""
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


def build(folder: Path) -> None:
    """Build the program in a new environment, as PyInstaller cannot follow an editable install."""
    import tomllib

    with TemporaryDirectory() as scratch:
        venv.create(scratch, with_pip=True)
        python = str(Path(scratch, PROGRAMS.name, "python"))
        project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        needed = [each for each in project["dependencies"] if not each.startswith(TRAINING_ONLY)]
        call(python, "-m", "pip", "install", "--quiet", "pyinstaller", *needed)
        call(python, "-m", "pip", "install", "--quiet", "--no-deps", str(own_wheel(Path(scratch))))
        places = ("--distpath", str(folder), "--workpath", str(Path(scratch, "work")))
        call(python, "-m", "PyInstaller", "--noconfirm", *places, "packaging/bingli.spec")


def own_wheel(folder: Path) -> Path:
    # setuptools would pack files that an earlier build left here.
    shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)
    call(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        "--wheel-dir",
        str(folder),
        ".",
    )
    return max(folder.glob("bingli-*.whl"), key=lambda path: path.stat().st_mtime)


def wheels(folder: Path, python: str = "3.12") -> None:
    """Download the wheels for an offline install on Windows.

    pip evaluates markers for the system that it runs on, so uv resolves for Windows first.
    """
    set_up("[dev]")
    own, pins = own_wheel(folder), folder / "requirements.txt"
    target = ("--python-version", python, "--only-binary", ":all:")
    resolve = (
        "pip",
        "compile",
        "--quiet",
        "--no-header",
        "--no-annotate",
        "--python-platform",
        "windows",
    )
    (tested := folder / "constraints.txt").write_text(TESTED_TORCH)
    call(
        "uv",
        *resolve,
        *target,
        "--constraint",
        str(tested),
        "--output-file",
        str(pins),
        "pyproject.toml",
    )
    tested.unlink()
    fetch = ("-m", "pip", "download", "--quiet", "--no-deps", "--platform", "win_amd64")
    call("python", *fetch, *target, "--dest", str(folder), "--requirement", str(pins))
    # Check that Bingli resolves from the folder alone, as it must on the offline PC.
    with TemporaryDirectory() as scratch:
        (wanted := Path(scratch, "wanted.txt")).write_text("bingli")
        alone = (
            "--no-index",
            "--find-links",
            str(folder),
            "--output-file",
            str(Path(scratch, "found.txt")),
        )
        call("uv", *resolve, *target, *alone, str(wanted))
    print(f"{own.name} and all that it needs on Windows with Python {python} are in {folder}")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Bingli needs Python 3.11 or later.")
    arguments = sys.argv[1:]
    if arguments[:1] in (["build"], ["wheels"]):
        if not arguments[1:]:
            sys.exit(__doc__)
        task = build if arguments[0] == "build" else wheels
        task(Path(arguments[1]).resolve(), *arguments[2:])
        return
    set_up("[dev]" if arguments[:1] in (["test"], ["lint"]) else "")
    if arguments[:1] == ["lint"]:
        lint()
    elif arguments[:1] == ["test"]:
        call("pytest", *arguments[1:])
    else:
        call("bingli", *arguments, folder=None)


if __name__ == "__main__":
    main()
