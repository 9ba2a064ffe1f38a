"""The default extractor, the assertion rules, table cells and measurements, on real notes.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.clinical train|test [--errors]

`labels/` holds model-labelled samples of both, as offsets. Tune on train alone.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.extraction.note import Note
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.extraction.stages.measurements import measurements as in_note
from bingli.core.models.loading import load_extractor, model_named
from bingli.core.study.cells import Code
from bingli.core.study.index import ResultIndex
from bingli.core.study.ready_made import ready_made
from bingli.core.study.study import Study
from bingli.core.study.table import StudyTable
from bingli.core.study.validation import share
from tests.support import export, read, through_rules

TEN = ("胃癌", "结直肠癌", "腹痛", "腹胀", "恶心", "呕吐", "发热", "腹泻", "咳嗽", "化疗")


def measurements(record):
    note = Note(record)
    note.set_entities(record.spans)
    return in_note(note)


def assertions(labels, found, show):
    """Each labelled mention is judged among the entities that the extractor finds around it."""
    pairs = Counter()
    for number, start, end, kind, wanted in labels:
        record, span = found[number], Span(start, end, kind)
        others = [other for other in record.spans if not other.overlap(span)]
        spans = through_rules(replace(record, spans=(span, *others)), [Assertions()]).spans
        decided = spans[spans.index(span)].assertion
        pairs[wanted, decided] += 1
        if decided != wanted:
            show(f"{wanted}, not {decided}", record, start, end)
    right = pairs["absent", "absent"]
    gold, said = (sum(n for pair, n in pairs.items() if pair[side] == "absent") for side in (0, 1))
    print(f"absent: F1 {200 * right / (gold + said):.1f}; right {right}, gold {gold}, said {said}")
    print("all six values:", share(sum(n for (a, b), n in pairs.items() if a == b), len(labels)))


def cells(labels, found, show):
    index, pairs = ResultIndex(), Counter()
    for number, _names in labels:
        index.add(number, found[number])
    table = StudyTable(index, Study(tuple(ready_made()[name] for name in TEN)))
    for row, (number, names) in enumerate(labels):
        for finding in table.variables:
            wanted, said = finding.name in names, table.cell(row, finding.name).value is Code.YES
            pairs[wanted, said] += 1
            if wanted != said:
                show(f"{finding.name} {wanted}", found[number], 0, len(found[number].text))
    right = pairs[True, True]
    print("cells, sensitivity:", share(right, right + pairs[True, False]))
    print("cells, positive predictive value:", share(right, right + pairs[False, True]))


def values(labels, numbers, found, show):
    wanted = {(n, (a, b), found[n].text[c:d].strip()) for n, a, b, c, d in labels}
    listed = {
        (n, each.value, found[n].text[slice(*each.unit)].strip())
        for n in numbers
        for each in measurements(found[n])
    }
    for number, value, unit in sorted(wanted ^ listed):
        show(f"{unit} wanted: {(number, value, unit) in wanted}", found[number], *value)
    print("measurements right, of those listed:", share(len(wanted & listed), len(listed)))
    print("measurements listed, of all:", share(len(wanted & listed), len(wanted)))


def entities(reference, corpus, records):
    with TemporaryDirectory() as scratch:
        export(records, output := Path(scratch, "found.jsonl"))
        print(corpus.name, end=" ", flush=True)
        subprocess.run([sys.executable, reference / "score.py", corpus, output, "--cemr"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["train", "test"])
    parser.add_argument("--model", default="starter")
    parser.add_argument("--errors", action="store_true")
    options = parser.parse_args()
    reference = Path(os.environ["BINGLI_REFERENCE_DATA"])
    labels = json.loads(
        Path(__file__).with_name("labels").joinpath(f"{options.part}.json").read_bytes()
    )
    extractor = load_extractor(model_named(options.model))

    def extracted(records):
        return Pipeline(extractor).read(Record(record.text) for record in records)

    def show(what, record, start, end):
        if options.errors:
            text = record.text
            print(
                f"  {what}: "
                f"{text[max(0, start - 40) : start]}【{text[start:end]}】{text[end:][:20]}"
            )

    notes = read(reference / f"corpora/yidu/{options.part}.jsonl")
    sampled = [number for number, _names in labels["findings"]]
    needed = sorted({*sampled, *(row[0] for row in labels["assertions"])})
    needed = range(len(notes)) if options.part == "test" else needed
    found = dict(zip(needed, extracted(notes[number] for number in needed), strict=True))
    assertions(labels["assertions"], found, show)
    cells(labels["findings"], found, show)
    values(labels["measurements"], sampled, found, show)
    if options.part == "test":
        print("in the other notes:")
        values(labels["measurements in the other notes"], {*found} - {*sampled}, found, show)
        entities(reference, reference / "corpora/yidu/test.jsonl", found.values())
    name = "symptoms/notes" if options.part == "test" else "yidu/dev"
    corpus = reference / f"corpora/{name}.jsonl"
    entities(reference, corpus, extracted(read(corpus)))


if __name__ == "__main__":
    main()
