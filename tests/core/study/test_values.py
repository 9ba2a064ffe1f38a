from dataclasses import replace

import pytest

from bingli.annotation.dates import Date
from bingli.annotation.problems import Problem
from bingli.annotation.text import fold
from bingli.core.study.cells import Code, value_text
from bingli.core.study.definitions import read_definitions
from bingli.core.study.draft import VariableDraft
from bingli.core.study.evidence import cell_evidence, timeline, value_choices
from bingli.core.study.formulas import compile_formula, evaluate
from bingli.core.study.preview import preview_variable
from bingli.core.study.unfolding import Unfolding
from bingli.core.study.variables import ValueType
from tests.core.study.support import cells_of, note, patients, shown, table, variable
from tests.support import write_csv

COURSE = [
    note("CEA 9.0ng/ml。", date="2019-01-01"),
    note("CEA 30ng/ml。", visit="2", date="2019-03-01"),
    note("2019.3.6行[胃癌根治术|Tre]。", visit="3", date="2019-03-06"),
    note("CEA 2.5μg/L。", visit="4", date="2019-04-20"),
]


def cea(**fields):
    return variable("x", "CEA", source="measurement", type="number", **fields)


@pytest.mark.parametrize(
    ("fields", "cell"),
    [
        ({"pick": "first"}, "9"),
        ({"pick": "last"}, "2.5"),
        ({"pick": "highest"}, "30"),
        ({"pick": "lowest"}, "2.5"),
        ({"pick": "any"}, "9?disagreement"),
        ({"pick": "nearest", "index_date": "首次手术日期"}, "30"),
        ({"pick": "lowest", "index_date": "首次手术日期", "last_day": 0}, "9"),
        ({"pick": "first", "index_date": "首次手术日期", "first_day": -5, "last_day": 0}, "30"),
        ({"pick": "first", "index_date": "首次手术日期", "first_day": -4, "last_day": 0}, ""),
        ({"pick": "first", "index_date": "首次手术日期", "first_day": 1}, "2.5"),
    ],
)
def test_picks_and_windows(fields, cell):
    assert shown(table(reversed(COURSE), cea(**fields)), "x") == [cell]


def test_a_window_without_its_index_date_counts_nothing_and_says_so():
    before = cea(pick="first", index_date="首次手术日期", last_day=0)
    assert shown(table(COURSE[:2], before), "x") == ["?undated"]


def test_history_is_before_its_note_and_never_in_a_later_window():
    later = note("既往[心肌梗死|Dis]。", visit="5", date="2019-03-20")
    after = variable("x", "心肌梗死", index_date="首次手术日期", first_day=1, last_day=30)
    assert shown(table([*COURSE, later], after), "x") == ["9?undated"]


def test_every_candidate_is_shown_with_its_date():
    made = table(COURSE, cea(pick="first", index_date="首次手术日期", last_day=0))
    evidence = cell_evidence(made, 0, "x")
    assert [(each.heading, each.date[-10:]) for each in evidence] == [
        ("9", "2019-01-01"),
        ("30", "2019-03-01"),
        ("Not counted", "2019-04-20"),
    ]
    assert (evidence[2].remark, value_choices(made, 0, "x")) == ("Outside the window", [9, 30])
    assert "胃癌根治术" in dict(timeline(made, 0))["2019-03-06"]


def test_numbers_are_in_one_unit_and_odd_ones_are_never_mixed_in():
    texts = ["血红蛋白 9.6g/dL", "血红蛋白 96g/L", "血红蛋白 96mmHg", "血红蛋白 9600g/L"]
    cells = cells_of("首次血红蛋白", *texts)
    assert cells[:2] == ["96", "96"]
    assert all(cell.startswith("?") for cell in cells[2:])


def test_doses_are_converted_but_not_from_those_by_body_surface():
    dose = variable(
        "x",
        "卡培他滨",
        source="attribute",
        type="number",
        attribute="dose",
        unit="mg",
        type_group="",
    )
    texts = ["[希罗达|Med]1.5g bid", "[卡培他滨|Med]1000mg/m2", "[卡培他滨|Med]"]
    assert cells_of(dose, *texts) == ["1500", "?unit", ""]


