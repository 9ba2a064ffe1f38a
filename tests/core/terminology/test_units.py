import pytest

from bingli.core.terminology.units import convert, is_possible, known_tests, spelled, standard_unit


@pytest.mark.parametrize(
    ("name", "value", "unit", "wanted"),
    [
        ("肌酐", 1.5, "mg/dl", 132.6),
        ("Cr", 0.088, "mmol/L", 88),
        ("血红蛋白", 9.6, "g/dL", 96),
        ("身高", 1.72, "m", 172),
        ("体重", 130, "斤", 65),
        ("体重", 3250, "g", 3.25),
        ("白细胞", 12000, "/μL", 12),
        ("白细胞", 6.1, "×10^3/μL", 6.1),
        ("CEA", 4.2, "ug/l", 4.2),
        ("CA125", 35, "kU/L", 35),
        ("ALT", 40, "IU/L", 40),
        ("TSH", 2.5, "uIU/ml", 2.5),
        ("D-二聚体", 850, "ng/ml", 0.85),
        ("血压", 16, "kPa", 120),
        ("24小时尿蛋白定量", 1500, "mg/d", 1.5),
        ("CEA", 135.1, "", 135.1),
        ("中性粒细胞百分比", 0.78, "", 78),
        ("INR", 1.2, "", 1.2),
        ("D-二聚体", 300, "", None),
        ("血红蛋白", 9.6, "", None),
        ("CK-MB", 3, "ng/ml", None),
        ("血糖", 6, "mmHg", None),
    ],
)
def test_a_value_is_converted_to_its_standard_unit_or_not_at_all(name, value, unit, wanted):
    assert convert(name, value, unit) == wanted


def test_a_study_may_ask_for_another_unit():
    assert convert("肌酐", 176.8, "μmol/L", "mg/dl") == 2
    assert convert("CK-MB", 3, "ng/mL", "μg/L") == 3
    assert convert("血铅", 3, "μg/dL", "μg/L") == 30
    assert convert("血铅", 3, "μmol/L", "μg/L") is None


def test_a_typing_error_is_not_possible():
    assert not is_possible("体温", 368)
    assert is_possible("体温", 36.8)
    assert is_possible("血铅", 1e6)


def test_every_listed_unit_has_the_spelling_that_notes_are_given():
    for test in known_tests().values():
        assert spelled(test.unit) == test.unit == standard_unit(test.name)
        assert [spelled(unit) for unit in test.convert] == list(test.convert)
