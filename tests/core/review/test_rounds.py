"""Choosing what to hand out, calibration, and a change of guideline in mid-project."""

from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.annotation.schema import SchemaEdit
from bingli.annotation.spans import Span
from bingli.core.operations.export import export_agreement
from bingli.core.review import adjudication, guideline, overview, tasks
from bingli.core.review.handout import Handout, candidates, groups
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.store.values import Purpose, Query, Status
from tests.support import mentions, set_spans, set_status, sheet

FEVER, COUGH = Span(0, 2, "Sym"), Span(2, 4, "Sym")


def hand_out(project, *names, count=99, suggest=None, **plan):
    plan = Handout(names, count, **{"masks": False} | plan)
    return list(tasks.hand_out(project, plan, project.path.parent, SILENT, suggest))


def held(path):
    with Project(path) as task:
        return list(task.entries(task.gold, task.find(task.gold)))


def finish(project, path, *spans):
    with Project(path) as task:
        for id_ in task.find(task.gold):
            set_spans(task, id_, spans)
            set_status(task, id_, Status.DONE)
    return tasks.merge(project, path)


def suggest_fever(records):
    return [replace(record, spans=(FEVER,), model="m") for record in records]


@pytest.fixture
def wards(project):
    rows = [("内科", "发热"), ("心内科", "发热胸痛"), ("心内科", "胸痛"), ("内科", "咳嗽")]
    source = Source("王建国.csv", row=2, column="主诉", id_column="住院号")
    project.import_records(
        [
            Record(text, meta={"住院号": f"ZY90{n}", "姓名": f"王{n}", "科室": ward}, source=source)
            for n, (ward, text) in enumerate(rows)
        ],
        "a",
    )


@pytest.mark.usefixtures("wards")
def test_a_department_and_a_search_choose_the_records(project):
    found = groups(project, SILENT)
    assert found == {"科室": {"内科": [1, 4], "心内科": [2, 3]}}
    [path] = hand_out(project, "甲", only=frozenset(found["科室"]["心内科"]), search="发热")
    assert [entry.record.text for entry in held(path)] == ["发热胸痛"]


@pytest.mark.usefixtures("wards")
def test_a_record_has_the_same_number_in_the_task_and_in_the_project(project):
    [path] = hand_out(project, "甲", search="胸痛", masks=True)
    assert [(e.number, e.record.source.column) for e in held(path)] == [(2, "主诉"), (3, "主诉")]
    assert not any(word.encode() in path.read_bytes() for word in ("王建国", "ZY90"))
    with Project(path) as task:
        assert task.find(task.gold, Query("No. 3")) == [2]
    assert project.find(project.gold, Query("编号3")) == [3]


def test_a_calibration_round_holds_no_gold_is_scored_against_it_and_leaves_it_alone(project):
    project.import_records([marked("[发热|Sym|程度=很特别][咳嗽|Sym]"), Record("头痛")], "a")
    before = project.entry(project.gold, 1)
    paths = hand_out(project, "甲", "乙", purpose=Purpose.CALIBRATION, suggest=suggest_fever)
    for path in paths:
        assert [(e.record.text, e.record.spans) for e in held(path)] == [("发热咳嗽", None)]
        with Project(path) as task:
            assert (task.setting("blind"), task.layers()) == (True, [task.gold])
    finish(project, paths[0], FEVER, COUGH)
    finish(project, paths[1], FEVER)
    rows = overview.agreements(project, SILENT).rows[:2]
    assert [[str(row[at]) for at in (0, 1, 4)] for row in rows] == [
        ["Gold", "甲", "100.0"],
        ["Gold", "乙", "66.7"],
    ]
    assert project.entry(project.gold, 1) == before
    set_status(project, 1, Status.STARTED)
    assert adjudication.ready(project, SILENT).versions == {}


