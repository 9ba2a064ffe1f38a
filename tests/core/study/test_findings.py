from dataclasses import replace

import pytest

from bingli.core.study.cells import flag_reason
from bingli.core.study.preview import preview_variable
from bingli.core.study.warnings import table_warnings
from bingli.core.terminology.names import Term
from tests.core.study.support import FEVER, cells_of, note, patients, shown, table, variable


def test_denied_differs_from_not_mentioned_and_relatives_do_not_count():
    texts = [
        "[发热|Sym]",
        "无[发热|Sym]",
        "可疑[发热|Sym]",
        "可",
        "其母有[发热|Sym]",
        "如有[发热|Sym]",
    ]
    assert cells_of(FEVER, *texts) == ["1", "0", "2?suspected", "9", "9", "9"]


def test_a_planned_operation_was_not_done():
    operation = variable("手术", "根治术", type_group="treatment")
    assert cells_of(operation, "拟行[胃癌根治术|Tre]", "行[胃癌根治术|Tre]") == ["9?planned", "1"]


def test_history_counts_unless_the_definition_says_otherwise():
    assert cells_of(FEVER, "既往[发热|Sym]") == ["1"]
    assert cells_of(replace(FEVER, history=False), "既往[发热|Sym]") == ["9"]


def test_contains_and_excludes():
    cancer = variable("胃癌", "胃*癌", excludes=["转移"])
    texts = ["[胃窦腺癌|Dis]", "[胃转移癌|Dis]", "[胃炎|Dis]", "[胃癌抗原|Test]"]
    assert cells_of(cancer, *texts) == ["1", "9", "9", "9"]
    assert cells_of(variable("小", "小细胞肺癌"), "[非小细胞肺癌|Dis]") == ["9"]
    assert cells_of(variable("括号", "(甲"), "[乙（甲）|Abn]") == ["1"]


def test_synonyms_and_the_users_own_merge():
    texts = ["[急性心梗|Dis]", "[MI发作|Dis]", "[MIC|Dis]"]
    terms = [Term("心肌梗死", "I21", ["MI"])]
    assert cells_of(variable("心梗", "心肌梗死"), *texts, terms=terms) == ["1", "1", "9"]


def test_conflicting_mentions_are_flagged_for_the_patient_but_not_for_separate_visits():
    notes = [note("无[发热|Sym]", date="2025/10/1"), note("[发热|Sym]", visit="2", date="2025/9/1")]
    made = table(notes, FEVER)
    assert shown(made, "发热") == ["1?denied too"]
    assert made.notes(0)[0].record.meta["住院号"] == "2"
    assert shown(table(notes, FEVER, by_visit=True), "发热") == ["0", "1"]
    assert shown(table(notes, variable("发热", "发热", pick="last")), "发热") == ["0"]


def test_an_uncertain_reading_is_flagged_with_its_reason():
    record = note("无[发热|Sym]")
    unsure = replace(record.spans[0], assertion="absent", doubt="comma")
    made = table([replace(record, spans=(unsure,))], FEVER)
    assert shown(made, "发热") == ["0?comma"]
    assert "comma" in flag_reason("comma")


@pytest.mark.parametrize(
    ("name", "markup", "cell"),
    [
        ("糖尿病", "无[糖尿病肾病|Dis]", "9"),
        ("糖尿病", "[糖尿病|Dis]史不详", "9"),
        ("糖尿病", "否认[高血压糖尿病|Dis]史", "0"),
        ("恶性肿瘤", "切缘未见[癌浸润|Abn]", "9"),
        ("恶性肿瘤", "[胃癌|Dis]，切缘未见[癌累及|Abn]，无[脉管癌栓|Abn]", "1"),
        ("门静脉癌栓", "未见[门静脉主干癌栓|Abn]", "0"),
        ("发热", "无[高热|Sym]", "9?narrower"),
        ("胃癌", "行[远端胃大部切除术|Tre]", "9?hinted"),
        ("结直肠癌", "直肠见[腺癌|Dis]", "1?by site"),
        ("呕吐", "无[恶心呕吐|Sym]", "0"),
        ("高血压", "否认[高血压病|Dis]", "0"),
        ("冠心病", "否认[心肌梗死|Dis]", "9"),
        ("冠心病", "[AMI|Dis]", "1"),
        ("胃癌", "未行[胃癌根治术|Tre]", "9"),
        ("胃癌", "已行[胃癌根治术|Tre]", "1"),
        ("头痛", "[乳头痛|Sym]", "9"),
        ("肝转移", "[肝内多发转移瘤|Dis]", "1"),
        ("肝转移", "[肝癌肺转移|Dis]", "9"),
        ("肺转移", "[肝癌肺转移|Dis]", "1"),
        ("骨转移", "[胸椎转移瘤|Dis]", "1"),
        ("奥沙利铂", "予[SOX方案|Tre]化疗", "1"),
        ("奥沙利铂", "予乐沙定静滴", "1"),
        ("奥沙利铂", "定于下月予奥沙利铂", "9?planned"),
        ("奥沙利铂", "予奥沙+希罗达", "9?hinted"),
        ("奥沙利铂", "拟予奥沙利铂", "9?planned"),
        ("化疗", "未用[顺铂|Med]", "9"),
    ],
)
def test_ready_made_findings(name, markup, cell):
    assert cells_of(name, markup) == [cell]


