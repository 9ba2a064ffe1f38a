from dataclasses import replace

import pytest

from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.analysis.evaluation import evaluate
from bingli.core.analysis.layers import paired
from bingli.core.operations import extract
from bingli.core.operations.export import export_layer
from bingli.core.operations.project_coders import ProjectCoders
from bingli.core.operations.project_coding import load_earlier, load_list, update_proposals
from bingli.core.review import tasks
from bingli.core.review.handout import Handout
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from bingli.core.store.values import Status
from bingli.core.terminology.coding.values import Confirmed, ListKind
from bingli.core.terminology.names import Term
from tests.code_lists import DIAGNOSES, OPERATIONS, extracted, write_list
from tests.support import Listener, read_jsonl, set_spans, set_status, sheet, write_csv

KIND = ListKind.DIAGNOSES
OVARY = Term("卵巢恶性肿瘤", "C56.x00")


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "a.bingli", built_in("cemr")) as made:
        load_list(made, KIND, write_list(tmp_path / "icd.csv"), SILENT)
        yield made


@pytest.fixture
def run(project, tmp_path):
    return extracted(project, tmp_path, "高血压；卵巢Ca", "卵巢CA", "急性前壁心肌梗死")


def codes(project, run, wording):
    """The different names, codes and proposals of the entities with this wording."""
    extract.complete_run(project, run, SILENT)
    return {
        (span.name, span.code, span.attributes.get("proposed_code", ""))
        for record in project.finished(run)
        for span in record.spans
        if record.mention(span).lower() == wording
    }


def test_one_decision_reaches_every_run_at_once_and_can_be_undone(project, run, tmp_path):
    other = extracted(project, tmp_path, "卵巢Ca")
    first = project.codings.wordings(run, KIND)[0]
    assert (first.text.lower(), first.count, first.needs_review) == ("卵巢ca", 2, True)
    proposed, versions = codes(project, run, "卵巢ca"), project.versions(run)
    assert proposed == {("", "", "C56.x00")}

    project.codings.confirm(KIND, Confirmed("卵巢Ca", [OVARY]))
    confirmed = {("卵巢恶性肿瘤", "C56.x00", "")}
    assert codes(project, run, "卵巢ca") == codes(project, other, "卵巢ca") == confirmed
    assert project.versions(run) == versions
    assert project.codings.step("undo").wording == "卵巢Ca"
    assert codes(project, run, "卵巢ca") == proposed
    project.codings.step("redo")
    assert codes(project, extracted(project, tmp_path, "卵巢ＣＡ"), "卵巢ｃａ") == confirmed


def test_none_takes_away_even_a_sure_code(project, run):
    assert codes(project, run, "高血压") == {("", "I10.x00", "")}
    project.codings.confirm(KIND, Confirmed("高血压", []))
    assert codes(project, run, "高血压") == {("", "", "")}


def test_a_decision_made_while_a_run_is_going_on_is_not_lost(project, run):
    stale = [extract.runner.Item(e.id, e.record, e.versions) for e in project.done(run)]
    project.codings.confirm(KIND, Confirmed("卵巢Ca", [OVARY]))
    project.add_predictions(run, stale)
    assert codes(project, run, "卵巢ca") == {("卵巢恶性肿瘤", "C56.x00", "")}


def test_decisions_follow_their_names_into_a_new_list_or_come_back_for_review(
    project, run, tmp_path
):
    project.codings.confirm(KIND, Confirmed("卵巢Ca", [OVARY]))
    project.codings.confirm(KIND, Confirmed("急性前壁心肌梗死", [DIAGNOSES[3]]))
    heard = Listener()
    load_list(project, KIND, write_list(tmp_path / "new.csv", [replace(OVARY, code="C56")]), heard)
    assert "review again, as this list lacks their names: 1" in heard.notes[-1]
    assert codes(project, run, "卵巢ca") == {("卵巢恶性肿瘤", "C56", "")}
    assert (
        codes(project, run, "急性前壁心肌梗死") == codes(project, run, "高血压") == {("", "", "")}
    )
    project.codings.step("undo")
    assert codes(project, run, "急性前壁心肌梗死") == {("急性心肌梗死", "I21.900", "")}


def test_removing_the_list_removes_its_codes_and_the_entities_that_it_added(project, run):
    project.codings.load(KIND, "", {}, terms=())
    extract.complete_run(project, run, SILENT)
    spans = [span for record in project.finished(run) for span in record.spans]
    assert spans
    assert not any(
        span.code or {"proposed_code", "whole_item"} & {*span.attributes} for span in spans
    )


def test_a_list_of_operations_is_refused_as_diagnoses(project, tmp_path):
    with pytest.raises(Problem, match="look like those of “Operations”"):
        load_list(project, KIND, write_list(tmp_path / "icd9.csv", OPERATIONS), SILENT)


