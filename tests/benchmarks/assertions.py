"""The assertion rules, the starter's attribute head, and both together, on real notes.

    BINGLI_REFERENCE_DATA=... python -m tests.benchmarks.assertions train|test

Each labelled mention is judged among the entities that the starter finds around it. Yidu's mentions
are model-labelled. Those of `events` were labelled by people, as absent, uncertain or neither.
"""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path

from bingli.annotation.doubts import MODEL_READS
from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.core.extraction.stages.assertions import Assertions
from bingli.core.models.starter.extractor import Starter
from bingli.core.models.starter.network import starter_network
from bingli.core.terminology.dictionary import ScannedText
from tests.support import read, read_jsonl, through_rules


def yidu_mentions(corpora, part):
    notes = read(corpora / f"yidu/{part}.jsonl")
    labels = json.loads(Path(__file__).with_name("labels").joinpath(f"{part}.json").read_bytes())
    for number, start, end, kind, wanted in labels["assertions"]:
        yield notes[number].text, Span(start, end, kind), wanted


def events_mentions(corpora, part):
    """The findings whose name occurs once, in the first 1,000 sentences."""
    for row in read_jsonl(corpora / f"events/{part}.jsonl")[:1000]:
        for finding in row["answers"]["findings"]:
            if row["text"].count(finding["name"]) == 1:
                start = row["text"].index(finding["name"])
                wanted = {"absent": "absent", "uncertain": "possible"}.get(finding["status"])
                yield row["text"], Span(start, start + len(finding["name"]), "Sym"), wanted


class Judges:
    """Gives the rules' assertion, the model's, and whether the model is sure of its own."""

    def __init__(self):
        self._tagger = starter_network()
        self._starter, self._read = Starter(self._tagger), {}

    def __call__(self, text, span):
        tagger = self._tagger
        if text not in self._read:
            [(_text, found, vectors)] = tagger._read([ScannedText(text)])
            self._read[text] = self._starter._with_terms(ScannedText(text), found), vectors
        found, vectors = self._read[text]
        spans = (span, *(other for other in found if not other.overlap(span)))
        ruled = through_rules(Record(text, spans), [Assertions()]).spans
        advised = tagger._with_details(text, [span], vectors, rules_follow=True).spans[0]
        deciding = replace(tagger, plan=replace(tagger.plan, owners={"assertion": tagger.types}))
        decided = deciding._with_details(text, [span], vectors).spans[0]
        return ruled[ruled.index(span)].assertion, decided.assertion, bool(advised.doubt)


def compare(name, mentions, judges, as_labelled):
    rows = [(wanted, *judges(text, span)) for text, span, wanted in mentions]
    right = {"rules": 0, "model": 0, "the model where it is sure": 0}
    flagged = flagged_errors = 0
    for wanted, rules, model, is_sure in rows:
        for way, said in zip(right, (rules, model, model if is_sure else rules), strict=True):
            right[way] += as_labelled(said) == wanted
        if is_sure and MODEL_READS[rules] != MODEL_READS[model]:
            flagged += 1
            flagged_errors += as_labelled(rules) != wanted
    print(f"{name}: right of {len(rows)}: {right}. Flagged {flagged}, {flagged_errors} rightly.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["train", "test"])
    options = parser.parse_args()
    corpora, judges = Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora"), Judges()
    compare("yidu", yidu_mentions(corpora, options.part), judges, lambda said: said)
    three_ways = {"absent": "absent", "possible": "possible"}.get
    compare("events", events_mentions(corpora, options.part), judges, three_ways)


if __name__ == "__main__":
    main()
