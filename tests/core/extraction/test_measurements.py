import pytest
from typer.testing import CliRunner

from bingli.annotation.markup import marked
from bingli.core.cli.app import app
from tests.support import sheet, through_rules, write


def measurements(markup):
    return [
        each for each in through_rules(marked(markup)).observations if each.kind == "measurement"
    ]


def read(markup):
    return [(each.sign, each.value, each.second, each.unit) for each in measurements(markup)]


def listed(markup):
    return "; ".join(f"{m.name} {m.value:g} {m.unit}".strip() for m in measurements(markup))


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[血压|Test] 140/90mmHg", ("", 140, 90, "mmHg")),
        ("[WBC|Test] 9.8×10⁹/L，", ("", 9.8, None, "×10^9/L")),
        ("[血小板|Test]２１０*10^9/L", ("", 210, None, "×10^9/L")),
        ("[肌钙蛋白|Test]<0.01ng/ml", ("<", 0.01, None, "ng/mL")),
        ("[体温|Test]最高达39.5℃", ("", 39.5, None, "℃")),
        ("[BE|Test] -3.2mmol/L", ("", -3.2, None, "mmol/L")),
        ("[血糖|Test]波动于6-8mmol/L", ("", 6, 8, "mmol/L")),
        ("[体温|Test]38度5", ("", 38.5, None, "℃")),
        ("[血红蛋白|Test]-82G/L", ("", 82, None, "g/L")),
        ("[ALT|Test] 86↑U/L", ("", 86, None, "U/L")),
        ("[肌酐|Test]88（44-133）umol/l", ("", 88, None, "μmol/L")),
        ("[血糖|Test]控制在7mmol/L以下", ("<", 7, None, "mmol/L")),
        ("[HBV-DNA|Test] 3.2E+05IU/ml", ("", 320000, None, "IU/mL")),
        ("[胰岛素|Test]&lt;0.2mU/L", ("<", 0.2, None, "mU/L")),
        ("[INR|Test] 1.2。", ("", 1.2, None, "")),
    ],
)
def test_a_value_and_its_unit(markup, expected):
    assert read(markup) == [expected]


@pytest.mark.parametrize(
    "markup",
    [
        "[CT|Test]2016-03-04示",
        "[胃镜|Test]：1.胃炎",
        "[心电图|Test] 3.12 正常",
        "[WBC|Test] 9,8×10^9/L",
        "[B超|Test]示3cm肿物",
        "[白细胞|Test] 1度，",
        "[Apgar评分|Test]1分钟",
        "[体重下降|Sym]达5kg",
        "如[发热|Sym]至39℃则就诊",
        "[高血压|Dis]10年",
        "复查[血常规|Test]2次",
        "如[体温|Test]>38.5℃则就诊",
        "父亲有[血压|Test]180/100mmHg",
    ],
)
def test_other_numbers_are_no_measurements(markup):
    assert read(markup) == []