def test_earlier_codings_fill_codes_in_but_never_overrule_the_user(project, run, tmp_path):
    project.codings.confirm(KIND, Confirmed("卵巢Ca", [OVARY]))
    rows = [["原文", "编码"], ["卵巢Ca", "D27.x00"], ["急性前壁心肌梗死", "I21.900"]]
    load_earlier(project, KIND, write_csv(tmp_path / "old.csv", rows), SILENT)
    assert codes(project, run, "卵巢ca") == {("卵巢恶性肿瘤", "C56.x00", "")}
    assert codes(project, run, "急性前壁心肌梗死") == {("急性心肌梗死", "I21.900", "")}
    project.codings.step("undo")
    assert codes(project, run, "急性前壁心肌梗死") == {("", "", "I21.900")}


def test_an_annotators_code_becomes_the_proposal_for_that_wording(project, run):
    set_spans(project, 2, [Span(0, 4, "Dis", code="D27.x00")])
    assert ProjectCoders(project).span_codes(KIND, "卵巢ca").proposed_code == "D27.x00"
    update_proposals(project, run, KIND, SILENT)
    assert codes(project, run, "卵巢ca") == {("", "", "D27.x00")}


def test_the_entities_sheet_keeps_proposals_apart(project, run, tmp_path):
    export_layer(project, run, tmp_path / "out.xlsx", None, SILENT)
    rows = {row["Entity"]: row for row in sheet(tmp_path / "out.xlsx", "Entities")}
    assert (rows["高血压"]["Code"], rows["高血压"]["Proposed code"]) == ("I10.x00", None)
    assert (rows["卵巢CA"]["Code"], rows["卵巢CA"]["Proposed name"]) == (None, "卵巢恶性肿瘤")


def test_deleting_a_run_leaves_none_of_its_undecided_wordings(project, run):
    project.delete_run(run)
    assert "急性前壁心肌梗死".encode() not in project.path.read_bytes()


def test_an_export_has_the_codes_loaded_since_the_run_and_writes_nothing(project, run, tmp_path):
    rows = [["原文", "编码"], ["急性前壁心肌梗死", "I21.900"]]
    load_earlier(project, KIND, write_csv(tmp_path / "old.csv", rows), SILENT)
    load_list(project, KIND, write_list(tmp_path / "new.csv", [Term("高血压", "I10.9")]), SILENT)
    versions = project.versions(run)
    with Project(project.path, read_only=True) as reader:
        export_layer(reader, run, tmp_path / "out.jsonl", None, SILENT)
        export_layer(reader, run, tmp_path / "out.xlsx", None, SILENT)
    records = read_jsonl(tmp_path / "out.jsonl")
    assert [record["text"][:3] for record in records] == ["高血压", "卵巢C", "急性前"]
    assert {e["code"] for r in records for e in r["entities"] if "code" in e} == {"I10.9"}
    assert sheet(tmp_path / "out.xlsx", "Entities")[0]["Code"] == "I10.9"
    assert project.versions(run) == versions


def test_a_whole_item_is_not_counted_or_scored_as_a_models_mention(project, tmp_path):
    run = extracted(project, tmp_path, "高血压性心脏病，很稳定的高血压")
    [record] = project.finished(run)
    found = [span for span in record.spans if "whole_item" not in span.attributes]
    assert 0 < len(found) < len(record.spans)

    book = tmp_path / "out.xlsx"
    export_layer(project, run, book, None, SILENT)
    assert [row["Whole item"] for row in sheet(book, "Entities")].count(None) == len(found)
    assert sheet(book, "Summary")[0]["Mentions"] == len(found)
    assert sheet(book, "Records")[0]["Mentions"] == len(found)
    export_layer(project, run, tmp_path / "out.bio", None, SILENT)
    assert "很 O" in (tmp_path / "out.bio").read_text("utf-8").expandtabs(1)

    set_spans(project, 1, found)
    set_status(project, 1, Status.DONE)
    [[pair]] = paired(project, project.gold, [run], SILENT).by_layer
    assert list(pair.predicted.spans) == found
    assert evaluate([pair.gold], [record]).figures["predicted"] == len(found)


@pytest.mark.parametrize("masks", [True, False])
def test_a_task_has_the_list_but_no_confirmed_wording_and_its_codes_return(
    project, tmp_path, masks
):
    project.codings.confirm(KIND, Confirmed("欧阳春兰的卵巢Ca", [OVARY]))
    project.import_records([Record("确诊卵巢癌。")], "notes")
    [path] = tasks.hand_out(project, Handout(["甲"], 1, masks=masks), tmp_path, SILENT)
    for spelling in ("欧阳".encode(), "欧阳".encode("unicode_escape")):
        assert spelling not in path.read_bytes()
    with Project(path) as task:
        assert task.codings.terms(KIND) == DIAGNOSES
        assert not task.codings.confirmed(KIND)
        assert "C56.x00" in ProjectCoders(task).span_codes(KIND, "卵巢癌").proposed_code
        set_spans(task, 1, [Span(2, 5, "Dis", code="C56.x00")])
        set_status(task, 1, Status.DONE)
    tasks.merge(project, path)
    assert project.entry(project.layer("甲"), 1).record.spans[0].code == "C56.x00"
