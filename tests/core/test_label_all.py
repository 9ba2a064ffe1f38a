from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.operations.label_all import find_matches, label_all
from bingli.core.runtime.progress import SILENT


def label_everywhere(project, mention, type_name):
    label_all(project, find_matches(project, mention, type_name, SILENT))
    entries = project.entries(project.gold, project.find(project.gold))
    return [[(span.type, span.assertion) for span in entry.record.spans] for entry in entries]


def test_each_place_gets_the_assertion_of_its_own_sentence(project):
    project.import_records([Record("无啰音"), Record("闻及啰音")], "notes")
    assert label_everywhere(project, "啰音", "Abn") == [[("Abn", "absent")], [("Abn", "present")]]


def test_a_label_of_another_type_is_retyped_and_keeps_its_assertion(project):
    project.import_records([marked("闻及[啰音|Sym|possible]")], "notes")
    assert label_everywhere(project, "啰音", "Abn") == [[("Abn", "possible")]]
