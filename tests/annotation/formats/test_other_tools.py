"""Files that other programs write."""

import json
import zipfile

import pytest
from openpyxl import Workbook

from bingli.annotation.formats import file, limits
from bingli.annotation.problems import Problem
from tests.support import EXPORT, mentions, read, write, write_csv


def told(*paths):
    warnings = []
    return read(*paths, warn=warnings.append), " ".join(warnings)


def as_json(tmp_path, *items, array=False):
    text = json.dumps(items) if array else "\n".join(map(json.dumps, items))
    return write(tmp_path / "a.txt", text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("given", ["a.txt", "a.ann", "."])
def test_brat(tmp_path, given, line_end):
    write(tmp_path / "a.txt", f"糖尿{line_end}病，无发热")
    rows = [
        "T1\tDis 0 2;3 4\t糖尿 病",
        "T2\tSym 6 8\t发热",
        "A1\tAssertion T2 absent",
        "A2\tSure T1",
    ]
    write(tmp_path / "a.ann", line_end.join([*rows, "R1\tOf Arg1:T1 Arg2:T2\t"]))
    [record] = read(tmp_path / given)
    assert mentions(record) == [(f"糖尿{line_end}病", "Dis"), ("发热", "Sym")]
    assert (record.spans[0].attributes, record.spans[1].assertion) == (
        {"Sure": "true"},
        "absent",
    )


def test_brat_with_no_labels_a_shifted_one_or_no_text(tmp_path):
    text, labels = write(tmp_path / "a.txt", "无发热"), write(tmp_path / "a.ann", "")
    assert read(text)[0].spans == ()
    write(labels, "\nT1\tSym 0 2\t发热")
    with pytest.raises(Problem, match=r"a\.ann, line 2: the entity “发热” is not at 0–2"):
        read(text)
    text.unlink()
    with pytest.raises(Problem, match=r"its text, a\.txt, is missing"):
        read(labels)


def test_yedda_nests_and_its_suggestions_are_no_labels(tmp_path):
    [record] = read(write(tmp_path / "a.ann", "[@[@血压#Test*]高#Abn*]，[$发热#Sym*][1]"))
    assert (record.text, mentions(record)) == (
        "血压高，发热[1]",
        [("血压", "Test"), ("血压高", "Abn")],
    )
    with pytest.raises(Problem, match=r"line 2: the mark \[@ has no partner"):
        read(write(tmp_path / "a.ann", "可\n[@发热"))


@pytest.mark.parametrize(
    "item",
    [
        {"text": "𬌗发热", "label": [[2, 4, "7"], [2, 4, "7"]]},
        {"data": "𬌗发热", "labels": [[2, 4, "7"]]},
        {"text": "𬌗发热", "entities": [{"start_offset": 2, "end_offset": 4, "label": "7"}]},
        {
            "text": "𬌗发热",
            "annotations": [{"start_offset": 2, "end_offset": 4, "label": 7, "user": 1}],
        },
    ],
)
def test_doccano_counts_utf16_units(tmp_path, item):
    assert mentions(read(as_json(tmp_path, item))[0]) == [("发热", "7")]


def test_doccano_says_what_it_leaves_out(tmp_path):
    users = [{"start_offset": 0, "end_offset": n, "label": 1, "user": n} for n in (1, 2)]
    [record], warnings = told(
        as_json(tmp_path, {"label": []}, {"text": "发热", "annotations": users})
    )
    assert mentions(record) == [("发", "1")]
    assert "line 1: a line with no text" in warnings
    assert "line 2: several people" in warnings


def test_label_studio(tmp_path):
    def made(**value):
        region = {"type": "labels", "value": {"start": 1, "end": 3, "labels": ["Sym"]} | value}
        return {"result": [{"type": "choices", "value": {"choices": ["a"]}}, region]}

    data = {"note": "𬌗发热", "ward": "内"}
    tasks = [
        {"data": data, "annotations": [made(start=0) | {"was_cancelled": True}, made()]},
        {"data": data, "annotations": [made(start=2, end=4, text="发热\\n")]},
        {"data": data, "annotations": [], "predictions": [made() | {"model_version": "v1"}]},
        data | {"annotation_id": 1, "ner": [{"start": 1, "end": 3, "labels": ["Sym"]}]},
        {"data": data},
    ]
    *labelled, untouched = read(as_json(tmp_path, *tasks, array=True))
    assert [mentions(record) for record in labelled] == [[("发热", "Sym")]] * 4
    assert [record.model for record in labelled] == [None, None, "v1", None]
    assert (untouched.spans, untouched.meta) == (None, {"ward": "内"})


def test_word_keeps_the_order_of_paragraphs_fields_and_tables(tmp_path):
    def run(text, style=""):
        return f"<r>{style}<t>{text}</t></r>"

    power = run("9", '<rPr><vertAlign val="superscript"/></rPr>')
    cells = f"<tc><p>{run('WBC')}</p></tc><tc><p>{run('9×10')}{power}</p></tc>"
    body = (
        f"<p>{run('主诉：')}<sdt>{run('发热')}</sdt><del>{run('错')}</del><ins>{run('3天')}</ins></p>"
        f"<tbl><tr>{cells}</tr></tbl><p>{run('完')}</p>"
    )
    with zipfile.ZipFile(tmp_path / "病历.docx", "w") as archive:
        archive.writestr("word/document.xml", f'<document xmlns="w"><body>{body}</body></document>')
    write(tmp_path / "~$病历.docx", "lock")
    assert [record.text for record in read(tmp_path)] == ["主诉：发热3天\nWBC\t9×10⁹\n完"]


def said(records):
    return [(record.text, record.meta, record.source.row) for record in records]


def test_an_xls_that_is_html_or_xml_reads_like_the_csv(tmp_path):
    wanted = said(read(write_csv(tmp_path / "a.csv")))
    rows = (
        "".join(f"<TD>\n {cell}&nbsp;</TD>".replace("，\n", "，<br>") for cell in row)
        for row in EXPORT
    )
    html = f"<meta charset=gb2312><table><tr><td><table><tr>{'<tr>'.join(rows)}</table></table>"
    assert said(read(write(tmp_path / "a.xls", html, "gb18030"))) == wanted
    rows = ("".join(f"<Cell><Data>{cell}</Data></Cell>" for cell in row) for row in EXPORT)
    xml = (
        '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">'
        f"<Worksheet><Table><Row>{'</Row><Row>'.join(rows)}</Row></Table></Worksheet></Workbook>"
    )
    assert said(read(write(tmp_path / "b.xls", xml))) == wanted


def test_html_cells_that_span_rows_and_hold_a_less_than_sign(tmp_path):
    html = "<table><tr><th>住院号<th>主诉<tr><td rowspan=2>007<td>P<0.01，可<tr><td>发热</table>"
    found = read(write(tmp_path / "a.xls", html))
    assert [(r.meta["住院号"], r.text) for r in found] == [("007", "P<0.01，可"), ("007", "发热")]


@pytest.mark.parametrize(
    ("name", "records", "entities"),
    [
        ("brat/000-introduction.ann", 1, 7),
        ("brat/123_10.txt", 1, None),
        ("brat/100-attribute_annotation.txt", 1, None),
        ("doccano/entities.jsonl", 1, 4),
        ("doccano/label.jsonl", 2, 1),
        ("doccano/overlapping.jsonl", 1, 1),
        ("doccano/example.conll", 2, 2),
        ("doccano/example.utf16.csv", 3, 0),
        ("yedda/UserA.ann", 1, None),
        ("yedda/UserB.ann", 1, None),
    ],
)
def test_real_files(reference, name, records, entities):
    path = reference / "samples" / name
    if entities is None:
        labels = path.with_suffix(".ann").read_text(encoding="utf-8")
        entities = labels.count("[@") or sum(row.startswith("T") for row in labels.splitlines())
    found = told(path)[0]
    assert (len(found), sum(len(record.spans or ()) for record in found)) == (records, entities)


def test_what_is_far_beyond_real_use_is_refused(tmp_path, monkeypatch):
    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "主诉"
    book.save(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "bomb.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2**22)
    monkeypatch.setattr(limits, "UNPACKED", 2**21)
    monkeypatch.setattr(file, "WHOLE_MEGABYTES", 2)
    monkeypatch.setattr(file, "LONGEST_LINE", 2**20)
    cases = {
        tmp_path / "far.xlsx": "spans over 20,000,000 cells",
        tmp_path / "bomb.docx": "unpacks to over 2 MB",
        write(tmp_path / "wide.xls", "<table>" + "<tr><td colspan=2000000>a" * 11): "spans over",
        write(tmp_path / "long.txt", "a" * 1_000_001): "over 1,000,000 characters",
        write(tmp_path / "big.txt", "热" * 2**20): "over 2 MB",
        write(tmp_path / "line.jsonl", '{"text": "' + "a" * 2**20): "line 1: it is over",
        write(
            tmp_path / "deep.jsonl", '{"text": "a", "b": ' + "[" * 60 + "]" * 60 + "}"
        ): "too deeply",
    }
    for path, message in cases.items():
        with pytest.raises(Problem, match=message):
            read(path)
