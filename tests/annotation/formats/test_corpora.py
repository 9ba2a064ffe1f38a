import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bingli.annotation.formats import columns
from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.annotation.tags import BIO
from bingli.annotation.text import is_blank
from tests.support import export, inputs, mentions, read, write


def lines(*items):
    return "\n".join(json.dumps(item, ensure_ascii=False) for item in items)


def test_a_folder_of_notes_is_read_in_order_and_as_typed(tmp_path):
    write(tmp_path / "病历10.txt", "WBC 9.8×10⁹/L\r\nⅡ型")
    write(tmp_path / "病历2.txt", "[主诉]发热，咳嗽。", "gb18030")
    for name in ("空.txt", "~$病历2.txt", "扫描.pdf"):
        write(tmp_path / name, "")
    source = inputs(tmp_path)
    assert [record.text for record in source] == ["[主诉]发热，咳嗽。", "WBC 9.8×10⁹/L\r\nⅡ型"]
    assert [(a.file, bool(a.skipped)) for a in source.reports if not a.read] == [
        ("扫描.pdf", True),
        ("空.txt", False),
    ]


def test_unlabelled_differs_from_labelled_with_nothing(tmp_path):
    path = write(tmp_path / "a.jsonl", lines({"text": "可"}, {"text": "好", "entities": []}))
    assert [record.spans for record in read(path)] == [None, ()]


def test_ccks_lines_in_a_txt_file_with_a_bom_and_blank_lines(tmp_path):
    item = {
        "originalText": "患胃癌",
        "entities": [{"label_type": "疾病和诊断", "start_pos": 1, "end_pos": 3}],
    }
    path = write(tmp_path / "a.txt", lines(item) + "\r\n\r\n" + lines(item), "utf-8-sig")
    assert [mentions(record) for record in read(path)] == [[("胃癌", "疾病和诊断")]] * 2


@pytest.mark.parametrize("end", [5, 6])
def test_ccks_pairs_with_either_kind_of_end(tmp_path, end):
    write(tmp_path / "a.txtoriginal.txt", "主诉\r\n发热")
    write(tmp_path / "a.txt", f"发热\t4\t{end}\t症状\r\n")
    assert [mentions(record) for record in read(tmp_path)] == [[("发热", "症状")]]


@pytest.mark.parametrize("end", [1, 2])
def test_cmeee_with_either_kind_of_end_two_types_and_an_empty_entity(tmp_path, end):
    entities = [
        {"start_idx": 0, "end_idx": end, "type": kind, "entity": "发热"} for kind in ("dis", "sym")
    ]
    entities.append({"start_idx": 2, "end_idx": 1, "type": "bod", "entity": ""})
    path = write(
        tmp_path / "a.json", json.dumps([{"text": "发热了", "entities": entities}], indent=1)
    )
    warnings = []
    [record] = read(path, warn=warnings.append)
    assert mentions(record) == [("发热", "dis"), ("发热", "sym")]
    assert "record 1: an empty entity" in warnings[0]


def test_columns_as_other_tools_write_them(tmp_path):
    content = (
        "-DOCSTART- O\n\n发 n B_Sym\r\n热 n E_Sym\r\n  O\r\n\r\n\r\n咳\tI-Sym\n \tO\n痰\tS-Sym"
    )
    records = read(write(tmp_path / "a.txt", content, "utf-8-sig"))
    assert [(r.text, mentions(r)) for r in records] == [
        ("发热 ", [("发热", "Sym")]),
        ("咳 痰", [("咳", "Sym"), ("痰", "Sym")]),
    ]


def test_a_lone_surrogate_is_replaced_with_a_warning(tmp_path):
    warnings = []
    [record] = read(
        write(tmp_path / "a.jsonl", r'{"text": "\ud83d热\ud83d\ude00"}'), warn=warnings.append
    )
    assert record.text == "\ufffd热😀"
    assert "U+FFFD" in warnings[0]


def entity(**changes):
    return lines(
        {"text": "可"},
        {"text": "无发热", "entities": [{"start": 1, "end": 3, "type": "Sym"} | changes]},
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", entity(text="咳嗽"), "line 2: the entity “咳嗽” is not at 1–3"),
        ("a.jsonl", entity(end=9), "line 2: the entity at 1–9 does not fit"),
        ("a.jsonl", entity(start="1"), "line 2: “start” should be a whole number"),
        ("a.jsonl", entity(assertion="no"), "line 2: “assertion” should be one of"),
        ("a.jsonl", entity()[:-9], "line 2: this is not valid JSON"),
        ("a.jsonl", '{"note": "发热"}', "line 1: “text” is missing"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.bio", "发\tB-Sym\n热\n", "line 2: expected a character and a tag"),
        ("a.txt", "\x00" * 500, "not a text file"),
    ],
    ids=range(9),
)
def test_a_damaged_file_is_reported_with_its_line(tmp_path, name, content, message):
    with pytest.raises(Problem, match=message):
        read(write(tmp_path / name, content))


def test_bio_says_what_it_leaves_out():
    nested = Record("肺部病变", (Span(0, 2, "bod"), Span(0, 4, "sym")))
    warnings = []
    written = "".join(columns.lines(BIO, [Record("未标"), nested, marked("可")], warnings.append))
    assert written == "肺\tB-sym\n部\tI-sym\n病\tI-sym\n变\tI-sym\n\n可\tO\n"
    assert "unlabelled: 1" in warnings[0]
    assert "Left out: 1 (record 2 at 0–2)" in warnings[1]


@st.composite
def records(draw):
    awkward = st.sampled_from([*'发𬌗😀 \t\r\n\u2028\x85\xa0\ufeff\x0b\x00<>OB-\\"', "<U+0020>"])
    characters = awkward | st.characters(codec="utf-8")
    text = "".join(draw(st.lists(characters, max_size=20))) + "热"
    edges = sorted(draw(st.sets(st.integers(0, len(text)))))
    types = st.sampled_from(["Sym", "疾病 诊断", "a-b"])
    pairs = zip(edges[::2], edges[1::2], strict=False)
    return Record(text, tuple(Span(a, b, draw(types)) for a, b in pairs if not is_blank(text[a:b])))


@pytest.mark.parametrize("suffix", ["jsonl", "bio"])
@given(originals=st.lists(records(), min_size=1, max_size=3))
def test_any_text_and_spans_survive_export_and_import(tmp_path_factory, suffix, originals):
    path = tmp_path_factory.getbasetemp() / f"round.{suffix}"
    export(originals, path)
    assert [(r.text, r.spans) for r in read(path)] == [(r.text, r.spans) for r in originals]


def test_jsonl_keeps_keys_that_it_does_not_know(tmp_path):
    span = {"start": 0, "end": 1, "type": "Sym", "text": "咳", "assertion": "past", "cue": "既往"}
    item = {
        "id": "7",
        "text": "咳",
        "meta": {"年龄": 3},
        "source": "HIS",
        "entities": [span],
        "x": [1],
    }
    [record] = read(write(tmp_path / "a.jsonl", lines(item)))
    export([record], tmp_path / "b.jsonl")
    assert json.loads((tmp_path / "b.jsonl").read_bytes()) == item


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("corpora/yidu/train.jsonl", 950),
        ("corpora/cmeee/dev.json", 5000),
        ("samples/ccks-pairs", 1),
    ],
)
def test_public_corpora_are_read_whole(reference, name, count):
    found = read(reference / name, warn=print)
    assert len(found) == count
    assert all(record.is_labelled for record in found)