def test_the_prefix_is_that_of_the_stage_that_was_picked():
    made = table(patients("术前cT4aN1M0，术后ypT2N0M0。", "T3N0M0。"), "T分期")
    assert [each.name for each in made.variables] == ["T分期", "分期类型"]
    assert (shown(made, "T分期"), shown(made, "分期类型")) == (["2", "3"], ["yp", ""])


def test_blood_pressure_is_that_of_the_admission():
    texts = ["既往血压最高180/110mmHg。入院查体：BP 135/85mmHg。", "收缩压128mmHg，舒张压76mmHg。"]
    assert (cells_of("入院收缩压", *texts), cells_of("入院舒张压", *texts)) == (
        ["135", "128"],
        ["85", "76"],
    )


def test_columns_and_arithmetic():
    notes = [
        note(
            "身高1.7m，体重65kg。",
            "a",
            年龄="64岁",
            性别="M",
            入院日期="2019/3/1",
            出院日期="2019/3/9",
        ),
        note("体重65kg。", "b", 年龄="六十", 性别="女", 入院日期="2019/3/1", 出院日期=""),
    ]
    made = table(notes, "年龄", "性别", "BMI", "住院天数")
    assert [shown(made, name) for name in ("年龄", "性别", "BMI", "住院天数")] == [
        ["64", "?unreadable"],
        ["男", "女"],
        ["22.5", ""],
        ["8", ""],
    ]


@pytest.mark.parametrize(
    ("formula", "values", "kind", "cell"),
    [
        ("years([a], [b])", [Date(1960, 3, 7), Date(2019, 3, 6)], "number", "58"),
        ("years([a], [b])", [Date(1960), Date(2019, 3, 6)], "number", ""),
        ("[a] + 30", [Date(2019, 3, 6)], "date", "2019-04-05"),
        ("[a] + [b] + [c]", [Code.YES, Code.UNMENTIONED, Code.SUSPECTED], "number", "1"),
        ("[a] / [b]", [1.0, 0.0], "number", ""),
        ("9 ^ 9 ^ 9 ^ 9", [], "number", ""),
        ("【a】≥１８ 且 [b]＝9", [18.0, Code.UNMENTIONED], "yes_no", "1"),
        ("[a] > 3 or [b] = 1", [None, Code.YES], "yes_no", "1"),
        ("[a] > 3 or [b] = 1", [None, Code.DENIED], "yes_no", "9"),
        ("[a] >= 3", ["4a"], "yes_no", "1"),
        ("[a] = “低分化”", ["低分化"], "yes_no", "1"),
        ("[a] < 2019-04-01", [Date(2019, 3, 6)], "yes_no", "1"),
        ("known([a])", [None], "yes_no", "0"),
    ],
)
def test_formulas(formula, values, kind, cell):
    assert value_text(evaluate(formula, values, ValueType(kind))) == cell


@pytest.mark.parametrize(
    "formula", ["", "体重 / 2", "open(1)", "[a].real", "(" * 900, "[a] if 1 else 2"]
)
def test_a_formula_can_only_calculate(formula):
    with pytest.raises(Problem, match="cannot be read"):
        compile_formula(formula)


def test_denying_attacks_denies_the_finding():
    assert cells_of("低血糖", "无[低血糖发作|Dis]。", "无[低血糖昏迷|Dis]。") == ["0", "9"]


def test_a_stopped_drug_is_flagged_and_is_history():
    notes = ("已停用[阿卡波糖|Med]。", "对[阿卡波糖|Med]不耐受。", "口服[阿卡波糖|Med]。")
    ever = variable("x", "阿卡波糖", type_group="treatment")
    assert cells_of(ever, *notes) == ["1?stopped", "1?stopped", "1"]
    assert cells_of(replace(ever, history=False), *notes) == ["9", "9", "1"]
    assert cells_of(replace(ever, only=("stopped=yes",)), *notes) == ["1", "1", "9"]