def test_nobody_is_calibrated_on_a_record_that_they_have_seen(project):
    project.import_records([Record("发热")], "a")
    finish(project, hand_out(project, "甲")[0], FEVER)
    adjudication.take_unanimous(project, adjudication.ready(project, SILENT))
    with pytest.raises(Problem, match="nothing to hand out"):
        hand_out(project, "甲", purpose=Purpose.CALIBRATION)


def test_suggestions_go_masked_and_never_with_a_blind_task(project):
    def suggest(records):
        said = replace(FEVER, attributes={"陪同": "王建国"})
        return [replace(record, spans=(said,), model="王建国的模型") for record in records]

    project.import_records([Record("发热，患者王建国", meta={"姓名": "王建国"})], "a")
    [path] = hand_out(project, "甲", masks=True, suggest=suggest)
    assert "王建国".encode() not in path.read_bytes()
    with Project(path) as task:
        assert task.entry(task.layer(tasks.SENT), 1).record.spans == (FEVER,)
    assert tasks.merge(project, path).taken == 0
    with Project(hand_out(project, "甲", suggestions=False, suggest=suggest)[0]) as task:
        assert task.layers() == [task.gold]


def test_a_name_among_an_attributes_values_is_masked_and_still_merges(project):
    notes = [
        marked(f"[发热|Sym|陪同={name}]{n}，患者王建国")
        for n, name in enumerate(["王建国", "家属"] * 3)
    ]
    project.import_records(notes, "a")
    [path] = hand_out(project, "甲", masks=True, purpose=Purpose.CALIBRATION)
    assert "王建国".encode() not in path.read_bytes()
    with Project(path) as task:
        assert task.schema().guideline == project.schema().guideline
        values = [value.name for value in task.schema().attributes[1].values]
    finish(project, path, replace(FEVER, attributes={"陪同": min(values)}))
    assert project.entry(project.layer("甲"), 1).record.spans[0].attributes == {"陪同": "王建国"}


def test_every_change_of_the_guideline_or_the_types_is_a_version(project):
    first = project.schema().guideline
    guideline.revise(project, first + "\n部位不算在症状内。", "部位另标")
    schema = project.schema()
    kept = [(kind.name, kind) for kind in schema.types if kind.name != "Abn"]
    project.edit_schema(SchemaEdit(kept, {"Abn": "Sym"}, schema.guideline))
    versions = project.guidelines.versions()
    assert [each.text for each in versions] == [first, schema.guideline, schema.guideline]
    assert guideline.news(versions, 1)[1:] == [
        "部位另标",
        "+ 部位不算在症状内。",
        "− Entity type: Abn",
    ]
    for _step in range(2):
        project.step(project.gold, "undo")
    assert [each.text for each in project.guidelines.versions()] == [first]
    for _step in range(2):
        project.step(project.gold, "redo")
    again = project.guidelines.versions()
    assert [(v.number, v.text, v.note) for v in again] == [
        (v.number, v.text, v.note) for v in versions
    ]


def test_undoing_keeps_a_version_that_an_annotator_was_given(project):
    project.import_records([Record("发热咳嗽")], "a")
    first = project.schema().guideline
    guideline.revise(project, "咳嗽也要标。", "")
    hand_out(project, "甲")
    project.step(project.gold, "undo")
    assert [v.text for v in project.guidelines.versions()] == [first, "咳嗽也要标。", first]
    project.step(project.gold, "redo")
    assert [v.text for v in project.guidelines.versions()] == [first, "咳嗽也要标。"]


@pytest.fixture
def revised(project):
    """甲 has finished two records, which are gold, and then the guideline has changed."""
    project.import_records([Record("发热咳嗽"), Record("发热头痛")], "a")
    finish(project, hand_out(project, "甲")[0], FEVER)
    adjudication.take_unanimous(project, adjudication.ready(project, SILENT))
    guideline.revise(project, "咳嗽也要标。例：患者王建国，电话13812345678。", "漏了咳嗽")


