from bingli.annotation.markup import marked
from bingli.annotation.schema import built_in
from bingli.gui.extract.note_view import NoteView
from tests.support import through_rules


def shown(qtbot):
    widget = NoteView()
    qtbot.addWidget(widget)
    record = through_rules(marked("口服[希罗达|Med]1.5g每日两次，无[发热|Sym]。病理pT3N0。"))
    widget.show_record("1", record, built_in("cemr"))
    return widget


def marked_words(widget):
    return widget.view.text[slice(*widget.view.selection)]


def test_picking_an_entity_shows_its_details_and_picking_a_detail_shows_its_words(qtbot):
    widget = shown(qtbot)
    assert widget.details.isHidden()
    widget.entities.selectRow(0)
    assert [row[:2] for row in widget.details.rows] == [
        ["Standard name", "卡培他滨"],
        ["Dose", "1.5g"],
        ["Frequency", "bid"],
        ["Route", "po"],
    ]
    widget.details.selectRow(2)
    assert marked_words(widget) == "每日两次"
    assert not widget.details.isHidden()
    widget.entities.selectRow(1)
    assert widget.details.isHidden()


def test_the_values_that_belong_to_no_entity_are_listed_with_their_words(qtbot):
    widget = shown(qtbot)
    assert [row[:3] for row in widget.values.rows] == [
        ("T分期", "pT3", "present"),
        ("N分期", "N0", "present"),
        ("淋巴结转移", "", "absent"),
    ]
    widget.values.selectRow(0)
    assert marked_words(widget) == "pT3N0"
