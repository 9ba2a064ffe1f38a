"""A project with a damaged page or text is called damaged, and its backup is offered."""

import pytest
from typer.testing import CliRunner

from bingli.annotation.records import Record
from bingli.core.cli.app import app
from bingli.core.store.database import Damaged
from bingli.core.store.project import Project

NOTE = "发热三天。" * 2000 + "末句"
DAMAGE = {
    "text that is no UTF-8": ("末句".encode(), b"\xff" * 6),
    "text that has changed": ("末句".encode(), "别字".encode()),
    "text that is zeros": ("末句".encode(), bytes(6)),
    "columns that are no JSON": ('{"科室"'.encode(), '("科室"'.encode()),
    "columns that are no UTF-8": ("内科".encode(), b"\xff" * 6),
}


@pytest.fixture
def backup(project):
    project.import_records([Record(NOTE, (), meta={"科室": "内科", "值": float("nan")})], "a")
    made = project.back_up()
    project.close()
    return made


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_named_when_it_is_read_and_never_backed_up(project, backup, kind):
    project.path.write_bytes(project.path.read_bytes().replace(*DAMAGE[kind]))
    with Project(project.path) as damaged:
        for use in (lambda: damaged.entry(damaged.gold, 1), damaged.verify, damaged.back_up):
            with pytest.raises(Damaged, match="it is damaged"):
                use()


def test_a_command_names_the_backup_whichever_page_is_damaged(project, backup, tmp_path):
    whole = project.path.read_bytes()
    for start in range(0, len(whole), 3 * 4096):
        project.path.write_bytes(whole[:start] + b"\xff" * 4096 + whole[start + 4096 :])
        result = CliRunner().invoke(app, ["export", str(project.path), "-o", f"{tmp_path}/a.bio"])
        assert (result.exit_code, "it is damaged" in result.output) == (1, True)
        assert backup.name in result.output
