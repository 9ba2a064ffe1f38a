import itertools

import pytest

from bingli.core.runtime.progress import Cancelled
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.coder import Coder
from bingli.core.terminology.coding.values import Confirmed
from bingli.core.terminology.names import Term
from tests.code_lists import DIAGNOSES, OPERATIONS
from tests.support import Listener


def answers(terms, text, confirmed=()):
    """The codes, with a question mark after each proposal."""
    coding = Coder(CodeList(terms), confirmed).code(text)
    return {match.term.code + ("" if match.sure else "?") for match in coding.answers}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("高血压", {"I10.x00"}),
        ("Ⅱ型糖尿病。", {"E11.900"}),
        ("左肾结石", {"N20.000"}),
        ("1.高血压 2.2型糖尿病\n3、脑梗", {"I10.x00", "E11.900", "I63.900"}),
        ("急性前壁心肌梗死", {"I21.900?"}),
        ("T1DM", {"E10.900"}),
        ("卵巢Ca", {"C56.x00?"}),
        ("右乳腺癌", {"C50.900?", "M8010/3?"}),
        ("肺腺癌", {"C34.900?", "M8140/3?"}),
        ("冠心病房颤", {"I25.103?", "I48.x01?"}),
        ("肺结核？", {"A16.200?"}),
        ("否认：肺结核", {"A16.200?"}),
        ("肺炎，重度", {"J18.900?"}),
        ("肺炎（支原体）", {"J18.900?"}),
    ],
)
def test_a_cell_of_diagnoses_is_split_and_only_what_it_spells_out_is_sure(text, wanted):
    assert answers(DIAGNOSES, text) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("胆囊切除术", {"51.2200"}),
        ("LC", {"51.2300"}),
        ("经腹腔镜阑尾摘除", {"47.0100"}),
        ("左卵巢切除", {"65.3900"}),
        ("双卵巢切除", {"65.5100"}),
        ("右侧卵巢囊肿剥除术+肠粘连分解术", {"65.2901", "54.5901"}),
        ("CAG+PCI", {"88.5500", "36.0700"}),
    ],
)
def test_operations_are_matched_by_approach_side_and_abbreviation(text, wanted):
    assert {code.rstrip("?") for code in answers(OPERATIONS, text)} == wanted


def test_a_later_operation_is_not_sure_since_the_approach_may_cover_it_too():
    assert "47.0901" not in answers(OPERATIONS, "腹腔镜下胆囊切除术+阑尾切除术")


@pytest.mark.parametrize(
    ("text", "lacking"),
    [("1型糖尿病", "E10.900"), ("卵巢良性肿瘤", "D27.x00"), ("慢性阑尾炎", ""), ("急性胃炎", "")],
)
def test_a_name_that_contradicts_the_wording_is_never_the_answer(text, lacking):
    found = answers([term for term in DIAGNOSES if term.code != lacking], text)
    assert not found & {"E11.900?", "C56.x00?", "K35.800?", "K29.500?"}
    assert all(code.endswith("?") for code in found)


@pytest.mark.parametrize("text", ["", " ；", "今天天气很好", "x", "𬌗\ud800", "左"])
def test_text_that_names_nothing_gets_no_code(text):
    assert answers(DIAGNOSES, text) == set()


def test_a_very_long_cell_is_coded_to_its_end():
    assert answers(DIAGNOSES, "高血压；" * 500 + "肺炎") == {"I10.x00", "J18.900"}


def test_a_name_with_two_unrelated_codes_is_left_to_a_person():
    assert answers([*DIAGNOSES, Term("肺炎", "P23.900")], "肺炎") == {"J18.900?"}


def test_a_heading_is_not_sure_but_a_full_code_with_local_extensions_is():
    terms = [*DIAGNOSES, Term("胆石症", "K80"), Term("大叶性肺炎", "J18.900x001")]
    assert answers(terms, "胆石症；肺炎") == {"K80?", "J18.900"}


