from dataclasses import replace
from random import Random

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.records import Source
from bingli.core.study.browsing import Heading, TableBrowser, ValueFilter
from bingli.core.study.cells import Code
from bingli.core.study.criteria import Criterion
from bingli.core.study.methods import methods_paragraph
from bingli.core.study.rows import ALL_CONFLICTS
from bingli.core.study.sampling import Sampler, sample_reports
from bingli.core.study.summary import flow_table, table_one
from bingli.core.study.validation import wilson
from tests.core.study.support import FEVER, corrected, note, patients, shown, table, variable


def test_a_correction_stays_when_notes_are_added_and_is_flagged_if_they_disagree():
    first = [note("[发热|Sym]门诊")]
    given = corrected(table(first, FEVER), 0, "发热", Code.DENIED).study.corrections
    for more, cell in (("无[发热|Sym]", "0"), ("可", "0"), ("今[发热|Sym]", "0?new notes")):
        made = table([*first, note(more, visit="2")], FEVER, corrections=given)
        assert shown(made, "发热") == [cell]
        assert made.cell(0, "发热").corrected


def test_a_correction_follows_its_patient_when_other_columns_are_read():
    given = corrected(table([note("[发热|Sym]")], FEVER), 0, "发热", Code.DENIED).study.corrections
    assert shown(table([note("另一列", visit="7")], FEVER, corrections=given), "发热") == ["0"]


def test_later_notes_never_change_the_unit_that_a_correction_is_in():
    dose = variable(
        "x", "希罗达", source="attribute", type="number", attribute="dose", type_group=""
    )
    first = corrected(table(patients("[希罗达|Med]1.5g"), dose), 0, "x", 1.0)
    notes = patients("[希罗达|Med]1.5g", "[希罗达|Med]500mg", "[希罗达|Med]750mg")
    later = table(notes, *first.variables, corrections=first.study.corrections)
    assert shown(later, "x") == ["1", "0.5", "0.75"]


def test_an_answer_is_set_aside_when_its_definition_changes_and_returns_with_it():
    made = corrected(table(patients("[1型糖尿病|Dis]"), "糖尿病"), 0, "糖尿病", Code.YES)
    for other in (variable("糖尿病", "糖尿病", excludes=["1型"]), variable("糖尿病", "高血压")):
        after = made.with_study(replace(made.study, variables=(other,)))
        assert shown(after, "糖尿病") == ["9?old answer"]
        assert not after.cell(0, "糖尿病").corrected
        assert after.with_study(made.study).cell(0, "糖尿病").corrected


def test_a_correction_for_the_patient_flags_each_visit_and_those_for_visits_add_up():
    notes = [note("可"), note("佳", visit="2")]
    given = corrected(table(notes, FEVER), 0, "发热", Code.YES).study.corrections
    visits = table(notes, FEVER, corrections=given, by_visit=True)
    assert shown(visits, "发热") == ["9?shared answer"] * 2
    visits = corrected(table(notes, FEVER, by_visit=True), 0, "发热", Code.YES)
    given = corrected(visits, 1, "发热", Code.DENIED).study.corrections
    assert shown(table(notes, FEVER, corrections=given), "发热") == ["1"]


def test_a_corrected_cell_reaches_its_formulas_and_the_criteria():
    notes = [note("体重80kg", "a"), note("身高170cm，体重80kg", "b")]
    made = table(notes, "BMI", criteria=(Criterion("[BMI] > 25"),))
    assert flow_table(made)[1][1:] == (1, 1, 1)
    after = corrected(made, 0, "身高", 160.0)
    assert (shown(after, "BMI"), after.included) == (["31.3", "27.7"], [0, 1])


def test_the_flow_counts_rows_that_fail_has_a_value_as_lacking_one():
    notes = [note("体重80kg", "a"), note("身高170cm，体重80kg", "b")]
    made = table(notes, "BMI", criteria=(Criterion("known([BMI])"),))
    assert flow_table(made)[1][1:] == (1, 1, 1)


def test_one_number_with_two_names_is_two_rows_until_the_user_decides():
    notes = [note("[发热|Sym]", 姓名="赵甲", 性别="男"), note("可", 姓名="钱乙", 性别="男")]
    notes.append(note("佳", 姓名="赵 甲", 性别=""))
    made = table(notes, FEVER)
    assert (made.rows.notes, set(made.rows.in_doubt)) == ([[0, 2], [1]], {0, 1})
    for same, rows in ((True, 1), (False, 2)):
        decided = table(notes, FEVER, same_person={made.rows.conflicts[0].key: same})
        assert (len(decided.rows), decided.rows.in_doubt) == (rows, {})


def test_one_identity_card_with_two_numbers_is_joined_only_on_request():
    notes = [note("可", number, 身份证号="11010119600101001X") for number in ("A1", "A2")]
    assert set(table(notes, FEVER).rows.in_doubt) == {0, 1}
    assert len(table(notes, FEVER, same_person={ALL_CONFLICTS: True}).rows) == 1


@pytest.mark.parametrize("files", [("a.csv", "b.csv"), ("a.csv", "a.csv")])
@pytest.mark.parametrize("column", ["序号", None])
def test_the_same_row_of_two_exports_is_two_patients(files, column):
    sources = [Source(name, row=2, column="病史", id_column=column) for name in files]
    notes = [replace(marked("可"), meta={"序号": "1"}, source=source) for source in sources]
    assert len(table(notes, FEVER).rows) == 2


def test_the_likeliest_errors_come_first_and_none_is_shown_twice_in_a_round():
    made = table(patients("[发热|Sym]。无[发热|Sym]", "可", "发热两天"), FEVER)
    browser = TableBrowser(made)
    assert [browser.next_to_check()[0] for _turn in range(3)] == [2, 0, 2]


