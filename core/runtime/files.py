"""Writing files so that a failure leaves the old one as it was, and no part of the new one."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast

from filelock import FileLock, Timeout

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing

PARTIAL = ".partial"


def portable(name: str) -> str:
    """The name without the characters that Windows forbids in a file's name."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", name)


def _hidden(path: Path, ending: str) -> Path:
    """A hidden file beside `path`. Its name is fixed, so a retry clears what a crash left."""
    return path.with_name(f".{path.name}{ending}")


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Lock `path` and the hidden files beside it against other writers. Calls may be nested."""
    with writing(path):
        target = path.resolve()
        # The lock would create a folder whose name was mistyped.
        target.parent.stat()
        lock = FileLock(_hidden(target, ".lock"), timeout=0, is_singleton=True)
        try:
            lock.acquire()
        except Timeout as error:
            message = _("Cannot write {path}: another Bingli is writing it now.", path=path)
            raise Problem(message) from error
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # Windows refuses this while the lock is held, and filelock removes the file there.
            with suppress(OSError):
                Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def building(path: Path) -> Iterator[Path]:
    """Yield a temporary path. Its file replaces `path` if the block ends without an error."""
    with claiming(path), writing(path):
        partial = _hidden(target := path.resolve(), PARTIAL)
        try:
            partial.unlink(missing_ok=True)
            yield partial
            partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield an open file. Its content replaces `path` if the block ends without an error.

    While the work goes on, the content is in a file that the system deletes even if Bingli is
    killed. A target that cannot be written fails before the work. Only its owner can read a
    `private` file.
    """
    with writing(path):
        if path.exists() and not path.is_file():
            raise Problem(_("Cannot write {path}: it is a folder or a device.", path=path))
    with building(path) as partial, TemporaryFile(dir=partial.parent) as draft:
        if path.exists():
            path.open("r+b").close()
        yield cast(BinaryIO, draft)
        draft.seek(0)
        with partial.open("wb") as file:
            if private:
                partial.chmod(0o600)
            elif path.exists():
                shutil.copymode(path, partial)
            shutil.copyfileobj(draft, file)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder, which is renamed to `path` if the block ends without an error."""
    with claiming(path), writing(path):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise Problem(_("{path} exists already. Choose another name.", path=path))
        partial = _hidden(target := path.resolve(), PARTIAL)
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            yield partial
            if target.exists():
                target.rmdir()
            partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
