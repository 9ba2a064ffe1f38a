"""Numbers, dates and diagnoses in a hospital's export."""

import json

import pytest

from bingli.annotation.dates import date_of
from bingli.annotation.formats import jsonl
from bingli.annotation.formats.read_report import report_lines
from bingli.annotation.problems import Problem
from tests.support import inputs, read, write, write_csv


def save(tmp_path, kind, column, cells):
    """The same rows as a csv file or as JSON Lines."""
    if kind == "csv":
        return write_csv(tmp_path / "a.csv", [[column, "主诉"], *([c, "发热"] for c in cells)])
    lines = (json.dumps({"text": "发热", "meta": {column: cell}}) for cell in cells)
    return write(tmp_path / "a.jsonl", "\n".join(lines))


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@pytest.mark.parametrize(
    ("cells", "numbers", "message"),
    [
        (["NULL", "无", "7"], ["", "", "7"], "2 rows of “住院号” hold a placeholder"),
        (["0000", "0000", "3517"], ["", "", "3517"], "hold a placeholder"),
        (["2.02403E+11"] * 2, ["", ""], "Excel has rounded"),
        (["202403050000012000", "202403050000013000"], ["", ""], "Excel has rounded"),
        (["202403000000"] * 2, ["", ""], "Excel has rounded"),
        (["2024****12"], [""], "partly hidden"),
        (["0123", "123.0"], ["0123", "123"], "leading zeros, such as 0123 / 123"),
        (["0000", "0001"], ["0000", "0001"], None),
        (["202403050000012000", "202403050000012001"], None, None),
    ],
)
def test_the_user_is_told_about_doubtful_numbers(tmp_path, kind, cells, numbers, message):
    warnings = []
    records = read(save(tmp_path, kind, "住院号", cells), warn=warnings.append)
    assert [r.patient for r in records] == [r.visit for r in records] == (numbers or cells)
    assert [record.meta["住院号"] for record in records] == cells
    assert [message in warning for warning in warnings] == ([True] if message else [])


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_the_last_row_can_decide_the_order_and_it_survives_an_export(tmp_path, kind):
    cells = ["3/5/2024"] * 300 + ["22/11/2024"]
    first = read(save(tmp_path, kind, "入院日期", cells))[0]
    [again] = read(write(tmp_path / "b.jsonl", json.dumps(jsonl.item(first))))
    assert (again.meta["入院日期"], date_of(again).iso) == ("3/5/2024", "2024-05-03")


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_ambiguous_dates_wait_for_the_user_to_give_the_order(tmp_path, kind):
    path, warnings = save(tmp_path, kind, "入院日期", ["3/5/2024", "4/2/2024"]), []
    assert [date_of(record) for record in read(path, warn=warnings.append)] == [None, None]
    assert "day-first, month-first" in warnings[0]
    assert [date_of(r).iso for r in read(path, date_order="mdy")] == ["2024-03-05", "2024-04-02"]


def test_dates_that_cannot_be_read_are_named(tmp_path):
    warnings = []
    read(save(tmp_path, "csv", "入院日期", ["2024-03-05", "", "3月5日"]), warn=warnings.append)
    assert "1 rows of “入院日期” cannot be read as dates, such as “3月5日”" in warnings[0]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    "title",
    [
        "出院诊断",
        "其他诊断1",
        "诊断名称",
        "入院诊断(西医)",
        "ICD诊断名称",
        "Discharge Diagnosis",
        "dx_2",
    ],
)
def test_a_diagnosis_is_searched_and_stays_a_column(tmp_path, title, named):
    rows = [["住院号", title, "主诉"], ["1", "缺铁性贫血", "乏力"], ["2", "-", "发热"]]
    records = read(write_csv(tmp_path / "a.csv", rows), text_columns=rows[0][1:] if named else ())
    assert [(r.text, r.meta[title]) for r in records] == [
        ("缺铁性贫血", "缺铁性贫血"),
        ("乏力", "缺铁性贫血"),
        ("发热", "-"),
    ]


def test_columns_about_a_diagnosis_are_not_searched(tmp_path):
    row = {
        "诊断编码": "I10.x00",
        "主要诊断": "E11.401+G63.2*",
        "诊断医师": "王某",
        "诊断类型": "出院诊断",
        "鉴别诊断": "肺结核",
        "主诉": "发热",
    }
    source = inputs(write_csv(tmp_path / "a.csv", [list(row), list(row.values())]))
    assert [record.text for record in source] == ["发热"]
    told = "\n".join(report_lines(source.reports))
    assert "as notes: 主要诊断, 鉴别诊断" in told
    assert "not searched for in them: 诊断编码" in told


def test_importing_again_adds_only_the_diagnoses(project, tmp_path):
    rows = [["住院号", "出院诊断", "主诉"], ["1", " 糖尿病", "乏力"], ["2", '="肺炎"', "发热"]]
    path = write_csv(tmp_path / "a.csv", rows)
    project.import_records(read(path, text_columns=["主诉"]), "a")
    again = project.import_records(read(path), "a")
    added = project.entries(project.gold, sorted(again.new_ids))
    assert [entry.record.text for entry in added] == [" 糖尿病", "肺炎"]


@pytest.mark.parametrize(
    "content",
    [
        '住院号,主诉\n1,发热\n2,"咳嗽\n3,胸痛\n4,腹痛"\n',
        '住院号,主诉\n1,发热\n2,"咳嗽\n3,腹痛"\n',
        '主诉\t住院号\t性别\n发热\t1\t男\n"咳嗽\tA2\t女\n腹痛"\tA3\t男\n',
    ],
)
def test_rows_between_two_stray_quotes_get_a_warning(tmp_path, content):
    warnings = []
    read(write(tmp_path / "a.csv", content), warn=warnings.append)
    assert ["line 3: a cell runs on" in warning for warning in warnings] == [True]


def test_a_note_with_commas_and_line_breaks_gets_no_warning(tmp_path):
    note = "发热,咳嗽\nT38.5℃,P90次/分\n1.肺炎,好转"
    assert read(write_csv(tmp_path / "a.csv", [["住院号", "主诉"], ["1", note]]))[0].text == note


def test_one_bad_byte_is_never_blamed_on_another_line_or_encoding(tmp_path):
    path, rows = tmp_path / "a.csv", "住院号,主诉\n" + "1,发热三天\n" * 3999
    path.write_bytes(rows.encode("gb18030") + b"2,\xff\n")
    with pytest.raises(Problem, match=r"a\.csv: it has a damaged character"):
        read(path)
    with pytest.raises(Problem, match="line 4001"):
        read(path, encoding="gb18030")
    path.write_bytes(rows.encode() + b"2,\xff\n")
    with pytest.raises(Problem, match="line 4001"):
        read(path)
