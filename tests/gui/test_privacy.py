"""Erasing from the window, and what it does about a damaged project."""

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.gui import opening
from tests.support import write


def test_a_person_masks_a_selection_everywhere_and_then_deletes_the_record(person, project):
    project.import_records([marked("石头娃代诉[发热|Sym]"), Record("已告知石头娃", ())], "a")
    page = person.open(project)
    person.drag(page.view, 0, 3)
    person.press("Ctrl+M")
    person.wait()
    assert "Places in the notes: 2" in person.told.pop()
    assert (page.view.text, len(page.entry.record.spans)) == ("***代诉发热", 1)

    page.erasing.delete.trigger()
    person.wait()
    assert "cannot be undone" in person.told.pop()
    assert (page.view.text, list(page.records.ids)) == ("已告知***", [2])

    page.erasing.delete.trigger()
    person.wait()
    person.told.pop()
    assert (page.entry, page.isEnabled()) == (None, True)
    for other in ("review", "extract", "errors"):
        person.go_to(other)
    person.wait()
    files = [path for path in project.path.parent.rglob("*.bingli") if path.is_file()]
    assert len(files) == 2
    assert not any("已告知".encode() in path.read_bytes() for path in files)


def test_deidentifying_into_a_project_with_raw_records_is_refused(person, project, tmp_path):
    project.import_records([Record("发热", ())], "a")
    page = person.open(project)
    person.choose(write(tmp_path / "a.txt", "咳嗽"))
    page.hidden_import.act()
    assert "not de-identified" in person.told.pop()


def damage_last_note(project):
    project.import_records([Record(f"第{number}次发热", ()) for number in range(30)], "a")
    project.back_up()
    project.close()
    project.path.write_bytes(project.path.read_bytes().replace("第29次".encode(), b"\xff" * 8))


def last_note(person):
    project = person.window.workspace.project
    return project.entry(project.gold, 30).record.text


def test_a_damaged_note_is_found_on_opening_and_the_backup_is_offered(person, project):
    damage_last_note(project)
    person.open(project)
    assert last_note(person) == "第29次发热"


def test_damage_in_a_large_project_is_found_by_its_backup(person, project, monkeypatch):
    monkeypatch.setattr(opening, "FULL_CHECK_BYTES", 0)
    damage_last_note(project)
    person.window.open_project(project.path)
    damaged = person.window.workspace
    person.qtbot.waitUntil(lambda: person.window.workspace not in (damaged, None), timeout=60_000)
    assert last_note(person) == "第29次发热"
