"""What is erased is gone from the project, its history, its backups and Bingli's folder."""

import json
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from bingli.annotation.labelling import Labelling
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.models.loading import Shipped
from bingli.core.operations.erase import mask_everywhere, occurrences
from bingli.core.operations.extract import continue_run, project_extractor, start_run
from bingli.core.operations.importing import import_inputs
from bingli.core.privacy.choices import remember
from bingli.core.privacy.deidentifier import Choices
from bingli.core.review import tasks
from bingli.core.review.handout import Handout
from bingli.core.runtime.progress import SILENT
from bingli.core.runtime.scratch import home
from bingli.core.store import backups, protection, rewriting, tables
from bingli.core.store.database import Database, is_encrypted
from bingli.core.store.project import Project
from bingli.core.store.values import Remarks
from tests.support import inputs, set_spans, write, write_csv

ROWS = [
    ["住院号", "陪同", "主诉", "出院诊断"],
    ["ZY880011", "石头娃", "石头娃代诉发热三天", "大叶性肺炎"],
    ["ZY880011", "无", "石 头 娃来电，诉咳嗽", "支气管炎"],
    ["ZY880022", "无", "腹痛一天", "阑尾炎"],
]


@pytest.fixture(params=["", "口令"])
def project(request, tmp_path):
    (folder := tmp_path / "project").mkdir()
    with Project.create(folder / "a.bingli", built_in("cemr"), request.param) as opened:
        yield opened


def left_behind(project, *words):
    """The words that any file of the project or of Bingli's folder holds, once decrypted."""
    contents = []
    for path in [*project.path.parent.rglob("*"), *home().rglob("*")]:
        if path.suffix == ".bingli" and is_encrypted(path):
            plain = project.path.parent.with_name("decrypted")
            plain.unlink(missing_ok=True)
            with closing(Database(path, password=project.password)) as database:
                database.export_to(plain, "")
            contents.append(plain.read_bytes())
        elif path.is_file():
            contents.append(path.read_bytes())
    return [
        word
        for word in words
        if any(
            word.encode() in each or json.dumps(word)[1:-1].encode() in each for each in contents
        )
    ]


def texts(project):
    return [e.record.text for e in project.entries(project.gold, project.find(project.gold))]


def extract(project, *paths):
    source = inputs(*paths)
    extractor = project_extractor(project, Shipped.DICTIONARY, SILENT)
    what = import_inputs(project, source, SILENT, for_extraction=True)
    run = start_run(project, extractor, Shipped.DICTIONARY, source.name, what)
    continue_run(project, run, extractor, SILENT)
    return run


def test_a_missed_name_is_masked_everywhere_and_the_labels_stay(project, tmp_path):
    path = write_csv(tmp_path / "石头娃.csv", ROWS)
    import_inputs(project, inputs(path), SILENT)
    extract(project, path)
    said = Labelling([Span(5, 7, "Sym", attributes={"by": "石头娃说"})], labels={"来源": "石头娃"})
    project.edit(project.gold, "label", [1], lambda entry: entry.with_labelling(said))
    for comment in ("问石头娃", ""):
        remarks = Remarks(comment=comment)
        project.edit(project.gold, "remark", [1], lambda e, r=remarks: replace(e, remarks=r))
    backup = project.back_up()
    assert left_behind(project, "石头娃") == ["石头娃"]
    assert occurrences(project, "石头娃", SILENT).total() == 2

    assert mask_everywhere(project, "石头娃", SILENT) == []
    assert left_behind(project, "石头娃", "石 头 娃", "阑尾炎") == ["阑尾炎"]
    record = project.entry(project.gold, 1).record
    assert (record.text, record.spans) == ("***代诉发热三天", said.spans)
    project.step(project.gold, "undo")
    assert project.entry(project.gold, 1).remarks.comment == "问***"

    assert not import_inputs(project, inputs(path), SILENT).new_ids
    later = write_csv(tmp_path / "b.csv", [ROWS[0], ["ZY3", "石头娃", "石头娃陪同复诊", ""]])
    extract(project, path, later)
    assert texts(project)[-1] == "***陪同复诊"
    assert left_behind(project, "石头娃") == []

    project.close()
    protection.restore(project.path, backup)
    with Project(project.path, password=project.password) as restored:
        restored.verify()
        assert restored.entry(restored.gold, 1).record.spans == said.spans


