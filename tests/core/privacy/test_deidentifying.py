from dataclasses import replace

import pytest

from bingli.annotation.markup import marked
from bingli.annotation.records import Record, Source
from bingli.annotation.spans import Span
from bingli.core.operations.export import export_layer
from bingli.core.operations.importing import import_inputs
from bingli.core.privacy.choices import remember
from bingli.core.privacy.deidentifier import Choices, Deidentifier, masked, pseudonym_key
from bingli.core.runtime.progress import SILENT
from tests.support import identifiers, inputs, write_csv


@pytest.mark.parametrize(
    "markup",
    [
        "患者[刘志强|name]，男，由其妻[孙丽华|name]陪同。主治医师：[陈晓东|name]",
        "身份证号[11010119900307123X|card]，电话[１３８１２３４５６７８|phone]、[010-65123456|phone]",
        "住院号：[0012345|number]，术后病理（[B2023-04567|number]）示腺癌",
        "家住[杭州市西湖区文三路12号3单元502室|address]，因发热入院。",
        "马凡综合征，白蛋白35g/L，高热、黄疸，血小板125000/μl，2023-04-05复查，CA125 35.2U/ml",
    ],
)
def test_identifiers_are_masked_and_medicine_is_not(markup):
    record = marked(markup)
    assert masked(record.text, identifiers(record)) == masked(record.text, record.spans)


def test_the_rows_own_columns_are_masked_wherever_they_are():
    record = Record(
        "高 明，0012床旁见1.0012", meta={"姓名": "高明", "住院号": "0012", "联系人": "不详"}
    )
    assert masked(record.text, identifiers(record)) == "***，****床旁见1.0012"


def test_pseudonyms_are_stable_secret_and_keep_the_labels(tmp_path):
    source = Source("王建国.txt", patient_column="编码")
    meta = {"姓名": "王建国", "编码": "A1", "年龄": "64", "备注": ["电话13812345678"]}
    record = replace(marked("王建国[发热|Sym]"), id="ZY1", meta=meta, source=source)
    first, again = (Deidentifier(pseudonym_key()).record(record) for _time in range(2))
    assert first == again
    assert (first.text, first.spans, first.meta["年龄"]) == ("***发热", record.spans, "64")
    assert not any(word in repr(first) for word in ("王建国", "'A1'", "ZY1", "138123"))
    assert Deidentifier(pseudonym_key(tmp_path / "key")).record(record).patient != first.patient


def test_a_deidentified_project_hides_whatever_comes_in(project, tmp_path):
    path = write_csv(tmp_path / "a.csv", [["姓名", "主诉"], ["王建国", "王建国发热，老五陪同"]])
    remember(project, Choices(also=["老五"]))
    for for_extraction in (False, True):
        import_inputs(project, inputs(path), SILENT, for_extraction=for_extraction)
    assert [
        entry.record.text for entry in project.entries(project.gold, project.find(project.gold))
    ] == ["***发热，**陪同"]
    assert "老五".encode() not in project.path.read_bytes()


def test_a_masked_export_quotes_nobody_and_adds_nothing(project, tmp_path):
    text = "发热，电话13812345678"
    project.import_records([Record(text, (Span(0, 2, "Sym", extra={"sentence": text}),))], "a")
    export_layer(
        project,
        project.gold,
        path := tmp_path / "a.jsonl",
        None,
        SILENT,
    )
    assert b"1381234" not in path.read_bytes()
    assert not import_inputs(project, inputs(path), SILENT).new_ids