def test_a_word_that_no_model_marked_is_flagged_shown_and_can_be_counted():
    deep = variable("T4", "T4")
    made = table(patients("术后pT4aN0M0。", "无T4期表现。", "T40。"), deep)
    assert shown(made, "T4") == ["9?uncounted", "9?uncounted", "9"]
    assert "its words are in the text of 2 rows" in next(table_warnings(made))
    preview = preview_variable(made, deep, [])
    assert [quote.words for _row, quote in preview.uncounted] == ["T4", "T4"]
    words = variable("T4", "T4", source="words")
    assert cells_of(words, "术后pT4aN0M0。", "无T4期表现。", "T40。") == ["1", "0", "9"]


def test_a_variable_by_codes_counts_only_those_that_are_sure():
    def coded(patient, **given):
        record = note("[某病|Dis]", patient)
        return replace(record, spans=(replace(record.spans[0], **given),))

    notes = [
        coded("a", code="I21.001"),
        coded("b", code="I10"),
        coded("c", attributes={"proposed_code": "I25.1"}),
    ]
    made = table(notes, variable("IHD", codes="I20–I25"), stages=[])
    assert shown(made, "IHD") == ["1", "9", "9?proposed code"]
    made = table(notes, variable("IHD", "i20-i25"), stages=[])
    assert shown(made, "IHD") == ["1", "9", "9?proposed code"]


def test_denying_a_disease_denies_its_kinds():
    notes = (
        "否认[糖尿病|Dis]史。",
        "有[糖尿病|Dis]。",
        "无[糖尿病足|Dis]。",
        "父亲无[糖尿病|Dis]。",
    )
    assert cells_of("2型糖尿病", *notes) == ["0", "9", "9", "9"]
    assert cells_of(variable("乙肝", "乙型肝炎"), "否认[肝炎|Dis]、[结核|Dis]史。") == ["0"]
    assert cells_of("胃癌", "切缘未见[癌|Dis]。") == ["9"]


def test_a_new_study_starts_with_the_sets_that_fit_and_the_commonest_findings():
    notes = patients("[胃窦腺癌|Dis]，pT3N1M0，[怪病|Dis]，[CT|Test]", "[胃癌|Dis]，CEA 7.1ng/ml")
    names = [each.name for each in table(notes).variables]
    assert {"胃癌", "T分期", "分期类型", "首次CEA", "怪病"} <= set(names)
    assert not {"CT", "肝转移", "首次NIHSS评分"} & set(names)


def test_an_operation_is_not_proposed_where_there_are_only_drugs():
    assert [each.name for each in table(patients("予[阿司匹林|Med]")).variables] == ["阿司匹林"]


def test_only_what_depends_on_a_changed_definition_is_worked_out_again():
    either = variable("任一", source="formula", formula="[发热] or [咳嗽]")
    made = table(patients("[发热|Sym]", "[头痛|Sym]"), FEVER, "咳嗽", either)
    changed = (variable("发热", "头痛"), *made.variables[1:])
    after = made.with_study(replace(made.study, variables=changed))
    assert after.columns["咳嗽"] is made.columns["咳嗽"]
    assert (shown(made, "任一"), shown(after, "任一")) == (["1", "0"], ["0", "1"])


