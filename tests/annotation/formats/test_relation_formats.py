"""Relations, attributes and record labels in other tools' files."""

import json
import re

import pytest

from bingli.annotation.formats.collecting import assertion_mapping
from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from tests.support import Listener, export, inputs, read, read_jsonl, write

TEXT = "𬌗痛，予布洛芬0.3g"


def example():
    record = marked("[𬌗痛|症状|past|急=true]，予[布洛芬|药物|途径=口服, 餐后: 1片][0.3g|Dose]")
    relations = [Relation(2, 3, "剂量"), Relation(2, 1, "used for")]
    return record.with_labelling(Labelling(record.spans, relations, {"文书": "门诊"}))


def links(record):
    return {(record.mention(a), kind, record.mention(b)) for a, b, kind in record.labelling.links()}


def attributes(record):
    return {record.mention(s): s.all_attributes for s in record.spans if s.all_attributes}


def with_warnings(path, **options):
    told = []
    [record] = inputs(path, warn=told.append, **options)
    return record, " ".join(told)


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "xlsx"])
def test_each_format_keeps_them_or_counts_and_names_them(name, tmp_path):
    listener, written, holds = Listener(), example(), FORMATS[name].holds
    export([written], path := tmp_path / f"a{FORMATS[name].suffix}", name, progress=listener)
    [found], told = read(path), " ".join(listener.notes)
    kinds = {
        "relations": (links, "剂量 (1)"),
        "attributes": (lambda record: [s.attributes for s in record.spans], "途径 (1)"),
        "labels": (lambda record: record.labels, "文书 (1)"),
    }
    for kind, (part, named) in kinds.items():
        assert (part(found) == part(written), named not in told) == (kind in holds, kind in holds)


def test_brat_gets_names_that_it_keeps_and_labels_to_show_for_them(tmp_path):
    export([example()], tmp_path / "out", "brat", progress=Listener())
    conf, visual = (
        (tmp_path / "out" / f"{n}.conf").read_text("utf-8") for n in ("annotation", "visual")
    )
    names = [row.split("\t")[0] for row in conf.splitlines() if row[0] not in "[<"]
    assert all(re.fullmatch("[A-Za-z0-9_-]+", name) for name in names)
    labels = dict(row.split(" | ") for row in visual.splitlines() if " | " in row)
    assert {"药物", "剂量", "途径", "used for", "Dose"} <= {
        labels.get(name, name) for name in names
    }


def test_doccano_gets_every_line_in_one_form(tmp_path):
    export(
        [marked("[头痛|症状]"), example()],
        path := tmp_path / "a.jsonl",
        "doccano",
        progress=Listener(),
    )
    assert [{"label", "entities"} & set(line) for line in read_jsonl(path)] == [{"entities"}] * 2


def test_brat_events_become_relations_and_the_rest_is_counted(tmp_path):
    write(tmp_path / "a.txt", TEXT)
    rows = [
        "T1\tSym 0 2\t𬌗痛",
        "T2\tGive 3 4\t予",
        "T3\tMed 4 7\t布洛芬",
        "E1\tGive:T2 Drug2:T3",
        "A1\tPlanned E1",
        "R1\tFor Arg2:T1 Arg1:T3\t",
        "R2\tFor Arg1:T3 Arg2:T9",
        "*\tSame T1 T2",
        "#1\tAnnotatorNotes T1\t再看",
        "N1\tReference T3 ATC:M01\t布洛芬",
    ]
    record, told = with_warnings(write(tmp_path / "a.ann", "\n".join(rows)))
    assert links(record) == {
        ("予", "Drug", "布洛芬"),
        ("布洛芬", "For", "𬌗痛"),
        ("𬌗痛", "Same", "予"),
    }
    assert attributes(record) == {"予": {"Planned": "true"}}
    for what in ("with no entity (1)", "notes (1)", "vocabulary (1)"):
        assert what in told


def test_label_studio_has_directions_and_several_kinds_of_answer(tmp_path):
    def result(id_, name, kind, **value):
        return {"id": id_, "from_name": name, "type": kind, "value": value}

    results = [
        result("b", "天数", "number", start=4, end=7, number=3),
        result("a", "label", "labels", start=0, end=2, labels=["症状"]),
        result("b", "label", "labels", start=4, end=7, labels=["药物"]),
        result("c", "科室", "taxonomy", taxonomy=[["口腔", "牙体"]]),
        result("d", "框", "rectangle", x=1),
        {"type": "relation", "from_id": "a", "to_id": "b", "direction": "left", "labels": []},
    ]
    task = {"data": {"text": TEXT}, "annotations": [{"result": results}]}
    record, told = with_warnings(write(tmp_path / "a.json", json.dumps([task])))
    assert links(record) == {("布洛芬", "related", "𬌗痛")}
    assert (attributes(record), record.labels) == ({"布洛芬": {"天数": "3"}}, {"科室": "口腔/牙体"})
    assert "other kinds (1)" in told


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=webanno.custom.Entity|assertion|label|side
#T_CH=webanno.custom.Chain|referenceRelation|referenceType
#T_RL=webanno.custom.Link|label|BT_webanno.custom.Entity


