import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.store import database, tables
from bingli.core.store.project import Project
from bingli.core.store.values import Query, Remarks, Status
from tests.support import set_spans, set_status, write
from tests.tiny import NOTES

FEVER = Span(0, 2, "Sym")


@pytest.fixture
def note(project):
    return project.import_records([Record("发热伴咳嗽")], "test").record_ids[0]


def state(project, note):
    entry = project.entry(project.gold, note)
    return entry.status, entry.record.spans


def test_the_migrations_give_the_declared_tables(project):
    assert ScriptDirectory(str(database.MIGRATIONS)).get_current_head() == database.REVISION
    with closing(database.Database(project.path)) as opened, opened.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_copy_of_an_open_project_has_every_edit(project, note, tmp_path):
    set_spans(project, note, [FEVER])
    with Project(shutil.copy(project.path, tmp_path / "copy.bingli")) as copy:
        assert state(copy, note) == (Status.STARTED, (FEVER,))


def test_undo_and_redo_survive_a_restart(project, note):
    set_spans(project, note, [FEVER])
    set_status(project, note, Status.DONE)
    project.close()
    with Project(project.path) as again:
        seen = []
        for stack in ("undo", "undo", "redo", "redo"):
            assert again.step(again.gold, stack).only_record == note
            seen.append(state(again, note))
        started = (Status.STARTED, (FEVER,))
        assert seen == [started, (Status.NEW, None), started, (Status.DONE, (FEVER,))]
        assert again.step(again.gold, "redo").only_record is None
        assert again.entry(again.gold, note).revision == 6


def test_a_new_edit_ends_redo(project, note):
    set_spans(project, note, [FEVER])
    project.step(project.gold, "undo")
    set_status(project, note, Status.DONE)
    assert not project.can_redo(project.gold)


def test_only_finished_records_are_corpus_even_with_no_entities(project, note):
    [other] = project.import_records([Record("一般可")], "test").record_ids
    set_spans(project, note, [FEVER])
    set_status(project, other, Status.DONE)
    assert [(r.text, r.spans) for r in project.finished(project.gold)] == [("一般可", ())]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("热", [1]),
        ("ct", [3]),
        ("%", []),
        ("'", []),
        ("0012", [6]),
        ("住院号", []),
        ("住院号：001", [6]),
        ("年龄:001", []),
    ],
)
def test_search(project, query, found):
    project.import_records([*NOTES, Record("可", meta={"住院号": "0012"})], "test")
    assert project.find(project.gold, Query(query)) == found


def test_a_second_writer_is_refused_but_a_reader_is_not(project, note):
    with pytest.raises(Problem, match="open in another copy"):
        Project(project.path)
    with Project(project.path, read_only=True) as reader:
        assert reader.find(reader.gold) == [note]


def test_a_newer_project_is_refused_by_name(project):
    project.close()
    with closing(sqlite3.connect(project.path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Problem, match="newer Bingli"):
        Project(project.path)


@pytest.mark.parametrize("content", ["", "住院号,主诉\n" * 99])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    path = write(tmp_path / "a.bingli", content)
    with pytest.raises(Problem, match="not a Bingli project"):
        Project(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == content.encode()


def test_a_full_disk_loses_nothing(project, note):
    with project._database.transaction() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count=1")
    with pytest.raises(Problem, match="the disk is full"):
        project.import_records([Record("长" * 100_000)], "test")
    assert project.find(project.gold) == [note]


def test_undoing_a_flag_spares_labels_imported_since(project, note):
    project.edit(project.gold, "comment", [note], lambda e: replace(e, remarks=Remarks(True)))
    project.import_records([Record("发热伴咳嗽", (FEVER,))], "labels")
    project.step(project.gold, "undo")
    assert state(project, note) == (Status.DONE, (FEVER,))
