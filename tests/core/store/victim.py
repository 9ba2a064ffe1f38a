"""Works on a project until it is killed, and prints each step once it is done."""

from itertools import count

from alembic import command
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.review import tasks
from bingli.core.store import project as store
from bingli.core.store.project import Project
from tests.support import set_spans

BATCH = 450


def rebuild(config, _revision):
    """What a later migration would do at worst: rebuild the tables that own the labels."""
    operations = Operations(MigrationContext.configure(config.attributes["connection"]))
    for table in ("records", "annotations", "spans"):
        with operations.batch_alter_table(table, recreate="always"):
            pass


def work(kind, path, report):
    if kind == "migration":
        command.upgrade, store.REVISION = rebuild, "next"
        while True:
            Project(path).close()
            report.send(0)
    project = Project(path)
    for step in count(1):
        if kind == "labelling":
            set_spans(project, 1, [Span(step % 900, 901, "Sym")])
        elif kind == "import":
            project.import_records(
                (Record(f"{step} {n}", (Span(0, 1, "Sym"),)) for n in range(BATCH)), "a"
            )
        else:
            tasks.merge(project, path.with_name(f"{min(step, 3)}.bingli-task"))
        report.send(step)