@pytest.mark.usefixtures("revised")
def test_finished_records_go_out_again_with_the_news_and_come_back_to_adjudication(project):
    again = {"purpose": Purpose.AGAIN, "outdated_only": True}
    [path] = hand_out(project, "甲", search="咳嗽", masks=True, **again)
    assert not any(word.encode() in path.read_bytes() for word in ("王建国", "13812345678"))
    with Project(path) as task:
        assert tasks.news_of(task)[:2] == [
            "The guideline has changed, from version 1 to version 2:",
            "漏了咳嗽",
        ]
        assert "漏了咳嗽" in task.schema().guideline
    assert [(e.status, e.record.spans) for e in held(path)] == [(Status.STARTED, (FEVER,))]
    assert project.count(project.gold, Status.DONE) == 2

    merged = finish(project, path, FEVER, COUGH)
    assert (merged.reopened, merged.outdated, merged.conflicts) == (1, 0, {})
    adjudication.take_unanimous(project, adjudication.ready(project, SILENT))
    assert [len(record.spans) for record in project.finished(project.gold)] == [2, 1]
    assert candidates(project, Handout(["甲"], 9, **again)).ids == [2]


@pytest.mark.usefixtures("revised")
def test_an_annotator_is_told_until_a_task_with_the_news_has_come_back(project):
    def news(text):
        project.import_records([Record(text)], text)
        [path] = hand_out(project, "甲")
        with Project(path) as task:
            return path, bool(tasks.news_of(task))

    (_lost, first), (path, second) = news("腹痛"), news("乏力")
    finish(project, path, FEVER)
    assert (first, second, news("心悸")[1]) == (True, True, False)


@pytest.mark.usefixtures("revised")
def test_withdrawing_what_went_out_again_leaves_it_finished(project):
    hand_out(project, "甲", purpose=Purpose.AGAIN)
    project.team.withdraw(layer := project.layer("甲"))
    assert [mentions(record) for record in project.finished(layer)] == [[("发热", "Sym")]] * 2


def test_a_task_from_before_the_change_is_counted_as_outdated(project):
    project.import_records([Record("发热")], "a")
    [path] = hand_out(project, "甲")
    guideline.revise(project, "新", "")
    assert finish(project, path, FEVER).outdated == 1
    assert overview.progress_sheet(project).rows[0][6].value == 1


def test_imported_gold_is_revised_from_its_labels_unless_the_task_is_blind(project):
    project.import_records([marked("[发热|Sym]咳嗽")], "a")
    [seeded] = hand_out(project, "甲", purpose=Purpose.AGAIN)
    assert tasks.merge(project, seeded).taken == 0
    [blind] = hand_out(project, "甲", purpose=Purpose.AGAIN, suggestions=False)
    assert [held(path)[0].record.spans for path in (seeded, blind)] == [(FEVER,), None]


def test_the_agreement_workbook_lists_every_kind_of_difference_and_names_nobody(project, tmp_path):
    versions = {
        "甲": ("患者[王建国|Sym][发热|Sym|absent|陪同=王建国]，电话13812345678", "病程"),
        "乙": ("患者王建国[发热|Sym|past]，电话13812345678", "王建国出院"),
    }
    for name, (markup, kind) in versions.items():
        record = replace(marked(markup), labels={"文书": kind}, meta={"姓名": "王建国"})
        project.import_records([record], "a", name)
    table, path = overview.agreements(project, SILENT), tmp_path / "一致性.xlsx"
    export_agreement(table, overview.agreement_gate(project, table, SILENT), path)
    rows = sheet(path, "Differences")
    assert [(row["A says"], row["B says"]) for row in rows] == [
        ("***", None),
        ("发热 assertion=absent", "发热 assertion=past"),
        ("发热 陪同=***", None),
        ("文书=病程", "文书=***出院"),
    ]
    assert rows[0]["Sentence"] == "患者***发热，电话***********"
    assert sheet(path, "Agreement")[0]["F1"] == 66.67
