import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from bingli.annotation.definitions import RelationType, named
from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.schema import EntityType, Schema, SchemaEdit
from bingli.annotation.schema_changes import Renaming
from bingli.core.review import tasks
from bingli.core.review.handout import Handout
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.store.values import Query, Status


def note():
    record = marked("左[肺癌|Dis|present|side=左]，予[顺铂|Med|dose=40mg]，右[肺炎|Dis|side=右]")
    return record.with_labelling(
        Labelling(record.spans, [Relation(2, 1, "treats")], {"文书": "病程"})
    )


@pytest.fixture
def filled(project):
    project.import_records([note(), marked("[咳嗽|Sym|absent]")], "a")
    return project


def stored(project, layer=None, id_=1):
    return project.entry(layer or project.gold, id_).record.labelling


def change(project, **parts):
    schema = project.schema()
    types = [(kind.name, kind) for kind in schema.types]
    project.edit_schema(SchemaEdit(types, {}, schema.guideline, replace(schema, **parts)))


def rename_and_remove(project):
    """The side is renamed, 左 with it, and 右 and the dose go. The relation is renamed."""
    schema = project.schema()
    assertion, side, _dose = schema.attributes
    left = replace(named(side.values, "左"), name="left")
    change(
        project,
        attributes=(assertion, replace(side, name="侧别", values=(left,))),
        relations=(replace(schema.relations[0], name="治疗"),),
        labels=(),
    )


def test_an_import_defines_what_it_uses_and_says_so(project):
    assert project.import_records([note()], "a").new_definitions == [
        "side",
        "dose",
        "文书",
        "treats",
    ]
    schema = project.schema()
    _assertion, side, dose = schema.attributes
    assert ({value.name for value in side.values}, side.types) == ({"左", "右"}, ("Dis",))
    assert (dose.values, dose.types) == ((), ("Med",))
    assert schema.relations == (RelationType("treats", ("Med",), ("Dis",), key="1"),)
    keys = [dose.key, *(value.key for kind in (side, *schema.labels) for value in kind.values)]
    assert len(set(filter(None, keys))) == 4

    more = project.import_records([marked("双[腿痛|Sym|side=双]")], "b")
    assert more.new_definitions == ["side=双"]
    assert project.schema().attributes[1].types == ("Dis", "Sym")


def test_neither_predictions_nor_words_from_a_note_enter_the_schema(project):
    project.import_records([replace(note(), model="m")], "a")
    assert project.schema().attributes == Schema().attributes
    project.import_records([marked("欧阳明医师行[胃镜|Test|术者=欧阳明]")], "b")
    assert project.schema().attributes[1].values == ()


def test_labels_follow_a_renaming_and_come_back_with_undo(filled):
    before = filled.schema()
    rename_and_remove(filled)
    after = stored(filled)
    assert [span.all_attributes for span in after.spans] == [
        {"assertion": "present", "侧别": "left"},
        {},
        {},
    ]
    assert ([each.type for each in after.relations], after.labels) == (["治疗"], {})
    assert named(filled.schema().attributes, "side").name == "侧别"
    renaming = Renaming(before, filled.schema())
    filled.step(filled.gold, "undo")
    assert (filled.schema(), stored(filled)) == (before, note().labelling)
    assert renaming.count(filled.label_counts()) == (3, 2)
    filled.step(filled.gold, "redo")
    assert stored(filled) == after


def test_two_values_can_swap_names(filled):
    assertion, side, dose = filled.schema().attributes
    a, b = side.values
    swapped = replace(side, values=(replace(a, name=b.name), replace(b, name=a.name)))
    change(filled, attributes=(assertion, swapped, dose))
    assert [span.attributes.get("side") for span in stored(filled).spans] == ["右", None, "左"]


def test_undo_leaves_what_a_later_import_defined(project):
    change(project, relations=(RelationType("near"),))
    project.import_records([note()], "a")
    project.step(project.gold, "undo")
    assert [kind.name for kind in project.schema().relations] == ["treats"]


def test_definitions_follow_their_entity_types(filled):
    types = filled.schema().types
    kept = [(t.name, replace(t, name=t.name + "2")) for t in types if t.name != "Dis"]
    filled.edit_schema(SchemaEdit(kept, {"Dis": "Sym"}, ""))
    assert filled.schema().relations_between("Med2", "Sym2")
    assert [kind.name for kind in filled.schema().attributes_of("Sym2")] == ["assertion", "side"]
    assert len(stored(filled).relations) == 1


def test_a_task_has_the_definitions_and_its_labels_follow_later_changes(filled, tmp_path):
    filled.import_records([Record(note().text + "。")], "b")
    [path] = tasks.hand_out(filled, Handout(["甲"], 1, masks=False), tmp_path, SILENT)
    with Project(path) as task:
        assert task.schema() == filled.schema()
        said = note().labelling
        task.edit(
            task.gold, "label", [1], lambda e: replace(e.with_labelling(said), status=Status.DONE)
        )
    rename_and_remove(filled)
    assert tasks.merge(filled, path).removed_details == 3
    assert stored(filled, filled.layer("甲"), 3) == stored(filled)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        (Query(relation="treats"), [1]),
        (Query(relation="near"), []),
        (Query(attribute=("side", "")), [1]),
        (Query(attribute=("side", "双")), []),
        (Query(attribute=("side", "左"), type="Med"), []),
        (Query(attribute=("assertion", "absent")), [2]),
        (Query(label=("文书", "病程")), [1]),
        (Query("dose:40"), [1]),
        (Query("side:40"), []),
        (Query("病程"), [1]),
    ],
)
def test_records_are_found_by_their_details(filled, query, found):
    assert filled.find(filled.gold, query) == found


def test_a_type_keeps_the_key_r_until_there_are_relations(tmp_path):
    with Project.create(tmp_path / "a.bingli", Schema((EntityType("A", key="R"),))) as project:
        assert project.schema()["A"].key == "R"
        change(project, relations=(RelationType("near"),))
        assert project.schema()["A"].key == "1"


def test_attributes_in_a_released_project_are_defined(tmp_path):
    path = shutil.copy(Path(__file__).parents[2] / "fixtures/0001/project.bingli", tmp_path)
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("UPDATE spans SET extra = ?", [json.dumps({"attributes": {"Sure": "true"}})])
    with Project(Path(path)) as project:
        assert [kind.name for kind in project.schema().attributes] == ["assertion", "Sure"]