def test_urine_is_not_blood():
    urine, blood = measurements("尿常规：[白细胞|Test]25/ul，血常规：[白细胞|Test]9×10^9/L")
    assert (urine.name, urine.attributes) == ("尿 白细胞", {"specimen": "尿"})
    assert (blood.name, blood.attributes) == ("白细胞计数", {})


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[发热|Sym]1天，最高38.6℃", [("体温", 38.6, None)]),
        ("[高血压|Dis]病史10年，最高达180/100mmHg", [("血压", 180, 100)]),
        ("[高血压|Dis]10年，最高[血压|Test]180/100mmHg", [("血压", 180, 100)]),
        ("CEA化疗前8.4，已复查", [("癌胚抗原", 8.4, None)]),
        ("[CEA明显升高|Abn]，为84ng/ml", [("癌胚抗原", 84, None)]),
        (
            "[ALT|Test]/[AST|Test]：380/219U/L",
            [("丙氨酸氨基转移酶", 380, None), ("天门冬氨酸氨基转移酶", 219, None)],
        ),
        ("XB/[CB|Test] 48.3/41.6，", [("CB", 41.6, None)]),
        ("[CA|Test] 724 2270U/ml", [("糖类抗原72-4", 2270, None)]),
        ("[电解质：钾|Test] 3.7mmol/L", [("血钾", 3.7, None)]),
    ],
)
def test_a_value_goes_to_the_test_that_it_is_of(markup, expected):
    found = measurements(markup)
    assert [(each.name, each.value, each.second) for each in found] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("身高/体重：158cm/49kg", "身高 158 cm; 体重 49 kg"),
        ("钠、氯分别为131、94mmol/L", "血钠 131 mmol/L; 血氯 94 mmol/L"),
        ("CRP、PCT分别为120mg/L和2.5ng/ml", "C反应蛋白 120 mg/L; 降钙素原 2.5 ng/mL"),
        ("体温(℃) 脉搏\n37.1 76", "体温 37.1 ℃; 脉搏 76"),
        ("T36.5P80R20", "体温 36.5; 脉搏 80; 呼吸频率 20"),
        ("身高1米65，出生体重7斤2两", "身高 1.65 m; 出生体重 7.2 斤"),
        ("铁蛋白 1 500 ng/ml，血钾4。1mmol/L", "铁蛋白 1500 ng/mL; 血钾 4.1 mmol/L"),
        ("血小板8万/μl", "血小板计数 80000 /μL"),
        ("HBV DNA 5.6×10^4 IU/ml", "乙肝病毒DNA 56000 IU/mL"),
        ("体重从70kg降至62kg", "体重 70 kg; 体重 62 kg"),
        ("血钠121→133mmol/L", "血钠 121 mmol/L; 血钠 133 mmol/L"),
        ("血糖分别为7.8、9.6mmol/L", "血糖 7.8 mmol/L; 血糖 9.6 mmol/L"),
        ("白细胞计数(WBC)\t12.5\t↑\t3.5-9.5\t10^9/L", "白细胞计数 12.5 ×10^9/L"),
        ("| 肌酐 | 188 | umol/L | 57-97 |", "肌酐 188 μmol/L"),
        ("尿酸 μmol/L 520 208-428", "尿酸 520 μmol/L"),
        ("N 78%，中性粒细胞6.2×10^9/L", "中性粒细胞百分比 78 %; 中性粒细胞计数 6.2 ×10^9/L"),
        ("P 88次/分，P 1.2mmol/L", "脉搏 88 次/分; 血磷 1.2 mmol/L"),
        ("术前白蛋白32g/L，转铁蛋白1.8g/L", "白蛋白 32 g/L; 转铁蛋白 1.8 g/L"),
        ("肺动脉收缩压45mmHg", "肺动脉收缩压 45 mmHg"),
        ("大量腹水，CA12535U/ml", "糖类抗原125 35 U/mL"),
        ("白蛋白/球蛋白 1.5。", "白蛋白/球蛋白 1.5"),
        ("复查铜蓝素0.08g/L", "铜蓝素 0.08 g/L"),
        ("PS=1，MMSE 24/30分", "ECOG评分 1; MMSE评分 24 分"),
        ("体重较前下降约5kg，血小板上升50×10^9/L，ALT升高达5倍", ""),
        ("输人血白蛋白10g，氯化钾1.5g，葡萄糖 5% 250ml", ""),
        ("pT3N1M0，R0切除，T12椎体，P53 80%，P16、P40阴性", ""),
        ("建议血压控制在140/90mmHg以下。体温>38.5℃时予布洛芬。目标INR 2.5。", ""),
        ("母亲血压180/100mmHg。", ""),
    ],
)
def test_values_are_listed_though_no_model_marked_their_names(text, expected):
    assert listed(text) == expected


def test_a_range_of_blood_pressures_keeps_all_four_numbers():
    found = measurements("血压110-135/60-85mmHg")
    assert [(m.name, m.value, m.second, m.attributes["range"]) for m in found] == [
        ("收缩压", 110, 135, "yes"),
        ("舒张压", 60, 85, "yes"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "平素血压150/90mmHg。入院时血压130/80mmHg。出院时血压120/70mmHg。",
            "history admission discharge",
        ),
        ("当地医院查体：血压170/100mmHg，收入院。查体：血压150/90mmHg。", "- admission"),
        ("体格检查：BP 128/76mmHg。术后血压90/60mmHg。", "admission -"),
        ("既往史：2年前测血压160/95mmHg。", "history"),
        ("术后第1天，查体：BP 110/70mmHg。", "-"),
        ("今日查房。查体：BP 110/70mmHg。", "-"),
        (
            "入院情况：头晕。查体：BP 160/90mmHg。\n出院情况：好转。查体：BP 130/80mmHg。",
            "admission discharge",
        ),
    ],
)
def test_the_admission_value_is_told_from_the_others(text, expected):
    assert " ".join(m.attributes.get("context", "-") for m in measurements(text)) == expected


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("体温368℃", "impossible"),
        ("CEA 5mmol/L", "unit"),
        ("中性粒细胞0.78。", "unit"),
        ("ALT、AST、GGT 85、62U/L", "pairing"),
        ("血红蛋白9.6g/dl", ""),
    ],
)
def test_a_doubtful_value_is_flagged(text, doubt):
    assert measurements(text)[0].doubt == doubt


