import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bingli.core.store.project import Project

FIRST = Path(__file__).parents[2] / "fixtures/0001/project.bingli"

# Opens a project, and dies without any tidying just before the given SQL statement.
KILLED = """
import itertools, os, pathlib, sys
from sqlalchemy import Engine, event
from bingli.core.store.project import Project

numbers = itertools.count()

@event.listens_for(Engine, "before_cursor_execute")
def die(connection, *_arguments):
    if (number := next(numbers)) == 0:
        connection.connection.driver_connection.execute("PRAGMA cache_size=1")
    if number == int(sys.argv[2]):
        os._exit(9)

Project(pathlib.Path(sys.argv[1]))
"""


def content(path):
    with Project(path) as project:
        ids = project.find(project.gold)
        entries = [list(project.entries(layer, ids)) for layer in project.layers()]
        said = [(entry, entry.record.labelling) for layer in entries for entry in layer]
        return project.schema(), said, project.can_undo(project.gold)


@pytest.mark.parametrize("statement", [14, 27, 38, 50])
def test_killing_the_upgrade_loses_nothing(tmp_path, statement):
    whole, killed = (Path(shutil.copy(FIRST, tmp_path / name)) for name in ("a", "b"))
    assert subprocess.run([sys.executable, "-c", KILLED, killed, str(statement)]).returncode == 9
    with closing(sqlite3.connect(killed)) as left:
        assert left.execute("SELECT version_num FROM alembic_version").fetchone() == ("0001",)
    assert content(killed) == content(whole)
