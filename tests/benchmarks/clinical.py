"""The default extractor, the assertion rules, table cells and measurements, on real notes.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.clinical train|test [--errors]

`labels/` holds model-labelled samples of both, as offsets. Tune on train alone.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.annotation.text import fold
from bingli.core.extraction.note import Note
from bingli.core.extraction.pipeline import Pipeline
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.extraction.stages.measurements.pairing import readings
from bingli.core.models.loading import load_extractor, model_named
from bingli.core.study.cells import Code
from bingli.core.study.index import ResultIndex
from bingli.core.study.ready_made import ready_made
from bingli.core.study.study import Study
from bingli.core.study.table import StudyTable
from bingli.core.study.validation import share
from bingli.core.terminology.units import spelled
from tests.support import export, read, read_jsonl, through_rules

TEN = ("胃癌", "结直肠癌", "腹痛", "腹胀", "恶心", "呕吐", "发热", "腹泻", "咳嗽", "化疗")
NO_PART_OF_VALUE = re.compile(r"\)?|([ \t|]*([↑↓hl]+|\([^()]+\)))+")


def listed_values(record):
    """The range of each listed value, and its unit in the one spelling."""
    note = Note(record)
    note.set_entities(record.spans)
    ends = {each.end for each in record.observations if each.kind == "measurement"}
    return [each.value for each in readings(note) if each.value.end in ends]


def events(corpus, extracted, show):
    """A finding counts if its name occurs once. It has the assertion of the first entity on it."""
    rows, pairs = read_jsonl(corpus), Counter()
    for row, record in zip(rows, extracted(Record(row["text"]) for row in rows), strict=True):
        for finding in row["answers"]["findings"]:
            if record.text.count(finding["name"]) != 1:
                continue
            start = record.text.index(finding["name"])
            named = Span(start, start + len(finding["name"]), "")
            said = next((s.assertion for s in record.spans if s.overlap(named)), "no entity")
            wanted = finding["status"].replace("uncertain", "possible")
            pairs[wanted, said] += 1
            if wanted != said and {wanted, said} & {"absent", "possible"}:
                show(f"{wanted}, not {said}", record, named.start, named.end)
    for value in ("absent", "possible"):
        right, unfound = pairs[value, value], pairs[value, "no entity"]
        gold, said = (sum(n for pair, n in pairs.items() if pair[at] == value) for at in (0, 1))
        print(
            f"events, {value}: F1 {200 * right / (gold - unfound + said):.1f}; right {right}, "
            f"gold {gold - unfound}, said {said}. Counting the {unfound} with no entity as "
            f"missed: {200 * right / (gold + said):.1f}"
        )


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
    """A listed value is right if it has a labelled one's numbers and unit."""
    wanted = {
        (n, start): (end, unit_start, unit_end) for n, start, end, unit_start, unit_end in labels
    }
    listed = {(n, each.start): each for n in numbers for each in listed_values(found[n])}
    right = set()
    for number, start in wanted.keys() & listed.keys():
        value, (end, unit_start, unit_end) = listed[number, start], wanted[number, start]
        unit = found[number].text[unit_start:unit_end].strip()
        has_unit = spelled(unit) == value.unit or (unit and value.end == unit_end)
        labelled_end = max(end, unit_end) if unit else end
        # A flag, a reference range or the unit's closing bracket may follow, but no more digits.
        rest = fold(found[number].text[labelled_end : value.end])
        if has_unit and value.end >= labelled_end and NO_PART_OF_VALUE.fullmatch(rest):
            right.add((number, start))
    for number, start in sorted({*wanted, *listed} - right):
        what = f"labelled: {(number, start) in wanted}, listed: {(number, start) in listed}"
        show(what, found[number], start, start + 1)
    print("measurements right, of those listed:", share(len(right), len(listed)))
    print("measurements listed, of all:", share(len(right), len(wanted)))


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
    events(reference / f"corpora/events/{options.part}.jsonl", extracted, show)
    name = "symptoms/notes" if options.part == "test" else "yidu/dev"
    corpus = reference / f"corpora/{name}.jsonl"
    entities(reference, corpus, extracted(read(corpus)))


if __name__ == "__main__":
    main()
