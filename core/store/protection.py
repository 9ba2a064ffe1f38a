"""Whole-file operations on a closed project: its password, and going back to a backup."""

import os
import shutil
from contextlib import closing
from pathlib import Path

from bingli.annotation.problems import Problem
from bingli.core.runtime.files import building
from bingli.core.store import backups
from bingli.core.store.database import Database
from bingli.core.store.project import sole_writer


def change_password(project: Path, old: str, new: str) -> list[Path]:
    """Change the password of the project and its backups. Return the backups that kept the old."""
    with sole_writer(project):
        _rewrite(project, old, new)
        left = []
        for backup in backups.listed(project):
            try:
                _rewrite(backup, old, new)
            except Problem:
                left.append(backup)
        return left


def _rewrite(path: Path, old: str, new: str) -> None:
    with building(path) as partial:
        partial.touch()
        shutil.copymode(path, partial)
        with closing(Database(path, password=old)) as database:
            database.revision()
            database.export_to(partial, new)
        os.utime(partial, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))


def restore(project: Path, backup: Path) -> None:
    with sole_writer(project):
        backups.put_back(project, backup)
