import errno
import json
import os
from dataclasses import replace
from datetime import datetime

import pytest
from typer.testing import CliRunner

from bingli.annotation.markup import marked
from bingli.annotation.records import Record, Source
from bingli.core.cli.app import app
from bingli.core.models.folders.card import read_card
from bingli.core.runtime.scratch import home
from tests.support import export, read_jsonl, sheet, write, write_csv
from tests.tiny import NOTES


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "导出.csv")
    export(NOTES, tmp_path / "gold.jsonl")
    export([marked("伴[胸痛|Sym]，有[肺炎|Dis]。")], tmp_path / "dev.jsonl")


def bingli(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_a_hospital_export_becomes_a_workbook(tmp_path):
    result = bingli(
        "extract", "导出.csv", "-o", "out.xlsx", "--lang", "zh", "--model", "dictionary"
    )
    assert "共 3 条：读入 2 条，空白 1 条。" in result.stderr
    assert result.stdout == ""
    assert sheet(tmp_path / "out.xlsx", "实体")[-1] == {
        "记录序号": 3,
        "住院号": "0012",
        "病案号": "A01",
        "年龄": 64,
        "入院日期": datetime(2025, 3, 9),
        "科室": "心内科",
        "实体类型": "药物",
        "实体": "阿莫西林",
        "标准名称": "阿莫西林",
        "状态": "现有",
        "线索词": None,
        "部位": None,
        "持续时间": None,
        "起点": 9,
        "终点": 13,
        "所在句子": "咬𬌗痛伴发热, 予阿莫西林。",
        "文件": "导出.csv",
        "原始行号": 6,
        "文本列": "现病史",
    }
    assert list((home() / "temporary").iterdir()) == []


def test_extract_ignores_labels_that_came_with_its_input(tmp_path):
    export([marked("[一般|Dis]可，[发热|Med]")], tmp_path / "in.jsonl")
    bingli("extract", "in.jsonl", "-o", "out.jsonl", "--model", "dictionary")
    [record] = read_jsonl(tmp_path / "out.jsonl")
    assert record["model"] == "dictionary"
    assert record["entities"] == [
        {"start": 4, "end": 6, "type": "Sym", "text": "发热", "assertion": "present"}
    ]


def test_a_workbooks_codebook_defines_the_next_table(tmp_path):
    write_csv(tmp_path / "定义.csv", [["临床发现", "包含"], ["胸痛", ""], ["热", "发热，高烧"]])
    bingli("extract", "导出.csv", "-o", "a.xlsx", "--findings", "定义.csv")
    bingli("extract", "导出.csv", "-o", "b.xlsx", "--findings", "a.xlsx", "--rows", "visit")
    rows = sheet(tmp_path / "b.xlsx", "Findings")
    assert [(row["胸痛"], row["热"], row["Records"]) for row in rows] == [(1, 9, 2), (9, 1, 1)]
    assert list(tmp_path.glob(".*")) == []


def test_assertions_are_added_to_labels(tmp_path):
    bingli("assertions", "gold.jsonl", "-o", "out.jsonl")
    record = read_jsonl(tmp_path / "out.jsonl")[3]
    assert [(each["assertion"], each.get("cue")) for each in record["entities"]] == [
        ("absent", "无"),
        ("present", None),
    ]
    assert "model" not in record


def test_train_extract_and_evaluate(base, tmp_path):
    options = ("--base", base, "--epochs", 40, "--learning-rate", 0.005)
    assert (
        "Epoch 40: dev F1"
        in bingli("train", "gold.jsonl", "--dev", "dev.jsonl", "-o", "m", *options).stderr
    )
    bingli("convert", "gold.jsonl", "dev.jsonl", "-o", "all.bio")
    bingli("extract", "all.bio", "-o", "found.jsonl", "--model", "m")

    mixed = bingli("evaluate", "all.bio", "found.jsonl", "--json")
    assert "learned from them: 5" in mixed.stderr
    assert json.loads(mixed.stdout)["records"] == 1
    learned = bingli("evaluate", "gold.jsonl", "found.jsonl", "--json")
    assert "not a test score" in learned.stderr
    assert json.loads(learned.stdout)["score_on"] == "training"


def test_a_teacher_reads_the_unlabelled_inputs_but_no_dev_patients(model, tmp_path):
    def of(patient, record):
        return replace(record, meta={"p": patient}, source=Source("a.csv", patient_column="p"))

    export([of("1", marked("伴[胸痛|Sym]，有[肺炎|Dis]。"))], tmp_path / "dev.jsonl")
    more = [of("1", Record("口服头孢。")), of("2", Record("无发热。")), Record(NOTES[0].text)]
    export(more, tmp_path / "more.jsonl")
    options = ("--dev", "dev.jsonl", "--preset", "compact", "--teacher", model, "--epochs", 1)
    said = bingli("train", "gold.jsonl", "more.jsonl", "-o", "m", *options).stderr
    assert "without changing them: 1." in said
    assert said.index("GB of memory on the") < said.index("Epoch 1")
    assert "left out" not in said


def test_seeds_report_their_median(base, tmp_path):
    options = ("--base", base, "--preset", "paper", "--epochs", 1, "--seeds", 3)
    bingli("train", "gold.jsonl", "--dev", "dev.jsonl", "-o", "m", *options)
    card = read_card(tmp_path / "m")
    assert list(card.training["seeds"]) == ["1", "2", "3"]
    assert (
        card.scores["f1"]
        == card.training["median_f1"]
        == sorted(card.training["seeds"].values())[1]
    )
    assert (card.settings["piece_length"], card.settings["batch_size"]) == (64, 32)
    assert not (tmp_path / "m.partial").exists()


def test_evaluate_gives_figures_and_a_report(tmp_path):
    export([marked("伴胸[痛|Sym]，有[肺炎|Dis]。")], tmp_path / "found.jsonl")
    figures = json.loads(
        bingli("evaluate", "dev.jsonl", "found.jsonl", "--json", "-o", "r.xlsx").stdout
    )
    assert (figures["f1"], figures["errors"]["boundary"]) == (50, 1)
    [error] = sheet(tmp_path / "r.xlsx", "Errors")
    assert (error["Gold"], error["Predicted"]) == ("胸痛", "痛")
    assert "50.00" in bingli("evaluate", "dev.jsonl", "found.jsonl").stdout


def test_agreement_is_on_the_records_that_both_labelled(tmp_path):
    export([marked("伴胸[痛|Sym]，有[肺炎|Dis]。"), marked("[另|Dis]")], tmp_path / "b.jsonl")
    figures = json.loads(bingli("agreement", "dev.jsonl", "b.jsonl", "--json").stdout)
    assert (figures["records"], figures["f1"], figures["types"]["Dis"]["kappa"]) == (1, 50, 1)
    assert "Kappa" in bingli("agreement", "dev.jsonl", "b.jsonl", "-o", "a.xlsx").stdout
    [row] = sheet(tmp_path / "a.xlsx", "Differences")
    assert (row["A says"], row["B says"]) == ("胸痛", "痛")


def test_deidentify_and_its_report(tmp_path):
    write_csv(tmp_path / "张三.csv", [["姓名", "主诉"], ["张三", "张三发热"]])
    result = bingli("deidentify", "张三.csv", "-o", "out.jsonl", "--report", "r.xlsx")
    assert "pseudonyms: 姓名" in result.stderr
    assert "张三" not in (tmp_path / "out.jsonl").read_text(encoding="utf-8")
    assert sheet(tmp_path / "r.xlsx", "Identifiers")[0]["Identifier"] == "张三"


def test_a_corpus_has_the_sources_columns_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.setenv("BINGLI_PASSWORD", "口令")
    bingli("import", "p.bingli", "导出.csv")
    bingli("export", "p.bingli", "-o", "a.jsonl", "--all")
    bingli("export", "p.bingli", "-o", "b.jsonl", "--all", "--metadata")
    first, second = (
        (tmp_path / name).read_text(encoding="utf-8") for name in ("a.jsonl", "b.jsonl")
    )
    assert [word in first for word in ("A01", "住院号", "导出")] == [False] * 3
    assert "A01" in second
    assert "New records: 0" in bingli("import", "p.bingli", "a.jsonl").stderr
    monkeypatch.setenv("BINGLI_PASSWORD", "错")
    assert "not the password" in bingli("export", "p.bingli", "-o", "c.jsonl", status=1).stderr


def test_chatglm2_trains_and_extracts(reference, tmp_path):
    options = ("--kind", "llm", "--base", reference / "chatglm2-tiny", "--epochs", 2)
    assert (
        "Epoch 2" in bingli("train", "gold.jsonl", "--dev", "dev.jsonl", "-o", "m", *options).stderr
    )
    bingli("extract", "gold.jsonl", "-o", "found.jsonl", "--model", "m")
    assert [record["model"] for record in read_jsonl(tmp_path / "found.jsonl")] == ["m"] * 5


def test_import_and_export(tmp_path):
    bingli("import", "p.bingli", "gold.jsonl", "导出.csv")
    assert "Already there: 7" in bingli("import", "p.bingli", "导出.csv", "gold.jsonl").stderr
    assert (
        "not marked done: 3" in bingli("export", "p.bingli", "-o", "out.txt", "--to", "bio").stderr
    )
    assert json.loads(bingli("evaluate", "gold.jsonl", "out.txt", "--json").stdout)["f1"] == 100
    bingli("export", "p.bingli", "-o", "all.jsonl", "--all")
    assert ["entities" in record for record in read_jsonl(tmp_path / "all.jsonl")] == [True] * 5 + [
        False
    ] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("extract missing.csv -o out.xlsx", "missing.csv: there is no such file"),
        ("extract empty.txt -o out.xlsx", "empty.txt: it is empty"),
        ("extract folder -o out.xlsx", "folder: it is empty"),
        ("extract gold.jsonl broken.jsonl -o out.xlsx", "broken.jsonl, line 2"),
        (
            "extract 导出.csv -o out.xlsx --encoding utf-8",
            "line 1: it is damaged here, or is not utf-8 text",
        ),
        ("extract 导出.csv -o out.xlsx --encoding nope", "no encoding called nope"),
        ("extract 导出.csv -o out.xlsx --model folder", "folder is not a Bingli model"),
        ("extract 导出.csv -o nowhere/out.xlsx", "Cannot write nowhere"),
        ("extract 导出.csv -o out.pdf", "can be: jsonl, bio, bmes"),
        ("extract gold.jsonl -o gold.jsonl", "one of the inputs"),
        ("assertions 导出.csv -o out.jsonl", "have no entities"),
        ("extract 导出.csv -o out.xlsx --dictionary 导出.csv", "no rows under a header"),
        ("convert 导出.csv -o out.bio", "no labelled records"),
        (
            "train gold.jsonl -o m --kind quick --epochs 2",
            "--epochs does not apply to --kind quick",
        ),
        ("train 导出.csv -o m", "nothing to learn from"),
        ("evaluate gold.jsonl dev.jsonl", "record 1 (in gold.jsonl) has no prediction"),
        ("import p.bingli dev.jsonl broken.jsonl", "broken.jsonl, line 2"),
        ("import new.bingli broken.jsonl", "broken.jsonl, line 2"),
        ("import 导出.csv gold.jsonl", "not a Bingli project"),
        ("export p.bingli -o out.xlsx --layer 乙", "no layer “乙”. It has: gold"),
        ("export p.bingli -o p.bingli --to jsonl", "the name of a project"),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(tmp_path, arguments, message):
    write(tmp_path / "empty.txt", "")
    write(tmp_path / "broken.jsonl", '{"text": "可"}\n{"text": ')
    write(tmp_path / "out.xlsx", "earlier")
    (tmp_path / "folder").mkdir()
    bingli("import", "p.bingli", "gold.jsonl")

    def files():
        return {path.name: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}

    before = files()
    assert message in bingli(*arguments.split(), status=1).stderr
    assert files() == before


@pytest.mark.parametrize(
    ("call", "code", "message"),
    [("fsync", errno.ENOSPC, "the disk is full"), ("replace", errno.EACCES, "such as Excel")],
)
def test_an_output_that_cannot_be_finished_leaves_the_earlier_one(
    tmp_path, monkeypatch, call, code, message
):
    def refuse(*_arguments):
        raise OSError(code, os.strerror(code))

    earlier = write(tmp_path / "out.xlsx", "earlier")
    monkeypatch.setattr(os, call, refuse)
    assert message in bingli("extract", "导出.csv", "-o", earlier, status=1).stderr
    assert earlier.read_bytes() == b"earlier"
    assert [path.name for path in tmp_path.glob(".*")] == [".out.xlsx.journal"]


def test_what_a_crash_left_in_temporary_files_is_swept():
    left = write(home() / "temporary" / "crashed" / "openpyxl.1", "患者")
    bingli("convert", "gold.jsonl", "-o", "out.bio")
    assert not left.parent.exists()
