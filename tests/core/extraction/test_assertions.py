from dataclasses import replace

import pytest

from bingli.annotation.editing import without_assertions
from bingli.annotation.markup import marked
from bingli.annotation.records import Source
from tests.support import through_rules


def assertions(record):
    return " ".join(span.assertion for span in through_rules(record).spans)


CASES = {
    "不宜停用[二甲双胍|Med]，无需停[华法林|Med]，不宜使用[激素|Med]": "present present absent",
    "否认[高血压|Dis]、[糖尿病|Dis]史，有[哮喘|Dis]": "absent absent present",
    "无[发热|Sym]，[咳嗽|Sym]，[咳痰|Sym]。": "absent absent absent",
    "无[发热|Sym]，[咳嗽|Sym]3天": "absent present",
    "无[恶心|Sym][呕吐|Sym]，伴[腹泻|Sym]": "absent absent present",
    "无[发热|Sym]但[咳嗽|Sym]": "absent present",
    "无[发热|Sym]。[咳嗽|Sym]": "absent present",
    "[墨菲征|Abn](-)，[反跳痛|Sym]阴性": "absent absent",
    "[乙肝表面抗原|Test]阴性": "present",
    "[肺结核|Dis]待排，[肺癌|Dis]？": "possible possible",
    "不排除[肺栓塞|Dis]，已排除[肺炎|Dis]": "possible absent",
    "无明显诱因出现[腹痛|Sym]": "present",
    "[非小细胞肺癌|Dis]伴[咯血|Sym]": "present present",
    "无痛性[血尿|Sym]": "present",
    "服药后未见好转，[头痛|Sym]加重": "present",
    "未见[胃癌|Dis]复发": "present",
    "拟行[胃癌根治术|Tre]": "planned",
    "如有[发热|Sym]及时就诊": "planned",
    "[青霉素|Med]过敏": "planned",
    "建议[化疗|Tre]，患者拒绝。": "absent",
    "未行[化疗|Tre]": "absent",
    "父亲患[胃癌|Dis]，母亲无[高血压|Dis]": "family family",
    "母亲代诉患儿[发热|Sym]": "present",
    "[高血压|Dis]病史：无；[输血|Tre]史(-)": "absent absent",
    "□[哮喘|Dis] ☑[肝炎|Dis]": "absent present",
    "是否有[高血压|Dis]：否": "absent",
    "CT排除[脑出血|Dis]，为排除[肺栓塞|Dis]": "absent possible",
    "不[发热|Sym]，未确诊[高血压|Dis]": "absent absent",
    "术中可能出现[心肌梗死|Dis]、[脑梗死|Dis]等": "planned planned",
    "观察有无[呕血|Sym]。出现[胸痛|Sym]及时就诊": "planned planned",
    "需与[肺结核|Dis]、[肺癌|Dis]相鉴别": "possible possible",
    "老伴有[糖尿病|Dis]。父亲已故，死因[肺癌|Dis]": "family family",
    "父亲有[高血压|Dis]，3天前出现[胸痛|Sym]": "family present",
    "家族史：无特殊。双下肢[水肿|Sym]": "present",
    "无[头晕|Sym]，[下肢水肿|Sym](+)": "absent present",
    "未见[占位|Abn]，[胆囊结石|Dis]，[脂肪肝|Dis]": "absent present present",
    "否认[高血压|Dis] [糖尿病|Dis]10年": "absent present",
    "[哮喘|Dis]未再发作。有[高血压|Dis]及[青霉素|Med]过敏史": "present present planned",
    "考虑到患者有[糖尿病|Dis]": "present",
    "未服药[血压|Test]150/90mmHg": "present",
    "[高血压|Dis]病史10年": "past",
    "既往史：[结核|Dis]。\n家族史：[糖尿病|Dis]。\n诊断：[肺炎|Dis]": "past family present",
}


@pytest.mark.parametrize("markup", CASES)
def test_the_cues(markup):
    assert assertions(marked(markup)) == CASES[markup]


@pytest.mark.parametrize(
    ("column", "kind", "expected"),
    [
        ("家族史描述", "", "family"),
        ("Family_History", "", "family"),
        ("内容", "既往史", "past"),
        ("现病史及家族史", "", "present"),
    ],
)
def test_a_columns_name_or_the_notes_kind_is_a_heading(column, kind, expected):
    record = replace(marked("[糖尿病|Dis]"), source=Source(column=column), meta={"文书类型": kind})
    assert assertions(record) == expected


def test_the_cue_is_kept_as_it_was_written():
    spans = through_rules(marked("否认[高血压|Dis]；[肺癌|Dis]？[咳嗽|Sym]")).spans
    assert [span.cue or None for span in spans] == ["否认", "？", None]


def test_a_persons_assertion_stays_unless_asked():
    record = marked("无[发热|Sym]")
    record = replace(record, spans=(replace(record.spans[0], assertion="present"),))
    assert assertions(record) == "present"
    assert through_rules(without_assertions(record)).spans[0].assertion == "absent"
