import shutil
from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.annotation.schema import SchemaEdit, built_in
from bingli.annotation.spans import Span
from bingli.core.analysis.parts import split
from bingli.core.operations.training_setup import project_corpus
from bingli.core.review import adjudication, overview, tasks
from bingli.core.review.adjudicator import Adjudicator
from bingli.core.review.handout import Handout, annotators, candidates
from bingli.core.runtime.progress import SILENT
from bingli.core.store import merging
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from tests.support import set_spans, set_status

FEVER, RALES, CT = Span(0, 2, "Sym"), Span(2, 4, "Abn"), Span(4, 6, "Test")


def hand_out(project, *names, count=9, **plan):
    plan = Handout(names, count, **{"masks": False} | plan)
    return list(tasks.hand_out(project, plan, project.path.parent, SILENT))


@pytest.fixture
def task(project):
    project.import_records([Record("发热啰音CT", meta={"住院号": "90012"})], "test")
    return hand_out(project, "甲")[0]


def work(path, *spans, status=Status.DONE):
    with Project(path) as task:
        set_spans(task, 1, spans)
        set_status(task, 1, status)
    return path


def spans_of(project, name="甲"):
    return project.entry(project.layer(name), 1).record.spans


def test_shares_and_overlap(project):
    project.import_records([Record(f"可{n}") for n in range(12)], "test")
    hand_out(project, "甲", "乙", count=10, overlap=0.4)
    first, second = (set(project.members(layer)) for layer in annotators(project))
    assert (
        len(first),
        len(second),
        len(first & second),
        len(candidates(project, Handout(["丙"], 0)).ids),
    ) == (
        7,
        7,
        4,
        2,
    )


def test_a_task_names_nobody_unless_asked(project):
    meta = {"姓名": "王建国", "住院号": "90012"}
    project.import_records(
        [Record("王建国发热", id="ZY77", meta=meta, source=Source("李四.csv"))], "a"
    )
    plan, folder = Handout(["甲"], 1, suggestions=False), project.path.parent
    [path] = tasks.hand_out(project, plan, folder, SILENT)
    assert not any(
        word.encode() in path.read_bytes() for word in ("王建国", "90012", "李四", "ZY77")
    )
    with Project(path) as task:
        assert (task.entry(task.gold, 1).record.text, task.setting("blind")) == ("***发热", True)
    [other] = tasks.hand_out(project, replace(plan, metadata=True), folder, SILENT)
    assert path.exists()
    assert b"90012" in other.read_bytes()


def test_merging_twice_or_out_of_order_keeps_the_latest(project, task, tmp_path):
    older = shutil.copy(work(task, FEVER), tmp_path / "older.bingli-task")
    work(task, FEVER, RALES)
    assert [tasks.merge(project, path).taken for path in (task, older, task)] == [1, 0, 0]
    assert spans_of(project) == (FEVER, RALES)


def test_two_copies_that_both_changed_are_both_kept_and_adjudicated(project, task, tmp_path):
    copy = shutil.copy(task, tmp_path / "copy.bingli-task")
    tasks.merge(project, work(task, FEVER, CT))
    assert tasks.merge(project, work(copy, RALES, CT)).conflicts == {"甲 (2)": 1}
    assert not tasks.merge(project, copy).taken
    (judge := Adjudicator(project)).waiting = adjudication.ready(project, SILENT)
    judge.open(1)
    assert judge.gold.record.spans == (CT,)
    assert [dispute.question.spans for dispute in judge.disputes] == [(FEVER,), (RALES,)]
    assert "conflicting copies" in str(overview.progress_sheet(project).rows[1][0])


@pytest.mark.parametrize("batch", [1, 2, 200])
def test_each_record_of_a_task_has_its_own_outcome(project, tmp_path, monkeypatch, batch):
    def label(path, spans_by_record):
        with Project(path) as opened:
            for record_id, span in spans_by_record.items():
                set_spans(opened, record_id, [span])
                set_status(opened, record_id, Status.DONE)
        return path

    def stored(name):
        return {e.id: e.record.spans for e in project.done(project.layer(name))}

    monkeypatch.setattr(merging, "BATCH", batch)
    project.import_records([Record(f"发热啰音CT{n}") for n in range(7)], "test")
    [task] = hand_out(project, "甲")
    copy = shutil.copy(label(task, {1: FEVER, 3: FEVER}), tmp_path / "copy.bingli-task")
    tasks.merge(project, label(task, {2: FEVER, 5: FEVER, 6: FEVER}))
    adjudication.take_unanimous(project, adjudication.ready(project, SILENT))

    merged = tasks.merge(project, label(copy, {2: CT, 3: CT, 4: CT, 5: FEVER, 6: RALES}))
    assert merged == merging.Merged("甲", taken=5, known=1, conflicts={"甲 (2)": 2}, after_gold=3)
    assert stored("甲") == {1: (FEVER,), 2: (FEVER,), 3: (CT,), 4: (CT,), 5: (FEVER,), 6: (FEVER,)}
    assert stored("甲 (2)") == {2: (CT,), 6: (RALES,)}
    assert [e.id for e in project.done(project.gold) if e.remarks.flagged] == [2, 3, 6]


