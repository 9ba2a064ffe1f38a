from dataclasses import replace
from random import Random

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.problems import Problem
from bingli.annotation.records import Source
from bingli.annotation.roles import Role
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.dictionary.with_dictionary import with_terms
from bingli.core.study.findings import Finding, read_findings, ready_made
from bingli.core.study.mention_index import MentionIndex
from bingli.core.study.table import Cell, Code, FindingsTable, Study, Verdict
from bingli.core.study.validation import Sample, wilson
from bingli.core.terminology.names import Names, Term, read_dictionary
from tests.support import through_rules, write_csv

FEVER = Finding("发热", ["发热"])


def note(markup, patient="甲", visit="1", date=""):
    source = Source("a.csv", id_column="住院号", patient_column="患者", date_column="日期")
    meta = {"患者": patient, "住院号": visit, "日期": date}
    return replace(marked(markup), meta=meta, source=source)


def table(notes, *findings, **study):
    mention_index = MentionIndex()
    for number, record in enumerate(notes):
        mention_index.add(number, through_rules(record))
    return FindingsTable(mention_index, Study(findings, **study))


def codes(made):
    return [made.cell(row, 0).code for row in range(len(made.rows))]


def coded(finding, *markups, **study):
    return codes(table([note(m, str(n)) for n, m in enumerate(markups)], finding, **study))


def test_denied_differs_from_not_mentioned_and_relatives_do_not_count():
    texts = [
        "[发热|Sym]",
        "无[发热|Sym]",
        "可疑[发热|Sym]",
        "可",
        "其母有[发热|Sym]",
        "如有[发热|Sym]",
    ]
    assert coded(FEVER, *texts) == [1, 0, 2, 9, 9, 9]


def test_a_planned_operation_was_not_done():
    operation = Finding("手术", ["根治术"], among="treatment")
    assert coded(operation, "拟行[胃癌根治术|Tre]", "行[胃癌根治术|Tre]") == [9, 1]


def test_history_counts_unless_the_definition_says_otherwise():
    assert coded(FEVER, "既往[发热|Sym]") == [1]
    assert coded(replace(FEVER, history=False), "既往[发热|Sym]") == [9]


def test_contains_and_excludes():
    cancer = Finding("胃癌", ["胃*癌"], ["转移"])
    texts = ["[胃窦腺癌|Dis]", "[胃转移癌|Dis]", "[胃炎|Dis]", "[胃癌抗原|Test]"]
    assert coded(cancer, *texts) == [1, 9, 9, 9]
    assert coded(Finding("小", ["小细胞肺癌"]), "[非小细胞肺癌|Dis]") == [9]
    assert coded(Finding("括号", ["(+"]), "[甲（+）|Abn]") == [1]


def test_synonyms_and_the_users_own_merge():
    infarct = Finding("心梗", ["心肌梗死"])
    texts = ["[急性心梗|Dis]", "[MI发作|Dis]", "[MIC|Dis]"]
    assert coded(infarct, *texts, terms=[Term("心肌梗死", "I21", ["MI"])]) == [1, 1, 9]
    assert Names([Term("心肌梗死", "I21")]).standard("心梗", Role.DISEASE).code == "I21"


def test_conflicting_mentions_are_flagged_for_the_patient_but_not_for_separate_visits():
    notes = [note("无[发热|Sym]", date="2025/10/1"), note("[发热|Sym]", visit="2", date="2025/9/1")]
    made = table(notes, FEVER)
    assert made.cell(0, 0) == Cell(Code.YES, flagged=True)
    assert made.notes(0)[0].about.meta["住院号"] == "2"
    visits = table(notes, FEVER, by_visit=True)
    assert [visits.cell(row, 0) for row in (0, 1)] == [Cell(Code.DENIED), Cell(Code.YES)]


def test_a_denial_across_a_comma_is_flagged_unless_the_list_is_closed():
    notes = [note("无[咳嗽|Sym]，[发热|Sym]"), note("无[咳嗽|Sym]，[发热|Sym]等不适", "乙")]
    made = table(notes, FEVER)
    assert [made.cell(row, 0) for row in (0, 1)] == [Cell(0, flagged=True), Cell(0)]


