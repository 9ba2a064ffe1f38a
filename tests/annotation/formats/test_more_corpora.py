"""CLUENER, ChineseBLUE, old Label Studio, WebAnno, MedTator, and JSON of no known format."""

import json

import pytest

from bingli.annotation.problems import Problem
from tests.support import mentions, read, write

TEXT = "咬𬌗痛，予布洛芬。"
LABELS = [("咬𬌗痛", "症状"), ("布洛芬", "药物")]
RESULTS = [
    {"value": {"start": 0, "end": 3, "labels": ["症状"]}},
    {"value": {"start": 5, "end": 8, "labels": ["药物"]}},
]
WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value


#Text=咬𬌗痛
1-1\t0-3\t咬𬌗\tNN\t*[1]|*[2]\t症状[1]|部\\_位[2]\t
1-2\t3-4\t痛\tNN\t*[1]\t症状[1]\t

#Text=予布洛芬
2-1\t5-9\t予布洛芬\tNN\t_\t_\t
2-1.1\t6-9\t布洛芬\t_\t*\t药物\t
"""
MEDTATOR = f"""<?xml version="1.0" encoding="UTF-8" ?>
<EMR><TEXT><![CDATA[{TEXT}]]></TEXT><TAGS>
<症状 spans="0~4" text="咬𬌗痛" id="S0"/>
<药物 spans="6~9" text="布洛芬" id="D0"/>
</TAGS></EMR>"""


@pytest.mark.parametrize(
    "item",
    [
        {"text": TEXT, "label": {"症状": {"咬𬌗痛": [[0, 2]]}, "药物": {"布洛芬": [[5, 7]]}}},
        {
            "text": TEXT,
            "mention_data": [
                {"mention": "咬𬌗痛", "type": "症状", "offset": "0"},
                {"mention": "布洛芬", "label": "药物", "offset": 5},
            ],
        },
        {"data": {"text": TEXT}, "completions": [{"skipped": True}, {"result": RESULTS}]},
    ],
)
def test_labels_in_json_are_read(tmp_path, item):
    [record] = read(write(tmp_path / "a.json", json.dumps(item)))
    assert (record.text, mentions(record)) == (TEXT, LABELS)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_webanno_has_stacked_labels_and_parts_of_tokens(tmp_path, line_end):
    [record] = read(write(tmp_path / "a.tsv", WEBANNO.replace("\n", line_end)))
    assert record.text == "咬𬌗痛\n予布洛芬"
    assert mentions(record) == [("咬𬌗", "部_位"), *LABELS]


def test_medtator_counts_as_a_browser_does(tmp_path):
    [record] = read(write(tmp_path / "a.xml", MEDTATOR))
    assert (record.text, mentions(record)) == (TEXT, LABELS)


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.xml", MEDTATOR.replace("6~9", "5~8").replace('"布洛芬"', '"肺炎"'), 4),
        ("a.tsv", WEBANNO.replace("6-9", "5-8"), 12),
        ("a.json", json.dumps({"text": TEXT, "label": {"药物": {"布洛芬": [[4, 6]]}}}), 1),
    ],
    ids=["medtator", "webanno", "cluener"],
)
def test_a_mention_that_is_not_at_its_offsets_is_located(tmp_path, name, content, line):
    with pytest.raises(Problem, match=f"line {line}: the entity .* is not at"):
        read(write(tmp_path / name, content))


@pytest.mark.parametrize(
    "value",
    [
        [{"begin": 0, "end": 3, "tag": "症状"}],
        [["症状", 0, 3]],
        {"症状": [{"char_span": [0, 3]}]},
        [{"offset": "5", "word": "布洛芬"}],
        ["B-症状", "I-症状", "O"],
    ],
)
def test_labels_of_an_unknown_format_get_one_warning(tmp_path, value):
    warnings, line = [], json.dumps({"text": TEXT, "marks": value}) + "\n"
    read(write(tmp_path / "a.jsonl", line * 3), warn=warnings.append)
    assert ["line 1: “marks” seems to hold labels" in each for each in warnings] == [True]


def test_other_numbers_are_not_taken_for_offsets(tmp_path):
    item = {"text": TEXT, "start_date": "2025-03-04", "bp": [[120, 80]], "age": 5}
    assert read(write(tmp_path / "a.jsonl", json.dumps(item)))[0].spans is None
