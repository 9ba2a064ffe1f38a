import csv
import os
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from openpyxl import load_workbook
from typer.testing import CliRunner

from bingli.annotation.language import Language, use_language
from bingli.annotation.problems import Problem
from bingli.core.cli.app import app
from bingli.core.operations.export import export_definitions
from bingli.core.study.criteria import Criterion
from bingli.core.study.definitions import read_definitions
from bingli.core.study.ready_made import ready_made
from bingli.core.study.short_names import ShortNames
from bingli.core.study.study import Study
from tests.core.study.support import cells_of, variable
from tests.support import sheet, write_csv

EXPORT = [
    ["病案号", "姓名", "联系电话", "备注", "现病史"],
    [
        "01",
        "赵甲",
        "13900000001",
        " 甲&乙\r\n丙 ",
        "2019.3.6行胃癌根治术，pT3N1M0。CEA 7.25ng/ml。",
    ],
    ["02", "钱乙", "13900000002", "=1+1", "2019年4月行直肠癌根治术。"],
    ["03", "孙丙", "13900000003", "", "高血压10年。"],
]
DEFINITIONS = [
    ["Finding", "Value from", "Formula"],
    *([name, "", ""] for name in ("T分期", "首次手术日期", "首次CEA")),
    ["肿瘤", "Inclusion criterion", "[胃癌] = 1 or [结直肠癌] = 1"],
]


def extract(tmp_path, *options, rows=EXPORT, definitions=DEFINITIONS, model="dictionary"):
    arguments = [write_csv(tmp_path / "a.csv", rows), "-o", tmp_path / "a.xlsx", *options]
    arguments += ["--findings", write_csv(tmp_path / "d.csv", definitions), "--model", model]
    result = CliRunner().invoke(app, ["extract", *map(str, arguments), "--text-column", "现病史"])
    assert result.exit_code == 0, result.output
    return tmp_path / "a.xlsx", result.output


def test_a_cohort_from_the_command(tmp_path):
    book, said = extract(tmp_path, "--group-by", "胃癌")
    first, second = sheet(book, "Findings")
    assert [first[name] for name in ("病案号", "T分期", "分期类型", "首次CEA", "首次手术日期")] == [
        *("01", "3", "p", 7.25),
        datetime(2019, 3, 6),
    ]
    assert (second["首次手术日期 (known to)"], second["首次CEA"]) == ("month", None)
    assert second["Why to check"] == "首次手术日期: The date lacks its day."
    assert [row["Remaining"] for row in sheet(book, "Flow")[:2]] == [3, 2]
    assert sheet(book, "Table 1")[0]["胃癌: 1 Yes"] == "1"
    chinese, english = (row["Methods"] for row in sheet(book, "Methods"))
    assert "保留 2 例患者" in chinese
    assert "2 patients remained" in english
    assert "姓名, 联系电话" in said
    assert not any(
        "赵甲" in row or "姓名" in row for each in load_workbook(book) for row in each.values
    )
    variables, criteria = read_definitions(book, print)
    assert (variables[0], criteria) == (ready_made()["T分期"], (Criterion(DEFINITIONS[-1][2]),))


def test_sheets_short_names_and_identifying_columns_are_options(tmp_path):
    book, _said = extract(tmp_path, "--sheet", "findings", "--short-names", "--identifying-columns")
    assert load_workbook(book).sheetnames == ["Findings"]
    first = sheet(book, "Findings")[0]
    assert (first["patient_id"], first["col2"], first["t_stage"]) == ("01", "赵甲", "3")
    assert all(re.fullmatch("[a-z][a-z0-9_]*", name) for name in first)


def test_a_number_with_two_names_is_reported_and_can_be_decided(tmp_path):
    rows = [*EXPORT, ["01", "李丁", "", "", "胃癌。"]]
    book, said = extract(tmp_path, rows=rows)
    assert "The number 01 has more than one name or sex." in said
    assert ["Patient ID" in (row["To check"] or "") for row in sheet(book, "Findings")] == [1, 0, 1]
    book, said = extract(tmp_path, "--conflicting-ids", "same", rows=rows)
    assert [row["Records"] for row in sheet(book, "Findings")] == [2, 1]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with openxlsx and readxl")
@pytest.mark.parametrize(
    "call", ["openxlsx::read.xlsx(p, detectDates=TRUE)", "readxl::read_excel(p)"]
)
def test_r_reads_the_data_sheet(tmp_path, call):
    book, _said = extract(tmp_path, "--short-names")
    script = f"""p <- commandArgs(TRUE)[1]; d <- {call}
        stopifnot(is.numeric(d$cea), identical(names(d), make.names(names(d))))
        cat(d$col2, format(d$first_operation_date), d$t_stage[1], sep="|")"""
    result = subprocess.run(
        ["Rscript", "-e", script, book],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    )
    assert result.stdout == "甲&乙\n丙|=1+1|2019-03-06|2019-04-01|3", result.stderr


def test_short_names_are_distinct_and_no_keywords():
    names = ShortNames()
    given = [names.give(name, "v9") for name in ("Ki-67", "ki 67", "TO", "5-FU", "年龄")]
    assert given == ["ki_67", "ki_67_2", "v_to", "v_5_fu", "v9"]