def test_the_lists_own_synonyms_and_drugs_brands_are_known():
    drugs = [Term("卡培他滨", "L01BC06"), Term("奥沙利铂", "L01XA03", ["院内甲药"])]
    assert answers(drugs, "院内甲药") == {"L01XA03"}
    assert {code.rstrip("?") for code in answers(drugs, "希罗达")} == {"L01BC06"}


def test_a_confirmed_wording_gets_its_answer_and_teaches_similar_ones():
    asthma = DIAGNOSES[-1]
    confirmed = [Confirmed("哮病（热哮证）", [asthma]), Confirmed("高血压", [])]
    assert answers(DIAGNOSES, "哮病 (热哮证)", confirmed) == {"J45.900"}
    assert answers(DIAGNOSES, "高血压", confirmed) == set()
    best = Coder(CodeList(DIAGNOSES), confirmed).code("热哮证").candidates[0]
    assert best.term == asthma


SITES = ["肝", "脾", "肾", "胃", "肺", "舌", "喉", "膀胱", "阴囊", "胸壁", "腹壁", "头皮"]
HABIT_LIST = [
    Term(site + act, f"{10 + i}.{j}000")
    for i, site in enumerate(SITES)
    for j, act in enumerate(["切开术", "缝合术", "破坏术"])
]


def habits():
    """This hospital writes 甲式 for one act and 乙式 for another, which no word list knows."""
    by_name = {term.name: term for term in HABIT_LIST}
    acts = {"甲式手术": "切开术", "乙式手术": "破坏术"}
    openings = ["", "急诊", "择期", "再次", "日间", "全麻下"]
    return [
        Confirmed(opening + site + word, [by_name[site + acts[word]]])
        for opening, site, word in itertools.product(openings, SITES[:-1], acts)
    ]


def test_a_hospitals_habits_are_learned_and_applied_to_a_site_that_it_never_coded():
    coder = Coder(CodeList(HABIT_LIST), habits())
    assert coder.code("头皮甲式手术").candidates[0].term.name == "头皮切开术"
    assert coder.code("头皮乙式手术").candidates[0].term.name == "头皮破坏术"
    assert coder.code("肝缝合术").is_sure
    assert not coder.code("今天天气很好").answers


def test_learning_can_be_cancelled():
    with pytest.raises(Cancelled):
        Coder(CodeList(HABIT_LIST), habits(), Listener(cancel_at=5))


def test_the_list_is_searched_by_code_or_by_words():
    codes = CodeList(DIAGNOSES)
    assert [term.code for term in codes.search("e11")] == ["E11.900", "E11.401+G63.2*"]
    assert [term.code for term in codes.search("肿瘤 卵巢")] == ["C56.x00", "D27.x00"]


def test_the_codes_of_a_cell_keep_the_order_in_which_it_was_written():
    coding = Coder(CodeList(DIAGNOSES)).code("(1)急性前壁心梗 (2)冠心病 (3)高血压")
    assert [(match.term.code, match.sure) for match in coding.answers] == [
        ("I21.900", False),
        ("I25.103", True),
        ("I10.x00", True),
    ]


@pytest.mark.parametrize("cell", ["高血压；哮病", "1.高血压 2.哮病", "1.哮病"])
def test_a_confirmed_wording_is_known_as_an_item_of_a_cell(cell):
    assert "J45.900" in answers(DIAGNOSES, cell, [Confirmed("哮病", [DIAGNOSES[-1]])])


@pytest.mark.parametrize(
    ("cell", "wanted"),
    [
        ("高血压；考虑：肺炎；肺结核", {"I10.x00", "J18.900?", "A16.200?"}),
        ("肺炎；重度", {"J18.900?"}),
    ],
)
def test_an_item_is_not_sure_if_another_doubts_or_narrows_it(cell, wanted):
    assert answers(DIAGNOSES, cell) == wanted


def test_a_cell_that_says_there_was_no_operation_gets_no_code():
    assert answers([*OPERATIONS, Term("未特指的手术", "99.9900")], "未手术") == set()
