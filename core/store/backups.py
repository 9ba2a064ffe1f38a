"""Backups of a project, in a folder beside it. They are exact copies, so they keep its password."""

import os
import shutil
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from bingli.annotation.problems import writing
from bingli.core.runtime.files import PARTIAL, building, replacing
from bingli.core.store.database import Damaged, Database, Locked, is_encrypted

LATEST_KEPT, EARLIER_DAYS_KEPT = 3, 4
UPGRADE, REPLACED = "before-upgrade", "replaced"


class _ChangedMeanwhile(Exception):
    """The project was written to while it was being copied, so the copy is of no use."""


def folder_of(project: Path) -> Path:
    return project.with_name(f"{project.name}.backups")


def listed(project: Path) -> list[Path]:
    """The project's backups, with the newest first."""
    return sorted(folder_of(project).glob("[0-9]*.bingli"), reverse=True)


def latest(project: Path) -> Path | None:
    """The newest backup. A file that a restore replaced does not count, as it may be damaged."""
    return next((each for each in listed(project) if not each.stem.endswith(REPLACED)), None)


def is_due(project: Path) -> bool:
    newest = latest(project)
    return not newest or newest.stat().st_mtime_ns < project.stat().st_mtime_ns


def _free_name(project: Path, reason: str) -> Path:
    with writing(folder_of(project)):
        folder_of(project).mkdir(mode=0o700, exist_ok=True)
    stamp = f"{datetime.now():%Y-%m-%d_%H%M%S}-"
    same_second = (each.name for each in listed(project) if each.name.startswith(stamp))
    number = max((int(name.removeprefix(stamp)[:2]) for name in same_second), default=-1) + 1
    ending = f"_{reason}" if reason else ""
    return folder_of(project) / f"{stamp}{number:02}{ending}.bingli"


def make(database: Database, reason: str = "") -> Path | None:
    """Make a backup and check it. Give None if the project changed meanwhile.

    A damaged copy is not kept, so it never pushes out a sound one.
    """
    with database.backup_lock:
        path = _free_name(database.path, reason)
        try:
            _copy(database, path)
        except _ChangedMeanwhile:
            return None
        _remove_old(database.path)
    return path


def _copy(database: Database, path: Path) -> None:
    with building(path) as partial:
        with partial.open("wb") as file:
            if not database.copy_to(file):
                raise _ChangedMeanwhile
            file.flush()
            os.fsync(file.fileno())
        with closing(Database(partial, database.path, database.password)) as copy:
            copy.damage_listeners = database.damage_listeners
            copy.verify()


def _remove_old(project: Path) -> None:
    """Keep the latest few, the last of each of a few earlier days, and all with a named reason."""
    older = [each for each in listed(project) if each.stem[-1].isdigit()][LATEST_KEPT:]
    last_of_day = {each.name[:10]: each for each in reversed(older)}
    for old in set(older) - set(sorted(last_of_day.values())[-EARLIER_DAYS_KEPT:]):
        with writing(old):
            old.unlink()


def _opened(database: Database, backup: Path) -> closing[Database]:
    return closing(Database(backup, password=database.password if is_encrypted(backup) else ""))


def hold_records(database: Database) -> bool:
    """Whether any backup holds a record. An unreadable backup is assumed to hold one."""
    for path in listed(database.path):
        try:
            with _opened(database, path) as backup, backup.transaction() as connection:
                if connection.exec_driver_sql("SELECT 1 FROM records").first():
                    return True
        except (Damaged, Locked):
            return True
    return False


def clean(database: Database, erase: Callable[[Database], None]) -> list[Path]:
    """Apply `erase` to every backup, and keep everything else that it holds.

    A backup that is damaged or has another password cannot be cleaned. It is removed, and those
    that were removed are returned.
    """
    folder, removed = folder_of(database.path), []
    with writing(folder):
        # A copy that was being made when Bingli was killed.
        for unfinished in folder.glob(f".*{PARTIAL}*"):
            unfinished.unlink()
        for path in listed(database.path):
            made = path.stat()
            try:
                with _opened(database, path) as backup:
                    backup.revision()
                    erase(backup)
            except (Damaged, Locked):
                path.unlink()
                removed.append(path)
            else:
                os.utime(path, ns=(made.st_atime_ns, made.st_mtime_ns))
    return removed


def put_back(project: Path, backup: Path) -> None:
    """Replace the closed project by a backup. The replaced file becomes a backup itself."""
    journal = project.with_name(f"{project.name}-journal")
    with replacing(project) as file, backup.open("rb") as source:
        shutil.copyfileobj(source, file)
        if project.exists():
            shutil.copyfile(project, _free_name(project, REPLACED))
        # The journal belongs to the file that is being replaced.
        journal.unlink(missing_ok=True)
