"""The inputs: labelled records that all differ, other people's versions of them, and their files.

A record is a model-written note with other terms, and then sentences of CMeEE up to the length of a
real note. CMeEE brings thousands of different wordings, and spans that nest.
"""

import os
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import cycle, islice, pairwise
from pathlib import Path
from random import Random

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.records import Record, Source
from bingli.annotation.schema import built_in
from bingli.annotation.spans import Span
from bingli.core.recipes.making import all_notes, substituted
from bingli.core.store.project import Project
from tests.benchmarks.archive import MEAN_LENGTH
from tests.support import export, inputs, write, write_csv

CMEEE_TYPES = {"dis": "Dis", "sym": "Sym", "dru": "Med", "pro": "Tre", "ite": "Test"}
SOURCE = Source(id_column="住院号", patient_column="病案号", date_column="入院日期")


def joined(parts):
    """One record, in which every fourth span has an attribute and a relation to the next."""
    text, spans = "", []
    for part in parts:
        at = len(text)
        spans += [Span(s.start + at, s.end + at, s.type, s.assertion) for s in part.spans]
        text += part.text
    spans = [
        replace(span, id=number, attributes={} if number % 4 else {"程度": "轻"})
        for number, span in enumerate(sorted(set(spans)), 1)
    ]
    relations = [Relation(a.id, b.id, "伴随") for a, b in pairwise(spans) if a.attributes]
    return Record(text).with_labelling(Labelling(spans, relations))


def another_version(record, random):
    """A twentieth of the spans are missed, and as many have another type or another end."""
    spans = {}
    for span in record.spans:
        changes = [None, replace(span, type="Abn"), replace(span, end=span.start + 1), span]
        if chosen := random.choices(changes, [1, 1, 1, 17])[0]:
            spans.setdefault(chosen)
    return record.with_labelling(Labelling(spans, record.relations))


def _columns(number, random):
    """Each patient has two notes."""
    patient = number // 2
    return {
        "住院号": f"ZY{number:07}",
        "病案号": f"B{patient:07}",
        "姓名": "王" + chr(0x4E00 + patient % 999) + chr(0x5E00 + patient // 999),
        "年龄": str(20 + patient % 70),
        "入院日期": f"2024/{random.randint(1, 12)}/{random.randint(1, 28)}",
        "科室": random.choice(["内科", "外科", "儿科", "妇科"]),
    }


class Material:
    """Makes each input when it is first wanted. Ask for it before the timing starts."""

    def __init__(self, count, folder):
        self.count, self.folder = count, folder
        self.corpora = Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora")
        self.code_list = self.corpora / "diagnoses/codes.tsv"

    def _sentences(self):
        for record in inputs(self.corpora / "cmeee/train.json", warn=lambda _message: None):
            spans = (s for s in record.spans if s.type in CMEEE_TYPES)
            yield Record(record.text, tuple(replace(s, type=CMEEE_TYPES[s.type]) for s in spans))

    @cached_property
    def gold(self):
        random, notes, terms = Random(19), all_notes(), defaultdict(list)
        random.shuffle(notes)
        for note in notes:
            for span in note.spans:
                terms[span.type].append(note.mention(span))

        def other_term(mention, kind):
            return (
                mention if kind == "Test" else random.choice([mention, random.choice(terms[kind])])
            )

        sentences, records = cycle(self._sentences()), []
        for number, note in enumerate(islice(cycle(notes), self.count)):
            parts = [substituted(note, other_term), next(sentences)]
            while sum(len(part.text) for part in parts) < MEAN_LENGTH - 40:
                parts.append(next(sentences))
            records.append(replace(joined(parts), meta=_columns(number, random), source=SOURCE))
        return records

    @cached_property
    def other(self):
        """The same records with some other labels. Every second one is unchanged."""
        random = Random(20)
        return [another_version(r, random) if at % 2 else r for at, r in enumerate(self.gold)]

    @cached_property
    def predicted(self):
        return [replace(record, model="model") for record in self.other]

    def written(self, name, records):
        export(records, self.folder / name)
        return self.folder / name

    def codings(self, count):
        """A file of diagnoses as doctors wrote them, with their codes."""
        with (self.corpora / "diagnoses/train.jsonl").open(encoding="utf-8") as lines:
            return write(self.folder / "codings.jsonl", "".join(islice(lines, count)))

    def table(self, name, records):
        """A hospital's export of these records."""
        rows = [[*record.meta.values(), record.text] for record in records]
        return write_csv(self.folder / name, [[*records[0].meta, "现病史"], *rows])

    def project(self, name, *layers):
        """A closed project. Each layer is its name and its records."""
        with Project.create(self.folder / f"{name}.bingli", built_in("cemr")) as project:
            project.set_setting("suggestions", "off")
            for layer, records in layers:
                project.import_records(records, layer, layer)
        return project.path
