"""Whatever leaves a project obeys the privacy choice, with the same default everywhere."""

import json
import zipfile
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from bingli.annotation.labelling import Relation
from bingli.annotation.markup import marked
from bingli.annotation.observations import Observation
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record, Source
from bingli.annotation.spans import Span
from bingli.core.cli.app import app
from bingli.core.models.loading import Shipped
from bingli.core.operations.export import export_layer
from bingli.core.operations.extract import continue_run, project_extractor, start_run
from bingli.core.operations.importing import import_inputs
from bingli.core.privacy.gate import MASKED, records_gate
from bingli.core.review import tasks
from bingli.core.review.handout import Handout
from bingli.core.runtime.progress import SILENT
from bingli.core.store.project import Project
from tests.support import export, inputs, read_jsonl, write_csv

NAME, PHONE, NUMBER = "欧阳建国", "13700004321", "ZY880011"
ROWS = [
    ["住院号", "姓名", "备注", "现病史"],
    [NUMBER, NAME, f"电话{PHONE}", f"患者{NAME}发热三天，血压130/80mmHg，电话{PHONE}。"],
]


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bingli(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result.output


def revealed(path):
    content = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return [word for word in (NAME, PHONE, NUMBER) if word.encode() in content]


def test_a_corpus_is_masked_unless_the_user_says_otherwise(project, tmp_path):
    meta = dict(zip(ROWS[0][:3], ROWS[1], strict=False))
    project.import_records([Record(ROWS[1][3], (), meta=meta, source=Source(NAME))], "a")
    for options, shown in (
        ([], []),
        (["--metadata"], [NUMBER]),
        (["--no-mask"], [NAME, PHONE]),
        (["--no-mask", "--metadata"], [NAME, PHONE, NUMBER]),
    ):
        bingli("export", project.path, "-o", "out.jsonl", *options)
        assert revealed(tmp_path / "out.jsonl") == shown


@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx"])
def test_a_run_keeps_its_text_and_ids_unless_it_is_masked(project, tmp_path, name):
    source = inputs(write_csv(tmp_path / f"{NAME}.csv", ROWS))
    extractor = project_extractor(project, Shipped.DICTIONARY, SILENT)
    what = import_inputs(project, source, SILENT, for_extraction=True)
    run = start_run(project, extractor, Shipped.DICTIONARY, source.name, what)
    continue_run(project, run, extractor, SILENT)
    for options, shown in (([], [NAME, PHONE, NUMBER]), (["--mask"], [])):
        bingli("export", project.path, "-o", name, "--layer", run.name, *options)
        assert revealed(tmp_path / name) == shown


def test_every_part_of_a_record_that_can_quote_it_is_masked():
    text = f"患者{NAME}否认发热，电话{PHONE}"
    quote = {"note": f"问{NAME}"}
    span = Span(
        8, 10, "Sym", extra=quote, attributes=quote, cue="建国否认", name=NAME, code="R50.900"
    )
    record = Record(
        text,
        (span,),
        relations=(Relation(1, 1, "same", quote),),
        labels=quote,
        observations=(
            Observation("habit", "吸烟", 0, 8, NAME, attributes=quote),
            Observation("measurement", "电话", 11, len(text), float(PHONE)),
        ),
    )
    result = records_gate([record], MASKED, SILENT).record(record)
    [kept] = result.spans
    assert (kept.cue, kept.code, len(result.observations)) == ("**否认", "R50.900", 1)
    shown = repr([result, kept.attributes, kept.extra, kept.name, result.relations[0].extra])
    assert not any(word in shown for word in ("建国", PHONE))


def test_a_task_hides_what_another_note_or_a_comment_gives_away(project, tmp_path):
    project.import_records([Record("联系人：其子高原。", ()), Record("高原代诉头晕。")], "a")
    layer = project.team.assign("甲", [2])
    project.team.check(layer, 2, passed=False, comment=f"问高原，电话{PHONE}")
    [path] = tasks.hand_out(project, Handout(["甲"], 0), tmp_path, SILENT)
    assert not any(word.encode() in path.read_bytes() for word in ("高原", PHONE))


def test_the_errors_workbook_is_masked_in_sentences_strings_and_slices(tmp_path):
    gold = replace(marked(f"患者{NAME}[发热|Sym]，电话{PHONE}"), meta={"备注": f"{NAME}来电"})
    export([gold], tmp_path / "gold.jsonl")
    export([replace(gold, spans=(Span(2, 6, "Dis"),))], tmp_path / "found.jsonl")
    for options, shown in (([], []), (["--no-mask"], [NAME, PHONE])):
        bingli("evaluate", "gold.jsonl", "found.jsonl", "-o", "errors.xlsx", *options)
        assert revealed(tmp_path / "errors.xlsx") == shown


def test_identifying_columns_get_pseudonyms_and_placeholders_join_nobody(tmp_path):
    rows = [["病案号", "患者姓名拼音", "家属微信", "主诉"]]
    rows += [[id_, "WANGWU", "sunny77", "咳嗽两天"] for id_ in ("1230", "1230.0", "NULL", "无")]
    write_csv(tmp_path / "a.csv", rows)
    bingli("deidentify", "a.csv", "-o", "out.jsonl", "--patient-column", "病案号")
    metas = [line["meta"] for line in read_jsonl(tmp_path / "out.jsonl")]
    first, second, *unknown = (meta.get("病案号", "") for meta in metas)
    assert (first[0], second, unknown) == ("P", first, ["", ""])
    assert not any(word in json.dumps(metas) for word in ("WANGWU", "sunny77"))


def test_a_project_with_raw_records_is_never_called_deidentified(tmp_path):
    write_csv(tmp_path / "a.csv", ROWS)
    bingli("import", "a.bingli", "a.csv")
    assert "not de-identified" in bingli("import", "a.bingli", "a.csv", "--deidentify", status=1)
    with Project(tmp_path / "a.bingli") as project:
        assert not project.setting("deidentified")


def test_a_row_that_comes_again_is_recognised_and_gains_the_new_masks(tmp_path):
    rows = [["主诉"], ["高原代诉头晕两天。"], ["联系人：其子高原。"]]
    for count in (2, 3):
        write_csv(tmp_path / "a.csv", rows[:count])
        assert "New records: 1." in bingli("import", "a.bingli", "a.csv", "--deidentify")
    assert "高原".encode() not in (tmp_path / "a.bingli").read_bytes()


def test_a_mistyped_folder_is_refused_before_the_masker_reads_anything(project, tmp_path):
    with pytest.raises(Problem, match="its folder does not exist"):
        export_layer(project, project.gold, tmp_path / "none" / "a.jsonl", None, SILENT)
