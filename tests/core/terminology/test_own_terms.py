from bingli.annotation.markup import marked
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.dictionary.with_dictionary import with_terms
from bingli.core.terminology.names import Term, read_dictionary
from tests.support import write_csv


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
