"""Copies of a project, in a folder beside it. They are its bytes, so its password covers them."""

import os
import shutil
from contextlib import closing
from datetime import datetime
from pathlib import Path

from bingli.annotation.problems import writing
from bingli.core.runtime.files import building, replacing
from bingli.core.store.database import Database

LATEST, DAYS = 3, 4
UPGRADE, REPLACED = "before-upgrade", "replaced"


class _Spoiled(Exception):
    pass


def folder_of(project: Path) -> Path:
    return project.with_name(f"{project.name}.backups")


def listed(project: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder_of(project).glob("[0-9]*.bingli"), reverse=True)


def is_due(project: Path) -> bool:
    newest = [each for each in listed(project) if not each.stem.endswith(REPLACED)][:1]
    return not newest or newest[0].stat().st_mtime_ns < project.stat().st_mtime_ns


def _free_name(project: Path, reason: str) -> Path:
    with writing(folder_of(project)):
        folder_of(project).mkdir(mode=0o700, exist_ok=True)
    stamp = f"{datetime.now():%Y-%m-%d_%H%M%S}"
    same = (
        int(each.name[len(stamp) + 1 :][:2])
        for each in listed(project)
        if each.name.startswith(stamp)
    )
    number = max(same, default=-1) + 1
    return folder_of(project) / f"{stamp}-{number:02}{'_' * bool(reason)}{reason}.bingli"


def make(database: Database, reason: str = "") -> Path | None:
    """None if the project changed meanwhile. A damaged copy never pushes out a sound one."""
    path = _free_name(database.path, reason)
    try:
        with building(path) as partial:
            with partial.open("wb") as file:
                if not database.copy_to(file):
                    raise _Spoiled
                file.flush()
                os.fsync(file.fileno())
            with closing(Database(partial, database.path, database.password)) as copy:
                copy.verify()
    except _Spoiled:
        return None
    routine = [each for each in listed(database.path) if each.stem[-1].isdigit()]
    last_of_day = {each.name[:10]: each for each in reversed(routine[LATEST:])}
    for old in set(routine[LATEST:]) - set(sorted(last_of_day.values())[-DAYS:]):
        with writing(old):
            old.unlink()
    return path


def put_back(project: Path, backup: Path) -> None:
    """The project must be closed. What it held goes among the backups."""
    journal = project.with_name(f"{project.name}-journal")
    with replacing(project) as file, backup.open("rb") as source:
        shutil.copyfileobj(source, file)
        if project.exists():
            shutil.copyfile(project, _free_name(project, REPLACED))
        # It belongs to the file that is going.
        journal.unlink(missing_ok=True)
