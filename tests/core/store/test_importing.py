from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.models.loading import Shipped, load_extractor
from bingli.core.operations.export import export_layer
from bingli.core.operations.extract import continue_run, start_run
from bingli.core.operations.importing import import_inputs
from bingli.core.privacy.gate import UNCHANGED
from bingli.core.runtime.progress import SILENT, Cancelled
from bingli.core.store.project import Project
from bingli.core.store.values import Query, Status
from tests.support import (
    EXPORT,
    Listener,
    export,
    inputs,
    mentions,
    read,
    set_spans,
    set_status,
    write,
    write_csv,
)
from tests.tiny import NOTES


def add(project, *paths, layer="gold", for_extraction=False, **options):
    source = inputs(*paths, **options)
    return import_inputs(project, source, SILENT, layer, for_extraction=for_extraction)


def test_rows_that_are_alike_are_all_kept_and_recognised_next_time(project, tmp_path):
    path = write_csv(tmp_path / "a.csv", [*EXPORT, EXPORT[3]])
    assert len(add(project, path).new_ids) == 5
    again = add(project, write_csv(tmp_path / "renamed.csv", [*EXPORT, EXPORT[3]], "utf-8"))
    assert (len(again.new_ids), again.old_rows) == (0, 3)


def test_the_same_text_from_another_patient_is_a_new_record(project, tmp_path):
    for name in ("1", "2"):
        table = write(tmp_path / f"{name}.csv", f"住院号,既往史\n{name},无特殊")
        assert len(add(project, table, write(tmp_path / f"{name}.txt", "无特殊")).new_ids) == 2


def test_choosing_another_text_column_adds_only_that_column(project, tmp_path):
    path = write_csv(tmp_path / "a.csv")
    add(project, path, text_columns=["现病史"])
    [new] = add(project, path).new_ids
    assert project.entry(project.gold, new).record.source.column == "主诉"


def test_an_export_comes_back_the_same_and_adds_nothing(project, tmp_path):
    first = add(project, write_csv(tmp_path / "a.csv")).record_ids[0]
    set_spans(project, first, [Span(0, 2, "Sym", "present")])
    set_status(project, first, Status.DONE)
    export_layer(
        project,
        project.gold,
        tmp_path / "a.jsonl",
        None,
        SILENT,
        privacy=UNCHANGED,
    )
    again = add(project, tmp_path / "a.jsonl")
    assert (again.new_ids, again.conflicts) == (set(), 0)
    with Project.create(tmp_path / "other.bingli", built_in("cemr")) as other:
        add(other, tmp_path / "a.jsonl")
        assert list(other.finished(other.gold)) == list(project.finished(project.gold))


def test_imported_labels_never_replace_a_persons(project):
    ids = project.import_records([Record(note.text) for note in NOTES], "texts").record_ids
    set_spans(project, ids[0], [Span(0, 2, "Dis")])
    set_spans(project, ids[1], [Span(0, 2, "Dis")])
    project.step(project.gold, "undo")
    result = project.import_records(NOTES, "labels")
    assert (result.labelled, result.conflicts) == (4, 1)
    assert mentions(project.entry(project.gold, ids[0]).record) == [("患者", "Dis")]
    assert project.entry(project.gold, ids[1]).record.spans == NOTES[1].spans
    assert project.import_records(NOTES, "labels", "second").labelled == 5


def test_predictions_become_one_run_and_never_labels(project, tmp_path):
    table = write_csv(tmp_path / "a.csv")
    add(project, table)
    predicted = [replace(r, spans=(Span(0, 1, "部位"),), model="m") for r in read(table)]
    export(predicted, tmp_path / "p.jsonl")
    results = [add(project, tmp_path / "p.jsonl") for _ in range(2)]
    assert [(result.new_ids, result.runs) for result in results] == [(set(), ["m"]), (set(), [])]
    assert list(project.finished(project.gold)) == []
    assert project.schema().names == built_in("cemr").names


def test_a_new_type_in_labels_joins_the_schema(project):
    assert project.import_records([marked("[肝|部位]")], "a").new_types == ["部位"]
    assert project.schema()["部位"].key == "7"


def test_an_import_shows_only_when_whole_and_a_failure_leaves_nothing(project):
    [note] = project.import_records([Record("发热")], "first").record_ids

    def failing():
        yield from (marked(f"第{number}份[秘密|新类型]") for number in range(450))
        assert project.find(project.gold) == [note]
        set_status(project, note, Status.DONE)
        raise Problem("line 451")

    with pytest.raises(Problem, match="line 451"):
        project.import_records(failing(), "second")
    assert (
        project.find(project.gold, Query(statuses=[Status.DONE]))
        == project.find(project.gold)
        == [note]
    )
    assert list(project.team.identity()[1]) == built_in("cemr").names
    assert "秘密".encode() not in project.path.read_bytes()


def start(project, path):
    extractor = load_extractor(Shipped.DICTIONARY)
    what = add(project, path, for_extraction=True)
    return start_run(project, extractor, Shipped.DICTIONARY, "a", what), extractor


def test_a_cancelled_run_is_not_exported_and_goes_on_from_there(project, tmp_path):
    rows = [["住院号", "主诉"], *([number, "发热"] for number in range(250))]
    run, extractor = start(project, write_csv(tmp_path / "a.csv", rows))
    with pytest.raises(Cancelled):
        continue_run(project, run, extractor, Listener(cancel_at=3))
    assert 0 < project.count(run, Status.DONE) < 250
    with pytest.raises(Problem, match="not finished"):
        export_layer(project, run, tmp_path / "a.xlsx", None, SILENT)
    continue_run(project, run, extractor, SILENT)
    assert [mentions(record) for record in project.finished(run)] == [[("发热", "Sym")]] * 250


def test_deleting_a_run_removes_only_what_came_for_it(project, tmp_path):
    run, _extractor = start(project, write_csv(tmp_path / "a.csv"))
    labelled, unwanted, imported = project.members(run)
    set_status(project, labelled, Status.DONE)
    add(project, write_csv(tmp_path / "b.csv", [EXPORT[2], EXPORT[5]]))
    text = project.entry(run, unwanted).record.text
    project.delete_run(run)
    assert project.find(project.gold) == [labelled, imported]
    assert text.encode() not in project.path.read_bytes()


def test_each_run_keeps_the_columns_that_were_chosen_for_it(project, tmp_path):
    path = write_csv(tmp_path / "a.csv")
    first, extractor = start(project, path)
    what = add(project, path, for_extraction=True, text_columns=["现病史"], patient_column="科室")
    second = start_run(project, extractor, Shipped.DICTIONARY, "a", what)
    third = start_run(project, extractor, Shipped.DICTIONARY, "a", project.inputs_of(second))
    records = [project.entry(run, what.record_ids[0]).record for run in (first, second, third)]
    assert [(r.patient, r.value("主诉")) for r in records] == [
        ("A01", ""),
        *[("心内科", "胸痛2天")] * 2,
    ]
    with pytest.raises(Problem, match="one of the inputs"):
        export_layer(project, first, path, "jsonl", SILENT)


def test_importing_again_mends_a_wrong_patient_column(project, tmp_path):
    path = write_csv(tmp_path / "a.csv")
    add(project, path, patient_column="科室")
    again = add(project, path)
    assert again.new_ids == set()
    assert {e.record.patient for e in project.entries(project.gold, again.record_ids)} == {"A01"}
