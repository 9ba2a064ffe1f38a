import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from sqlalchemy import Engine, event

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


def rows(path):
    """Everything in the file, once SQLite has rolled back any unfinished transaction."""
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    """An upgraded project, and its files as a kill before each statement would leave them."""
    folder, moments = tmp_path_factory.mktemp("upgrade"), []
    path = Path(shutil.copy(FIRST, folder / "project"))

    def copy_files(connection, *_arguments):
        # With so small a cache, unfinished changes reach the file at once.
        connection.connection.driver_connection.execute("PRAGMA cache_size=1")
        (moment := folder / str(len(moments))).mkdir()
        for file in (path, *folder.glob("project-journal")):
            shutil.copy(file, moment)
        moments.append(moment / "project")

    event.listen(Engine, "before_cursor_execute", copy_files)
    try:
        Project(path).close()
    finally:
        event.remove(Engine, "before_cursor_execute", copy_files)
    return path, moments


def test_at_every_statement_the_file_is_wholly_old_or_wholly_new(upgrade, tmp_path):
    upgraded, moments = upgrade
    half_written = [each for each in moments if each.read_bytes() != FIRST.read_bytes()]
    old, new = rows(shutil.copy(FIRST, tmp_path)), rows(upgraded)
    found = {each: rows(each) for each in moments}
    assert all(each in (old, new) for each in found.values())
    assert sum(found[each] == old for each in half_written) > 20


@pytest.mark.parametrize("seed", range(3))
def test_killing_the_upgrade_at_a_random_statement_loses_nothing(upgrade, tmp_path, seed):
    upgraded, moments = upgrade
    killed, statement = Path(shutil.copy(FIRST, tmp_path)), Random(seed).randrange(len(moments))
    assert subprocess.run([sys.executable, "-c", KILLED, killed, str(statement)]).returncode == 9
    assert content(killed) == content(upgraded)
