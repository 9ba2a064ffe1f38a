from dataclasses import replace
from random import Random

import pytest
from seqeval.metrics import f1_score, precision_score, recall_score
from sklearn.metrics import cohen_kappa_score

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema, SchemaEdit
from bingli.annotation.tags import from_tags, to_tags
from bingli.core.analysis import doubts
from bingli.core.analysis.agreement import agreement
from bingli.core.analysis.cases import Pair
from bingli.core.analysis.errors import Analysis, side_by_side
from bingli.core.analysis.layers import correct_gold, paired
from bingli.core.runtime.progress import SILENT
from tests.tiny import related


def pairs_of(*markups):
    return [Pair(n, marked(gold), marked(said)) for n, (gold, said) in enumerate(markups)]


def values(sheet):
    return {row[0].value: [figure.value for figure in row[1:]] for row in sheet.rows}


def noisy(share, seed=0):
    """Fifty records, and predictions in which this share of the tags is drawn anew."""
    truth, noise, tags, pairs = Random(0), Random(seed), ["O", "O", "B-A", "I-A", "B-B"], []
    for number in range(50):
        gold = truth.choices(tags, k=20)
        said = [noise.choice(tags) if noise.random() < share else tag for tag in gold]
        pairs.append(
            Pair(number, *(Record(f"{number:020}", tuple(from_tags(t))) for t in (gold, said)))
        )
    return pairs


def test_scores_agree_with_seqeval_and_lie_in_their_intervals():
    pairs = noisy(0.3)
    tags = [
        [to_tags(20, getattr(pair, side).spans) for pair in pairs] for side in ("gold", "predicted")
    ]
    strict, overlap = (values(sheet)["All types"] for sheet in Analysis(pairs, Schema()).scores())
    wanted = [100 * measure(*tags) for measure in (precision_score, recall_score, f1_score)]
    assert strict[0:6:2] == pytest.approx(wanted)
    low, high = map(float, strict[5].split("–"))
    assert low < strict[4] < high < low + 15
    assert overlap[4] > strict[4]


def test_kappa_agrees_with_scikit_learn():
    pairs = noisy(0.3)
    sides = [
        [tag[2:] for p in pairs for tag in to_tags(20, getattr(p, side).spans)]
        for side in ("gold", "predicted")
    ]
    figures = agreement(pairs)
    assert figures["kappa"] == pytest.approx(cohen_kappa_score(*sides), abs=1e-4)
    only = ([name == "A" for name in side] for side in sides)
    assert figures["types"]["A"]["kappa"] == pytest.approx(cohen_kappa_score(*only), abs=1e-4)


def test_every_count_opens_that_many_cases():
    pairs = pairs_of(("[胸痛|A][咳|A][癌|B][热|A]可", "胸[痛|A][咳|B]癌[热|A][可|B]"))
    analysis = Analysis(pairs, Schema(), seen={"热"})
    assert values(analysis.kinds())["All types"] == [1, 1, 1, 1, 1]
    assert values(analysis.confusion()) == {
        "A": [1, 1, 1, 0],
        "B": [0, 0, 0, 1],
        "Spurious": [0, 1, 0, 0],
    }
    slices = {title: make() for title, make in analysis.slicings().items()}
    assert values(slices["Length"]) == {"1": [25, 33.33, 28.57, 3, 4], "2": [0, 0, 0, 1, 0]}
    assert values(slices["Training"])["seen in training"] == [100, 100, 100, 1, 1]
    for sheet in (*analysis.scores(), analysis.kinds(), analysis.strings(), *slices.values()):
        counts = [figure for row in sheet.rows for figure in row if isinstance(figure.value, int)]
        assert [len(figure.cases) for figure in counts] == [figure.value for figure in counts]


def test_a_column_is_a_slice():
    [right, wrong] = pairs_of(("[咳|A]", "[咳|A]"), ("[热|A]", "热"))
    pairs = [
        replace(p, gold=replace(p.gold, meta={"科室": w}))
        for p, w in ((right, "内"), (wrong, "外"))
    ]
    assert {k: v[2] for k, v in values(Analysis(pairs, Schema()).slicings()["科室"]()).items()} == {
        "内": 100,
        "外": 0,
    }


