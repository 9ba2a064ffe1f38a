from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.review import adjudication, wording
from bingli.core.review.adjudication import Versions
from bingli.core.review.adjudicator import Adjudicator
from bingli.core.runtime.progress import SILENT
from bingli.core.store.values import Entry, Remarks, Status
from tests.support import mentions, set_spans
from tests.tiny import related


def judge_of(project, *versions, gold=None):
    for name, version in zip("甲乙丙", versions, strict=False):
        record = marked(version) if isinstance(version, str) else version
        project.import_records([record], "notes", name)
    if gold:
        set_spans(project, 1, marked(gold).spans)
    return reopened(project)


def reopened(project):
    judge = Adjudicator(project)
    judge.waiting = adjudication.ready(project, SILENT)
    judge.open(1)
    return judge


def offered(judge, project):
    question, text = judge.dispute.question, judge.gold.record.text
    return [
        ("".join(names), wording.answer_words(question, answer, text, project.schema()))
        for names, answer in judge.dispute.versions
    ]


def take(judge, name):
    assert judge.take(next(answer for names, answer in judge.dispute.versions if name in names))


def gold_of(judge, project):
    assert judge.finish()
    [record] = project.finished(project.gold)
    return record


def test_rival_boundaries_are_one_dispute_and_the_majority_is_proposed(project):
    judge = judge_of(project, "左[胸痛|Sym]", "[左胸痛|Sym]", "[左胸痛|Sym]")
    assert offered(judge, project) == [("乙丙", "左胸痛 · Symptom"), ("甲", "胸痛 · Symptom")]
    assert (len(judge.disputes), judge.dispute.proposed) == (1, 0)


def test_a_tie_proposes_nobody_and_keeps_the_record_from_the_gold(project):
    judge = judge_of(project, "[咳嗽|Sym]", "咳嗽")
    assert judge.dispute.proposed is None
    assert wording.advice(judge.dispute) == "A tie. Press A for 甲 / B for 乙"
    assert not judge.finish()


@pytest.mark.parametrize(
    ("first", "second", "disputes"),
    [
        ("|absent", "", 1),
        ("|present", "", 0),
        ("|程度=重", "|程度=轻", 1),
        ("|past|程度=重", "", 2),
    ],
)
def test_each_attribute_is_a_dispute_of_its_own(project, first, second, disputes):
    judge = judge_of(project, f"[咳嗽|Sym{first}]", f"[咳嗽|Sym{second}]")
    assert judge.open_count == disputes
    while judge.dispute:
        take(judge, "甲")
    assert gold_of(judge, project).labelling == marked(f"[咳嗽|Sym{first}]").labelling


def test_a_boundary_hides_no_difference_in_attributes_and_loses_no_relation(project):
    judge = judge_of(
        project,
        related("重症[肺炎|Dis|past]予[头孢|Med]", (2, 1)),
        related("[重症肺炎|Dis|possible]予[头孢|Med]", (2, 1)),
    )
    take(judge, "乙")
    assert offered(judge, project) == [("甲", "past"), ("乙", "possible")]
    take(judge, "甲")
    assert (
        gold_of(judge, project).labelling
        == related("[重症肺炎|Dis|past]予[头孢|Med]", (2, 1)).labelling
    )


def test_relations_are_compared_by_their_spans_and_not_their_ids(project):
    first = related("[肺炎|Dis]予[头孢|Med]", (2, 1))
    spans = [replace(span, id=9 - span.id) for span in first.spans]
    judge = judge_of(
        project, first, first.with_labelling(Labelling(spans, [Relation(7, 8, "treats")]))
    )
    adjudication.take_unanimous(project, judge.waiting)
    assert [record.labelling for record in project.finished(project.gold)] == [first.labelling]


def test_a_relations_direction_a_code_and_a_record_label_are_disputes(project):
    first, second = (related("[肺炎|Dis]予[头孢|Med]", ends) for ends in ((2, 1), (1, 2)))
    coded = (replace(first.spans[0], code="J18.900"), first.spans[1])
    first = replace(first, spans=coded, labels={"文书": "病程"})
    judge = judge_of(project, first, replace(second, labels={"文书": "出院"}))
    seen = []
    while judge.dispute:
        seen.append([words for _names, words in offered(judge, project)])
        take(judge, "甲")
    assert seen == [
        ["J18.900", "no value"],
        ["头孢 → 肺炎 · treats", "肺炎 → 头孢 · treats"],
        ["病程", "出院"],
    ]
    assert gold_of(judge, project).labelling == first.labelling


