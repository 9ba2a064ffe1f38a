import pytest

from bingli.annotation.patients import parse_number
from bingli.annotation.records import Record, Source


@pytest.mark.parametrize(
    "cell",
    [
        *["", " ", "NULL", "(null)", "N/A", "#N/A", "#REF!", "nan", "None", "\\N", "-", "——", "/"],
        *["0", "0.0", "000000", "-1", "99999999", "无", "暂无", "不详", "未知", "无住院号", "***"],
        *["2.02403E+11", "2.02403e11", "2E+11", "2024****12"],
    ],
)
def test_a_placeholder_or_a_damaged_number_identifies_nobody(cell):
    source = Source("a.csv", row=2, column="主诉", id_column="号", patient_column="号")
    record = Record("发热", meta={"号": cell}, source=source)
    assert (record.patient, record.visit, record.owner) == ("", "", "a.csv None 2")


@pytest.mark.parametrize(
    "cell",
    [
        "1234",
        "1234.0",
        "１２３４",
        "\t1234\u3000",
        '="1234"',
        "'1234",
        "12\u200b34",
        "1,234",
        "1.234E+3",
    ],
)
def test_spellings_of_one_number_are_one_patient(cell):
    assert parse_number(cell) == "1234"


def test_different_numbers_stay_apart():
    cells = ["123", "0123", "123-1", "1231", "123.1", "12E3", "N1", "X1", "N", "张三"]
    assert [parse_number(cell) for cell in cells] == cells
    assert parse_number("zy01") == "ZY01"
