from bingli.annotation.dates import date_of
from bingli.annotation.formats.inputs import Inputs
from bingli.gui.widgets.preview import Preview
from tests.support import inputs, write_csv


def preview_of(qtbot, tmp_path, dates):
    path = write_csv(tmp_path / "a.csv", [["入院日期", "主诉"], *([d, "发热"] for d in dates)])
    preview = Preview(None, list(inputs(path).tables()), None, "Read")
    qtbot.addWidget(preview)
    preview.show()
    return path, preview


def test_the_user_chooses_the_order_of_ambiguous_dates(qtbot, tmp_path):
    path, preview = preview_of(qtbot, tmp_path, ["3/5/2024", "4/2/2024"])
    assert preview.date_warning.isVisible()
    assert "3/5/2024 can be read in more than one way" in preview.date_warning.text()
    qtbot.keyClicks(preview.date_order, "Day")
    assert not preview.date_warning.isVisible()
    warnings = []
    records = Inputs([path], preview.options(), warnings.append)
    assert ([date_of(r).iso for r in records], warnings) == (["2024-05-03", "2024-02-04"], [])


def test_the_user_is_not_asked_if_a_later_row_settles_the_order(qtbot, tmp_path):
    _path, preview = preview_of(qtbot, tmp_path, ["3/5/2024"] * 300 + ["22/11/2024"])
    assert not preview.date_warning.isVisible()


def test_columns_that_name_operations_start_ticked(qtbot, tmp_path):
    operations = ["手术名称", "主要手术", "其他手术1", "手术2名称"]
    rows = [
        ["病案号", *operations, "手术日期", "是否手术", "手术级别"],
        ["A1", *["胆囊切除术"] * 4, "2024-03-05", "是", "三级"],
    ]
    tables = list(inputs(write_csv(tmp_path / "a.csv", rows)).tables())
    qtbot.addWidget(preview := Preview(None, tables, None, "Read"))
    [layout] = preview.options().layouts.values()
    assert list(layout.text_columns) == operations
