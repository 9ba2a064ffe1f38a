import pytest

from bingli.annotation.markup import marked
from bingli.annotation.spans import Span
from bingli.core.terminology.coding.span_codes import WHOLE_ITEM, wording_of
from tests.support import through_rules


@pytest.mark.parametrize(
    ("markup", "assertion", "name"),
    [
        ("考虑[胃癌术后|Dis]。", "present", "胃癌"),
        ("考虑[胃癌术后|Dis]复发。", "possible", "胃癌"),
        ("考虑[消化道出血原因待查|Dis]。", "present", "消化道出血"),
        ("诊断[高血压病3级（很高危）|Dis]。", "present", "高血压"),
        ("诊断[CKD3期|Dis]。", "present", "慢性肾脏病"),
        ("以[纳差待查|Dis]收入院。", "present", "食欲减退"),
        ("见[心包少量积液|Abn]。", "present", "心包积液"),
        ("诊断[心功能IV级|Dis]。", "present", ""),
        ("诊断[CINIII级|Dis]。", "present", ""),
        ("诊断[结肠术后|Dis]。", "present", ""),
    ],
)
def test_a_diagnosis_keeps_its_span_and_is_read_by_its_diseases_name(markup, assertion, name):
    record = marked(markup)
    [given], [read] = record.spans, through_rules(record).spans
    assert (read.start, read.end) == (given.start, given.end)
    assert (read.assertion, read.name) == (assertion, name)


@pytest.mark.parametrize(
    ("text", "coded"),
    [("高血压3级", "高血压3级"), ("宫颈癌IB1期术后", "宫颈癌"), ("胆石症术后", "胆石症")],
)
def test_only_a_whole_item_is_coded_with_its_stage(text, coded):
    assert wording_of(text, Span(0, len(text), "Dis"))[1] == coded
    item = Span(0, len(text), "Dis", attributes={WHOLE_ITEM: "yes"})
    assert wording_of(text, item)[1] == text
