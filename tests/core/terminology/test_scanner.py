import re

import pytest

from bingli.core.terminology.scanner import Scanner


@pytest.mark.parametrize(
    "pattern",
    [
        "无|未见",
        "[均都]?(没有|无){1,2}",
        r"(?<![a-z])\d+ [.、] # a list's number",
        r"(?<=见)明显|[-~]\d|(双|左)*肺",
        r"[^无]见|\.",
    ],
)
def test_it_finds_what_re_finds(pattern):
    text = "1.双肺未见明显结节，均无无积液 a2、3、左肺 4-5"
    expected = [match.span() for match in re.finditer(pattern, text, re.VERBOSE)]
    assert expected
    assert Scanner(pattern).ranges(text) == expected
