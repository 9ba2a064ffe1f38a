import pytest

from bingli.annotation.markup import marked
from bingli.annotation.records import Record
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.models.dictionary.extractor import DictionaryExtractor
from bingli.core.models.starter.extractor import Starter


def extracted(markup, wrap=lambda model: model):
    """The entities that the pipeline keeps of a model that gives the marked spans."""
    given, model = marked(markup), DictionaryExtractor()
    model.extract_scanned = lambda _texts: [list(given.spans)]
    [record] = Pipeline(wrap(model)).read([Record(given.text)])
    return " ".join(f"{record.mention(span)}/{span.assertion}" for span in record.spans)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[4.无盆腔积液|Dis]", "盆腔积液/absent"),
        ("[未见明显骨折|Abn]", "骨折/absent"),
        ("[无尿痛|Sym]，有[无尿|Sym]", "尿痛/absent 无尿/present"),
        ("[无菌性骨坏死|Dis]", "无菌性骨坏死/present"),
        ("无[症状性脑梗死|Dis]", "无症状性脑梗死/present"),
        ("[无创通气|Tre]", "无创通气/present"),
    ],
)
def test_no_models_entity_starts_with_a_denial(markup, expected):
    assert extracted(markup) == expected


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[腹痛伴恶心|Sym]", "腹痛/present 恶心/present"),
        ("[头痛不伴呕吐|Sym]", "头痛/present 呕吐/absent"),
        ("[头昏头痛|Sym]", "头昏/present 头痛/present"),
        ("否认[肝炎糖尿病|Dis]史", "肝炎/absent 糖尿病/absent"),
        ("[胃溃疡伴出血|Dis]", "胃溃疡伴出血/present"),
        ("[哮喘（√）痛风|Dis]（×）", "哮喘/present 痛风/absent"),
        ("[黄疸原因待查|Sym]", "黄疸原因待查/present"),
        ("[发热待查|Dis]", "发热待查/present"),
        ("[肝癌待查|Dis]", "肝癌/possible"),
        ("有[高血压|Dis]病史", "高血压/past"),
        ("[胆囊结石伴急性胆囊炎|Dis]", "胆囊结石/present 急性胆囊炎/present"),
        ("[肺癌并肝转移|Dis]", "肺癌/present 肝转移/present"),
        ("[妊娠合并甲亢|Dis]", "妊娠合并甲亢/present"),
        ("[肝癌伴腹痛伴黄疸|Dis]", "肝癌伴腹痛伴黄疸/present"),
        ("[背部伴左肩疼痛|Sym]", "背部伴左肩疼痛/present"),
        ("[高度怀疑肺结核|Dis]", "肺结核/possible"),
        ("☑哮喘 [□痛风|Dis]", "哮喘/present 痛风/absent"),
        ("未见[腹泻次数减少|Sym]", "腹泻/present"),
        ("夜间[阵发性呼吸困难|Sym]", "夜间阵发性呼吸困难/present"),
    ],
)
def test_each_of_the_starters_spans_names_one_finding(markup, expected):
    assert extracted(markup, Starter) == expected
