"""Dates, doses and sites. Each note's marks say which attributes its entities must have."""

from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.records import Source
from bingli.annotation.roles import Role
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.terminology.names import Names
from bingli.core.terminology.patterns import Patterns
from bingli.core.terminology.rules import rules

PIPELINE = Pipeline(None)


def read(note, date=None):
    record = marked(note)
    record = replace(record, spans=tuple(replace(span, attributes={}) for span in record.spans))
    if date:
        record = replace(record, meta={"日期": date}, source=Source(date_column="日期"))
    return PIPELINE.read([record])[0]


def check(note, keys, date=None):
    found = [
        {key: value for key, value in span.attributes.items() if key in keys.split()}
        for span in read(note, date).spans
    ]
    assert found == [span.attributes for span in marked(note).spans]


@pytest.mark.parametrize(
    "note",
    [
        "2011.4.18行[胃镜|Test|date=2011-04-18]示[胃癌|Dis|date=2011-04-18]。予[化疗|Tre]。",
        "2015-2月出现[腹痛|Sym|date=2015-02]，后出现[黑便|Sym]。",
        "二〇一九年三月六日行[CT|Test|date=2019-03-06]，19年5月行[MRI|Test|date=2019-05]。",
        "于2016-11-06，11-28、1-5行[化疗|Tre|date=2016-11-06|dates=2016-11-06；2016-11-28；2017-01-05]。",
        "2016年5月3日至7月9日行[放疗|Tre|date=2016-05-03|until=2016-07-09]。",
        "2018-12-20入院。于1月4日行[胆囊切除术|Tre|date=2019-01-04]，术后予[头孢呋辛|Med]。",
        "行[胃癌根治术|Tre|date=2019-03-06]（2019-3-6），予[化疗|Tre]。",
        "2019-3-6[CT|Test|date=2019-03-06]较前（2018-1-2）见[结节|Abn|date=2019-03-06]增大。",
        "2019-3-6复查[CT|Test|date=2019-03-06]示[胃癌根治术|Tre]后改变。",
        "2019-3-6就诊，完善检查，行[胃癌根治术|Tre]。",
        "2019-3-6行[CT|Test|date=2019-03-06]，20119-4-2行[胃切除术|Tre]。",
        "拟施手术名称：[胃切除术|Tre]\n手术名称：[剖腹探查术|Tre|date=2021-03-04]\n手术日期：2021-03-04",
        "2015年行[胆囊切除术|Tre|date=2015]；[青光眼|Dis]8年。",
        "2019-3-6入院行[化疗|Tre|date=2019-03-06]，用[顺铂|Med|date=2019-03-06]，拟[放疗|Tre]。",
        "因[胃癌|Dis]行（2019-3-6）[全胃切除术|Tre|date=2019-03-06]。",
        "20200512行[胃切除术|Tre|date=2020-05-12]。住院号20200513。",
        "2019-2-30行[胃切除术|Tre]。",
        "2019年起[血糖升高|Abn|date=2019]。[白细胞|Test]3.5，2.5mg[华法林|Med]，1-2次[腹泻|Sym]。",
        "出生于1950年3月，有[高血压|Dis]。",
        "2+月前出现[腹痛|Sym|ago=2m]。",
    ],
)
def test_an_event_takes_the_date_that_is_said_of_it(note):
    check(note, "date dates until ago")


@pytest.mark.parametrize(
    "note",
    [
        "3天前出现[发热|Sym|date=2024-02-28]，昨日查[CT|Test|date=2024-03-01]。",
        "2+月前出现[腹痛|Sym|date=2024-01]。半年前[消瘦|Sym|date=2023-09]。",
        "10余年前行[阑尾切除术|Tre|date=2014]。于12月5日查[CT|Test|date=2023-12-05]。",
        "去年5月确诊[糖尿病|Dis|date=2023-05]。数年前患[肺炎|Dis]。",
    ],
)
def test_a_relative_time_counts_back_from_the_date_of_the_note(note):
    check(note, "date", "2024-03-02")


def test_values_are_dated_too():
    found = read("2019-3-6查[血红蛋白|Test]96g/L。2019-4-1病理：Ki-67(30%)。").observations
    assert [each.date for each in found] == ["2019-03-06", "2019-04-01"]