@pytest.mark.parametrize("is_imported_first", [True, False])
def test_a_masked_name_leaves_every_detail_of_an_imported_record(
    project, tmp_path, is_imported_first
):
    item = {
        "text": "石头娃代诉发热，咳嗽",
        "labels": {"status": "石头娃陪同"},
        "entities": [
            {"start": 5, "end": 7, "type": "Sym", "attributes": {"origin": "石头娃说"}},
            {"start": 8, "end": 10, "type": "Sym", "code": "问石头娃"},
        ],
        "relations": [{"head": 0, "tail": 1, "type": "with", "comment": "据石头娃"}],
        "observations": [
            {"kind": "habit", "name": "陪同", "start": 0, "end": 3, "value": "石头娃"}
        ],
    }
    path = write(tmp_path / "a.jsonl", json.dumps(item))
    if is_imported_first:
        import_inputs(project, inputs(path), SILENT)
    mask_everywhere(project, "石头娃", SILENT)
    if not is_imported_first:
        import_inputs(project, inputs(path), SILENT)

    assert left_behind(project, "石头娃", "咳嗽") == ["咳嗽"]
    [record] = project.finished(project.gold)
    assert record.spans[0].attributes == {"origin": "***说"}
    assert [each.value for each in record.observations] == ["***"]
    assert len(record.relations) == 1


def test_masking_a_number_keeps_its_patient_together(project, tmp_path):
    import_inputs(project, inputs(write_csv(tmp_path / "a.csv", ROWS)), SILENT)
    mask_everywhere(project, "zy880011", SILENT)
    entries = project.entries(project.gold, project.find(project.gold))
    assert len({entry.record.owner for entry in entries}) == 2
    assert left_behind(project, "880011", "880022") == ["880022"]


def test_masking_spares_medical_words_and_binglis_own(project):
    project.import_records([Record("张力陪同，肌张力正常，done，12床，125mg", ())], "a")
    for text in ("张力", "done", "12"):
        mask_everywhere(project, text, SILENT)
    assert [record.text for record in project.finished(project.gold)] == [
        "**陪同，肌张力正常，****，**床，125mg"
    ]
    with pytest.raises(Problem, match="at least two characters"):
        mask_everywhere(project, "陪，", SILENT)


def test_masking_reaches_a_table_that_it_was_not_told_of_and_the_users_choices(project):
    remember(project, Choices(keep=["石头娃"], also=["小石头娃"]))
    with project._database.transaction() as connection:
        connection.exec_driver_sql("CREATE TABLE later (words TEXT, more JSON)")
        connection.exec_driver_sql("""INSERT INTO later VALUES ('石头娃', '{"a": ["石头娃"]}')""")
    mask_everywhere(project, "石头娃", SILENT)
    assert left_behind(project, "石头娃") == []


def test_every_table_goes_with_its_record_or_is_known_to_quote_none():
    """A new table that quotes a note needs a foreign key that cascades from the record."""
    quote_no_note = {"project", "settings", "imports", "layers", *rewriting.OWN_TABLES}
    quote_no_note |= {"studies", "study_runs", "study_edits"}
    quote_no_note.add("code_lists")
    quote_no_note.add("guidelines")
    cleaned_by_hand = {"records", "history", "wordings", "corrections"}

    def follows_record(table):
        cascades = (key.column.table for key in table.foreign_keys if key.ondelete == "CASCADE")
        return any(each is tables.records or follows_record(each) for each in cascades)

    others = {name for name, table in tables.metadata.tables.items() if not follows_record(table)}
    assert others <= quote_no_note | cleaned_by_hand