def test_two_models_differ_by_noise_or_by_more():
    first, *alike = (Analysis(noisy(0.3, seed), Schema()) for seed in range(1, 42))
    verdicts = [
        side_by_side(a, b, ("a", "b")).notes[1]
        for a, b in zip(alike[::2], alike[1::2], strict=True)
    ]
    assert verdicts.count("That could be noise.") >= 17
    better = Analysis(noisy(0.05), Schema())
    sheet = side_by_side(first, better, ("a", "b"))
    mended, broken = values(sheet)["All types"]
    assert (sheet.notes[1], mended > 3 * broken) == ("That is more than noise.", True)


def test_nothing_in_common_is_an_empty_analysis():
    assert values(Analysis([], Schema()).scores()[0])["All types"][4] == 0


def test_likely_label_errors():
    texts = ["[发热|A]", "[发热|A]甲", "[发热|B]乙", "发热丙", "[发热门诊|C]"]
    [row] = doubts.inconsistent(pairs_of(*((text, text) for text in texts)), Schema()).rows
    assert [(case.pair.id, case.kind, case.predicted.type) for case in row[1].cases] == [
        (2, "type", "A"),
        (3, "spurious", "A"),
    ]
    [pair] = pairs_of(("咳热", "[咳|A][热|A]"))
    spans = (
        replace(span, confidence=c)
        for span, c in zip(pair.predicted.spans, (0.99, 0.5), strict=True)
    )
    sure = replace(pair, predicted=replace(pair.predicted, spans=tuple(spans)))
    assert list(values(doubts.disputed([sure]))) == ["咳"]


@pytest.mark.parametrize(("patients", "expected"), [(4, "too few patients"), (12, "75.8–100.0")])
def test_a_perfect_score_on_few_patients_is_not_called_certain(patients, expected):
    notes = [marked(f"[发热|Sym]{number}天") for number in range(patients)]
    pairs = [Pair(number, note, note) for number, note in enumerate(notes)]
    assert str(Analysis(pairs, Schema()).scores()[0].rows[-1][6]) == expected


def differing_details():
    ours = related("[高血压|Dis|past]，[肺炎|Dis|present]予[头孢|Med]", (3, 2))
    theirs = related("[高血压|Dis|absent]，[肺炎|Dis|present]予[头孢|Med|present]", (3, 1), (3, 2))
    return ours, theirs


def test_annotators_who_differ_on_an_assertion_or_a_relation_do_not_agree_perfectly():
    figures = agreement([Pair(1, *differing_details())])
    assert (figures["f1"], figures["attributes"]["f1"], figures["relations"]["f1"]) == (
        100,
        50,
        66.67,
    )
    assert figures["attributes"]["types"]["assertion"]["kappa"] == pytest.approx(
        cohen_kappa_score(["past", "present", "present"], ["absent", "present", "present"]),
        abs=1e-4,
    )


def test_renaming_a_relation_or_an_attribute_changes_no_score_of_an_earlier_run(project):
    note = related("[肺炎|Dis|程度=重]予[头孢|Med]", (2, 1))
    for record in (note, replace(note, model="m")):
        project.import_records([record], "notes")
    schema = project.schema()
    details = replace(
        schema,
        attributes=(schema.attributes[0], replace(schema.attributes[1], name="严重程度")),
        relations=(replace(schema.relations[0], name="治疗"),),
    )
    project.edit_schema(SchemaEdit([(kind.name, kind) for kind in schema.types], {}, "", details))
    [pairs] = paired(project, project.gold, [project.layer("m")], SILENT).by_layer
    assert [case.kind for case in Analysis(pairs, schema).detail_cases] == ["correct"] * 2


def test_a_wrong_relation_or_attribute_of_the_gold_can_be_corrected_from_its_case(project):
    ours, theirs = differing_details()
    project.import_records([ours], "notes")
    wrong = [
        c for c in Analysis([Pair(1, ours, theirs)], Schema()).detail_cases if c.kind != "correct"
    ]
    assert [case.describe(gold=False) for case in wrong] == [
        "头孢 →treats 高血压",
        "高血压 assertion=absent",
    ]
    for case in wrong:
        correct_gold(project, case)
    gold = project.entry(project.gold, 1).record
    assert (gold.labelling.links(), gold.spans[0].assertion) == (theirs.labelling.links(), "absent")
