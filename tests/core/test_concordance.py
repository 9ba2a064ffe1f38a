from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.operations import concordance
from bingli.core.operations.concordance import Wanted
from bingli.core.runtime.progress import SILENT
from tests.support import set_spans
from tests.tiny import related


def listed(project, *words, **wanted):
    return concordance.find_mentions(project, Wanted(*words, **wanted), SILENT)


def gold(project):
    return [e.record.labelling for e in project.entries(project.gold, project.find(project.gold))]


def test_it_lists_labels_and_unlabelled_places_in_any_case_and_width(project):
    project.import_records([marked("查[胸部CT|Test]，复查ｃｔ"), Record("腹部Ct正常")], "a")
    assert [(m.before, m.text, m.span.type) for m in listed(project, "CT")] == [
        ("查", "胸部CT", "Test"),
        ("查胸部CT，复查", "ｃｔ", ""),
        ("腹部", "Ct", ""),
    ]
    assert [m.text for m in listed(project, "部c", labelled_only=True)] == ["胸部CT"]
    assert [m.text for m in listed(project, type="Test")] == ["胸部CT"]


def test_retyping_keeps_relations_labels_the_rest_and_is_one_step(project):
    notes = [related("[贫血|Sym|past]予[铁剂|Med]", (2, 1)), marked("无贫血。")]
    # The import allows a relation between the types that it finds it between.
    allowed = related("[肺炎|Dis]予[头孢|Med]", (2, 1))
    project.import_records([*notes, allowed], "a")
    before = gold(project)
    outcome = concordance.retype(project, listed(project, "贫血"), "Dis")
    assert (outcome.mentions, len(outcome.changes.edited)) == (2, 2)
    assert gold(project) == [
        related("[贫血|Dis|past]予[铁剂|Med]", (2, 1)).labelling,
        marked("无[贫血|Dis|absent]。").labelling,
        allowed.labelling,
    ]
    project.step(project.gold, "undo")
    assert gold(project) == before


def test_deleting_counts_the_relations_that_go_and_undo_brings_them_back(project):
    project.import_records([note := related("[贫血|Dis]予[铁剂|Med]", (2, 1))], "a")
    assert concordance.delete(project, listed(project, type="Med")).relations_lost == 1
    project.step(project.gold, "undo")
    assert gold(project) == [note.labelling]


def test_an_attribute_is_set_only_where_it_applies_and_can_be_cleared(project):
    project.import_records([marked("[咳嗽|Sym|程度=轻]，[咳嗽|Sym]，咳嗽")], "a")
    assert concordance.set_attribute(project, listed(project, "咳"), "程度", "轻").mentions == 1
    assert concordance.set_attribute(project, listed(project, "咳"), "程度", "").mentions == 2
    assert gold(project) == [marked("[咳嗽|Sym]，[咳嗽|Sym]，咳嗽").labelling]


def test_a_label_that_has_changed_since_the_search_is_left_alone(project):
    project.import_records([marked("[咳嗽|Sym]")], "a")
    mentions = listed(project, "咳嗽")
    set_spans(project, 1, marked("[咳|Sym]嗽").spans)
    assert concordance.retype(project, mentions, "Dis").mentions == 0
