#!/usr/bin/env python3
"""Set Bingli up in .venv if need be, and then run it.

python run.py [ARGUMENTS]      the window, or any bingli command
python run.py install-torch    what training needs, for this computer's NVIDIA card or its CPU
python run.py test [ARGUMENTS] the tests
python run.py lint             ruff, mypy and import-linter
python run.py build FOLDER     a program that needs no Python and no torch, and its zip
python run.py wheels FOLDER    everything for an offline install on Windows
"""

# This file must start on an old Python too, to say that a newer one is needed.
from __future__ import annotations

import ctypes
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent
IS_WINDOWS = os.name == "nt"
# Every library has wheels for these versions of Python.
PYTHONS = ("3.14", "3.13", "3.12", "3.11")
# These are installed only when training is first wanted, and the built program lacks them.
TRAINING_ONLY = ("accelerate", "onnx", "sentencepiece", "torch", "transformers")
# Windows allows 259 characters in a path, and a licence file of torch takes the other 193.
LONGEST_ENVIRONMENT_PATH = 66


def environment() -> Path:
    """Return .venv, or a folder with a shorter path if torch would not fit into .venv."""
    usual = ROOT / ".venv"
    has_torch = (usual / "Lib" / "site-packages" / "transformers").exists()
    if not IS_WINDOWS or len(str(usual)) <= LONGEST_ENVIRONMENT_PATH or has_torch:
        return usual
    name = f"venv-{sha256(os.fsencode(ROOT)).hexdigest()[:8]}"
    short = Path(os.environ["LOCALAPPDATA"], "Bingli", name)
    if len(str(short)) > LONGEST_ENVIRONMENT_PATH:
        sys.exit(
            "This folder's path is too long for Windows. Move it, for example to D:\\Bingli.\n"
            "此文件夹的路径太长。请把它移到较浅的位置，例如 D:\\Bingli。"
        )
    return short


def program(name: str, home: Path | None = None) -> Path:
    return (home or environment()) / ("Scripts" if IS_WINDOWS else "bin") / name


def call(*command: str | Path, folder: Path | None = ROOT) -> None:
    if status := subprocess.call([str(part) for part in command], cwd=folder):
        sys.exit(status)


def is_supported_python() -> bool:
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return False
    if IS_WINDOWS and sysconfig.get_platform() != "win-amd64":
        return False
    return sysconfig.get_python_version() in PYTHONS


def other_python() -> list[str]:
    """Return the command for a supported Python on this computer, or say which to install."""
    for version in PYTHONS:
        command = ["py", f"-V:{version}"] if IS_WINDOWS else [f"python{version}"]
        # Each candidate judges itself, since its name does not tell how it was built.
        check = [*command, "-c", "import run; raise SystemExit(not run.is_supported_python())"]
        if not shutil.which(command[0]):
            continue
        if subprocess.run(check, cwd=ROOT, capture_output=True).returncode == 0:
            return command
    found = f"{sysconfig.get_python_version()} ({sysconfig.get_platform()})"
    sys.exit(
        f"Bingli needs 64-bit Python {PYTHONS[-1]} to {PYTHONS[0]}, and this is {found}. "
        f"Install Python {PYTHONS[0]} beside it, and run this again.\n"
        f"Bingli 需要 64 位的 Python {PYTHONS[-1]} 至 {PYTHONS[0]}，当前是 {found}。"
        f"请另外安装 Python {PYTHONS[0]}，然后重新运行。"
    )


def check_cpp_runtime() -> None:
    """onnxruntime, crfsuite and torch need this library, which a new Windows lacks."""
    try:
        ctypes.CDLL("msvcp140.dll")
    except OSError:
        sys.exit(
            "Install the Microsoft Visual C++ Redistributable (x64), and run this again.\n"
            "请先安装 Microsoft Visual C++ 运行库（x64），然后重新运行。\n"
            "https://aka.ms/vs/17/release/vc_redist.x64.exe"
        )


def libraries_without_training() -> list[str]:
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needed = project["dependencies"]
    return [each for each in needed if re.split(r"[^\w.-]", each)[0] not in TRAINING_ONLY]


def pip_install(python: Path, *arguments: str | Path) -> None:
    command = [python, "-m", "pip", "install", "--disable-pip-version-check", *arguments]
    # pip's progress goes to standard error, as the output may be a command's result.
    if subprocess.call([str(part) for part in command], cwd=ROOT, stdout=sys.stderr):
        sys.exit(
            "Bingli could not be installed. Check the network. "
            "For a computer with none, see docs/install.md.\n"
            "Bingli 安装失败，请检查网络。没有网络的电脑请参阅 docs/zh/install.md。"
        )


