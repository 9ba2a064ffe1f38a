from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.records import Source
from bingli.core.extraction.pipeline import rule_stages
from bingli.core.terminology.names import Term
from tests.code_lists import DIAGNOSES, OPERATIONS
from tests.support import through_rules

TERMS = [*DIAGNOSES, *OPERATIONS, Term("卡培他滨片", "L01BC06"), Term("血常规", "B01", (), "Test")]


def coded(text, column=None, terms=TERMS):
    """Each entity's text, code and proposed code."""
    record = replace(marked(text), source=Source(column=column))
    once = through_rules(record, rule_stages(terms))
    return [(once.mention(s), s.code, s.attributes.get("proposed_code", "")) for s in once.spans]


def test_a_sure_code_is_filled_in_and_any_other_is_only_proposed():
    assert coded("有[急性心梗|Dis]、[急性前壁心肌梗死|Dis]、[痛风|Dis]，查[血常规|Test]。") == [
        ("急性心梗", "I21.900", ""),
        ("急性前壁心肌梗死", "", "I21.900"),
        ("痛风", "", ""),
        ("血常规", "B01", ""),
    ]


def test_each_entity_is_coded_against_the_list_for_its_role():
    found = coded("[胆囊摘除|Tre]后予[补液|Tre]、[希罗达|Med]，有[肾区痛|Sym]。")
    assert [code or proposed for _text, code, proposed in found] == ["51.2200", "", "L01BC06", ""]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("全麻腹腔镜下行[胆囊切除术|Tre]", "51.2300"),
        ("腹腔镜下探查后中转开腹行[胆囊切除术|Tre]", "51.2200"),
        ("腹腔镜下探查。次年行[胆囊切除术|Tre]", "51.2200"),
    ],
)
def test_an_approach_that_the_model_left_out_still_decides_the_code(text, code):
    assert coded(text) == [("胆囊切除术", code, "")]


def test_each_item_of_a_diagnosis_cell_is_coded_as_a_whole():
    cell = "1.[2型糖尿病|Dis]性周围神经病 2.慢性胃炎；(3)[肺炎|Dis]（[肺结核|Dis]待排）；其他"
    assert coded(cell, "出院诊断") == [
        ("2型糖尿病", "E11.900", ""),
        ("2型糖尿病性周围神经病", "E11.401+G63.2*", ""),
        ("慢性胃炎", "K29.500", ""),
        ("肺炎", "J18.900", ""),
        ("肺结核", "A16.200", ""),
    ]
    assert len(coded(cell, "现病史")) == len(coded(cell, "出院诊断", terms=())) == 3


def test_a_suspected_item_of_a_diagnosis_cell_is_possible():
    record = replace(marked("[高血压|Dis]，慢性胃炎？"), source=Source(column="入院诊断"))
    spans = through_rules(record, rule_stages(TERMS)).spans
    assert [(span.assertion, span.code) for span in spans][1] == ("possible", "K29.500")


def test_a_list_number_after_a_latin_word_starts_a_new_item():
    found = coded("1.[卵巢Ca|Dis] 2.2型糖尿病", "出院诊断")
    assert found == [("卵巢Ca", "", "C56.x00"), ("2型糖尿病", "E11.900", "")]


def test_each_item_of_an_operation_cell_is_coded_whatever_the_model_made_of_it():
    cell = "1.冠状动脉[造影|Test] 2.经腹腔镜阑尾切除，3.[胆囊切除术|Tre]；未手术"
    assert [(text, a or b) for text, a, b in coded(cell, "手术名称") if a or b] == [
        ("冠状动脉造影", "88.5500"),
        ("经腹腔镜阑尾切除", "47.0100"),
        ("胆囊切除术", "51.2200"),
    ]
    assert len(coded(cell, "手术经过")) == 2


def test_a_listed_operation_is_coded_once_and_not_by_a_part_of_its_name():
    terms = [*TERMS, Term("血液透析", "39.9500")]
    assert coded("腹腔镜[阑尾切除|Tre]；[血透|Tre]", "主要手术", terms) == [
        ("腹腔镜阑尾切除", "", "47.0100"),
        ("阑尾切除", "", ""),
        ("血透", "39.9500", ""),
    ]


def test_a_diagnosis_with_an_ending_has_its_diseases_code_and_name():
    assert coded("[肺炎治疗后|Dis]") == [("肺炎治疗后", "J18.900", "")]
    [uncoded] = through_rules(marked("[喉癌术后|Dis]"), rule_stages(TERMS)).spans
    assert (uncoded.name, uncoded.code) == ("喉癌", "")
