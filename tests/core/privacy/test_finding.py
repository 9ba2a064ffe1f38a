"""What is masked and what stays. `x` marks an identifier. The notes are model-written."""

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.privacy.deidentifier import masked
from tests.support import identifiers


def assert_masked_as_marked(*notes):
    records = list(map(marked, notes))
    for record in records:
        wanted = masked(record.text, [span for span in record.spans if span.type == "x"])
        assert masked(record.text, identifiers(record, *records)) == wanted


@pytest.mark.parametrize(
    "note",
    [
        "手机：[137-0000-4321|x]，家属电话[137 00 00 43 21|x]，宅电话：[8000 4321|x]。",
        "身份证 [330102 1975 0304 001x|x]，门诊号：[20 23 04 56|x]，已核对。",
        "微信号：[lily2020ok|x]，另加[Wxid_88ab7c|x]随访，QQ：[123450987|x]。",
        "姓名：[欧阳 建 国|x]　性别：男。请[王|x]教授会诊。",
        "现住[阳光水岸|x]，主因胸闷于2016-4-4 9:05入院。",
        "现居[化肥厂宿舍|x]。于2016-11-0816：15入院，病理号[S16-04567.2|x]：腺癌。",
        "术后常规病理示：（[31877.19|x]）腺癌。",
        "医师：[王晓峰|x]\r\n\r\n\r\n\r\n",
        "回访时找[邴|x]老师。头颅MR normal。",
        "神内",
        "The patient was admitted with chest pain and is allergic to penicillin.",
        "既往史：no history of asthma or of heart failure，邮箱[jo.lee@example.com|x]。",
        "治愈出院。\r\n\r\n\r\n\r\n",
        "现住院治疗，现居家休养，居住环境良好，无疫区居住史，现住呼吸科病区。",
        "方药：白芷、苏叶、常山、杜仲各10g，王不留行9g。针刺商阳、孔最、梁丘。声音洪亮。",
        "EGFR NM_005228.3，rs12979860，HCV-RNA：3450000，Ki6730%，疾病编码：E11.900。",
    ],
)
def test_identifiers_are_masked_whole_and_medicine_and_dates_stay(note):
    assert_masked_as_marked(note)


@pytest.mark.parametrize(
    "notes",
    [
        ("[张力|x]同意手术。", "四肢肌张力正常。", "陈述者：[张力|x]。"),
        ("联系人：[高明|x]。", "血压升高明显。", "已告知[高 明|x]。"),
        ("联系人：其女[高原|x]。", "[高原|x]陪同。", "既往高原性心脏病，有高原反应。"),
        ("微信[sunny_77|x]。", "已发给[SUNNY_77|x]。"),
        ("住院号：[5000|x]。", "见[5000|x]的旧病历。", "肝素5000U，血小板15000。"),
    ],
)
def test_what_one_note_gives_away_is_masked_in_the_others(notes):
    assert_masked_as_marked(*notes)


def test_another_rows_name_is_masked_but_not_its_town_or_birthday():
    row = Record("发热", meta={"姓名": "石头娃", "籍贯": "北京", "出生日期": "2019-03-04"})
    note = Record("石头娃2019-03-04在北京复查")
    assert masked(note.text, identifiers(note, row)) == "***2019-03-04在北京复查"


def test_the_shared_cases(reference):
    lines = (reference / "cases/identifiers.txt").read_text(encoding="utf-8").splitlines()
    assert_masked_as_marked(*(line for line in lines if line and not line.startswith("#")))


@pytest.mark.parametrize(
    ("note", "name", "part"),
    [
        ("今日Okafor诉头痛。", "Ada Okafor", "Okafor"),
        ("买买提的家属已知情。", "阿依·买买提", "买买提"),
        ("Mrs. Lindqvist 陪同。", "", "Lindqvist"),
    ],
)
def test_one_part_of_a_foreign_name_is_masked(note, name, part):
    record = Record(note, meta={"姓名": name})
    assert "*" * len(part) in (hidden := masked(note, identifiers(record)))
    assert part not in hidden