@pytest.mark.parametrize(
    ("name", "markup", "code"),
    [
        ("糖尿病", "无[糖尿病肾病|Dis]", 9),
        ("发热", "无[高热|Sym]", 9),
        ("呕吐", "无[恶心呕吐|Sym]", 0),
        ("高血压", "否认[高血压病|Dis]", 0),
        ("冠心病", "否认[心肌梗死|Dis]", 9),
        ("冠心病", "[AMI|Dis]", 1),
        ("胃癌", "未行[胃癌根治术|Tre]", 9),
        ("胃癌", "已行[胃癌根治术|Tre]", 1),
        ("头痛", "[乳头痛|Sym]", 9),
    ],
)
def test_ready_made_findings(name, markup, code):
    assert coded(next(each for each in ready_made() if each.name == name), markup) == [code]


def test_a_bare_list_of_names_finds_its_own_types(tmp_path):
    findings = read_findings(write_csv(tmp_path / "a.csv", [["临床发现"], ["氯吡格雷"]]), print)
    assert coded(*findings, "[氯吡格雷|Med]") == [1]


def test_serial_numbers_of_two_files_are_different_patients():
    notes = [
        replace(marked("可"), meta={"序号": "1"}, source=Source(name, id_column="序号"))
        for name in ("a.csv", "b.csv")
    ]
    assert len(table(notes, FEVER).rows) == 2


def test_a_correction_covers_only_the_notes_that_were_read():
    first = [note("[发热|Sym]门诊")]
    verdicts = [Verdict("发热", table(first, FEVER).keys(0), Code.UNMENTIONED)]
    assert table(first, FEVER, verdicts=verdicts).cell(0, 0) == Cell(9, corrected=True)
    more = [*first, note("无[发热|Sym]", visit="2")]
    assert table(more, FEVER, verdicts=verdicts).cell(0, 0) == Cell(0, corrected=True)


def test_a_correction_for_the_patient_flags_each_visit():
    notes = [note("可"), note("佳", visit="2")]
    verdicts = [Verdict("发热", table(notes, FEVER).keys(0), Code.YES)]
    assert table(notes, FEVER, verdicts=verdicts, by_visit=True).cell(1, 0) == Cell(9, flagged=True)


def test_with_no_definitions_the_commonest_come_first():
    notes = [note("[胃窦腺癌|Dis]，[怪病|Dis]，[CT|Test]"), note("[胃癌|Dis]", "乙")]
    assert [finding.name for finding in table(notes).findings] == ["胃癌", "怪病"]


def test_wilsons_interval_as_newcombe_tabulates_it():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_a_sample_scores_the_automatic_codes_and_ignores_chosen_corrections():
    made = table(
        [note(text, text) for text in ("[发热|Sym]", "高烧", "[发热|Sym]门诊", "可")], FEVER
    )
    for row, code in enumerate([Code.YES, Code.YES, Code.UNMENTIONED]):
        made.accept(Verdict("发热", made.keys(row), code, sampled=row < 2))
    sample = Sample.of(made)
    assert "sensitivity was 50.0% (1/2" in sample.report()
    assert "predictive value 100.0% (1/1" in sample.report()
    assert {sample.draw(Random(seed)) for seed in range(20)} == {(2, 0), (3, 0)}


def test_a_hospitals_icd_list(tmp_path):
    rows = [
        ["ICD-10 对照表"],
        ["类目名称", "主要编码", "附加编码", "疾病名称"],
        ["循环", "I10.x00", "", "高血压"],
    ]
    assert read_dictionary(write_csv(tmp_path / "a.csv", rows), print) == [
        Term("高血压", "I10.x00")
    ]


def test_typed_terms_are_found_too(tmp_path):
    rows = [["名称", "同义词", "类型"], ["本院一号方", "一号方；1,6方", "药物"]]
    terms = read_dictionary(write_csv(tmp_path / "a.csv", rows), print)
    record = marked("予[1,6方|Med]")
    assert list(with_terms(DictionaryExtractor(), terms).extract([record.text])) == [
        [*record.spans]
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["甲", "乙"], ["1", "2"]], "no rows under a header"),
        ([["Finding", "Contains"], ["热", "发热"], ["热", "高热"]], "row 3: “热” is defined twice"),
        ([["临床发现", "既往史计入"], ["发热", "也许"]], "row 2: “也许” should be empty, or"),
    ],
)
def test_bad_definitions_are_named(tmp_path, rows, message):
    with pytest.raises(Problem, match=message):
        read_findings(write_csv(tmp_path / "a.csv", rows), print)