def test_decisions_are_kept_can_be_changed_and_are_undone_one_by_one(project):
    judge = judge_of(project, "[咳嗽|Sym]，[发热|Sym]", "咳嗽，发热")
    take(judge, "乙")
    judge = reopened(project)
    assert judge.open_count == 1
    judge.move(-1)
    take(judge, "甲")
    assert (mentions(judge.gold.record), judge.open_count) == ([("咳嗽", "Sym")], 1)
    project.step(project.gold, "undo")
    assert (reopened(project).gold.record.spans, reopened(project).open_count) == ((), 1)
    project.step(project.gold, "undo")
    assert reopened(project).open_count == 2


def test_a_dispute_opens_again_when_an_annotator_changes_their_answer(project):
    take(judge_of(project, "[咳嗽|Sym|past]", "[咳嗽|Sym|absent]"), "甲")
    changed = marked("[咳嗽|Sym|possible]").spans
    project.edit(project.layer("乙"), "label", [1], lambda entry: entry.with_spans(changed))
    assert reopened(project).open_count == 1


def test_the_adjudicators_own_labels_settle_a_dispute_and_overrule_everyone(project):
    judge = judge_of(project, "[左胸|Sym]痛，[热|Sym]", "左[胸痛|Sym]，[热|Sym]")
    judge.edit("label", lambda entry: entry.with_spans([Span(0, 3, "Sym")]))
    assert mentions(gold_of(reopened(project), project)) == [("左胸痛", "Sym")]


def test_a_blank_assertion_in_the_gold_gives_way_to_the_annotators(project):
    judge = judge_of(project, *["无[发热|Sym|absent]"] * 2, gold="无[发热|Sym]")
    adjudication.take_unanimous(project, judge.waiting)
    assert [record.spans[0].assertion for record in project.finished(project.gold)] == ["absent"]


@pytest.mark.parametrize("gold", ["无[发热|Sym|past]及咳", "[无发热|Sym]及咳", "无发热及[咳|Sym]"])
def test_a_gold_label_that_contradicts_the_annotators_is_a_dispute(project, gold):
    judge = judge_of(project, *["无[发热|Sym|absent]及咳"] * 2, gold=gold)
    assert [names for names, _words in offered(judge, project)] == ["甲乙", "gold"]
    take(judge, "甲")
    assert gold_of(judge, project).labelling == marked("无[发热|Sym|absent]及咳").labelling


def test_a_flagged_record_is_not_taken_in_bulk(project):
    judge_of(project, *["无[发热|Sym|absent]"] * 2)
    flag = Remarks(flagged=True, comment="请核对")
    project.edit(project.layer("甲"), "comment", [1], lambda entry: replace(entry, remarks=flag))
    judge = reopened(project)
    adjudication.take_unanimous(project, judge.waiting)
    assert (judge.flags, project.count(project.gold, Status.DONE)) == ({"甲": "请核对"}, 0)


@st.composite
def labellings(draw):
    places = st.tuples(st.integers(0, 9), st.integers(1, 3), st.sampled_from(["Sym", "Dis"]))
    values = st.sampled_from([None, "absent", "past"])
    spans = [
        Span(at, at + n, kind, draw(values)) for at, n, kind in draw(st.sets(places, max_size=5))
    ]
    ends = st.tuples(st.integers(1, 5), st.integers(1, 5), st.sampled_from("xy"))
    relations = [Relation(*each) for each in draw(st.sets(ends, max_size=4)) if each[0] != each[1]]
    return Labelling(spans, relations, draw(st.sampled_from([{}, {"a": "1"}, {"a": "2"}])))


@given(st.lists(labellings(), min_size=1, max_size=3))
def test_always_siding_with_one_annotator_gives_exactly_their_version(given):
    versions = Versions(dict(zip("甲乙丙", given, strict=False)))
    entry = Entry(1, Record("字" * 12), Status.NEW, 0)
    while waiting := [each for each in versions.disputes(entry) if not each.is_settled]:
        question = waiting[0].question
        entry = versions.take(entry, question.key, question.answers["甲"])
    assert adjudication.finished(versions, entry).record.labelling == given[0]


@given(labellings(), labellings(), st.sampled_from(["same", "same spans", "other"]))
def test_an_untouched_record_is_unanimous_exactly_when_it_has_no_dispute(first, other, kind):
    second = {
        "same": first,
        "same spans": Labelling(first.spans, other.relations, other.labels),
        "other": other,
    }[kind]
    versions, entry = (
        Versions({"甲": first, "乙": second}),
        Entry(1, Record("可" * 12), Status.NEW, 0),
    )
    assert versions.is_unanimous(entry) == (not versions.disputes(entry))


@pytest.mark.parametrize("other", ["absent", "possible"])
def test_an_assertion_keeps_its_cue_in_the_gold(project, other):
    first = Record("无发热", (Span(1, 3, "Sym", "absent", cue="无"),))
    judge = judge_of(project, first, Record("无发热", (Span(1, 3, "Sym", other),)))
    if judge.dispute:
        take(judge, "甲")
    assert [(s.assertion, s.cue) for s in gold_of(judge, project).spans] == [("absent", "无")]
