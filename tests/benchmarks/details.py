"""Stages, nodes, dates, doses and sites on real notes, and the time of the rule stages.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.details train|test [--errors]

`labels/study-*.json` are model-labelled. Tune on train alone: test prints only totals.
"""

import argparse
import json
import os
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

from bingli.annotation.records import Record
from bingli.annotation.text import fold
from bingli.core.extraction.note import Note
from bingli.core.extraction.pipeline import Pipeline, rule_stages
from bingli.core.models.loading import Shipped, load_extractor
from bingli.core.study.tumour_picks import first_operation, pick, pick_texts
from tests.benchmarks.study import entities, labelled_notes

VALUES = (
    *("T分期", "N分期", "M分期", "分期类型", "分期", "阳性淋巴结数", "送检淋巴结数"),
    *("分化程度", "HER2", "Ki-67", "首次手术日期"),
)
ANSWERS = {"primary_site": "原发部位", "primary_size": "原发灶大小", "metastasis_sites": "转移部位"}
# Texts that would make a careless rule take quadratic time.
SHAPES = (
    *(
        "1",
        "1.",
        "肝",
        "肝、",
        "左",
        "(",
        "t1n",
        "2019-3-6、",
        "淋巴结1/2、",
        "淋巴结3枚,",
        "肝转移",
    ),
    *("胃癌", "胃癌,肿块2cm,", "顺铂20mg+", "xelox方案6周期", "咳嗽、", "高中", "3天前腹痛", " "),
)


def corpus(name, part):
    path = Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora", name, f"{part}.jsonl")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def with_starter(texts):
    pipeline = Pipeline(load_extractor(Shipped.STARTER))
    return [pipeline.read([Record(text)])[0] for text in texts]


def report(title, tally):
    right, gold, given = (tally[key] for key in ("right", "gold", "given"))
    print(
        f"{title}: found {right}/{gold} = {right / max(gold, 1):.1%};",
        f"right when given {right}/{given} = {right / max(given, 1):.1%};",
        f"F1 {200 * right / max(gold + given, 1):.1f}",
    )


def value_of(name, record):
    if name == "首次手术日期":
        operation = first_operation([record.spans])
        return operation and operation.attributes.get("date")
    found = pick(name, [record.observations])
    return found and (found.attributes["prefix"] if name == "分期类型" else found.value)


def values(labels, records, show):
    tallies = {name: Counter() for name in VALUES}
    for (number, label), record in zip(labels.items(), records, strict=True):
        for name, tally in tallies.items():
            wanted, given = label["variables"].get(name), value_of(name, record)
            tally.update(gold=wanted is not None, given=given is not None)
            tally.update(right=given is not None and given == wanted)
            if given != wanted:
                show(number, name, wanted, "not", given)
    for name, tally in tallies.items():
        report(f"  {name}", tally)
    report("stage, nodes, grade, markers and first operation", sum(tallies.values(), Counter()))


def plain(value):
    """1.0g and 1g are one dose."""
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):g}", value)


def doses(labels, records, show):
    """A value is right if an entity whose name overlaps the labelled drug's has it."""
    tallies = {"dose": Counter(), "frequency": Counter()}
    for (number, label), record in zip(labels.items(), records, strict=True):
        for key, tally in tallies.items():
            wanted = [
                (fold(each["drug"]), plain(each[key])) for each in label["drugs"] if key in each
            ]
            # What is written once counts once, though a brand or a combination shares it.
            sharing = defaultdict(list)
            for span in record.spans:
                if key in span.evidence:
                    sharing[span.evidence[key]].append(span)
            unmarked = [
                [o] for o in record.observations if o.kind == "drug" and key in o.attributes
            ]
            tally.update(gold=len(wanted), given=len(sharing) + len(unmarked))
            for spans in (*sharing.values(), *unmarked):
                span, value = spans[0], plain(spans[0].attributes[key])
                names = [fold(record.text[each.start : each.end]) for each in spans]
                same = [
                    (drug, given)
                    for drug, given in wanted
                    if given == value and any(drug in name or name in drug for name in names)
                ]
                if same:
                    wanted.remove(same[0])
                    tally["right"] += 1
                else:
                    show(number, "wrong", key, value, record.text[span.start : span.end + 30])
            if wanted:
                show(number, "missed", key, wanted)
    for key, tally in tallies.items():
        report(f"  {key}", tally)
    report("dose and frequency", sum(tallies.values(), Counter()))


