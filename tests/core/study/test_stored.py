import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from bingli.annotation.dates import Date
from bingli.core.models.loading import Shipped
from bingli.core.operations import study as studies
from bingli.core.operations.export import export_layer
from bingli.core.operations.extract import continue_run, project_extractor
from bingli.core.operations.study import OpenStudy
from bingli.core.privacy.gate import MASKED
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from bingli.core.study.cells import Code
from bingli.core.study.changes import Snapshot, compare_tables
from bingli.core.study.draft import VariableDraft
from tests.core.study.support import shown, variable
from tests.support import inputs, sheet, write_csv

JANUARY = [
    ["病案号", "姓名", "现病史"],
    ["A1", "赵建国", "有高血压。2019.3.6行胃癌根治术。"],
    ["A2", "钱秀兰", "否认高血压。"],
]


def finish(project, run):
    continue_run(project, run, project_extractor(project, Shipped.DICTIONARY, SILENT), SILENT)
    return OpenStudy.of_run(project, run)


def start(project, path, rows=JANUARY):
    files = inputs(write_csv(path, rows))
    return finish(project, studies.study_from_files(project, Shipped.DICTIONARY, files, SILENT)[0])


@pytest.fixture
def study(project, tmp_path):
    return start(project, tmp_path / "一月.csv")


def test_each_study_has_its_own_variables_and_corrections(project, study, tmp_path):
    study.correct(0, "高血压", Code.DENIED)
    other = start(project, tmp_path / "另一个.csv")
    other.change(replace(other.study, variables=(variable("甲", "乙"),)), "variables")
    assert [each.name for each in project.studies.listed()] == ["一月", "另一个"]
    assert shown(OpenStudy.of_run(project, study.run).table, "高血压") == ["0", "0"]
    assert project.studies.of_run(other.run).corrections == ()


def test_the_next_export_adds_only_its_new_notes_and_says_what_changed(project, study, tmp_path):
    study.correct(0, "首次手术日期", Date(2019, 3, 7))
    rows = [[*row, "已出院"] for row in JANUARY]
    rows += [["A2", "钱秀兰", "新诊断高血压。", ""], ["A3", "孙立", "头痛。", ""]]
    files = inputs(write_csv(tmp_path / "二月.csv", rows))
    run, _what = studies.add_export(project, study.run, Shipped.STARTER, files, SILENT)
    assert (project.count(run, Status.NEW), len(project.find(project.gold))) == (2, 4)
    after = finish(project, run).table
    changes = compare_tables(Snapshot.of(study.table), after)
    assert (changes.new_rows, changes.cells) == ([2], [(1, "高血压", Code.DENIED)])
    assert (changes.corrections, shown(after, "首次手术日期")[0]) == (1, "2019-03-07")
    assert after.notes(0)[0].record.meta["已出院"] == "已出院"


def test_every_edit_can_be_undone_and_redone_after_reopening(project, study):
    study.correct(0, "高血压", Code.DENIED)
    draft = VariableDraft(study.table)
    choice = draft.find("高血压")
    choice.variable = replace(choice.variable, name="HTN")
    study.change(draft.study(), "variables")
    study.withdraw(0, "HTN")
    study = OpenStudy.of_run(project, study.run)
    steps = [("undo", "HTN", "0"), ("undo", "高血压", "0"), ("undo", "高血压", "1")]
    for stack, name, cell in [*steps, ("redo", "高血压", "0")]:
        study.follow(project.studies.step(study.study.id, stack))
        assert shown(study.table, name)[0] == cell
    study.correct(1, "高血压", Code.YES)
    assert not project.studies.has_step(study.study.id, "redo")


@pytest.mark.parametrize(("keep", "cell"), [(True, "0"), (False, "1")])
def test_answers_from_an_earlier_definition_are_kept_or_withdrawn(study, keep, cell):
    study.correct(0, "高血压", Code.DENIED)
    study.change(replace(study.study, variables=(variable("高血压", "高血压"),)), "variables")
    assert shown(study.table, "高血压")[0] == "1?old answer"
    study.settle_outdated(["高血压"], keep=keep)
    assert shown(study.table, "高血压")[0] == cell


def test_a_masked_workbook_keeps_the_corrections_and_no_identifier(project, study, tmp_path):
    own = [
        variable("谁", "姓名", source="column", type="category"),
        variable("注", "胃", type="category"),
    ]
    study.change(replace(study.study, variables=(*study.table.variables, *own)), "variables")
    study.correct(0, "高血压", Code.DENIED)
    study.correct(0, "注", "问过赵建国")
    export_layer(project, study.run, book := tmp_path / "a.xlsx", None, SILENT, privacy=MASKED)
    assert sheet(book, "Findings")[0]["高血压"] == 0
    everything = str([sheet(book, name) for name in ("Findings", "Table 1", "Corrections")])
    assert not re.findall("赵建国|'A1'", everything)


def test_a_study_goes_with_its_last_run(project, study):
    study.correct(0, "高血压", Code.DENIED)
    second, _what = studies.extract_again(project, study.run, Shipped.DICTIONARY, SILENT)
    assert shown(finish(project, second).table, "高血压")[0] == "0"
    project.delete_run(second)
    assert [each.runs for each in project.studies.listed()] == [[study.run]]
    project.delete_run(study.run)
    assert project.studies.listed() == []
    assert "高血压".encode() not in project.path.read_bytes().replace(
        project.schema().guideline.encode(), b""
    )


def test_a_released_project_with_two_runs_and_no_definitions_is_one_study(tmp_path):
    path = shutil.copy(Path(__file__).parents[2] / "fixtures/0001/project.bingli", tmp_path)
    with closing(sqlite3.connect(path)) as old, old:
        [(findings,)] = old.execute("SELECT value FROM settings WHERE name = 'findings'")
        old.execute("DELETE FROM settings WHERE name = 'findings'")
        old.execute("UPDATE verdicts SET sampled = 1")
        old.execute(
            "INSERT INTO layers (uuid, created, kind, name, model, details) "
            "SELECT 'b', created, kind, 'later', model, details FROM layers WHERE kind = 'run'"
        )
    with Project(Path(path)) as project:
        [listed] = project.studies.listed()
        assert [run.name for run in listed.runs] == ["dictionary", "later"]
        study, name = OpenStudy.of_run(project, listed.runs[0]), json.loads(findings)[0]["name"]
        assert study.table.cell(1, name).corrected
        assert project.studies.read(listed.id).corrections[0].definition is not None
        export_layer(project, listed.runs[0], tmp_path / "a.xlsx", None, SILENT)
    assert "1 cells were drawn" in sheet(tmp_path / "a.xlsx", "Methods")[1]["Methods"]


@pytest.mark.parametrize(("large", "is_kept"), [(3, True), (2, False)])
def test_a_large_study_gets_its_models_memory(project, tmp_path, monkeypatch, large, is_kept):
    monkeypatch.setattr("bingli.core.operations.extract.LARGE_STUDY", large)
    loaded = project_extractor(project, Shipped.DICTIONARY, SILENT)
    start(project, tmp_path / "a.csv")
    assert (project_extractor(project, Shipped.DICTIONARY, SILENT) is loaded) == is_kept