def test_a_deleted_record_is_gone_and_the_others_can_still_be_undone(project, tmp_path):
    notes = [write(tmp_path / "7_石头娃.txt", "右膝扭伤"), write(tmp_path / "8.txt", "头晕两天")]
    import_inputs(project, inputs(*notes), SILENT)
    extract(project, *notes)
    project.edit(project.gold, "remark", [1], lambda e: replace(e, remarks=Remarks(comment="邻居")))
    project.edit(project.gold, "label", [1, 2], lambda e: e.with_spans([Span(0, 2, "Sym")]))
    project.back_up()

    assert project.delete_record(1) == []
    assert left_behind(project, "右膝扭伤", "石头娃", "邻居", "头晕两天") == ["头晕两天"]
    project.step(project.gold, "undo")
    assert not project.entry(project.gold, 2).record.spans
    assert not project.can_undo(project.gold)
    assert len(backups.listed(project.path)) == 1


def test_a_deleted_diagnosis_leaves_its_rows_columns(project, tmp_path):
    import_inputs(project, inputs(write_csv(tmp_path / "a.csv", ROWS)), SILENT)
    project.delete_record(texts(project).index("大叶性肺炎") + 1)
    assert left_behind(project, "大叶性肺炎", "代诉发热") == ["代诉发热"]


def test_a_task_is_merged_although_one_of_its_records_was_deleted(project, tmp_path):
    project.import_records([Record("发热"), Record("咳嗽")], "a")
    [path] = tasks.hand_out(project, Handout(["甲"], 2, masks=False), tmp_path, SILENT)
    with Project(path) as task:
        for record_id in task.find(task.gold):
            set_spans(task, record_id, [Span(0, 2, "Sym")])
    project.delete_record(1)
    assert tasks.merge(project, path).taken == 1


def test_deleted_results_leave_neither_notes_nor_file_names(project, tmp_path):
    project.import_records([Record("头晕两天")], "a")
    labelled = write(tmp_path / "9.txt", "心悸半年")
    run = extract(project, write(tmp_path / "7_石头娃.txt", "右膝扭伤" * 3000), labelled)
    set_spans(project, texts(project).index("心悸半年") + 1, [Span(0, 2, "Sym")])
    backup = project.back_up()
    shutil.copy(backup, backup.with_name(f".{backup.name}.partial"))
    damaged = backup.with_name("2020-01-01_120000-00.bingli")
    damaged.write_bytes(backup.read_bytes()[100:])

    assert project.delete_run(run) == [damaged]
    assert left_behind(project, "右膝扭伤", "石头娃") == []
    with Project(backup, read_only=True, password=project.password) as kept:
        assert texts(kept) == texts(project) == ["头晕两天", "心悸半年"]


def test_deleted_results_take_along_a_note_that_only_a_backup_still_has(project, tmp_path):
    run = extract(project, write(tmp_path / "a.txt", "右膝扭伤"))
    project.import_records([Record("左踝扭伤")], "b.txt", for_extraction=True)
    project.back_up()
    project.studies.extend_run(run, [], {}, run.details)
    project.delete_run(run)
    assert left_behind(project, "左踝扭伤", "b.txt") == []


def test_a_backup_in_the_first_format_is_cleaned_too(tmp_path):
    (folder := tmp_path / "project").mkdir()
    [released] = Path(__file__).parents[2].glob("fixtures/0001/*.bingli")
    with Project(Path(shutil.copy(released, folder))) as project:
        first, second, *_others = texts(project)
        mask_everywhere(project, second[:4], SILENT)
        project.delete_record(project.find(project.gold)[0])
        assert left_behind(project, first, second[:4]) == []
        [backup] = backups.listed(project.path)
        with Project(backup) as restored:
            assert texts(restored) == texts(project)


def test_a_deidentified_project_stores_no_files_name(project, tmp_path):
    remember(project, Choices())
    path = write(tmp_path / "20230011_欧阳建国.txt", "发热三天")
    extract(project, path, write(tmp_path / "欧阳建国的空文件.txt", ""))
    assert left_behind(project, "欧阳建国", "20230011", "发热三天") == ["发热三天"]
