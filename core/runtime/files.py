"""Writing files so that a failure leaves the old one as it was."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing


def portable(name: str) -> str:
    """Without the characters that Windows forbids in a file's name."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", name)


def _partial(path: Path) -> Path:
    """The name is fixed, so the next attempt clears what a killed process left."""
    return path.with_name(f".{path.name}.partial")


@contextmanager
def building(path: Path) -> Iterator[Path]:
    """The name for a file that takes the place of `path` once it is whole and closed."""
    with writing(path):
        partial = _partial(target := path.resolve())
        try:
            partial.unlink(missing_ok=True)
            yield partial
            partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The same, open. A target that cannot be written fails before the work, not after."""
    with writing(path):
        if path.exists() and not path.is_file():
            raise Problem(_("Cannot write {path}: it is a folder or a device.", path=path))
    with building(path) as partial, partial.open("wb") as file:
        if path.exists():
            path.open("r+b").close()
            shutil.copymode(path, partial)
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder that appears at `path` once it is whole."""
    with writing(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise Problem(_("{path} exists already. Choose another name.", path=path))
        partial = _partial(target := path.resolve())
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            yield partial
            if target.exists():
                target.rmdir()
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
