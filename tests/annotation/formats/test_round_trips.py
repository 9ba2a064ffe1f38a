"""Any text and spans survive each format and the store, or the loss is named."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import ASSERTIONS, Span, outermost
from bingli.annotation.text import is_blank, trim
from bingli.core.store.project import Project
from tests.support import Listener, export, read

AWKWARD = "发热𬌗😀⁹Ⅱ \t\r\n\x0b\x85\xa0\u2028\ufeff\"',;\\[]{}<>#@=-OB1"


@st.composite
def records(draw):
    characters = st.sampled_from(AWKWARD) | st.characters(codec="utf-8")
    text = draw(st.text(characters, min_size=1, max_size=20).filter(lambda t: not is_blank(t)))
    edge, kind = st.integers(0, len(text)), st.sampled_from(["Dis", "疾病-名", "a_b"])
    drawn = draw(
        st.lists(st.tuples(edge, edge, kind, st.sampled_from([None, *ASSERTIONS])), max_size=4)
    )
    spans = {Span(*trim(text, *sorted((a, b))), *rest) for a, b, *rest in drawn}
    return Record(text, tuple(sorted(span for span in spans if span.length)))


def said(found):
    return [(r.text, [(span, span.assertion) for span in r.spans]) for r in found]


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "xlsx"])
@settings(max_examples=60)
@example([Record("\ufeff发", (Span(1, 2, "Dis"),))])
@given(st.lists(records(), min_size=1, max_size=3))
def test_each_format(name, written):
    listener = Listener()
    with TemporaryDirectory() as folder:
        export(
            written, path := Path(folder, "语料" + FORMATS[name].suffix), name, progress=listener
        )
        found = read(path)
    told = " ".join(listener.notes)
    if "cannot hold nested" in told:
        written = [replace(record, spans=outermost(record.spans)) for record in written]
    if "cannot hold assertions" in told:
        written = [replace(r, spans=[replace(s, assertion=None) for s in r.spans]) for r in written]
    assert said(found) == said(written)


@settings(max_examples=25)
@given(st.lists(records(), min_size=1, max_size=3))
def test_the_store_and_a_second_import(written):
    with (
        TemporaryDirectory() as folder,
        Project.create(Path(folder, "a.bingli"), Schema()) as project,
    ):
        project.import_records(written, "test")
        assert said(project.finished(project.gold)) == said(written)
        export(project.finished(project.gold), path := Path(folder, "a.jsonl"))
        assert not project.import_records(read(path), "again").new_ids
