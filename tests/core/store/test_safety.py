"""Nothing that was shown as done is lost, whatever happens."""

import errno
import multiprocessing
import os
import shutil
import time
from contextlib import closing, suppress
from random import Random

import pytest

from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.review import tasks
from bingli.core.review.handout import Handout
from bingli.core.runtime.progress import SILENT
from bingli.core.store import backups
from bingli.core.store import project as store
from bingli.core.store.database import Damaged, Database
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from tests.core.store import victim
from tests.support import set_spans

RECORDS = 60


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A project, and its task at three stages, with one, two and three labels in each record."""
    folder = tmp_path_factory.mktemp("prepared")
    with Project.create(folder / "a.bingli", built_in("cemr")) as project:
        project.import_records([Record(f"{n:01000}") for n in range(RECORDS)], "test")
        [path] = tasks.hand_out(project, Handout(["甲"], RECORDS, masks=False), folder, SILENT)
        set_spans(project, 1, [Span(0, 901, "Sym")])
    for stage in (1, 2, 3):
        spans = [Span(at, at + 1, "Dis") for at in range(stage)]
        with Project(path) as task:
            task.edit(task.gold, "label", task.find(task.gold), lambda e, s=spans: e.with_spans(s))
        shutil.copy(path, folder / f"{stage}.bingli-task")
    return folder


def killed(kind, path, random):
    """The last step that was reported before a kill at a random moment."""
    context = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
    context.set_forkserver_preload([victim.__name__])
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=victim.work, args=(kind, path, theirs))
    process.start()
    theirs.close()
    with ours:
        last = ours.recv()
        time.sleep(random.uniform(0, 0.2))
        process.kill()
        process.join()
        with suppress(EOFError, OSError):
            while True:
                last = ours.recv()
    return last


@pytest.mark.parametrize("kind", ["labelling", "import", "merge", "migration"])
def test_twenty_five_kills(prepared, tmp_path, kind):
    random = Random(kind)
    for attempt in range(25):
        path = shutil.copytree(prepared, tmp_path / str(attempt)) / "a.bingli"
        shown = killed(kind, path, random)
        with Project(path) as project:
            [label] = project.entry(project.gold, 1).record.spans
            added = len(project.find(project.gold)) - RECORDS
            layer = project.layer("甲")
            merged = {
                len(e.record.spans or ()) for e in project.entries(layer, project.members(layer))
            }
            assert project.count(project.gold, Status.DONE) == added
            project._database.verify()
        assert len(merged) == 1
        steps = {"labelling": label.start, "import": added / victim.BATCH, "merge": merged.pop()}
        done = min(shown, 3) if kind == "merge" else shown
        assert steps.pop(kind, 0) in (done, done + 1)
        assert not any(steps.values())
        shutil.rmtree(path.parent)


def test_a_backup_comes_before_a_migration(project, monkeypatch):
    project.close()
    before = project.path.read_bytes()
    monkeypatch.setattr(store, "REVISION", "next")
    Project(project.path).close()
    [backup] = backups.listed(project.path)
    assert (backup.stem.endswith("before-upgrade"), backup.read_bytes()) == (True, before)


def test_backups_rotate_and_keep_earlier_days(project):
    assert project.back_up()
    assert project.back_up() is None
    for day in range(1, 8):
        shutil.copy(
            project.path, backups.folder_of(project.path) / f"2020-01-0{day}_120000-00.bingli"
        )
    made = [backups.make(project._database) for _time in range(5)]
    kept = backups.listed(project.path)
    assert kept[:4] == made[:0:-1]
    assert [path.name[:10] for path in kept[4:]] == ["2020-01-07", "2020-01-06", "2020-01-05"]


def test_a_damaged_project_is_not_backed_up(project):
    project.import_records([Record("热" * 9000)], "test")
    project.close()
    content = project.path.read_bytes()
    project.path.write_bytes(content[:-16384] + bytes(16384))
    with closing(Database(project.path)) as database, pytest.raises(Damaged):
        backups.make(database)
    assert backups.listed(project.path) == []


def test_a_read_only_folder_is_named(project, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OSError(errno.EROFS, "read-only")

    project.close()
    monkeypatch.setattr(store.FileLock, "acquire", refuse)
    with pytest.raises(Problem, match="the disk is read-only"):
        Project(project.path)
    with Project(project.path, read_only=True) as reader:
        assert reader.find(reader.gold) == []
