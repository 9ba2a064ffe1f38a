import pytest

from bingli.annotation.markup import marked
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.study.tumour_picks import first_operation, pick, pick_texts

PIPELINE = Pipeline(None)


def read(*notes):
    return PIPELINE.read(map(marked, notes))


def value(name, *notes):
    found = pick(name, [record.observations for record in read(*notes)])
    return found and found.value


def texts(name, note):
    return [each.value for each in pick_texts(name, read(note)[0].observations)]


def assertions(name, note):
    return {each.assertion for each in read(note)[0].observations if each.name == name}


@pytest.mark.parametrize(
    ("note", "stage"),
    [
        ("胃癌pT4aN2M0 IIIB期。", ("4a", "2", "0", "IIIB")),
        ("结肠癌（ＰＴ３Ｎ１ｃＭ０，Ⅲb期）", ("3", "1c", "0", "IIIB")),
        ("分期：pT1b(m) N0(sn) cM0", ("1b", "0", "0", None)),
        ("分期T2、N1、MO", ("2", "1", "0", None)),
        ("右肺腺癌 cTxNxM1c IVB", ("x", "x", "1c", "IVB")),
        ("乳腺癌 pTisN0M0 0期", ("is", "0", "0", "0")),
        ("术前cT4aN1M0 III期，术后ypT2N0。", ("2", "0", None, None)),
        ("病理分期pT3N1。出院诊断：胃癌T3N1M0 IIB期。", ("3", "1", "0", "IIB")),
        ("病理分期：pT2，pN1a，cM0。", ("2", "1a", "0", None)),
        ("宫颈鳞癌ⅠB1期。", (None, None, None, "IB1")),
        ("拟宫颈癌IB1期行根治术，术后诊断：宫颈癌IIIC1期。", (None, None, None, "IIIC1")),
        ("胸椎MRI示T4椎体压缩，长T1长T2信号，游离T3正常，PT12.1秒。", (None,) * 4),
        ("胃癌术后，切口I期愈合，术后2期化疗，参加III期临床试验。", (None,) * 4),
        ("肺癌，慢性肾脏病3期，压疮II期。", (None,) * 4),
        ("其父患胃癌（pT3N1M0 IIB期）。", (None,) * 4),
    ],
)
def test_a_stage_is_read_as_doctors_write_it(note, stage):
    assert tuple(value(name, note) for name in ("T分期", "N分期", "M分期", "分期")) == stage


def test_the_pathological_stage_of_a_later_note_wins_and_keeps_its_prefix():
    notes = [each.observations for each in read("直肠癌cT4N2M0。", "术后ypT2N0。", "rT3N0M1")]
    assert pick("T分期", notes).value == "2"
    assert pick("分期类型", notes).attributes["prefix"] == "yp"
    assert pick("M分期", notes) is None


@pytest.mark.parametrize(
    ("note", "positive", "examined"),
    [
        ("术后病理：肠周淋巴结5/15见癌转移。", 5, 15),
        ("淋巴结见癌转移（小弯2/7，大弯0/5，幽门下1/3）。", 3, 15),
        ("淋巴结见癌转移（3/20），其中小弯侧2/8，大弯侧1/6。", 3, 20),
        ("淋巴结转移（3/20）：第1组0/5，第3组3/9，第4组0/6。", 3, 20),
        ("小弯淋巴结2/8，大弯淋巴结0/5，共计淋巴结2/13。", 2, 13),
        ("小弯淋巴结（0/5），（大弯）淋巴结0/2，（幽门）淋巴结0/3。", 0, 10),
        ("送检淋巴结18枚，其中4枚见癌转移（4/18）；另送第8组淋巴结2枚，未见癌。", 4, 20),
        ("送检12枚淋巴结中有3枚见癌转移。", 3, 12),
        ("病理：肠旁淋巴结6个，（系膜）淋巴结6个，均未见癌转移；另见癌结节2枚。", 0, 12),
        ("病理：第3组（2/6个）淋巴结癌转移。第4组（5个）淋巴结未查见癌。", 2, 11),
        ("清扫淋巴结23枚，阳性5枚。", 5, 23),
        ("送检脂肪内检出淋巴结21枚。诊断：腋窝淋巴结（4/21）见癌转移。", 4, 21),
        ("术后病理：腺癌，淋巴结转移3枚。", 3, None),
        ("术后病理：腺癌，区域淋巴结未见癌转移。", 0, None),
        ("低分化腺癌，切缘阴性，7/31，pT3N3。", 7, 31),
        ("2018-3-2行根治术，淋巴结1/14。2020-5-6行颈部清扫术，淋巴结4/9。", 1, 14),
        ("月经4-5/28天，肠周淋巴结未见肿大。", None, None),
        ("CT示肝S7/8病灶及肝门淋巴结肿大，纵隔见肿大淋巴结2枚，考虑转移。", None, None),
        ("宫颈鳞癌，浸润深度>1/2肌层，淋巴结待报，CK5/6(+)。", None, None),
    ],
)
def test_lymph_nodes_are_summed_once_over_their_stations(note, positive, examined):
    assert (value("阳性淋巴结数", note), value("送检淋巴结数", note)) == (positive, examined)


