from dataclasses import replace

import pytest

from bingli.annotation.definitions import ASSERTION_TYPE, AttributeType, RelationType, Value
from bingli.annotation.labelling import Labelling, Link, Relation
from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.core.models.extractor import Extractor, Found
from bingli.core.models.quick.details import Hinted
from bingli.core.operations import suggest
from bingli.core.operations.rule_details import rule_details
from bingli.core.operations.suggest import Suggestions, learn_details

PLAIN = built_in("cemr").with_types(["量", "部位"])


def schema(*attributes, relations=()):
    return replace(PLAIN, attributes=(ASSERTION_TYPE, *attributes), relations=relations)


def choice(name, *values, **more):
    return AttributeType(name, tuple(map(Value, values)), **more)


def said(record, details):
    return [
        (record.mention(a), kind, record.mention(b)) if isinstance(each, Link) else (b, kind)
        for each in details
        for a, b, kind in [each]
        if b != "assertion"
    ]


@pytest.mark.parametrize(
    ("attribute", "value"),
    [
        (AttributeType("dose"), "1.5g"),
        (AttributeType("剂量"), "1.5g"),
        (AttributeType("吃多少", aliases=("dose",)), "1.5g"),
        (AttributeType("Route"), "po"),
        (choice("给药途径", "静脉", "口服"), "口服"),
        (choice("给药途径", "静脉"), None),
        (AttributeType("dose", types=("Dis",)), None),
        (AttributeType("备注"), None),
    ],
)
def test_a_detail_suggests_the_attribute_that_is_named_after_it(attribute, value):
    record = marked("口服[卡培他滨|Med]1.5g bid")
    expected = [(attribute.name, value)] if value else []
    assert said(record, rule_details(record, schema(attribute))) == expected


def test_a_relation_is_suggested_where_the_evidence_is_a_span():
    record = marked("[右肺|部位]见[结节|Abn]。予[顺铂|Med][40mg|量]、[吉西他滨|Med][1.6g|量]。")
    relations = (
        RelationType("属于", ("量",), ("Med",)),
        RelationType("位于", ("Abn",), ("部位",)),
        RelationType("转移至", ("Abn",), ("部位",)),
    )
    assert said(record, rule_details(record, schema(relations=relations))) == [
        ("结节", "位于", "右肺"),
        ("40mg", "属于", "顺铂"),
        ("1.6g", "属于", "吉西他滨"),
    ]


class Trained(Extractor):
    name = version = "trained"
    types, attributes = ("Med", "量"), ("assertion", "dose", "手法")

    def extract(self, texts):
        raise NotImplementedError

    def find(self, texts):
        spans = marked("予[顺铂|Med|past|dose=四十|手法=快][40mg|量]").labelling.spans
        return [Found(list(spans), (Relation(1, 2, "旧名"),))]


def test_a_models_details_are_suggested_only_as_far_as_the_schema_has_them(project, monkeypatch):
    monkeypatch.setattr(suggest, "kept_extractor", lambda _model: Trained())
    record, suggestions = Record("予顺铂40mg"), Suggestions(project)
    plain = suggestions.suggest("folder", record, PLAIN)
    assert (plain.spans[0].all_attributes, plain.relations) == ({"assertion": "past"}, ())
    full = schema(AttributeType("dose"), relations=(RelationType("用量", aliases=("旧名",)),))
    found = suggestions.suggest("folder", record, full)
    assert found.spans[0].attributes == {"dose": "四十"}
    assert [each.type for each in found.relations] == ["用量"]


def treated(disease, drug, grade, *, labelled=True):
    degree = f"|程度={grade}" if labelled else ""
    record = marked(
        f"有[胃炎|Dis]史。因{grade}度[{disease}|Dis{degree}]予[{drug}|Med]，停[叶酸|Med]。"
    )
    return record.with_labelling(
        Labelling(record.spans, [Relation(3, 2, "治疗")] if labelled else [])
    )


def test_the_learner_finds_what_no_rule_knows_and_ignores_records_from_before_the_schema():
    full = schema(
        choice("程度", "轻", "重", types=("Dis",)),
        relations=(RelationType("治疗", ("Med",), ("Dis",)),),
    )
    pairs = [("贫血", "铁剂"), ("肺炎", "头孢曲松"), ("哮喘", "布地奈德")]
    records = [treated(*pair, grade) for pair in pairs for grade in "轻重"]
    earlier = [treated("痛风", "别嘌醇", "轻", labelled=False)] * 30
    new = treated("高血压", "氨氯地平", "重", labelled=False)
    found = learn_details([*earlier, *records], full).details(Hinted(new, rule_details(new, full)))
    assert said(new, found) == [("氨氯地平", "治疗", "高血压"), ("程度", "重")]


def test_the_learner_keeps_the_rules_assertion_until_people_correct_it():
    def assertion(records, note):
        found = learn_details(records, PLAIN).details(Hinted(note, rule_details(note, PLAIN)))
        return [each.value for each in found]

    agreeing = [marked(f"{n}天前[咳嗽|Sym|present]，无[胸痛|Sym|absent]") for n in range(3)]
    assert assertion(agreeing, marked("无[咳嗽|Sym]，有[胸痛|Sym]")) == ["absent", "present"]
    corrected = [marked(f"莫得[{word}|Sym|absent]") for word in ("头晕", "腹泻", "乏力", "心悸")]
    assert assertion([*agreeing, *corrected], marked("莫得[恶心|Sym]")) == ["absent"]
