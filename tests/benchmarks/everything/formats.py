"""Times the writing and reading of each kind of file, and what one very long record costs."""

from html import escape
from random import Random
from textwrap import wrap

from openpyxl import Workbook

from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.records import Record
from bingli.annotation.schema import built_in
from bingli.core.analysis.cases import Pair
from bingli.core.analysis.errors import Analysis
from bingli.core.review.adjudication import Versions
from bingli.core.store.values import Entry, Status
from tests.annotation.formats import test_documents as documents
from tests.benchmarks.everything.material import another_version, joined
from tests.benchmarks.everything.timing import timed
from tests.support import export, identifiers, inputs, through_rules, write


def _pdf(path, text):
    """One page, which is as long as the text needs."""
    lines = (line.encode("utf-16-be").hex() for line in wrap(text, 40))
    shown = "".join(f"<{line}> Tj T* " for line in lines)
    documents.plain_pdf(path, f"BT /A 12 Tf 16 TL 60 800 Td {shown}ET")


def _docx(path, text):
    runs = (documents.run(escape(piece)) for piece in wrap(text, 20))
    documents.docx(path, f"<p>{''.join(runs)}</p>")


DOCUMENTS = {
    "txt": write,
    "docx": _docx,
    "rtf": lambda path, text: write(path, documents.rtf(documents.escaped(text))),
    "html": lambda path, text: write(path, f"<html><body><p>{escape(text)}</p></body></html>"),
    "pdf": _pdf,
    "xml": lambda path, text: write(
        path, documents.SHARED_DOCUMENT.replace("予以补液。", escape(text)), "gb18030"
    ),
}


def _read(name, path, count):
    with timed(f"read {name}"):
        found = sum(1 for _record in inputs(path, warn=lambda _message: None))
    assert found >= count


def _time_corpora(records, folder):
    folder.mkdir()
    for name, each in FORMATS.items():
        path = folder / f"{name}{each.suffix}"
        with timed(f"write {name}"):
            export(records, path, name)
        if name != "xlsx":
            _read(name, path, len(records))


def _time_documents(records, folder):
    for suffix, write_one in DOCUMENTS.items():
        (files := folder / f"{suffix} files").mkdir()
        for number, record in enumerate(records):
            write_one(files / f"{number}.{suffix}", record.text)
        _read(f"{suffix} files", files, len(records))


def time_formats(material):
    records, folder = material.gold, material.folder / "formats"
    _time_corpora(records, folder)
    _time_documents(records, folder)
    _read("a csv table", material.table("table.csv", records), len(records))
    rows = [[*records[0].meta, "现病史"], *([*r.meta.values(), r.text] for r in records)]
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "table.xlsx")
    _read("an xlsx table", folder / "table.xlsx", len(records))
    cells = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows)
    page = f"<html><table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table></html>"
    _read("an HTML table", write(folder / "table.xls", page), len(records))


def time_one_long_record(material):
    """A tenth of the notes as one record, which shows what is quadratic in a record's spans."""
    record, folder = joined(material.gold[: material.count // 10]), material.folder / "long"
    other = another_version(record, Random(21))
    print(f"# {len(record.text)} characters and {len(record.spans)} spans")
    _time_corpora([record], folder)
    _time_documents([record], folder)
    with timed("the rule stages"):
        through_rules(record)
    with timed("masking"):
        identifiers(record)
    with timed("the Errors page's tables"):
        analysis = Analysis([Pair(1, record, other)], built_in("cemr"), None)
        for table in (analysis.scores, analysis.kinds, analysis.confusion, analysis.details):
            table()
    with timed("finding the disputes"):
        versions = Versions({"甲": record.labelling, "乙": other.labelling})
        assert versions.disputes(Entry(1, Record(record.text), Status.NEW, 0))
