import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bingli.annotation import editing
from bingli.annotation.formats import jsonl
from bingli.annotation.formats.collecting import LabelReport
from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.annotation.roles import Role
from bingli.annotation.schema import SchemaEdit
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.review import tasks
from bingli.core.review.handout import Handout
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from tests.support import read, set_spans, write

LINE = {
    "text": "口服希罗达1.5g",
    "labels": {"文书类型": "病程"},
    "entities": [
        {"start": 5, "end": 9, "type": "Dose"},
        {"start": 2, "end": 5, "type": "Med", "name": "卡培他滨", "attributes": {"route": "po"}},
    ],
    "relations": [{"head": 1, "tail": 0, "type": "dose"}],
}


def imported(project, tmp_path):
    [record] = read(write(tmp_path / "a.jsonl", json.dumps(LINE)))
    project.import_records([record], "a")
    return record.labelling


def stored(project, layer=None):
    return project.entry(layer or project.gold, 1).record


def test_attributes_relations_and_labels_go_in_and_out(project, tmp_path):
    assert imported(project, tmp_path) == stored(project).labelling
    written = jsonl.item(stored(project))
    assert written["relations"] == [{"head": 0, "tail": 1, "type": "dose"}]
    assert (written["labels"], written["entities"][0]["attributes"]) == (
        LINE["labels"],
        {"route": "po"},
    )


def test_a_relation_follows_an_edited_span_and_comes_back_with_a_deleted_one(project, tmp_path):
    before = imported(project, tmp_path)
    drug, dose = stored(project).spans
    set_spans(project, 1, editing.put([drug, dose], longer := replace(drug, start=0), drug))
    assert stored(project).labelling.links() == {(longer, dose, "dose")}
    set_spans(project, 1, [longer])
    assert stored(project).relations == ()
    for _step in range(2):
        project.step(project.gold, "undo")
    assert stored(project).labelling == before


def test_an_edit_of_only_a_free_key_or_a_label_is_kept_and_can_be_undone(project, tmp_path):
    before = imported(project, tmp_path)
    spans = [replace(span, extra={"note": "核对"}) for span in stored(project).spans]
    set_spans(project, 1, spans)
    assert stored(project).spans[0].extra == {"note": "核对"}
    relabelled = Labelling(spans, (), {"文书类型": "医嘱"})
    changes = project.edit(
        project.gold, "label", [1], lambda entry: entry.with_labelling(relabelled)
    )
    assert (changes.only_record, stored(project).labelling) == (1, relabelled)
    for _step in range(2):
        project.step(project.gold, "undo")
    assert stored(project).labelling == before


def test_they_come_back_from_a_task(project, tmp_path):
    project.import_records([replace(marked(LINE["text"]), spans=None)], "a")
    [path] = tasks.hand_out(project, Handout(["甲"], 1, masks=False), tmp_path, SILENT)
    spans = Labelling(marked("口服[希罗达|Med|route=po][1.5g|Tre]").spans).spans
    said = Labelling(spans, [Relation(spans[0].id, spans[1].id, "dose")], LINE["labels"])
    with Project(path) as task:
        task.edit(
            task.gold, "label", [1], lambda e: replace(e.with_labelling(said), status=Status.DONE)
        )
    tasks.merge(project, path)
    assert stored(project, project.layer("甲")).labelling == said


def test_renaming_a_type_changes_no_result(project):
    project.import_records([marked("未行[CT|Test]，[血红蛋白|Test]96g/L")], "a")
    types = project.schema().types
    renamed = [(t.name, replace(t, name="项目") if t.name == "Test" else t) for t in types]
    project.edit_schema(SchemaEdit(renamed, {}, ""))
    exported = jsonl.parse(jsonl.item(stored(project)), SILENT.note, LabelReport())
    for record in Pipeline(None).read([stored(project), exported]):
        assert (record.spans[0].type, record.spans[0].assertion) == ("项目", "absent")
        assert [each.value for each in record.observations] == [96]


def test_what_the_first_format_kept_under_free_keys_survives(tmp_path):
    path = shutil.copy(Path(__file__).parents[2] / "fixtures/0001/project.bingli", tmp_path)
    relations = [{"head": 0, "tail": 1, "type": "x"}]
    with closing(sqlite3.connect(path)) as old, old:
        keys = {"attributes": {"Sure": "true"}, "cue": "无…", "relations": ["R1"]}
        old.execute("UPDATE spans SET extra = ?", [json.dumps(keys)])
        old.execute("UPDATE records SET extra = ?", [json.dumps({"relations": relations})])
        old.execute(
            "UPDATE entity_types SET name = '项目', aliases = '[\"Test\"]' WHERE name = 'Test'"
        )
    with Project(Path(path)) as project:
        written = jsonl.item(stored(project))
        assert project.schema()["项目"].role is Role.TEST
    assert written["relations"] == relations
    assert {key: written["entities"][0][key] for key in keys} == keys


def test_an_edit_writes_only_the_span_that_it_changed(project, tmp_path):
    def rows():
        with closing(sqlite3.connect(project.path)) as connection:
            return connection.execute("SELECT id, start, cue FROM spans ORDER BY start").fetchall()

    imported(project, tmp_path)
    drug, dose = stored(project).spans
    before = rows()
    set_spans(project, 1, [replace(drug, assertion="past", cue="曾"), dose])
    assert [row[1:] for row in rows()] == [(2, "曾"), (5, "")]
    assert rows()[1] == before[1]
    assert stored(project).relations == (Relation(drug.id, dose.id, "dose"),)