@pytest.mark.parametrize(
    "note",
    [
        "[咳嗽|Sym|duration=3d]、[咳痰|Sym|duration=3d]3天，[发热|Sym|duration=2w]两周。",
        "[高血压|Dis|duration=10y]病史10余年，[糖尿病|Dis|duration=18m]1年半。",
        "有5年[冠心病|Dis|duration=5y]史，[胸痛|Sym|duration=6m]半年，加重3天。",
        "[高血压|Dis]，[头晕|Sym|duration=5h]5小时。",
        "[腹痛|Sym]3天后缓解，[腹泻|Sym]1天3次，[肺炎|Dis]2019年。",
    ],
)
def test_a_complaint_has_its_duration(note):
    check(note, "duration")


@pytest.mark.parametrize(
    "note",
    [
        "口服[希罗达|Med|dose=1.5g|frequency=bid|route=po]1.5g bid。",
        "[奥沙利铂|Med|dose=85mg/m2|route=iv]85MG/㎡IVGTTD1+[替吉奥|Med|dose=60mg|frequency=bid|route=po]60MGPOBIDD1-14",
        "[二甲双胍|Med|dose=2片|frequency=tid]（0.25g/片），每次两片，一日三次。",
        "[泼尼松|Med|dose=20mg/d]20mg/日，[地高辛|Med|dose=0.125mg/d]每日0.125毫克。",
        "[头孢呋辛|Med|dose=1.5|frequency=q12h|route=iv] 1.5 静滴 每12小时一次。",
        "予20mg[呋塞米|Med|dose=20mg|route=iv]静推，[胰岛素|Med|dose=8u|frequency=qn|route=sc]8单位睡前皮下注射。",
        "口服[阿司匹林|Med|route=po]、[氯吡格雷|Med|route=po]，静滴[头孢曲松|Med|route=iv]。",
        "[奥沙利铂|Med|dose=200mg]（[乐沙定|Med|dose=200mg]）200mg。",
        "[卡培他滨|Med|dose=2500mg/d]早1000mg晚1500mg。",
        "予[白蛋白|Med]25g/L时输注，服[阿司匹林|Med|route=po]口服，6.1为血糖，大便每日2次。",
        "[氨氯地平|Med|dose=1片]5mg*7片 每次1片。",
        "每日两次口服[卡培他滨|Med|frequency=bid|route=po]。",
        "[头孢曲松|Med|dose=2g|route=iv|frequency=qd]2g+0.9%氯化钠100ml ivgtt qd",
        "[泰能|Med|dose=0.5|frequency=q6h]0.5 q6h",
        "[紫杉醇|Med|dose=200mg|frequency=q3w](白蛋白结合型)200mg q3w",
        "[叶酸|Med|frequency=qd](每日一次)，[诺和锐30R|Med|dose=18u|frequency=bid] 早晚各18u",
        "[顺铂|Med]+[卡培他滨|Med|dose=1g]1g。",
    ],
)
def test_a_drug_has_its_dose_frequency_and_route(note):
    check(note, "dose frequency route")


@pytest.mark.parametrize(
    "note",
    [
        "[诺和灵R|Med|dose=20u/d] 8u-6u-6u，[门冬胰岛素|Med|dose=22u/d]早8u中6u晚8u。",
        "[他克莫司早|Med|dose=2.5mg/d]1.5mg、晚1mg，[希罗达|Med|dose=2500mg/d] 1g/早，1500mg/晚。",
        "[格列齐特|Med|dose=2片/d]80mg，早1片，晚1片。[替吉奥|Med]早40mg晚3粒。",
        "每日口服[阿司匹林|Med|dose=100mg/d]100mg，[泼尼松|Med|dose=1mg/kg/d]1mg/(kg·d)。",
        "[泼尼松|Med|dose=20mg|frequency=qd]由40mg bid减至20mg qd。",
        "[伊马替尼|Med|dose=400mg]400mg，改为300mg bid。",
        "[倍他乐克|Med|dose=1.5片]一片半，[华法林|Med|dose=0.25片]1/4片，[胰岛素|Med|dose=8u]八个单位。",
        "[阿莫西林|Med|dose=0.5g] 0.25g×24粒 用法：0.5g，[缬沙坦|Med|dose=1粒](80mg*7粒) 每次1粒。",
        "[二甲双胍|Med|dose=2片|frequency=tid]0.25g 2片 tid，[舒利迭|Med|dose=1吸]50/250ug 1吸。",
        "[阿帕替尼|Med|dose=250mg|frequency=qd]([艾坦|Med|dose=250mg|frequency=qd],250mg,qd)",
        "[吉非替尼|Med|dose=250mg|frequency=qd]靶向治疗，250mg/次，1次/d。",
        "[唑来膦酸|Med|dose=4mg|frequency=q1m]4mg每月一次，[布洛芬|Med|frequency=2-3/d]每日2-3次。",
        "[贝伐珠单抗|Med|dose=400mg|frequency=q3w]400mg/3周，[氟尿嘧啶|Med|dose=4g]4g/46h。",
        "[卡培他滨|Med|dose=1500mg|frequency=bid]连服14天，每次1,500mg 温水送 bid。",
    ],
)
def test_a_dose_is_what_the_patient_takes(note):
    check(note, "dose frequency")


