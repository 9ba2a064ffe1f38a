from bingli.annotation.markup import marked
from bingli.core.operations.importing import import_lines


def test_a_new_type_with_the_title_of_an_old_one_is_pointed_out(project):
    result = project.import_records([marked("[肺炎|疾病]，[左肺|部位]，[发热|Sym]")], "a")
    [line] = [each for each in import_lines(result, project.schema()) if "merge them" in each]
    assert "these titles: 疾病." in line
