from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score

from bingli.annotation.markup import marked
from bingli.annotation.scoring import Pairing, pair_up, score
from bingli.annotation.spans import Span
from bingli.annotation.tags import from_tags


def test_each_kind_of_error_is_counted():
    gold = marked("[发热|Sym]，[肺炎|Dis]，[右下腹痛|Sym]，[导尿管|Tre]，[头孢|Med]，一般可")
    found = marked("[发热|Sym]，[肺炎|Sym]，右下[腹痛|Sym]，[导尿|Test]管，头孢，[一般|Sym]可")
    figures = score([(gold.spans, found.spans)])
    assert figures["errors"] == {"spurious": 2, "missed": 2, "boundary": 1, "type": 1}
    assert (figures["precision"], figures["recall"], figures["f1"]) == (20, 20, 20)
    assert figures["types"]["Sym"]["precision"] == 25


def test_a_gold_span_takes_the_prediction_that_overlaps_most():
    pairings = pair_up([Span(0, 5, "A")], [Span(0, 1, "A"), Span(2, 5, "A")])
    assert [(each.kind, each.predicted.start) for each in pairings] == [
        ("boundary", 2),
        ("spurious", 0),
    ]


TAG = st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])


@given(st.lists(st.tuples(TAG, TAG), min_size=1))
def test_f1_agrees_with_seqeval(pairs):
    gold, found = map(list, zip(*pairs, strict=True))
    expected = 100 * f1_score([gold], [found], zero_division=0)
    assert score([(from_tags(gold), from_tags(found))])["f1"] == pytest.approx(expected, abs=0.01)


SPANS = st.sets(
    st.builds(
        lambda start, length, kind: Span(start, start + length, kind),
        st.integers(0, 12),
        st.integers(0, 6),
        st.sampled_from("ABC"),
    )
)


@given(SPANS, SPANS)
def test_the_pairs_are_those_that_trying_every_pair_gives(gold, found):
    left, right, expected = gold - found, found - gold, []
    pairs = sorted(product(left, right), key=lambda pair: (-pair[0].overlap(pair[1]), pair))
    same_range = [("type", a, b) for a, b in pairs if (a.start, a.end) == (b.start, b.end)]
    same_type = [("boundary", a, b) for a, b in pairs if a.type == b.type and a.overlap(b)]
    for kind, a, b in same_range + same_type:
        if a in left and b in right:
            left, right = left - {a}, right - {b}
            expected.append(Pairing(kind, a, b))
    assert [each for each in pair_up(gold, found) if each.kind in ("type", "boundary")] == expected


def test_a_long_record_is_scored_without_trying_every_pair():
    gold = [Span(at, at + 2, "A") for at in range(0, 60_000, 3)]
    found = [Span(span.start, span.end + 1, "A") for span in gold]
    assert score([(gold, found)])["errors"]["boundary"] == 20_000
