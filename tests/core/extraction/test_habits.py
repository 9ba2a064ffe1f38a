import pytest

from bingli.annotation.markup import marked
from tests.support import through_rules


def habits(text):
    return [each for each in through_rules(marked(text)).observations if each.kind == "habit"]


def summary(text):
    return "; ".join(
        dict.fromkeys(f"{h.name} {h.assertion} {h.doubt}".strip() for h in habits(text))
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("否认吸烟、饮酒史。", "吸烟 absent; 饮酒 absent"),
        ("无烟、酒嗜好。", "吸烟 absent; 饮酒 absent"),
        ("烟酒不沾。", "吸烟 absent; 饮酒 absent"),
        ("不吸烟，偶饮酒。", "吸烟 absent; 饮酒 present"),
        ("无吸烟史，有饮酒史。", "吸烟 absent; 饮酒 present"),
        ("吸烟：☑无 □有 饮酒：□无 ☑有", "吸烟 absent; 饮酒 present"),
        ("☐吸烟\n☑饮酒", "吸烟 absent; 饮酒 present"),
        ("吸烟40余年，未戒；饮酒20年，戒酒3年。", "吸烟 present; 饮酒 past"),
        ("已戒烟酒10年。", "吸烟 past; 饮酒 past"),
        ("戒烟2年后复吸。", "吸烟 present"),
        ("否认肝炎病史，吸烟20年。", "吸烟 present"),
        ("丈夫吸烟，本人不吸烟。", "吸烟 absent"),
        ("其丈夫长期吸烟，本人不吸烟。", "吸烟 absent"),
        ("多次戒烟失败。", "吸烟 present"),
        ("每日白酒半斤。", "饮酒 present"),
        ("除青霉素外无其他药物过敏史。", "药物过敏 present"),
        ("青霉素过敏者禁用。", ""),
        ("吸烟史不详。", "吸烟 possible unknown"),
        ("3天前饮酒后出现腹痛。", "饮酒 present wording"),
        ("3天前饮酒后出现腹痛。个人史：无饮酒嗜好。", "饮酒 absent"),
        ("出院医嘱：戒烟限酒，避免饮酒。", ""),
        ("长期被动吸烟。酒精性肝硬化，烟雾病。", ""),
    ],
)
def test_smoking_and_drinking(text, expected):
    assert summary(text) == expected


def test_each_habit_gets_its_own_years_and_amount():
    smoking, drinking = habits("吸烟25年，约10支/日，已戒4年，饮酒12年，每日白酒2两。")
    assert (smoking.assertion, smoking.attributes) == ("past", {"years": "25", "amount": "10支/日"})
    assert drinking.assertion == "present"
    assert drinking.attributes == {"years": "12", "amount": "每日白酒2两"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("否认手术、外伤、输血及药物过敏史。", "药物过敏 absent"),
        ("过敏史：无", "药物过敏 absent"),
        ("药物过敏史：☑无 □有", "药物过敏 absent"),
        ("对海鲜过敏，否认药物过敏史。", "药物过敏 absent"),
        ("否认手术史，食物，药物过敏史。", "药物过敏 absent comma"),
        ("对磺胺过敏，否认其他药物过敏史。", "药物过敏 present"),
        ("否认高血压，青霉素过敏。", "药物过敏 present comma"),
        ("有过敏史，具体不详。", "药物过敏 present wording"),
        ("药物过敏史：不详。", "药物过敏 possible unknown"),
        ("对花粉过敏。否认食物过敏史。过敏史：海鲜", ""),
        ("予抗过敏治疗。过敏性鼻炎10年。母亲对青霉素过敏。可能出现造影剂过敏。", ""),
    ],
)
def test_drug_allergy(text, expected):
    assert summary(text) == expected


@pytest.mark.parametrize(
    ("text", "allergen"),
    [
        ("有“头孢类”药物过敏史。", "头孢类"),
        ("过敏史：青霉素、磺胺类", "青霉素、磺胺类"),
        ("药物过敏史：□无 ☑有 头孢曲松", "头孢曲松"),
        ("药物过敏史：对左氧氟沙星过敏。", "左氧氟沙星"),
    ],
)
def test_the_allergen_is_named(text, allergen):
    [found] = habits(text)
    assert (found.assertion, found.attributes) == ("present", {"allergen": allergen})