def test_there_are_two_hundred_ready_made_variables_each_with_a_short_name():
    names, variables = ShortNames(), ready_made().values()
    assert len(variables) >= 200
    assert all(names.give(each.short_name, "") == each.short_name for each in variables)


@pytest.mark.parametrize("language", Language)
def test_definitions_go_to_a_file_and_back(tmp_path, language):
    own = variable(
        "自定", "甲 乙", codes="I20-I25", index_date="入院日期", first_day=-7, history=False
    )
    study = Study((*ready_made().values(), own), (Criterion("[年龄] < 18", excludes=True),))
    use_language(language)
    export_definitions(study, tmp_path / "d.xlsx")
    use_language(Language.EN)
    assert read_definitions(tmp_path / "d.xlsx", print) == (study.variables, study.criteria)


@pytest.mark.parametrize("cell", ["-14", "-14.0", "－１４天", "−2周"])
def test_a_window_as_people_write_it(tmp_path, cell):
    rows = [["变量", "基准日期", "起始天"], ["首次CEA", "入院日期", cell]]
    (index, cea), _none = read_definitions(write_csv(tmp_path / "a.csv", rows), print)
    assert (index.name, cea.first_day) == ("入院日期", -14)


def test_a_released_definitions_file_and_a_bare_list_of_names(tmp_path):
    rows = [
        ["临床发现", "包含", "排除", "实体范围", "既往史计入"],
        ["热", "发热、高热", "门诊", "Diseases, symptoms and abnormal results", "否"],
        ["氯吡格雷片", "", "", "", ""],
        ["高血压", "", "", "", "否"],
    ]
    (fever, drug, pressure), _none = read_definitions(write_csv(tmp_path / "a.csv", rows), print)
    assert fever == variable("热", "发热 高热", excludes=["门诊"], history=False)
    assert cells_of(drug, "[氯吡格雷片|Med]") == ["1"]
    assert pressure == replace(ready_made()["高血压"], history=False)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["甲", "乙"], ["1", "2"]], "no rows under a header"),
        ([["Finding", "Contains"], ["热", "发热"], ["热", "高热"]], "row 3: “热” is defined twice"),
        ([["临床发现", "既往史计入"], ["发热", "也许"]], "row 2: “也许” should be empty, or"),
        ([["变量", "公式"], ["甲", "[乙] + 1"]], "row 2, 甲: It needs the variable “乙”"),
        ([["变量", "公式"], ["甲", "[乙]"], ["乙", "[甲]"]], "refers to itself"),
        ([["变量", "起始天"], ["首次CEA", "-7"]], "Choose a date variable"),
        ([["变量", "起始天"], ["首次CEA", "一周"]], "whole number of days"),
        ([["变量", "编码范围"], ["甲", "I25-I20"]], "not a code or a range"),
    ],
)
def test_bad_definitions_are_named(tmp_path, rows, message):
    with pytest.raises(Problem, match=message):
        read_definitions(write_csv(tmp_path / "a.csv", rows), print)


@pytest.mark.parametrize("model", ["starter", "dictionary"])
def test_the_reference_cases(tmp_path, model):
    path = Path(os.environ.get("BINGLI_REFERENCE_DATA", "none"), "cases", "variables.tsv")
    if not path.exists():
        pytest.skip("needs BINGLI_REFERENCE_DATA")
    cases = list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))
    rows = [["病案号", "现病史"], *([f"P{n}", case["note"]] for n, case in enumerate(cases))]
    names = [["Finding"], *([name] for name in dict.fromkeys(case["variable"] for case in cases))]
    book, _said = extract(tmp_path, rows=rows, definitions=names, model=model)
    for case, row in zip(cases, sheet(book, "Findings"), strict=True):
        cell = "" if row[case["variable"]] is None else str(row[case["variable"]])
        assert cell.removesuffix(" 00:00:00") in (case["value"] or "").split(" or "), case


def test_a_later_note_of_one_admission_is_outside_a_window_around_admission(tmp_path):
    rows = [
        ["病案号", "入院日期", "记录日期", "现病史"],
        ["01", "2024-03-01", "2024-03-01", "无不适。"],
        ["01", "2024-03-01", "2024-06-10", "CEA 7.0ng/ml。"],
    ]
    window = [["变量", "基准日期", "截止天"], ["首次CEA", "入院日期", "7"]]
    book, _said = extract(tmp_path, rows=rows, definitions=window)
    assert sheet(book, "Findings")[0]["首次CEA"] is None


@pytest.mark.parametrize("options", [(), ("--sheet", "records", "--sheet", "summary")])
def test_no_sheet_holds_the_notes_of_an_excluded_patient(tmp_path, options):
    book, said = extract(tmp_path, *options, rows=[EXPORT[0], *EXPORT[:0:-1]])
    cells = [str(cell) for each in load_workbook(book) for row in each.values for cell in row]
    assert not any("高血压10年" in cell for cell in cells)
    assert len(sheet(book, "Records")) == 2
    assert "The criteria left out 1 records" in said
    assert any("The criteria left out 1 records" in cell for cell in cells)
