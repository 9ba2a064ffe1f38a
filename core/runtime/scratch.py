"""The folders in which Bingli keeps files that belong to no project."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from platformdirs import user_data_path

from bingli.annotation.problems import writing


def home() -> Path:
    """Return the user's data folder, which no cloud drive or roaming profile copies."""
    given = os.environ.get("BINGLI_HOME")
    folder = Path(given) if given else user_data_path("Bingli", appauthor=False)
    with writing(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def private_temporary_files() -> Iterator[None]:
    """Put temporary files, openpyxl's included, in a private folder, as they hold patients' text.

    Each process locks its own folder. A folder that is not locked was left by a crash, and is
    deleted.
    """
    root = home() / "temporary"
    ours = root / uuid4().hex
    with writing(root):
        root.mkdir(mode=0o700, exist_ok=True)
        for folder in filter(Path.is_dir, root.iterdir()):
            _delete_if_unlocked(folder)
        lock = FileLock(f"{ours}.lock")
        lock.acquire()
        ours.mkdir()
    before, tempfile.tempdir = tempfile.tempdir, str(ours)
    try:
        yield
    finally:
        tempfile.tempdir = before
        lock.release()
        _delete_if_unlocked(ours)


def _delete_if_unlocked(folder: Path) -> None:
    lock = Path(f"{folder}.lock")
    # filelock's Timeout is also an OSError. It means that the folder's process is still running.
    with suppress(OSError):
        with FileLock(lock, timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
        lock.unlink(missing_ok=True)