@pytest.mark.parametrize(
    "note",
    [
        "予300mg[阿司匹林|Med|dose=300mg]，180mg[替格瑞洛|Med|dose=180mg]。",
        "[顺铂|Med|dose=40mg]静滴40mg[紫杉醇|Med]静滴。",
        "[阿司匹林|Med|dose=300mg]、[氯吡格雷|Med|dose=300mg]各300mg。",
        "[缬沙坦|Med|dose=80mg|frequency=qd]80mg、[氨氯地平|Med|dose=5mg|frequency=qd]5mg，均每日一次。",
        "[紫杉醇|Med|dose=240mg]、[卡铂|Med|dose=500mg]剂量分别为240mg、500mg。",
        "[紫杉醇|Med]、[卡铂|Med]剂量分别为240mg。",
        "[顺铂|Med|frequency=q3w]d1+[希罗达|Med|dose=1g/m2|frequency=bid]1g/m bid d1-14 Q21D",
        "[叶酸|Med|dose=5mg]5mg、[甲氨蝶呤|Med|dose=10mg|frequency=qw]10mg qw。",
    ],
)
def test_drugs_in_a_list_share_only_what_is_said_of_them_all(note):
    check(note, "dose frequency")


@pytest.mark.parametrize(
    "note",
    [
        "[华法林|Med|dose=3mg]3mg，每周复查。[泼尼松|Med]，每2周减量5mg。",
        "服[洛哌丁胺|Med]，每日5次稀便。予[奥美拉唑|Med]，500ml胃液引出。",
        "[多巴胺|Med]，20滴/分。[胰岛素|Med]，早7.8晚11.2。",
    ],
)
def test_a_drug_takes_no_number_that_is_said_of_something_else(note):
    check(note, "dose frequency")


@pytest.mark.parametrize(
    "note",
    [
        "[信迪利单抗|Med|cycles=6]200mg，21天为一周期，共6周期。",
        "予[紫杉醇|Med|cycles=4]240mg+[顺铂|Med|cycles=4]100mg化疗四周期。",
        "行6周期[XELOX|Tre|cycles=6]，改为[替吉奥|Med]维持。",
        "行[FOLFOX|Tre|cycles=8]*8，第3周期[伊立替康|Med]。",
        "行[化疗|Tre|cycles=5]5周期，具体为：[顺铂|Med|cycles=5]30mg。",
        "[布洛芬|Med]3次后退热。",
        "停用[阿司匹林|Med|stopped=yes]及[华法林|Med|stopped=yes]，加用[肝素|Med]。",
        "曾服[硝苯地平|Med|stopped=yes]、[缬沙坦|Med|stopped=yes]，已自行停药。",
        "[泼尼松|Med]30mg qd*5，[多巴丝肼|Med]半片，[恩他卡朋|Med|stopped=yes]停用。",
        "建议暂停[阿司匹林|Med]。服[华法林|Med]，未自行停药。",
    ],
)
def test_a_course_has_its_cycles_and_its_end(note):
    check(note, "cycles stopped")


@pytest.mark.parametrize(
    "note",
    [
        "行[XELOX方案化疗|Tre|drugs=奥沙利铂；卡培他滨]。",
        "行[TC方案|Tre|drugs=紫杉醇；卡铂]（[泰素|Med]210mg+[卡铂|Med]500mg）。",
        "行[TC方案|Tre]化疗，予[昂丹司琼|Med]止吐。",
    ],
)
def test_a_regimen_stands_for_its_drugs(note):
    check(note, "drugs")