def test_a_new_variable_follows_its_name_and_its_words():
    made = table(patients("口服[二甲双胍|Med]0.5g tid。[发热|Sym]。"), "体重")
    draft = VariableDraft(made)
    draft.add("二甲双胍剂量")
    choice = draft.add("暴露")
    draft.edit(choice, replace(choice.variable, contains=("二甲双胍",)))
    filled = made.with_study(draft.study())
    assert (shown(filled, "二甲双胍剂量"), shown(filled, "暴露")) == (["0.5"], ["1"])
    draft.edit(choice, replace(choice.variable, type_group=""))
    draft.edit(choice, replace(choice.variable, contains=("发热",)))
    assert choice.variable.type_group == ""


def test_a_medication_study_gets_each_drugs_daily_dose(tmp_path):
    given = ("0.5g tid", "850mg 每日两次", "每日1.5g", "早0.5g晚1g", "0.5g q12h", "0.5g", "")
    made = table(patients(*(f"口服[二甲双胍|Med]{dosing}。" for dosing in given)), "体重")
    draft = VariableDraft(made)
    typed = draft.add("二甲双胍日剂量").variable
    cells = shown(made.with_study(draft.study()), "二甲双胍日剂量")
    assert cells == ["1.5", "1.7", "1.5", "1.5", "1", "?no daily dose", ""]
    path = write_csv(tmp_path / "a.csv", [["变量"], ["二甲双胍日剂量"]])
    assert read_definitions(path, print) == ((typed,), ())


def test_a_typed_list_of_known_names_chooses_each_and_other_words_make_one_variable():
    draft = VariableDraft(table(patients("[胃癌|Dis]"), "体重"))
    draft.add_typed("T分期，首次CEA、胃癌")
    draft.add_typed("胃癌、怪病")
    names = [each.name for each in draft.variables]
    assert names == ["体重", "T分期", "首次CEA", "胃癌", "胃癌、怪病"]


@pytest.mark.parametrize(
    ("name", "typed", "stored", "refused"),
    [
        ("T分期", "pT4A", "4a", "N2"),
        ("T分期", "1mi", "1mi", "T3N1"),
        ("M分期", "Mx", "x", "T2"),
        ("分化程度", "中-低", "中-低分化", "47"),
    ],
)
def test_a_typed_stage_or_grade_has_one_spelling(name, typed, stored, refused):
    column = table(patients("[胃癌|Dis]"), name).columns[name]
    assert column.parse(typed) == stored
    with pytest.raises(Problem, match="a value such as"):
        column.parse(refused)


def test_an_undated_value_before_the_earliest_dated_one_flags_the_first_value():
    record = note("术前CEA 2.7ng/ml。2012-9 CEA 10ng/ml。", date="2019-01-01")
    assert shown(table([record], "首次CEA"), "首次CEA") == ["10?several"]


def test_a_search_by_codes_says_when_nothing_has_a_code():
    made = table(patients("[冠心病|Dis]"), "体重")
    assert "load a code list" in preview_variable(made, variable("x", "I20-I25"), ()).summary


def test_a_patients_view_has_their_doses_and_no_repeated_column():
    texts = ("口服[二甲双胍|Med]0.5g tid。", "[糖尿病|Dis]")
    made = table([note(text, date="2024-03-01", 性别="男") for text in texts], "性别")
    assert "二甲双胍 0.5g tid" in dict(timeline(made, 0))["2024-03-01"]
    assert len(cell_evidence(made, 0, "性别")) == 1


@pytest.mark.parametrize("reason", ["肾功能不全已", "效果不佳", "胃部不适", "不能耐受而"])
def test_a_reason_with_a_negative_word_does_not_undo_a_stop(reason):
    notes = (f"因{reason}停用[二甲双胍|Med]。", "不宜停用[二甲双胍|Med]。")
    stopped = variable("x", "二甲双胍", type_group="treatment", only=["stopped=yes"])
    assert cells_of(stopped, *notes) == ["1", "9"]


@pytest.mark.parametrize("text", ["", "无", "ＣＴ示：Hb 90g/L，𠮷（Ⅱ级）İ\ud800ß" * 3])
def test_a_note_comes_back_from_its_folded_form_as_it_was_written(text):
    assert Unfolding.between(text, fold(text)).restore(fold(text)) == text
