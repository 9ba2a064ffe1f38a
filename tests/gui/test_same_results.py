import json

import pytest
from openpyxl import load_workbook

from bingli.core.cli.app import app
from bingli.core.models.loading import Shipped
from tests.support import write, write_csv

NOTES = [
    "有高血压10年，否认糖尿病。血压150/90mmHg。",
    "",
    "2019.3.6行胃癌根治术，术后口服希罗达1.5g bid。无发热，咳嗽。",
]


def sheets(path):
    """Every cell, apart from the time at which the workbook was written."""
    book = load_workbook(path)
    return {each.title: [row for row in each.values if row[0] != "Written"] for each in book}


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_the_window_and_the_command_write_the_same_workbook(person, project, tmp_path, kind):
    rows = [[f"0{n}1", "2019-04-01", "胃癌", text] for n, text in enumerate(NOTES)]
    if kind == "csv":
        source = write_csv(
            tmp_path / "a.csv", [["病案号", "入院日期", "出院诊断", "现病史"], *rows]
        )
    else:
        source = write(tmp_path / "a.jsonl", "\n".join(json.dumps({"text": t}) for t in NOTES))
    arguments = [
        "extract",
        str(source),
        "-o",
        str(tmp_path / "command.xlsx"),
        "--model",
        "dictionary",
    ]
    assert not app(arguments, standalone_mode=False)

    page = person.open(project, "extract")
    page.use_model(Shipped.DICTIONARY)
    person.drop(page, source)
    person.wait()
    person.save_as(page.export_button, tmp_path / "window.xlsx")
    assert sheets(tmp_path / "window.xlsx") == sheets(tmp_path / "command.xlsx")
