import pytest

from bingli.annotation.markup import marked
from bingli.core.clinical.assertion import with_assertions
from bingli.core.clinical.measurements import measurements


def read(markup):
    record = with_assertions(marked(markup))
    return [
        (each.sign, each.number, each.second, record.text[slice(*each.unit)])
        for each in measurements(record)
    ]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[血压|Test] 140/90mmHg", ("", 140, 90, "mmHg")),
        ("[WBC|Test] 9.8×10⁹/L，", ("", 9.8, None, "×10⁹/L")),
        ("[血小板|Test]２１０*10^9/L", ("", 210, None, "*10^9/L")),
        ("[肌钙蛋白|Test]<0.01ng/ml", ("<", 0.01, None, "ng/ml")),
        ("[体温|Test]最高达39.5℃", ("", 39.5, None, "℃")),
        ("[BE|Test] -3.2mmol/L", ("", -3.2, None, "mmol/L")),
        ("[血糖|Test]波动于6-8mmol/L", ("", 6, 8, "mmol/L")),
        ("[INR|Test] 1.2。", ("", 1.2, None, "")),
    ],
)
def test_a_value_and_its_unit(markup, expected):
    assert read(markup) == [expected]


@pytest.mark.parametrize(
    "markup",
    [
        "[CT|Test]2016-03-04示",
        "[胃镜|Test]：1.胃炎",
        "[B超|Test]示3cm肿物",
        "复查[血常规|Test]2次",
        "如[体温|Test]>38.5℃则就诊",
        "父亲有[血压|Test]180/100mmHg",
    ],
)
def test_other_numbers_are_no_measurements(markup):
    assert read(markup) == []