def set_up(*, for_developing: bool = False) -> None:
    """Install Bingli. After that, no network is needed until pyproject.toml changes."""
    home, python = environment(), program("python")
    version = sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()[:12]
    installed, developing = home / f"installed-{version}", home / f"installed-{version}[dev]"
    if not installed.exists():
        if IS_WINDOWS:
            check_cpp_runtime()
        print(f"Setting up Bingli in {home}. 正在安装 Bingli……", file=sys.stderr)
        if not shutil.which("pip", path=python.parent):
            venv.create(home, with_pip=True)
        if any(home.glob("**/site-packages/accelerate")):
            # The libraries for training are here, and are kept up to date with the rest.
            pip_install(python, "--editable", ".")
        else:
            pip_install(python, *libraries_without_training())
            pip_install(python, "--quiet", "--no-deps", "--editable", ".")
        installed.touch()
    if for_developing and not developing.exists():
        # A GPU's build is left to `install-torch`, and one that is here already is kept.
        call(program("bingli"), "install-torch", "--cpu")
        pip_install(python, "--quiet", "--editable", ".[dev]")
        developing.touch()


def lint() -> None:
    # mypy names modules after folders, so it is shown the four folders under their real name.
    # They are copied, because most Windows users may not make links.
    package = ROOT / "build" / "lint" / "bingli"
    shutil.rmtree(package, ignore_errors=True)
    for name in ("annotation", "assets", "core", "gui"):
        shutil.copytree(ROOT / name, package / name, ignore=shutil.ignore_patterns("*.onnx"))
    call(program("ruff"), "check")
    call(program("ruff"), "format", "--check")
    call(program("mypy"))
    call(program("lint-imports"))


def build(folder: Path) -> None:
    """Build the program in a new environment, as PyInstaller cannot follow an editable install."""
    with TemporaryDirectory() as name:
        scratch = Path(name)
        venv.create(scratch, with_pip=True)
        python = program("python", scratch)
        tools = ("pyinstaller", "pillow")
        pip_install(python, "--quiet", "--no-compile", *tools, *libraries_without_training())
        pip_install(python, "--quiet", "--no-compile", "--no-deps", own_wheel(python, scratch))
        places = ("--distpath", folder, "--workpath", scratch / "work")
        call(python, "-m", "PyInstaller", "--noconfirm", *places, "packaging/bingli.spec")


def own_wheel(python: Path, folder: Path) -> Path:
    # setuptools would pack files that an earlier build left here.
    shutil.rmtree(ROOT / "build" / "lib", ignore_errors=True)
    call(python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ".")
    return max(folder.glob("bingli-*.whl"), key=lambda path: path.stat().st_mtime)


def wheels(folder: Path, python_version: str = "3.12") -> None:
    """Download the wheels for an offline install on Windows.

    pip evaluates markers for the system that it runs on, so uv resolves for Windows first.
    """
    set_up()
    python = program("python")
    pip_install(python, "--quiet", "uv")
    own, pins = own_wheel(python, folder), folder / "requirements.txt"
    target = ("--python-version", python_version, "--only-binary", ":all:")
    resolve = (program("uv"), "pip", "compile", "--quiet", "--python-platform", "windows", *target)
    plain = ("--no-header", "--no-annotate")
    call(*resolve, *plain, "--constraint", "assets/torch.txt", "-o", pins, "pyproject.toml")
    download = (python, "-m", "pip", "download", "--quiet", "--no-deps", "--platform", "win_amd64")
    call(*download, *target, "--dest", folder, "--requirement", pins)
    # Check that Bingli resolves from the folder alone, as it must on the offline PC.
    with TemporaryDirectory() as scratch:
        wanted, found = Path(scratch, "wanted.txt"), Path(scratch, "found.txt")
        wanted.write_text("bingli", encoding="utf-8")
        call(*resolve, "--no-index", "--find-links", folder, "-o", found, wanted)
    print(f"{own.name} and its libraries for Windows and Python {python_version} are in {folder}")


def main() -> None:
    arguments = sys.argv[1:]
    if not is_supported_python():
        sys.exit(subprocess.call([*other_python(), str(ROOT / "run.py"), *arguments]))
    task = arguments[0] if arguments else ""
    if task in ("build", "wheels"):
        if not arguments[1:]:
            sys.exit(__doc__)
        make = build if task == "build" else wheels
        make(Path(arguments[1]).resolve(), *arguments[2:])
        return
    set_up(for_developing=task in ("test", "lint"))
    if task == "lint":
        lint()
    elif task == "test":
        call(program("pytest"), *arguments[1:])
    else:
        call(program("bingli"), *arguments, folder=None)


if __name__ == "__main__":
    main()
