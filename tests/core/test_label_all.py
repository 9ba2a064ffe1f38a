from dataclasses import replace

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.operations.label_all import find_matches, label_all
from bingli.core.runtime.progress import SILENT
from bingli.core.store.values import Query, Status


def label_everywhere(project, mention, type_name):
    label_all(project, find_matches(project, mention, Span(0, len(mention), type_name), SILENT))
    entries = project.entries(project.gold, project.find(project.gold))
    return [[(span.type, span.assertion) for span in entry.record.spans] for entry in entries]


def test_each_place_gets_the_assertion_of_its_own_sentence(project):
    project.import_records([Record("无啰音"), Record("闻及啰音")], "notes")
    assert label_everywhere(project, "啰音", "Abn") == [[("Abn", "absent")], [("Abn", "present")]]


def test_a_label_of_another_type_is_retyped_and_keeps_its_assertion(project):
    project.import_records([marked("闻及[啰音|Sym|possible]")], "notes")
    assert label_everywhere(project, "啰音", "Abn") == [[("Abn", "possible")]]


def reopened(project, *notes):
    ids = project.import_records(notes, "notes").record_ids
    project.edit(project.gold, "reopen", ids, lambda entry: replace(entry, status=Status.STARTED))


def test_an_attribute_is_copied_but_a_dose_is_read_from_each_place(project):
    example = marked("予[顺铂|Med|类别=铂类|dose=40mg]40mg")
    others = ("予[顺铂|Med]60mg，停顺铂", "予[顺铂|Med|类别=其他]")
    reopened(project, example, *map(marked, others))
    matches = find_matches(project, example.text, example.spans[0], SILENT)
    assert [(match.spans[0].attributes, match.is_safe) for match in matches] == [
        ({"类别": "铂类", "dose": "60mg"}, True),
        ({"类别": "铂类"}, True),
        ({"类别": "铂类"}, False),
    ]


def test_a_relation_is_drawn_wherever_both_ends_recur_and_is_one_step(project):
    example = marked("[顺铂|Med] [40mg|Dose]")
    example = example.with_labelling(Labelling(example.spans, [Relation(1, 2, "用量")]))
    others = ("予顺铂 40mg", "[顺铂|Med]减至40mg", "40mg泮托拉唑，顺铂")
    reopened(project, example, *map(marked, others))
    [link] = example.labelling.links()
    matches = find_matches(project, example.text, link, SILENT)
    assert [(match.entry.id, match.is_safe) for match in matches] == [(2, True), (3, False)]
    label_all(project, matches)
    assert project.find(project.gold, Query(relation="用量")) == [1, 2, 3]
    project.step(project.gold, "undo")
    assert project.find(project.gold, Query(type="Dose")) == [1]
