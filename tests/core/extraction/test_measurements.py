import pytest

from bingli.annotation.markup import marked
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.measurements import measurements as in_note
from tests.support import through_rules


def measurements(record):
    note = Note(record)
    note.set_entities(record.spans)
    return in_note(note)


def read(markup):
    record = through_rules(marked(markup))
    return [
        (each.sign, each.number, each.second, each.standard_unit) for each in measurements(record)
    ]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[血压|Test] 140/90mmHg", ("", 140, 90, "mmHg")),
        ("[WBC|Test] 9.8×10⁹/L，", ("", 9.8, None, "×10^9/L")),
        ("[血小板|Test]２１０*10^9/L", ("", 210, None, "×10^9/L")),
        ("[肌钙蛋白|Test]<0.01ng/ml", ("<", 0.01, None, "ng/mL")),
        ("[体温|Test]最高达39.5℃", ("", 39.5, None, "℃")),
        ("[BE|Test] -3.2mmol/L", ("", -3.2, None, "mmol/L")),
        ("[血糖|Test]波动于6-8mmol/L", ("", 6, 8, "mmol/L")),
        ("[体温|Test]38度5", ("", 38.5, None, "℃")),
        ("[血红蛋白|Test]-82G/L", ("", 82, None, "g/L")),
        ("[ALT|Test] 86↑U/L", ("", 86, None, "U/L")),
        ("[肌酐|Test]88（44-133）umol/l", ("", 88, None, "μmol/L")),
        ("[血糖|Test]控制在7mmol/L以下", ("<", 7, None, "mmol/L")),
        ("[HBV-DNA|Test] 3.2E+05IU/ml", ("", 320000, None, "IU/mL")),
        ("[胰岛素|Test]&lt;0.2mU/L", ("<", 0.2, None, "mU/L")),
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
        "[心电图|Test] 3.12 正常",
        "[WBC|Test] 9,8×10^9/L",
        "[B超|Test]示3cm肿物",
        "[白细胞|Test] 1度，",
        "[Apgar评分|Test]1分钟",
        "[体重下降|Sym]达5kg",
        "如[发热|Sym]至39℃则就诊",
        "[高血压|Dis]10年",
        "复查[血常规|Test]2次",
        "如[体温|Test]>38.5℃则就诊",
        "父亲有[血压|Test]180/100mmHg",
    ],
)
def test_other_numbers_are_no_measurements(markup):
    assert read(markup) == []


def test_urine_is_not_blood():
    record = marked("尿常规：[白细胞|Test]25/ul，血常规：[白细胞|Test]9×10^9/L")
    assert [each.specimen for each in measurements(record)] == ["尿", ""]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[发热|Sym]1天，最高38.6℃", [("体温", 38.6, None)]),
        ("[高血压|Dis]病史10年，最高达180/100mmHg", [("血压", 180, 100)]),
        ("[高血压|Dis]10年，最高[血压|Test]180/100mmHg", [("血压", 180, 100)]),
        ("[CEA明显升高|Abn]，为84ng/ml", [("CEA", 84, None)]),
        ("[ALT|Test]/[AST|Test]：380/219U/L", [("ALT", 380, None), ("AST", 219, None)]),
        ("TB/[CB|Test] 48.3/41.6，", [("CB", 41.6, None)]),
        ("[CA|Test] 724 2270U/ml", [("CA 724", 2270, None)]),
        ("[电解质：钾|Test] 3.7mmol/L", [("钾", 3.7, None)]),
    ],
)
def test_a_value_goes_to_the_test_that_it_is_of(markup, expected):
    found = measurements(through_rules(marked(markup)))
    assert [(each.name, each.number, each.second) for each in found] == expected
