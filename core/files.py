"""Writing files so that a failure leaves the old one as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole.

    It is opened at once, so a target that cannot be written fails before the work, not after.
    Its name is fixed, so the next attempt overwrites what a killed process left.
    """
    with writing(path):
        if path.exists() and not path.is_file():
            raise Problem(_("Cannot write {path}: it is a folder or a device.", path=path))
        target = path.resolve()
        partial = target.with_name(f".{target.name}.partial")
        mode = None
        if target.exists():
            target.open("r+b").close()
            mode = target.stat().st_mode
        file = partial.open("wb")
        try:
            with file:
                if mode is not None:
                    partial.chmod(mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder that appears at `path` once it is whole."""
    with writing(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise Problem(_("{path} exists already. Choose another name.", path=path))
        target = path.resolve()
        partial = target.with_name(f".{target.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            yield partial
            if target.exists():
                target.rmdir()
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