def tumours(rows, show):
    """The stage needs no entities, so no model is run."""
    loose, exact = {name: Counter() for name in ANSWERS.values()}, Counter()
    records = Pipeline(None).read(Record(row["text"], spans=()) for row in rows)
    for number, (row, record) in enumerate(zip(rows, records, strict=True)):
        for key, name in ANSWERS.items():
            wanted = [without_gaps(each) for each in row["answers"][key]]
            given = [without_gaps(each.value) for each in pick_texts(name, record.observations)]
            exact.update(gold=len(wanted), given=len(given), right=len({*wanted} & {*given}))
            loose[name].update(gold=len(wanted), given=len(given))
            for value in given:
                if same := [each for each in wanted if each in value or value in each]:
                    wanted.remove(same[0])
                    loose[name]["right"] += 1
                else:
                    show(number, name, "wrong", value, row["answers"][key])
            if wanted:
                show(number, name, "missed", wanted)
    for name, tally in loose.items():
        report(f"  {name}", tally)
    report("corpora/tumour", sum(loose.values(), Counter()))
    report("corpora/tumour, exact", exact)


def without_gaps(text):
    return "".join(text.lower().split())


def sites(rows, records, show):
    """Findings whose name occurs once, with one site that is in the text, and an entity."""
    tally = Counter()
    for row, record in zip(rows, records, strict=True):
        text = row["text"]
        for finding in row["answers"]["findings"]:
            name, places = finding["name"], finding["sites"]
            if text.count(name) != 1 or len(places) != 1 or places[0] not in text:
                continue
            start = text.index(name)
            span = next(
                (s for s in record.spans if s.start < start + len(name) and start < s.end), None
            )
            tally["all"] += 1
            if span:
                mention, site = record.mention(span), span.attributes.get("site", "")
                tally.update(marked=1, inside=places[0] in mention)
                if places[0] in mention or places[0] in site:
                    tally["right"] += 1
                else:
                    show(
                        places[0],
                        "not",
                        site,
                        span.type,
                        mention,
                        text[max(start - 25, 0) : start + 12],
                    )
    print(
        f"corpora/events, sites: {tally['right']}/{tally['marked']} =",
        f"{tally['right'] / tally['marked']:.1%}; in the entity alone",
        f"{tally['inside'] / tally['marked']:.1%}; {tally['all'] - tally['marked']} have no entity",
    )


def stage_times(records, stages):
    """Seconds of CPU for each stage. Work that stages share counts for the first that needs it."""
    notes = [Note(record) for record in records]
    for note in notes:
        Pipeline(None, []).reuse_entities(note)
    seconds = {}
    for stage in stages:
        start = time.process_time()
        stage.read_all(notes)
        seconds[stage.name] = time.process_time() - start
    return seconds


def speed(records):
    stages = rule_stages()
    stage_times(records, stages)
    scale = 1000 * 420 / sum(len(record.text) for record in records)
    seconds = stage_times(records, stages)
    each = ", ".join(f"{name} {taken * scale:.2f}" for name, taken in seconds.items())
    print(f"ms of CPU for 420 characters: {sum(seconds.values()) * scale:.2f} ({each})")


def growth(show):
    """Ten times the text should take about ten times as long."""
    finder, stages = Pipeline(load_extractor(Shipped.DICTIONARY), []), rule_stages()
    slowest = (0, 0, "")
    for shape in SHAPES:
        texts = [(shape * length)[:length] for length in (10_000, 100_000)]
        short, long = (stage_times(finder.read([Record(text)]), stages) for text in texts)
        show(repr(shape), {name: f"{short[name]:.2f} {long[name]:.2f}" for name in long})
        slowest = max(slowest, (sum(long.values()), sum(short.values()), shape))
    print(
        "slowest shape: {:.2f} s for 100,000 characters, {:.2f} s for 10,000: {!r}".format(*slowest)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["train", "test"])
    parser.add_argument("--errors", action="store_true", help="list the errors, on train only")
    parser.add_argument("--cache", type=Path, help="a file for the starter's entities of yidu")
    options = parser.parse_args()
    part = options.part
    show = print if options.errors and part == "train" else lambda *_: None
    notes = labelled_notes(part)
    labels = {line: label for line, _text, label in notes}
    found = entities([text for _line, text, _label in notes], "starter", options.cache)
    records = Pipeline(None).read(found)
    values(labels, records, show)
    doses(labels, records, show)
    tumours(corpus("tumour", part), show)
    events = corpus("events", part)
    sites(events, with_starter(row["text"] for row in events), show)
    speed(records)
    growth(show)


if __name__ == "__main__":
    main()
