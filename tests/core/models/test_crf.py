"""The CRF against a sum over every tag sequence."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
import torch

from bingli.annotation.spans import Span
from bingli.annotation.tags import from_tags
from bingli.core.models.bert.crf import forward_backward, likely_spans, tag_numbers
from bingli.core.models.bert.heads import CrfHead

TYPES = ["A", "B"]
NAMES = ["O", *(f"{place}-{name}" for name in TYPES for place in "BIES")]


def may_follow(a, b):
    return b[0] in "IE" and a[2:] == b[2:] if a[0] in "BI" else b[0] in "OBS"


def valid_paths(length):
    every = product(range(len(NAMES)), repeat=length)
    return [
        path for path in every if all(may_follow(NAMES[a], NAMES[b]) for a, b in pairwise(path))
    ]


@pytest.mark.parametrize("seed", range(10))
def test_a_spans_confidence_is_its_probability(seed):
    random = np.random.default_rng(seed)
    scores, longer = (random.normal(0, 3, (length, 9)).astype(np.float32) for length in (4, 7))
    paths = valid_paths(4)
    weights = np.exp([scores[range(4), path].sum() for path in paths])
    exact = Counter()
    for path, chance in zip(paths, weights / weights.sum(), strict=True):
        tags = [NAMES[tag] for tag in path]
        for span in from_tags(tags):
            if tags[span.start][0] in "BS" and tags[span.end - 1][0] in "ES":
                exact[span] += chance
    [chances, _other], _partition = forward_backward([scores, longer])
    found = {span: span.confidence for span in likely_spans(chances, TYPES, 0.5)}
    assert found == pytest.approx({s: p for s, p in exact.items() if p > 0.5}, abs=1e-3)
    low = likely_spans(chances, TYPES, 0.01)
    assert exact.most_common(1)[0][0] in low
    assert all(a.end <= b.start for a, b in pairwise(low))


def test_the_loss_and_its_gradient_are_the_negative_log_likelihoods():
    torch.manual_seed(0)
    scores = torch.randn(1, 4, 9, requires_grad=True)
    spans = [Span(-1, 1, "B"), Span(2, 3, "A")]
    gold = tag_numbers(3, spans, TYPES)
    assert [NAMES[tag] for tag in gold] == ["E-B", "O", "S-A"]
    every = torch.stack([scores[0, range(3), path].sum() for path in valid_paths(3)])
    exact = every.logsumexp(0) - scores[0, range(3), gold].sum()
    loss = CrfHead(1, TYPES).loss(scores, [3], [spans])
    torch.testing.assert_close(loss, exact)
    torch.testing.assert_close(*(torch.autograd.grad(each, scores) for each in (loss, exact)))
