"""Sentences of each kind, with every mention marked as [mention|assertion]."""

from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Note
from bingli.core.extraction.stages.assertions import Assertions, assertion_at
from tests.support import through_rules


def read(markup):
    record = marked(markup)
    spans = tuple(replace(span, type="Dis") for span in record.spans)
    return through_rules(replace(record, spans=spans), [Assertions()]).spans


def check(markup):
    assert [span.assertion for span in read(markup)] == [s.type for s in marked(markup).spans]


@pytest.mark.parametrize(
    "markup",
    [
        "[高血压|absent]□ [糖尿病|present]☑ [冠心病|absent]□",
        "[高血压|present]（√）[糖尿病|absent]（×）[冠心病|absent]（ ）",
        "☒[头痛|present] ☐[头晕|absent]",
        "☑[头痛|present] ☒[头晕|absent]",
        "■[腹胀|present] □[腹泻|absent]",
        "[发热|absent]：■无 □有",
        "[发热|absent]：有□ 无☑ [咳嗽|present]：有☑ 无□",
        "[胸痛|absent]：○有 ●无",
        "[胸痛|present]：◉有 ○无",
        "[糖尿病|possible]：□有 □无",
        "[糖尿病|possible]：□有 □无 ☑不详",
        "[高血压|absent]：[√]否 [ ]是",
        "□[发热|absent]□[咳嗽|absent]☑[乏力|present]",
        "[发热|absent]:无[咳嗽|present]:有[咳痰|absent]:无",
        "[发热|absent]\t无\t[咳嗽|present]\t有",
        "[发热|absent]：无\n[咳嗽|present]3天",
        "[发热|absent]：无 [咳嗽|present]3天",
        "[水肿|absent]：否认。",
        "[黄疸|absent]：阴性",
        "[咯血|absent]（无）",
        "问：有[胸痛|present]吗？答：有，活动后明显。",
        "问：是否[咳嗽|absent]？答：否。",
        "有无[发热|present]：有",
        "有无[糖尿病|possible]不详。",
        "[糖尿病|possible]史不详。",
        "否认[高血压|absent]，[糖尿病|possible]史不详。",
    ],
)
def test_forms_and_answers(markup):
    check(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "[头痛|present]较前无加重。",
        "[咳嗽|present]未见减轻，无[咯血|absent]。",
        "无明显原因突发[胸痛|present]。",
        "在无任何防护的情况下发生[骨折|present]。",
        "未吃早饭出现[头晕|present]。",
        "未治疗时[头痛|present]明显。",
        "无力伴[头晕|present]。",
        "没有力气，[头晕|present]。",
        "无法入睡伴[心悸|present]。",
        "不能进食伴[呕吐|present]。",
        "患者未在意[黑便|present]。",
        "服药后未见[头痛|present]程度减轻。",
        "除[头痛|present]外无[恶心|absent]。",
        "无活动时亦有[气促|present]。",
        "无家属陪伴时发生[晕厥|present]。",
        "无进食后[腹痛|absent]。",
        "无活动后[气促|absent]。",
        "未见明显异常，仍有[腹痛|present]。",
    ],
)
def test_denials_of_something_else(markup):
    check(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "[肺栓塞|possible]尚难排除。",
        "[淋巴瘤|possible]暂无法除外。",
        "尚不能完全排除[肺结核|possible]。",
        "未排除[肺癌|possible]。",
        "不可排除[肺癌|possible]。",
        "不好除外[肺癌|possible]。",
        "并未排除[肺癌|possible]。",
        "[肺癌|possible]未排除。",
        "[肺癌|possible]没有排除。",
        "[肺癌|possible]有待排除。",
        "[肺癌|possible]不排除。",
        "[肺癌|absent]已经排除。",
        "[肺癌|absent]可以排除。",
        "[肺癌|absent]诊断可排除。",
        "基本可以排除[肺癌|absent]。",
        "目前不考虑[肺癌|absent]。",
        "[肺癌|absent]的可能性可以排除。",
        "没有[肺癌|absent]的证据。",
        "并非没有[胸痛|present]。",
        "不是没有[头晕|present]。",
        "[肺癌|possible]高度怀疑。",
        "[肺癌|possible]有可能。",
        "[肺癌|possible]（待定）",
        "[肺癌|possible]（可疑）",
        "[肺癌|possible]有待证实。",
        "[肺癌|possible]的可能性较大。",
        "[肺癌|possible]需考虑。",
        "[肝硬化|possible]待确诊。",
        "考虑：1.[肺结核|possible] 2.[肺癌|possible]。",
        "考虑[发热|present]为[肺炎|possible]所致。",
        "[胃癌|present]术后复发？",
    ],
)
def test_hedges_and_double_negatives(markup):
    check(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "堂姐患[乳腺癌|family]。",
        "舅妈有[糖尿病|family]。",
        "孙女确诊[白血病|family]。",
        "岳父死于[肺癌|family]。",
        "其双胞胎弟弟患有[哮喘|family]。",
        "外祖母60岁患[胃癌|family]。",
        "父亲于2010年因[脑出血|family]去世。",
        "前夫有[乙肝|family]。",
        "同学中有[水痘|family]患者。",
        "曾祖父患[痛风|family]。",
        "室友一周前得过[流感|family]。",
        "母亲45岁时因[乳腺癌|family]去世，患者因[乳腺肿块|present]就诊。",
        "儿子发现他[言语不清|present]。",
        "邻居发现患者[昏迷|present]。",
        "同事见其[抽搐|present]。",
        "丈夫称其夜间有[打鼾|present]。",
        "母亲称患儿有[发热|present]。",
        "与丈夫争吵后有[胸痛|present]。",
        "家属因患者[意识不清|present]送医。",
        "母乳喂养，有[腹泻|present]。",
        "探望母亲时出现[胸痛|present]。",
        "照顾父亲期间有[腰痛|present]。",
    ],
)
def test_other_people(markup):
    check(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "既往体健，今晨突发[胸痛|present]。",
        "既往体健，1周来[咳嗽|present]。",
        "既往体健，半年来反复[腹痛|present]。",
        "既往体健，因[腹痛|present]入院。",
        "既往有[高血压|past]、[糖尿病|past]。",
        "既往体健，10年前患[肺结核|past]。",
        "[肺结核|past]（已治愈）。",
    ],
)
def test_history(markup):
    check(markup)


