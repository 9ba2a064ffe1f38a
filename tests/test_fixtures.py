"""What each released version stored must open whole in this one."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from bingli.core.extraction.pipeline import Pipeline
from bingli.core.models.loading import load_extractor
from bingli.core.operations.study import OpenStudy
from bingli.core.review import tasks
from bingli.core.store.project import Project
from tests.core.study.support import shown
from tests.support import mentions
from tests.tiny import NOTES, RELATED


@pytest.fixture
def first(tmp_path):
    return shutil.copytree(Path(__file__).with_name("fixtures") / "0001", tmp_path / "0001")


def test_a_project_and_a_task(first):
    with Project(first / "project.bingli") as project:
        entry = project.entry(project.gold, 1)
        assert (mentions(entry.record), entry.record.patient) == ([("咳嗽", "Sym")], "0000")
        assert (entry.remarks.comment, entry.remarks.rejected) == ("核对", NOTES[0].spans[1:])
        [listed] = project.studies.listed()
        table = OpenStudy.of_run(project, listed.runs[-1]).table
        [cells] = table.columns.values()
        assert [cells.cell(row).value for row in range(5)] == [1, 0, 9, 9, 9]
        assert [row for row in range(5) if cells.cell(row).corrected] == [1]
        assert table.study.terms[0].code == "I10"

        assert tasks.merge(project, first / "task.bingli-task", "fixture").taken == 1
        [record] = project.finished(project.layer("A"))
        assert (mentions(record), record.spans[0].assertion) == ([("胸痛", "Sym")], "absent")

        assert project.schema().current_name("Abn") == "Sym"
        for _step in range(2):
            project.step(project.gold, "undo")
        assert project.schema().current_name("Abn") == "Abn"
        assert [each.spans for each in project.finished(project.gold)] == [
            n.spans for n in NOTES[:3]
        ]


@pytest.mark.parametrize(
    ("name", "int8"), [("bert", True), ("bert", False), ("quick", True), ("llm", True)]
)
def test_a_model(first, name, int8):
    found = load_extractor(first / name, int8=int8).extract(note.text for note in NOTES)
    assert list(found) == [list(note.spans) for note in NOTES]


@pytest.fixture
def second(tmp_path):
    return shutil.copytree(Path(__file__).with_name("fixtures") / "0002", tmp_path / "0002")


def test_a_project_and_a_task_of_the_second_format(second):
    with Project(second / "project.bingli") as project:
        project.step(project.gold, "undo")
        record = project.entry(project.gold, 1).record
        assert record.labelling == replace(RELATED[0], labels={"文书类型": "病程"}).labelling
        assert tasks.merge(project, second / "task.bingli-task", "fixture").taken == 1
        [merged] = project.finished(project.layer("A"))
        assert merged.labelling == RELATED[1].labelling

        [listed] = project.studies.listed()
        table = OpenStudy.of_run(project, listed.runs[-1]).table
        assert shown(table, "首次手术日期")[0] == "2019-03-07"
        operated, other = project.finished(listed.runs[-1])
        assert (operated.spans[0].code, other.observations[0].value) == ("I10", 96)


@pytest.mark.parametrize("int8", [True, False])
def test_a_model_with_relations_and_attributes(second, int8):
    pipeline = Pipeline(load_extractor(second / "bert", int8=int8), [])
    assert [each.labelling for each in pipeline.read(RELATED)] == [r.labelling for r in RELATED]
