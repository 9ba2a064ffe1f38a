"""A cell that may be wrong is flagged with its reason, and a plain one is not."""

import pytest

from tests.core.study.support import cells_of


@pytest.mark.parametrize(
    ("name", "note", "cell"),
    [
        ("淋巴结转移", "术后分期pT3N2M0。", "1"),
        ("淋巴结转移", "分期T2N0M0。", "0?clinical"),
        ("淋巴结转移", "术前cT3N1M0，术后pT3N0M0。", "0?uncounted"),
        ("淋巴结转移", "术后病理：髂外淋巴结查见鳞癌。", "1"),
        ("淋巴结转移", "CT见纵隔淋巴结增大。", "9?hinted"),
        ("淋巴结转移", "CT示腹膜后淋巴结转移。会诊考虑腹膜后淋巴结转移。", "1?suspected too"),
        ("阳性淋巴结数", "术后病理：淋巴结未见癌转移。", "0?no count"),
        ("分期类型", "术后病理分期：T3N1M0。", "?no prefix"),
        ("分期类型", "诊断：胃癌T3N1M0。", ""),
        ("肝转移", "探查：肝脏质软，未及转移结节。", "0"),
        ("淋巴结转移", "术后病理：淋巴结转移情况不详。", "9"),
        ("淋巴结转移", "复查见纵隔LNM。", "1"),
        ("阳性淋巴结数", "病理：淋巴结5(+)/21。", "5"),
        ("送检淋巴结数", "病理：小弯淋巴结0/9，第5、6组淋巴结均为0/2。", "11?incomplete"),
        ("肝转移", "CT考虑结肠癌，伴肝转移。", "1?wording"),
        ("淋巴结转移", "病理：肠旁淋巴结呈0/14转移。", "0"),
        ("淋巴结转移", "病理：小弯淋巴结2/9、大弯淋巴结0/4见癌转移。", "1"),
        ("送检淋巴结数", "病理：胃周淋巴结见癌转移（2/6），隆突下淋巴结未见癌。", "6?incomplete"),
        (
            "送检淋巴结数",
            "2009年行[结肠癌根治术|Tre]。2015年行[直肠前切除术|Tre]，病理：淋巴结0/11。",
            "11?later operation",
        ),
        ("肝转移", "随访见肝多发M。", "1"),
        ("肝转移", "B超见肝右叶低密度灶。", "9?hinted"),
        ("阳性淋巴结数", "病理：淋巴结0/12，分期pT3N2M0。", "0?stage"),
        ("阳性淋巴结数", "病理：淋巴结4/20，其中小弯1/8、大弯1/6。", "4?total"),
        ("阳性淋巴结数", "病理：淋巴结4/20，其中小弯1/8、大弯3/12。", "4"),
        ("送检淋巴结数", "病理：淋巴结见癌转移（小弯2/7，大弯?/5）。", "7?incomplete"),
        ("送检淋巴结数", "病理：淋巴结0/9，腹膜结节见癌组织（3枚）。", "9"),
        ("分化程度", "活检为高分化腺癌。术后病理为低分化腺癌。", "低分化?several"),
        ("T分期", "术前cT4N1M0，术后ypT2N0M0。", "2"),
        ("Ki-67", "免疫组化：Ki-67（20-40%）。", "40?wording"),
        ("首次CEA", "CEA仍高于正常达30。复查CEA 12ng/ml。", "12?uncounted"),
        ("首次CEA", "2019-3-20 CEA 88ng/ml（2019-1-5为320ng/ml）。", "320"),
        ("首次CEA", "现CEA 8ng/ml（术前320ng/ml）。", "8?order"),
        ("首次CEA", "术前CEA 320ng/ml，术后CEA 8ng/ml。", "320"),
        ("首次CEA", "CEA 5,8ng/ml。", "5?wording"),
        (
            "首次手术日期",
            "原定2019-3-6行[胃癌根治术|Tre]。2019-3-22行[胃切除术|Tre]。",
            "2019-03-22",
        ),
    ],
)
def test_a_value_of_a_tumour(name, note, cell):
    assert cells_of(name, note) == [cell]


@pytest.mark.parametrize(
    ("name", "note", "cell"),
    [
        ("胃癌", "胃镜见胃角溃疡，活检为[腺癌|Dis]。", "1?origin"),
        ("结直肠癌", "肠镜见距肛门12cm肿物，活检病理为[腺癌|Dis]。", "1?origin"),
        ("结直肠癌", "肠镜见直肠息肉。肝穿刺活检为[腺癌|Dis]。", "9"),
        ("结直肠癌", "考虑：1.[肺炎|Dis] 2.[直肠癌|Dis]术后", "1"),
        ("胃癌", "考虑胃癌。术后病理：肿瘤大小3×2cm，[低分化腺癌|Dis]。", "1?origin"),
        ("食管癌", "确诊食管中段鳞癌。", "1"),
    ],
)
def test_a_cancer_whose_name_lacks_its_organ(name, note, cell):
    assert cells_of(name, note) == [cell]


@pytest.mark.parametrize(
    ("name", "note", "cell"),
    [
        ("化疗", "今为行第4周期[化疗|Tre]入院。", "1?later cycle"),
        ("化疗", "今为行第1周期[化疗|Tre]入院。", "9?planned"),
        ("化疗", "门诊以“肺癌术后[化疗|Tre]”收入院。", "1?only named"),
        ("化疗", "术后接受[化疗|Tre]。门诊以“肺癌术后[化疗|Tre]”收入院。", "1"),
        ("氟尿嘧啶", "免疫组化：P53（+），[5-FU|Med]（++）。", "9?planned"),
        ("奥沙利铂", "予XELXO方案3周期。", "1?spelling"),
        ("奥沙利铂", "予mFOLFOX-6方案3周期。", "1"),
        ("阿司匹林", "[氨氯地平|Med]、[阿司匹林|Med]", "1"),
    ],
)
def test_whether_a_treatment_was_given(name, note, cell):
    assert cells_of(name, note) == [cell]


@pytest.mark.parametrize(
    ("note", "cell"),
    [
        ("2018-5-9**医院行[胃癌根治术|Tre]，术后恢复好。", "2018-05-09"),
        ("2018-5-9因“1.胃癌；2.贫血”行[胃癌根治术|Tre]。", "2018-05-09"),
        ("2018年5月因黑便就诊，行[胃癌根治术|Tre]。", "2018-05?partial date"),
        ("2018-5-9行[宫颈锥切术|Tre]。", "2018-05-09?minor operation"),
        ("乳腺癌术后3年。2018-5-9行[卵巢切除术|Tre]。", "2018-05-09?hinted"),
        (
            "2018-5-9入院。" + "一般情况可。" * 10 + "5月20日行[胃癌根治术|Tre]。",
            "2018-05-20?guessed year",
        ),
    ],
)
def test_the_date_of_the_first_operation(note, cell):
    assert cells_of("首次手术日期", note) == [cell]