@pytest.mark.parametrize(
    "markup",
    [
        "（1）无[气胸|absent]（2）[肺不张|present]",
        "1）未见[骨折|absent] 2）[骨质疏松|present]",
        "一、未见[骨折|absent]二、[骨质疏松|present]",
        "⑴无[气胸|absent]⑵[肺不张|present]",
        "1.否认[高血压|absent] 2.[糖尿病|present]10年",
        "患者自起病以来精神可，睡眠欠佳，无[畏寒|absent]、[发热|absent]\n、[咳嗽|absent]等不适。",
        "患者自起病以来精神可，睡眠欠佳，饮食一般，无[畏寒|absent]\n[发热|absent]、[咳嗽|absent]等不适。",
        "患者平素身体健康状况一般，按时预防接种，否\n认[肝炎|absent]、[结核|absent]等传染病史。",
        "否认[高血压|absent]\n[糖尿病|present]10年",
        "查体：腹软，无[压痛|absent]\n[双下肢水肿|present]",
        "否认[高血压|absent] [糖尿病|absent] [冠心病|absent]史",
        "无[发热|absent] [咳嗽|present]3天",
    ],
)
def test_numbered_lists_and_wrapped_lines(markup):
    check(markup)


@pytest.mark.parametrize(
    ("markup", "doubt"),
    [
        ("无[发热|absent]，[咳嗽|absent]。", "comma"),
        ("无[发热|absent]，[咳嗽|absent]等不适。", ""),
        ("否认[高血压|absent]，[糖尿病|absent]史。", ""),
        ("会厌无[红肿|absent]，[左声带息肉|present]。", ""),
        ("[乙肝|possible]病史不详。", "unknown"),
        ("[肺癌|possible]伴骨转移？", "wording"),
        (
            "起病以来精神尚可，睡眠欠佳，饮食一般，二便如常，无[畏寒|absent]\n[发热|absent]等不适。",
            "line",
        ),
        ("起病以来无[畏寒|absent]、\r\n[发热|absent]。", ""),
    ],
)
def test_only_an_ambiguous_reading_is_flagged(markup, doubt):
    check(markup)
    assert read(markup)[-1].doubt == doubt


def test_the_cue_after_a_wrapped_line_is_quoted_from_the_right_place():
    assert read("有[咳嗽|present]、\r\n[咳痰|present]，否认[哮喘|absent]")[-1].cue == "否认"


def test_a_denial_inside_a_persons_span_counts():
    check("[无气胸|absent]；[淋巴结无肿大|absent]；[无菌性脑膜炎|present]；[四肢无力|present]")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("咳嗽。否认[冶游|x]史。", ("absent", "否认", "")),
        ("[疫水接触|x]史不详。", ("possible", "史不详", "unknown")),
        ("家族史：有人[早逝|x]。", ("family", "家族史", "")),
        ("无发热。[无助感|x]明显。", ("present", "", "")),
    ],
)
def test_a_study_asks_about_words_that_no_model_marked(markup, expected):
    record = marked(markup)
    [span] = record.spans
    assert assertion_at(Note(record), span.start, span.end, Role.NONE) == expected


@pytest.mark.parametrize(
    "markup",
    [
        "并非[哮喘|absent]，而是[心衰|present]。",
        "[腹泻|absent]、[便秘|absent]均无。",
        "[心肌炎|possible]尚不能确定。",
        "告知家属有[脑疝|planned]风险。",
        "既往疾病：[痛风|past]",
    ],
)
def test_contrasts_late_cues_and_relatives_who_are_only_told(markup):
    check(markup)


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [
        (
            "出院带药：[布洛芬|Med]，[头痛|Sym]加重可加量。3周后[化疗|Tre]。",
            "present planned planned",
        ),
        ("出院医嘱：1月后做[胃镜|Test]，留意[黑便|Sym]。", "planned planned"),
        ("长期医嘱：[吸氧|Tre]，[血常规|Test]。", "present planned"),
        (
            "处理：查[心电图|Test]，[阿莫西林|Med]。\n次日[胸片|Test]正常。",
            "planned present present",
        ),
        ("[硝酸甘油|Med]1片，[胸痛|Sym]时舌下含服。", "present planned"),
        ("[胸痛|Sym]时含服[硝酸甘油|Med]可缓解。", "present present"),
        ("病情平稳，3天后复查[血常规|Test]、[电解质|Test]。", "planned planned"),
        ("出院，3月后复查[胸部CT|Test]，提示好转。", "present"),
    ],
)
def test_orders_are_plans_though_no_word_says_so(markup, wanted):
    spans = through_rules(marked(markup), [Assertions()]).spans
    assert [span.assertion for span in spans] == wanted.split()
