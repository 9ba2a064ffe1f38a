"""Where Bingli keeps things outside projects."""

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
    """A folder of the user's that no cloud drive or roaming profile copies."""
    given = os.environ.get("BINGLI_HOME")
    folder = Path(given) if given else user_data_path("Bingli", appauthor=False)
    with writing(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def private_temporary_files() -> Iterator[None]:
    """Send temporary files, openpyxl's included, to a private folder: they hold patients' text.

    Each process locks its own, so any that is not locked was left by a crash and is swept away.
    """
    root = home() / "temporary"
    ours = root / uuid4().hex
    with writing(root):
        root.mkdir(mode=0o700, exist_ok=True)
        for folder in filter(Path.is_dir, root.iterdir()):
            _sweep(folder)
        lock = FileLock(f"{ours}.lock")
        lock.acquire()
        ours.mkdir()
    before, tempfile.tempdir = tempfile.tempdir, str(ours)
    try:
        yield
    finally:
        tempfile.tempdir = before
        lock.release()
        _sweep(ours)


def _sweep(folder: Path) -> None:
    lock = Path(f"{folder}.lock")
    # filelock's Timeout is an OSError too: the folder's owner is still running.
    with suppress(OSError):
        with FileLock(lock, timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
        lock.unlink(missing_ok=True)