#Text=𬌗痛，予布洛芬0.3g
1-1\t0-2\t𬌗\tpast[1]\t症状[1]\t左[1]\t*->1-1\t*[1]\t治疗|*\t1-4[0_1]|1-5[0_1]\t
1-2\t2-3\t痛\tpast[1]\t症状[1]\t左[1]\t_\t_\t_\t_\t
1-3\t3-5\t，予\t_\t_\t_\t_\t_\t_\t_\t
1-4\t5-8\t布洛芬\t*\t药物\t*\t_\t_\t_\t_\t
1-5\t8-12\t0.3g\t*\t剂量\t*\t_\t_\t用量\t1-4\t
"""


def test_webanno_has_features_and_stacked_relations(tmp_path):
    record, told = with_warnings(write(tmp_path / "a.tsv", WEBANNO))
    assert links(record) == {
        ("布洛芬", "治疗", "𬌗痛"),
        ("0.3g", "Link", "𬌗痛"),
        ("布洛芬", "用量", "0.3g"),
    }
    assert attributes(record) == {"𬌗痛": {"assertion": "past", "side": "左"}}
    assert "chains (1)" in told


MEDTATOR = """<?xml version="1.0" encoding="UTF-8" ?>
<EMR><TEXT><![CDATA[无牙痛，予布洛芬0.3g]]></TEXT><TAGS>
<用量 id="L0" drugID="M0" drugText="布洛芬" doseID="D0" doseText="0.3g" comment="NA"/>
<症状 spans="1~3" text="牙痛" id="S0" certainty="negated" comment="NA"/>
<药物 spans="5~8" text="布洛芬" id="M0" route="口服"/>
<剂量 spans="8~12" text="0.3g" id="D0"/>
<文书 spans="-1~-1" text="" id="W0" kind="门诊"/>
</TAGS></EMR>"""


def test_medtator_has_links_and_labels_and_its_certainty_can_be_mapped(tmp_path):
    record, told = with_warnings(path := write(tmp_path / "a.xml", MEDTATOR))
    assert (links(record), record.labels) == ({("布洛芬", "用量", "0.3g")}, {"文书": "门诊"})
    assert attributes(record) == {"牙痛": {"certainty": "negated"}, "布洛芬": {"route": "口服"}}
    assert "negated (1)" in told
    [mapped] = read(path, assertions={"negated": "absent"})
    assert attributes(mapped)["牙痛"] == {"assertion": "absent"}


def test_an_unknown_assertion_in_jsonl_must_be_mapped_or_kept(tmp_path):
    entities = [
        {"start": 0, "end": 2, "type": "Sym", "assertion": "既往"},
        {"start": 4, "end": 7, "type": "Med", "attributes": {"assertion": "条件"}},
    ]
    path = write(tmp_path / "a.jsonl", json.dumps({"text": TEXT, "entities": entities}))
    with pytest.raises(Problem, match="--assertion 既往=absent"):
        read(path)
    assert inputs(path).unknown_assertions(lambda: None) == {"既往": 1, "条件": 1}
    [record] = read(path, assertions=assertion_mapping(["既往=past", "条件 = keep"]))
    assert attributes(record) == {"𬌗痛": {"assertion": "past"}, "布洛芬": {"Assertion": "条件"}}
    with pytest.raises(Problem, match="既往=before"):
        assertion_mapping(["既往=before"])


def test_a_relation_may_name_the_second_listing_of_an_entity(tmp_path):
    drug, dose = {"start": 0, "end": 3, "type": "Med"}, {"start": 3, "end": 7, "type": "Dose"}
    item = {
        "text": "希罗达1.5g",
        "entities": [dose, drug, dose, drug],
        "relations": [{"head": 3, "tail": 2, "type": "dose"}],
    }
    [record] = read(write(tmp_path / "a.jsonl", json.dumps(item)))
    assert [(h.type, t.type) for h, t, _name in record.labelling.links()] == [("Med", "Dose")]


def test_each_doccano_line_is_counted_in_its_own_units(tmp_path):
    lines = [{"text": text, "label": [[2, 4, "Sym"]]} for text in ("𬌗疼痛", "伴有发热", "𬌗红肿")]
    records = read(write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, lines))))
    assert [record.mention(record.spans[0]) for record in records] == ["疼痛", "发热", "红肿"]