@pytest.mark.parametrize(
    ("note", "wanted"),
    [
        ("术后病理：淋巴结转移（0/15）。", {"absent"}),
        ("术后病理：肠周淋巴结5/15见癌转移。", {"present"}),
        ("纵隔多发肿大淋巴结，转移可能。", {"possible"}),
        ("腋窝淋巴结肿大。", set()),
    ],
)
def test_nodes_are_involved_by_their_count_or_their_wording(note, wanted):
    assert assertions("淋巴结转移", note) == wanted


@pytest.mark.parametrize(
    ("note", "name", "wanted"),
    [
        ("胃窦低-中分化腺癌", "分化程度", "中-低分化"),
        ("腺癌（中、高度分化）", "分化程度", "高-中分化"),
        ("管状腺癌Ⅱ级", "分化程度", "中分化"),
        ("胃镜活检：低分化腺癌。术后病理：中分化腺癌。", "分化程度", "中分化"),
        ("未分化结缔组织病，无肿瘤史。", "分化程度", None),
        ("乳腺癌II级，腺癌伴神经内分泌分化。", "分化程度", None),
        ("免疫组化：HER2（-），Ki-67（60%+）。", "HER2", "0"),
        ("免疫组化：HER2（-），Ki-67（60%+）。", "Ki-67", 60),
        ("C-erbB-2（+++）", "HER2", "3+"),
        ("HER-2(4B5)：2+，FISH检测HER2(-)", "HER2", "2+"),
        ("HER2阳性乳腺癌", "HER2", None),
        ("Ki67阳性率约30%~40%", "Ki-67", 40),
        ("Ki-67(+)", "Ki-67", None),
        ("ER(90%强+)，PR(-)", "ER", "阳性"),
        ("ER(90%强+)，PR(-)", "PR", "阴性"),
        ("心电图PR 160ms，疗效PR，eGFR 45ml/min", "PR", None),
    ],
)
def test_the_grade_and_the_markers_are_written_one_way(note, name, wanted):
    assert value(name, note) == wanted


def test_invasion_and_margins_keep_their_denials():
    note = "腺癌，未见脉管内癌栓，神经侵犯（+），两切缘均未见癌。"
    found = [assertions(name, note) for name in ("脉管侵犯", "神经侵犯", "切缘")]
    assert found == [{"absent"}, {"present"}, {"absent"}]


@pytest.mark.parametrize(
    ("note", "sites"),
    [
        ("直肠癌伴肝、双肺多发转移。", ["肝", "双肺"]),
        ("胃癌肝肺转移。", ["肝", "肺"]),
        ("肝内多发低密度灶，结合病史，考虑转移瘤。", ["肝内"]),
        ("肿瘤已转移至肝及右肾上腺。", ["肝", "右肾上腺"]),
        ("脑、右肺门及纵隔淋巴结转移。", ["脑", "右肺门及纵隔淋巴结"]),
        ("3月复查CT未见肝转移。", []),
        ("胃癌伴转移。转移性右下腹痛。谷氨酰转移酶正常。", []),
    ],
)
def test_metastases_are_listed_by_site(note, sites):
    assert texts("转移部位", note) == sites


def test_a_metastasis_beside_an_organ_is_not_in_it():
    found = read("右肺门、肝门淋巴结转移。肝外转移。")[0].observations
    assert {each.attributes["organ"] for each in found if each.name == "转移部位"} == {
        "淋巴结",
        "肝外",
    }


def test_the_primary_tumour_has_its_site_and_its_own_size():
    note = "左肺结节4mm。右肺上叶见肿块，距隆突2cm，约3.5×2.0cm。右肺上叶癌。右肺癌。"
    assert texts("原发部位", note) == ["右肺上叶"]
    assert texts("原发灶大小", note) == ["3.5×2.0cm"]
    assert texts("原发部位", "直肠子宫陷凹转移性腺癌。") == []


@pytest.mark.parametrize(
    ("note", "date"),
    [
        ("2019.3.6在全麻下行[远端胃癌根治术|Tre]，2019.4.10起[化疗|Tre]。", "2019-03-06"),
        (
            "2019.2.1行[肝穿刺活检术|Tre]，2019.3.6行[肝切除术|Tre]。",
            "2019-03-06",
        ),
        ("拟于2019.3.6行[胃癌根治术|Tre]。", None),
        ("3年前行[胃癌根治术|Tre]。2019.3.6行[肝切除术|Tre]。", None),
        ("外院行[结肠癌根治术|Tre]。2019.3.6行[肝切除术|Tre]。", None),
        ("[胃癌根治术|Tre]后复查。2019.3.6行[胃癌根治术|Tre]。", "2019-03-06"),
    ],
)
def test_the_first_operation_is_one_that_was_done(note, date):
    operation = first_operation(record.spans for record in read(note))
    assert (operation and operation.attributes.get("date")) == date