def test_sorting_and_filtering_by_a_variable_or_a_column():
    notes = [
        note(f"体重{kg}kg", f"P{kg}", 床号=bed) for kg, bed in ((70, "10"), (9, "9"), (50, ""))
    ]
    browser = TableBrowser(table(notes, "体重"))
    browser.sorted_by = Heading("床号", False)
    browser.refresh()
    assert browser.rows == [1, 0, 2]
    browser.filters[Heading("体重")] = ValueFilter(lowest=50)
    browser.refresh()
    assert browser.rows == [0, 2]


def test_table_one_by_a_variable_with_missing_counts():
    texts = ["[发热|Sym]，体重50kg", "[发热|Sym]，体重60kg", "[发热|Sym]", "体重80kg"]
    described = table_one(table(patients(*texts), FEVER, "体重", group_by="发热"))
    assert described.titles[1:] == ["Overall", "发热: 1 Yes", "发热: 9 Not mentioned"]
    assert [row[1:] for row in described.rows] == [
        ["4", "3", "1"],
        ["", "", ""],
        ["63.3 (15.3)", "55.0 (7.1)", "80.0"],
        ["60.0 [55.0, 70.0]", "55.0 [52.5, 57.5]", "80.0"],
        ["1", "1", "0"],
    ]


def test_wilsons_interval_as_newcombe_tabulates_it():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_a_sample_weights_its_two_groups_and_stays_true_when_the_table_grows():
    notes = patients(*["[发热|Sym]"] * 4, *["可"] * 40)
    made = table(notes, FEVER)
    assert "Accuracy was not measured" in methods_paragraph(made)
    sampler, drawn = Sampler(made, ["发热"], Random(1)), []
    while len(drawn) < 14:
        drawn.append(sampler.draw()[0])
    missed = max(drawn)
    truth = {row: Code.YES if row < 4 or row == missed else Code.UNMENTIONED for row in drawn}
    answers = tuple(sampler.answer(row, "发热", code) for row, code in truth.items())
    for later in (notes, [*notes, note("可", "新")]):
        [report] = sample_reports(table(later, FEVER, corrections=answers))
        assert "4 of the 4 cells coded yes and 10 of the 40 other cells" in report
        # One of ten stands for four of the forty, beside the four that were found.
        assert "sensitivity was 50.0%" in report
    again = Sampler(table(notes, FEVER, corrections=answers), ["发热"], Random(2))
    assert len({cell[0] for cell in iter(again.draw, None)} - set(drawn)) == 30


def test_an_answer_in_a_sample_never_replaces_a_correction():
    made = corrected(table(patients("[发热|Sym]门诊"), FEVER), 0, "发热", Code.UNMENTIONED)
    answer = Sampler(made, ["发热"], Random(1)).answer(0, "发热", Code.YES)
    made = made.with_study(replace(made.study, corrections=(*made.study.corrections, answer)))
    assert shown(made, "发热") == ["9?sample differs"]
    assert "1 of the 1 cells coded yes" in next(sample_reports(made))
    assert shown(corrected(made, 0, "发热", Code.UNMENTIONED), "发热") == ["9"]


def test_a_sample_of_numbers_ignores_cells_that_were_chosen():
    made = corrected(table(patients("体重50kg", "体重60kg", "可"), "体重"), 0, "体重", 5.0)
    assert list(sample_reports(made)) == []
    sampler = Sampler(made, ["体重"], Random(1))
    answers = tuple(
        sampler.answer(*cell, 50.0 if cell[0] < 2 else None) for cell in iter(sampler.draw, None)
    )
    [report] = sample_reports(made.with_study(replace(made.study, corrections=answers)))
    assert "right in 50.0% (all the relevant cells were read)" in report
    assert "all cells were right in 66.7%" in report


def test_a_small_sample_never_claims_that_every_cell_was_read():
    made = table(patients(*["[发热|Sym]"] * 9), FEVER)
    sampler = Sampler(made, ["发热"], Random(1))
    answers = tuple(sampler.answer(*sampler.draw(), code) for code in (Code.YES, Code.DENIED))
    [report] = sample_reports(made.with_study(replace(made.study, corrections=answers)))
    assert "every cell" not in report
    assert "sensitivity was 100.0% (no interval" in report


def test_the_methods_say_what_was_copied_missing_or_unresolved():
    notes = [note("体重50kg", 姓名="赵甲", 年龄="60"), note("可", 姓名="钱乙", 年龄="")]
    made = table(notes, "年龄", "BMI", criteria=(Criterion("[年龄] < 18", excludes=True),))
    paragraph = methods_paragraph(made)
    assert "1 came from the export's own columns and 1 from formulas" in paragraph
    assert "kept by an exclusion criterion" in paragraph
    assert "Unresolved conflicts between numbers and identities (1)" in paragraph


def test_table_one_lists_grades_from_well_to_poorly_differentiated():
    grades = ["高分化", "高-中分化", "中分化", "中-低分化", "低分化"]
    made = table(patients(*(f"病理：{grade}腺癌。" for grade in sorted(grades))), "分化程度")
    assert [row[0].strip() for row in table_one(made).rows if row[0].strip() in grades] == grades


def test_table_one_keeps_one_number_of_decimals_and_rounds_halves_up():
    made = table(patients("CEA 7.0ng/ml", "CEA 7.5ng/ml", "CEA 8ng/ml", "CEA 9.5ng/ml"), "首次CEA")
    assert [row[1] for row in table_one(made).rows[2:4]] == ["8.00 (1.08)", "7.75 [7.38, 8.38]"]
    made = table(patients("体重68kg", "体重75kg"), "体重")
    assert table_one(made).rows[3][1] == "71.5 [69.8, 73.3]"