@pytest.mark.parametrize(
    ("markup", "name", "expected"),
    [
        ("无[高血压3级|Dis]。", "高血压", "9"),
        ("[高血压2级|Dis]？", "高血压", "2?suspected"),
        ("[高血压|Dis]2级（高危）待排。", "高血压", "2?suspected"),
        ("可能进展为[糖尿病肾病|Dis]IV期、[慢性肾脏病5期|Dis]。", "慢性肾脏病", "9"),
        ("未见[胃癌术后|Dis]复发。", "胃癌", "1"),
        ("无[胃癌|Dis]术后[肠梗阻|Dis]。", "胃癌", "1"),
        ("否认[胃癌术后|Dis]等病史。", "胃癌", "0"),
        ("[胃癌术后|Dis]。", "手术", "9?hinted"),
        ("[糖尿病|Dis]前期。", "糖尿病", "9"),
        ("[冠心病|Dis]一级预防。", "冠心病", "9"),
        ("[冠心病|Dis]二级预防。", "冠心病", "1"),
        ("[双侧胸腔及心包少量积液|Dis]。", "胸腔积液", "1"),
        ("胆囊内未见[结石|Dis]。", "胆囊结石", "0?by site"),
        ("鼓励患者有效[咳嗽|Sym]、[咳痰|Sym]。", "咳痰", "9"),
        ("鼓励[咳嗽|Sym]，仍有[咳痰|Sym]。", "咳痰", "1"),
        ("拟行[手术|Tre]，术后予[化疗|Tre]。", "化疗", "9?planned"),
        ("行[手术|Tre]，术后予[化疗|Tre]。", "化疗", "1"),
        ("[术后|Tre]视病理决定是否[辅助化疗|Tre]。", "化疗", "9?planned"),
        ("拟行[LC|Tre]，备[中转开腹|Tre]。", "手术", "9?planned"),
        ("IA方案诱导后缓解。", "化疗", "1"),
        ("VDCP+[达沙替尼|Med]诱导。", "环磷酰胺", "1"),
        ("[β-CTX|Test] 0.62ng/ml。", "环磷酰胺", "9"),
        ("[CTX|Med] 0.62ng/ml。", "环磷酰胺", "9?planned"),
        ("[CML-CP|Dis]。", "白血病", "1"),
        ("[急性前壁STEMI|Dis]。", "冠心病", "1"),
        ("[右肾AML|Dis]。", "白血病", "9"),
        ("[MCL损伤|Dis]。", "淋巴瘤", "9"),
        ("诊断：[IDA|Dis]。eGFR(CKD-EPI)正常。", "化疗", "9?uncounted"),
        ("予EPI 100mg。", "化疗", "1"),
        ("不规则[化疗|Tre]2次。", "化疗", "1"),
        ("如复发则[化疗|Tre]。", "化疗", "9?planned"),
        ("发放[高血压|Dis]、[糖尿病|Dis]健康教育手册。", "高血压", "9"),
        ("确诊[DM|Dis]（皮肌炎）。", "糖尿病", "1?wording"),
        ("已签[输血|Tre]同意书。", "输血", "9?planned"),
        ("输注[悬浮红细胞|Med]2U。", "输血", "1"),
        ("予[克赛|Med]皮下注射。", "低分子肝素", "1"),
        ("双下肢有[发热感|Sym]。", "发热", "9"),
        ("[胎儿胸腔积液|Dis]。", "胸腔积液", "1?wording"),
        ("予对症，上报[ADR|Med] 1次。", "化疗", "1?wording"),
        ("予[ADR|Med] 60mg。", "化疗", "1"),
        ("胸腔未见[积液|Dis]。", "胸腔积液", "0?by site"),
        ("诊断：1.[肺癌|Dis]待排 2.[高血压3级|Dis]。", "高血压", "1"),
        ("诊断：1.[肺癌|Dis]待排 2.[高血压3级|Dis]。", "肺癌", "2?suspected"),
        ("待排：1.[肺癌|Dis] 2.[高血压|Dis]。", "高血压", "2?suspected"),
        ("家族史：母亲[肺癌|Dis]。本人否认[高血压|Dis]。", "高血压", "0"),
        ("[不稳定型心绞痛|Dis]。", "腹痛", "9"),
        ("自述[糖尿病|Dis]一级亲属患[高血压|Dis]。", "高血压", "9"),
        ("频发[室早|Abn]。", "心律失常", "1"),
    ],
)
def test_the_words_around_a_diagnosis_decide_its_cell(markup, name, expected):
    assert shown(table(patients(markup), name), name) == [expected]


def test_a_finding_with_words_after_its_organ_is_flagged():
    notes = patients("[甲状腺左叶低回声结节|Abn]。", "[甲状腺结节|Dis]。", "甲状腺未见[结节|Abn]。")
    made = table(notes, variable("结节", "甲状腺结节", type_group="condition"))
    assert shown(made, "结节") == ["9?hinted", "1", "0?by site"]


@pytest.mark.parametrize("typed", ["高血压3级", "高血压病Ⅲ级"])
def test_a_grade_matches_in_any_numerals(typed):
    texts = [
        "高血压病Ⅲ级（极高危）",
        "高血压三级",
        "原发性高血压（3级，很高危）",
        "高血压lll级",
        "高血压II级",
    ]
    notes = (f"[{text}|Dis]" for text in texts)
    assert cells_of(variable("分级", typed), *notes) == ["1", "1", "1", "1", "9"]


def test_a_degree_inside_a_finding_counts_but_does_not_deny():
    texts = ["[二尖瓣轻度反流|Abn]", "未见[二尖瓣重度反流|Abn]", "未见[二尖瓣反流|Abn]"]
    assert cells_of(variable("反流", "二尖瓣反流"), *texts) == ["1", "9", "0"]


def test_advice_to_drink_is_no_symptom():
    texts = ["嘱[多饮|Sym]。", "[多饮|Sym]水", "[多饮|Sym]3年"]
    assert cells_of(variable("多饮", "多饮"), *texts) == ["9", "9", "1"]