def test_the_sheet_has_the_standard_value_the_date_and_the_doubt(tmp_path):
    note = write(tmp_path / "note.txt", "2021-03-04查肌酐2mg/dl，CEA 5mmol/L。")
    arguments = ["extract", str(note), "-o", str(tmp_path / "found.xlsx"), "--model", "dictionary"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    creatinine, antigen = sheet(tmp_path / "found.xlsx", "Measurements")
    assert (creatinine["Value"], creatinine["Unit"]) == (2, "mg/dL")
    assert (creatinine["Standard value"], creatinine["Standard unit"]) == (176.8, "μmol/L")
    assert creatinine["Date"] == "2021-03-04"
    assert not creatinine["Doubt"]
    assert antigen["Standard value"] is None
    assert "could not be converted" in antigen["Doubt"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("CEA：（3.12）85ng/ml、（4.20）31ng/ml", "癌胚抗原 85 ng/mL; 癌胚抗原 31 ng/mL"),
        ("[头颅MR|Test]（10.21）：未见异常", ""),
        ("CEA升高（25.3ng/ml），血钾偏低，3.1mmol/L", "癌胚抗原 25.3 ng/mL; 血钾 3.1 mmol/L"),
        ("CEA正常（0-5ng/ml）", ""),
        ("CEA术前12ng/ml，术后3.1ng/ml", "癌胚抗原 12 ng/mL; 癌胚抗原 3.1 ng/mL"),
        ("铁蛋白412.5(ng/ml)。", "铁蛋白 412.5 ng/mL"),
        ("白蛋白 [40-55|Test] 28.6 g/L", "白蛋白 28.6 g/L"),
        ("CRP（参考范围0-8mg/L）56mg/L", "C反应蛋白 56 mg/L"),
        ("血钾3.3mmol/，血钠正常", "血钾 3.3 mmol/L"),
        ("肌酐300余umol/L", "肌酐 300 μmol/L"),
        ("血红蛋白偏低92g/L", "血红蛋白 92 g/L"),
        ("高血压病8年，最高170/100mmHg", "血压 170 mmHg"),
        ("血压控制尚可，多在130/80mmHg上下", "血压 130 mmHg"),
        ("血压正常，肺动脉压力约为45/20mmHg", ""),
        (
            "查ALT、AST，ALT分别为30、45、80U/L",
            "; ".join(f"丙氨酸氨基转移酶 {n} U/L" for n in (30, 45, 80)),
        ),
        ("FEV1 1.25L，FEV1/FVC 48%", "第一秒用力呼气容积 1.25 L; 一秒率 48 %"),
        ("FEV1占预计值45%", "FEV1占预计值百分比 45 %"),
        ("24小时尿蛋白定量3.8g，尿量800ml", "24小时尿蛋白定量 3.8 g; 尿量 800 mL"),
        ("[CYP2C19|Test] 681G/G", ""),
        ("钠摄入<2g/d", ""),
        ("[钠摄入|Test]<2g/d", ""),
        ("24小时尿量约900ml", "尿量 900 mL"),
    ],
)
def test_values_as_hurried_doctors_and_laboratories_write_them(markup, expected):
    assert listed(markup) == expected


def test_a_fraction_after_a_percent_sign_is_no_percentage():
    assert read("中性粒细胞% 0.76，") == [("", 0.76, None, "")]


@pytest.mark.parametrize("text", ["CA125 88U/L", "肌酐88umoll/L", "WBC 3.1 N1.2 PLT 90"])
def test_a_value_whose_unit_is_in_doubt_is_flagged(text):
    assert "unit" in [each.doubt for each in measurements(text)]
