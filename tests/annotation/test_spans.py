from hypothesis import given
from hypothesis import strategies as st

from bingli.annotation.markup import marked
from bingli.annotation.schema import built_in, schema_for
from bingli.annotation.spans import Span, outermost
from bingli.annotation.tags import from_tags, to_tags
from bingli.annotation.text import Sentences, fold, trim


def test_adjacent_entities_of_one_type_stay_apart():
    record = marked("无[腹痛|Sym][腹胀|Sym]")
    tags = to_tags(len(record.text), record.spans)
    assert tags == ["O", "B-Sym", "I-Sym", "B-Sym", "I-Sym"]
    assert tuple(from_tags(tags)) == record.spans


def test_other_tag_schemes_and_an_inner_tag_with_no_beginning():
    tags = ["B-A", "M-A", "E-A", "S-A", "I-A", "I-B", "O", "B_C", "I_C"]
    expected = [(0, 3, "A"), (3, 4, "A"), (4, 5, "A"), (5, 6, "B"), (7, 9, "C")]
    assert from_tags(tags) == [Span(*each) for each in expected]


def test_of_overlapping_spans_the_longest_is_outermost():
    spans = [Span(0, 1, "bod"), Span(0, 4, "sym"), Span(3, 6, "dis"), Span(6, 7, "bod")]
    assert outermost(spans) == [Span(0, 4, "sym"), Span(6, 7, "bod")]


@given(st.text())
def test_folding_never_moves_an_offset(text):
    assert len(fold(text)) == len(text)


def test_trimming_removes_every_kind_of_invisible_edge():
    assert trim("\ufeff\xa0发 热\r\n", 0, 7) == (2, 5)


def test_a_sentence_does_not_end_at_a_decimal_point():
    text = "咳嗽。体温38.5℃，有发热；无胸痛"
    assert Sentences(text).around(12, 14) == "体温38.5℃，有发热；"


def test_an_endless_sentence_is_cut_visibly():
    sentence = Sentences("啊" * 1000).around(500, 502)
    assert sentence == "…" + "啊" * 302 + "…"


def test_labels_choose_their_schema():
    assert schema_for({"手术", "药物"}) == built_in("ccks")
    assert schema_for(set()) == built_in("cemr")
    assert [(kind.name, kind.key) for kind in schema_for({"B", "A"}).types] == [
        ("A", "1"),
        ("B", "2"),
    ]
