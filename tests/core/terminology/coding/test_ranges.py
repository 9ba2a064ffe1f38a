import pytest

from bingli.annotation.problems import Problem
from bingli.core.terminology.coding.ranges import CodeRanges


@pytest.mark.parametrize(
    ("ranges", "inside", "outside"),
    [
        ("I20–I25", ["I20", "I20.000", "i25.103", "I25.900x001"], ["I10.x00", "I26.0", "", None]),
        ("Ｉ２０～２５", ["I21.4"], ["I19", "21.4"]),
        ("I10", ["I10.x00", "I10xx02", "I10.x00x002"], ["I11.0"]),
        ("C18、C20 ; D01.-", ["C18.201", "C20.x00", "D01.0"], ["C19.x00"]),
        ("G63.2*", ["E11.401+G63.2*", "E11.401†G63.2*"], ["E11.401"]),
        ("E11.x", ["E11.401+G63.2*"], ["E10.9"]),
        ("C18.0 - C18.4", ["C18.001", "C18.400"], ["C18.5"]),
        ("C18.2", ["C50.9; C18.201"], ["C18", "C18.9"]),
        ("36.0", ["36.0601", "36.07"], ["36.1", "3.60", "I36.0"]),
        ("00.66, 01.2-01.5", ["0.66", "1.24", "01.5900x001"], ["01.6"]),
        ("M80-M81", ["M81.900"], ["M8140/3", "M814000/3"]),
        ("M8140-M8389", ["M814000/3", "M82110/0"], ["M81.400", "M8070/3"]),
        ("L01", ["L01BC06"], ["L02BA01"]),
    ],
)
def test_a_protocols_codes_hold_every_code_under_them(ranges, inside, outside):
    parsed = CodeRanges.parse(ranges)
    assert [code for code in [*inside, *outside] if code in parsed] == inside


@pytest.mark.parametrize("text", ["冠心病", "I25-I20", "I20-", "36.0-I25", "I20-I22-I25"])
def test_a_mistyped_range_is_refused(text):
    with pytest.raises(Problem, match="not a code or a range"):
        CodeRanges.parse(text)