def test_what_the_model_missed_is_still_listed():
    found = read("术后SOX6周期，拟行FOLFIRI方案，TXT 75mg。TC 5.2，CAP，SOX-10(+)。").observations
    assert [
        (each.kind, each.name, each.assertion, each.attributes.get("cycles"))
        for each in found
        if each.kind in ("drug", "regimen")
    ][:2] == [("regimen", "SOX", "present", "6"), ("regimen", "FOLFIRI", "planned", None)]
    assert [(o.name, o.attributes) for o in found if o.kind == "drug"] == [
        ("多西他赛", {"dose": "75mg"})
    ]
    assert sum(each.kind == "regimen" for each in found) == 2


def test_a_brand_gives_its_generic_name_and_counts_as_a_synonym():
    spans = read("[泰素帝|Med]、[盐酸伊立替康注射液|Med]、[L-OHP|Med]").spans
    assert [span.name for span in spans] == ["多西他赛", "伊立替康", "奥沙利铂"]
    assert Names().standard("泰素帝", Role.DRUG).name == "多西他赛"
    assert "泰素帝" in Names().spellings("多西他赛", "treatment")


@pytest.mark.parametrize(
    "note",
    [
        "右肺上叶见一[结节|Abn|site=右肺上叶|side=right|size=3.5×2.0cm]，大小约3.5×2.0cm。",
        "左乳外上象限触及2cm质硬[肿块|Abn|site=左乳外上象限|side=left|size=2cm]。",
        "双下肢[麻木|Sym|site=双下肢|side=both]、[无力|Sym|site=双下肢|side=both]，伴[恶心|Sym]。",
        "术后[腹痛|Sym|site=腹]、[水肿|Sym]，[发热|Sym]。",
        "胸部CT示[结节|Abn]。左侧[偏瘫|Sym|side=left]。",
        "[皮疹|Sym|site=躯干]主要分布于躯干。[麻木|Sym|site=右手|side=right]（右手）。",
        "右足背出现[水疱|Sym|site=右足背|side=right]。[胃窦中-低分化腺癌|Dis|site=胃窦]。",
        "左肺见小片状[磨玻璃影|Abn|site=左肺|side=left]，多系[炎症|Dis|site=左肺|side=left]。",
        "右乳3点距乳头2cm处见[结节|Abn|site=右乳3点|side=right]。",
        "右肾见[占位|Abn|site=右肾|side=right]，考虑[肾癌|Dis|site=右肾|side=right]。",
        "左肾[结石|Dis|site=左肾|side=left]、[肾囊肿|Dis|site=肾]。胸片示[结节|Abn]。",
        "[右肺肺癌|Dis|site=右肺|side=right]。[乙肝肝硬化|Dis|site=肝]。",
        "直肠见[肿物|Abn|site=直肠]，距肛缘5cm。",
        "[肝囊肿|Dis|site=肝]，胆总管直径8mm。",
        "[肿瘤|Dis|site=胃窦]位于胃窦。行[右半结肠切除术|Tre|site=右半结肠|side=right]。",
    ],
)
def test_a_finding_has_its_site_side_and_size(note):
    check(note, "site side size")


def test_only_real_operations_are_called_so():
    check(
        "[腹腔镜胆囊切除术|Tre|procedure=operation]，[肺穿刺活检术|Tre|procedure=biopsy]，"
        "内镜下[息肉切除术|Tre|procedure=endoscopy]，[TACE术|Tre|procedure=intervention]，"
        "[化疗|Tre]，[SOX术|Tre]后辅助化疗",
        "procedure",
    )


def test_each_detail_keeps_the_words_that_it_was_read_from():
    record = read("2019.3.6起口服[希罗达|Med]1.5g每日两次")
    assert {key: record.text[a:b] for key, (a, b) in record.spans[0].evidence.items()} == {
        "date": "2019.3.6",
        "route": "口服",
        "dose": "1.5g",
        "frequency": "每日两次",
    }


@pytest.mark.parametrize("file", ["dates", "drugs", "sites", "tumours"])
def test_a_mistake_in_a_rare_pattern_does_not_wait_for_a_note_to_show_it(file):
    patterns = Patterns(file)
    assert all(getattr(patterns, name).pattern for name in rules(file)["patterns"])
