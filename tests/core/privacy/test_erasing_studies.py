"""Erasing keeps a study's corrections with their patients, and leaves none that quotes a note."""

from dataclasses import replace

import pytest

from bingli.annotation.schema import built_in
from bingli.core.operations.erase import mask_everywhere
from bingli.core.operations.study import OpenStudy
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.study.cells import Code
from bingli.core.terminology.coding.values import Confirmed, ListKind
from tests.code_lists import DIAGNOSES, extracted
from tests.core.privacy.test_erasing import left_behind
from tests.core.study.test_stored import start

ROWS = [
    ["病案号", "姓名", "现病史"],
    ["ZY7001", "赵建国", "石头娃代诉，有高血压。"],
    ["ZY7002", "钱秀兰", "否认高血压。住柳树湾。"],
    ["ZY7002", "钱秀兰", "头痛两天。"],
    ["ZY7003", "孙立", "有高血压。"],
    ["ZY7003", "孙丽", "咳嗽。"],
]
DISEASES = ListKind.DIAGNOSES


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    with Project.create(folder / "a.bingli", built_in("cemr")) as opened:
        yield opened


@pytest.fixture
def study(project, tmp_path):
    return start(project, tmp_path / "a.csv", ROWS)


@pytest.mark.parametrize("by_visit", [False, True])
@pytest.mark.parametrize("word", ["石头娃", "ZY7001"])
def test_a_correction_holds_without_a_flag_after_masking(project, study, word, by_visit):
    study.change(replace(study.study, by_visit=by_visit), "rows")
    study.correct(0, "高血压", Code.DENIED)
    old_hashes = study.study.corrections[0].notes
    backup = project.back_up()
    mask_everywhere(project, word, SILENT)
    assert left_behind(project, word, *old_hashes) == []
    with Project(backup) as restored:
        for each in (project, restored):
            cell = OpenStudy.of_run(each, study.run).table.columns["高血压"].cell(0)
            assert (cell.value, cell.corrected, cell.flags) == (Code.DENIED, True, ())


def test_a_decision_that_two_names_are_one_person_holds_after_masking(project, study):
    [conflict] = study.table.rows.conflicts
    study.change(replace(study.study, same_person={conflict.key: True}), "same person")
    mask_everywhere(project, "ZY7003", SILENT)
    assert len(OpenStudy.of_run(project, study.run).table.rows) == 3


def test_a_deleted_patients_corrections_go_and_the_others_can_be_undone(project, study):
    study.correct(1, "高血压", Code.YES)
    stored = study.study
    typed = replace(
        study.table.correction(0, "高血压", Code.YES), variable="备注", value="村长之父"
    )
    project.studies.save(stored, replace(stored, corrections=(*stored.corrections, typed)), "type")
    project.back_up()
    project.delete_record(1)
    assert left_behind(project, "村长之父", typed.owner) == []
    assert len(project.studies.read(stored.id).corrections) == 1
    assert project.studies.step(stored.id, "undo").corrections == ()


def test_only_the_correction_that_quotes_a_deleted_note_goes(project, study):
    answer, stored = study.table.correction(1, "高血压", Code.YES), study.study
    quoting = replace(answer, variable="住址", value="柳树湾")
    other = replace(answer, variable="症状", value="头痛", automatic="柳树湾")
    project.studies.save(stored, replace(stored, corrections=(answer, quoting, other)), "type")
    project.delete_record(2)
    assert left_behind(project, "柳树湾") == []
    assert [each.value for each in project.studies.read(stored.id).corrections] == ["1", "头痛"]


@pytest.mark.parametrize("whole_run", [False, True])
def test_a_coded_wording_goes_with_the_last_note_that_has_it(project, tmp_path, whole_run):
    codings, term = project.codings, (DIAGNOSES[0],)
    codings.load(DISEASES, "list.csv", {}, DIAGNOSES)
    codings.load(DISEASES, "mine.csv", {"肾结石": Confirmed("肾结石", term)})
    extracted(project, tmp_path, "肺炎")
    run = extracted(project, tmp_path, "石头娃氏病；肺炎；肾结石；胆囊结石")
    for text in ("肺炎", "石头娃氏病", "胆囊结石"):
        codings.confirm(DISEASES, Confirmed(text, term))
    codings.step("undo")
    project.back_up()
    if whole_run:
        project.delete_run(run)
    else:
        project.delete_record(project.members(run)[0])
    assert left_behind(project, "石头娃") == []
    assert [each.text for each in codings.confirmed(DISEASES)] == ["肾结石", "肺炎"]
    assert not codings.has_step("redo")
    assert codings.step("undo").wording == "肺炎"
