"""From the heads' scores to a note's attributes and relations."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bingli.annotation.doubts import MODEL_READS
from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.spans import Span
from bingli.core.models.bert.decoding import Scores
from bingli.core.models.bert.details.inputs import REACH, DetailInputs, detail_inputs
from bingli.core.models.bert.details.plan import ASSERTION, DetailPlan

STRIDE = 512
"""A long note is read in overlapping passages. Each decides about the spans that start in its own
stretch of this many characters."""

SURE = 0.95
"""Below this probability, the rules are mostly right where the model disagrees with them."""

RunHeads = Callable[[Scores, DetailInputs], Sequence[Scores]]


def read_details(
    text: str,
    vectors: Scores,
    given: Sequence[Span],
    types: Sequence[str],
    plan: DetailPlan,
    run: RunHeads,
    *,
    rules_follow: bool = False,
) -> Labelling:
    """The spans with the model's attributes in place of theirs, and the model's relations.

    If `rules_follow` and the model leaves assertions to them, it still says where it is sure.
    """
    advises = rules_follow and ASSERTION in plan.values and ASSERTION not in plan.owners
    spans, relations, names = dict(Labelling(given).by_id), [], list(plan.joins)
    stretches: dict[int, list[Span]] = {}
    for span in spans.values():
        if span.type in types:
            stretches.setdefault(span.start // STRIDE, []).append(span)
    for number, own in stretches.items():
        first, last = max(0, number * STRIDE - REACH), (number + 1) * STRIDE + REACH
        around = (span for step in (-1, 0, 1) for span in stretches.get(number + step, ()))
        near = [span for span in around if first <= span.start < last]
        last = max(last, *(span.end for span in near))
        moved = [Span(span.start - first, span.end - first, span.type) for span in near]
        inputs = detail_inputs(text[first:last], moved, types, plan)
        attributes, links = run(vectors[first:last], inputs)
        rows = range(near.index(own[0]), near.index(own[-1]) + 1)
        for row in rows:
            span = _with_attributes(near[row], attributes[row], plan) if plan.owners else near[row]
            spans[span.id] = _with_opinion(span, attributes[row], plan) if advises else span
        relations += [
            Relation(near[head].id, near[tail].id, names[kind])
            for head, tail, kind in np.argwhere((links > 0) & (inputs.allowed > 0))
            if head in rows
        ]
    return Labelling(spans.values(), relations)


def _with_attributes(span: Span, scores: Scores, plan: DetailPlan) -> Span:
    chosen = {
        name: plan.values[name][int(scores[plan.columns[name]].argmax())]
        for name, owners in plan.owners.items()
        if span.type in owners
    }
    if ASSERTION in chosen:
        span = replace(span, assertion=chosen.pop(ASSERTION) or None, cue="", doubt="")
    attributes = {name: value for name, value in {**span.attributes, **chosen}.items() if value}
    evidence = {name: place for name, place in span.evidence.items() if name not in chosen}
    return replace(span, attributes=attributes, evidence=evidence)


def _with_opinion(span: Span, scores: Scores, plan: DetailPlan) -> Span:
    """The span with a doubt that names the model's assertion. The rules clear it if they agree."""
    own = scores[plan.columns[ASSERTION]]
    best = int(own.argmax())
    is_sure = 1 / np.exp(own - own[best]).sum() > SURE
    doubt = MODEL_READS.get(plan.values[ASSERTION][best]) if is_sure else None
    return replace(span, doubt=doubt) if doubt else span
