from collections import Counter

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.schema import built_in
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.operations.sample import sample_records
from bingli.core.terminology.dictionary import built_in_terms


@pytest.mark.parametrize(
    "markup",
    [
        "😀咬𬌗可，有[2型糖尿病|Dis]，服[二甲双胍|Med]",
        "查[ｃｔ|Test]，[WBC|Test]9.8×10⁹/L",
        "OCTOBER",
        "就诊于发热门诊，无[发热|Sym]",
    ],
)
def test_it_finds_the_longest_whole_terms(markup):
    record = marked(markup)
    assert list(DictionaryExtractor().extract([record.text])) == [list(record.spans)]


def test_there_are_terms_of_all_six_types():
    counts = Counter(built_in_terms().values())
    assert all(counts[name] >= 250 for name in built_in("cemr").names)


def test_the_sample_notes_use_the_schema_and_have_no_stray_markup():
    records = list(sample_records())
    assert {span.type for record in records for span in record.spans} == set(built_in("cemr").names)
    assert not any(set(record.text) & set("[|]") for record in records)