def test_merging_after_types_were_renamed_merged_and_removed(project, task):
    work(task, FEVER, RALES, CT)
    schema = project.schema()
    types = [("Sym", replace(schema["Sym"], name="症状")), ("Dis", schema["Dis"])]
    project.edit_schema(
        SchemaEdit(types, {"Abn": "Sym", "Test": None, "Tre": None, "Med": None}, "")
    )
    assert tasks.merge(project, task).of_removed_types == 1
    assert [span.type for span in spans_of(project)] == ["症状", "症状", "Test"]
    assert len(adjudication.ready(project, SILENT).versions[1].by["甲"].spans) == 2


def test_a_record_that_is_sent_back_goes_out_again_with_its_comment(project, task):
    tasks.merge(project, work(task, FEVER))
    project.team.check(project.layer("甲"), 1, passed=False, comment="漏标")
    assert not tasks.merge(project, task).taken
    [again] = hand_out(project, "甲")
    with Project(again) as opened:
        entry = opened.entry(opened.gold, 1)
        assert (entry.record.spans, entry.remarks.comment) == ((FEVER,), "漏标")
    assert not tasks.merge(project, work(again, FEVER, RALES)).conflicts
    assert spans_of(project) == (FEVER, RALES)


def test_a_strangers_task_is_refused(task, tmp_path):
    with Project.create(tmp_path / "b.bingli", built_in("cemr")) as other:
        with pytest.raises(Problem, match="another project"):
            tasks.merge(other, task)
        assert annotators(other) == []


def test_no_patient_is_in_two_parts(project):
    source = Source(patient_column="号")
    records = [replace(marked(f"可{n}"), meta={"号": 1 + n // 3}, source=source) for n in range(60)]
    project.import_records(records, "test")
    parts = [{e.record.patient for e in part} for part in split(project, SILENT).values()]
    assert (list(map(len, parts)), len(set().union(*parts))) == ([12, 4, 4], 20)


def test_a_record_that_is_sent_back_can_be_mended_in_the_first_task(project, task):
    tasks.merge(project, work(task, FEVER))
    adjudication.take_unanimous(project, adjudication.ready(project, SILENT))
    project.team.check(project.layer("甲"), 1, passed=False)
    merged = tasks.merge(project, work(task, RALES))
    assert (merged.conflicts, merged.after_gold) == ({}, 1)
    gold = project.entry(project.gold, 1)
    assert (gold.record.spans, gold.remarks.flagged) == ((FEVER,), True)


def test_undoing_a_change_of_schema_spares_work_merged_since(project, task):
    tasks.merge(project, work(task, RALES, status=Status.STARTED))
    kept = [(kind.name, kind) for kind in project.schema().types[:5]]
    project.edit_schema(SchemaEdit(kept, {"Abn": "Sym"}, ""))
    tasks.merge(project, work(task, CT))
    project.step(project.gold, "undo")
    assert (spans_of(project), project.count(project.layer("甲"), Status.DONE)) == ((CT,), 1)


def test_an_absent_annotators_records_can_be_withdrawn(project):
    project.import_records([Record("发热")], "test")
    tasks.merge(project, work(hand_out(project, "甲", "乙", overlap=1)[0], FEVER))
    assert adjudication.ready(project, SILENT).versions == {}
    project.team.withdraw(project.layer("乙"))
    assert list(adjudication.ready(project, SILENT).versions) == [1]


def test_a_patient_keeps_their_part_as_the_corpus_grows(project):
    def add(patients, text):
        source = Source(patient_column="号")
        notes = [
            replace(marked(f"[发热|Sym]{text}{n}"), meta={"号": n}, source=source) for n in patients
        ]
        project.import_records(notes, text)

    def patients():
        return {
            part: {e.record.patient for e in some} for part, some in split(project, SILENT).items()
        }

    add(range(1, 21), "入院")
    before = patients()
    add(range(1, 25), "复诊")
    corpus = project_corpus(project, SILENT)
    after = patients()
    assert all(before[part] <= after[part] for part in before)
    assert sum(map(len, after.values())) == 24
    assert {record.patient for record in corpus.train} == after["train"]
    assert {record.patient for record in corpus.dev} == after["dev"]


def test_a_task_has_only_the_usual_words_of_a_columns_title(project):
    titles = {"发热": "现病史", "咳嗽": "王建国病程，电话13812345678"}
    records = [Record(text, source=Source(column=title)) for text, title in titles.items()]
    project.import_records(records, "a")
    [path] = hand_out(project, "甲", count=2, masks=True)
    with Project(path) as task:
        sent = {e.record.text: e.record.source.column for e in task.entries(task.gold, [1, 2])}
    assert sent == {"发热": "现病史", "咳嗽": "病程"}
