import pytest
from typer.testing import CliRunner

from bingli.core.cli.app import app
from tests.code_lists import OPERATIONS, write_list
from tests.support import read_jsonl, sheet, write, write_csv


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_list(tmp_path / "icd.csv")
    rows = [["住院号", "出院诊断"], ["001", "高血压；卵巢癌"], ["002", "=哮病"]]
    write_csv(tmp_path / "首页.csv", rows)


def bingli(command, status=0):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr


def test_a_column_of_diagnoses_gets_codes_and_candidates(tmp_path):
    bingli("code 首页.csv -o out.jsonl --dictionary icd.csv")
    first = read_jsonl(tmp_path / "out.jsonl")[0]
    assert first["meta"]["住院号"] == "001"
    assert {each["code"]: each["sure"] for each in first["codes"]} == {
        "I10.x00": True,
        "C56.x00": False,
        "M8010/3": False,
    }
    scores = [each["score"] for each in first["candidates"]]
    assert len(scores) >= 5
    assert scores == sorted(scores, reverse=True)


def test_the_workbook_keeps_proposals_apart_and_uses_earlier_codings(tmp_path):
    write(tmp_path / "coded.jsonl", '{"text": "=哮病", "names": ["支气管哮喘"]}\n')
    said = bingli("code 首页.csv -o out.xlsx --dictionary icd.csv --learn coded.jsonl")
    first, second = sheet(tmp_path / "out.xlsx", "Codes")
    assert (first["Code"], first["Proposed code"]) == ("I10.x00", "C56.x00; M8010/3")
    assert (second["Text"], second["Code"]) == ("=哮病", "J45.900")
    assert "Sure: 1. With proposals to review: 1." in said


def test_a_column_of_operations_is_coded(tmp_path):
    write_list(tmp_path / "icd9.csv", OPERATIONS)
    write_csv(tmp_path / "手术.csv", [["住院号", "手术名称"], ["001", "胆囊切除术"]])
    bingli("code 手术.csv -o out.jsonl --dictionary icd9.csv --text-column 手术名称")
    assert read_jsonl(tmp_path / "out.jsonl")[0]["codes"][0]["code"] == "51.2200"


def test_it_never_overwrites_its_inputs_or_writes_a_format_without_codes(tmp_path):
    write(tmp_path / "coded.jsonl", '{"text": "哮病", "names": ["支气管哮喘"]}\n')
    command = "code 首页.csv --dictionary icd.csv --learn coded.jsonl -o "
    assert "one of the inputs" in bingli(command + "coded.jsonl", 1)
    assert ".xlsx or .jsonl" in bingli(command + "out.bio", 1)


@pytest.mark.parametrize(("codes", "wanted"), [("icd9.csv", "51.2200"), ("icd.csv", "K80.200")])
def test_the_list_decides_which_column_of_a_front_page_is_coded(tmp_path, codes, wanted):
    write_list(tmp_path / "icd9.csv", OPERATIONS)
    titles = ["住院号", "主诉", "出院诊断", "是否手术", "主要手术名称", "手术日期"]
    cells = ["001", "腹痛3天", "胆囊结石", "是", "胆囊切除术", "2024-03-05"]
    write_csv(tmp_path / "首页.csv", [titles, cells])
    bingli(f"code 首页.csv -o out.jsonl --dictionary {codes}")
    assert [each["codes"][0]["code"] for each in read_jsonl(tmp_path / "out.jsonl")] == [wanted]


def test_diagnoses_are_not_coded_against_a_list_of_operations(tmp_path):
    write_list(tmp_path / "icd9.csv", OPERATIONS)
    assert "only diagnoses" in bingli("code 首页.csv -o out.xlsx --dictionary icd9.csv", 1)
