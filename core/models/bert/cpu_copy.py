"""Prunes the copy of a trained BERT that runs on a CPU, if that hardly changes what it finds."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import torch

from bingli.annotation.records import Record
from bingli.core.models.bert.dev_scores import all_scores, each_f1
from bingli.core.models.bert.network import MultiLevelBert
from bingli.core.models.bert.pruning import prune
from bingli.core.models.bert.tagger import Tagger
from bingli.core.models.bert.torch_runtime import TorchRuntime, place
from bingli.core.models.common.devices import fast_precision

HEADS_KEPT = 5 / 6
UNITS_KEPT = 2 / 3
LEAST_AGREEMENT = 97
"""The pruned copy's least F1, when the whole network's results are taken as the right ones."""
FEWEST_ENTITIES = 100
"""The agreement cannot be judged on fewer entities than this."""
COMPARED_CHARACTERS = 25_000
_CPU = torch.device("cpu")


def pruned_copy(
    network: MultiLevelBert, tagger: Tagger, sample: Sequence[list[int]], dev: Sequence[Record]
) -> MultiLevelBert | None:
    """Return a pruned copy of the network, or None if it may read the dev records differently.

    `tagger` is the network's own, and the copy is fitted on the `sample` of training pieces.
    """

    def tagger_of(each: MultiLevelBert) -> Tagger:
        runtime = TorchRuntime(place(each, _CPU), tagger.vocabulary.pad, fast_precision(_CPU))
        return replace(tagger, runtime=runtime)

    wanted = _as_read_by(tagger_of(network), dev)
    if sum(len(record.spans or ()) for record in wanted) < FEWEST_ENTITIES:
        return None
    copy, config = deepcopy(network), network.encoder.config
    heads = round(config.num_attention_heads * HEADS_KEPT)
    units = round(getattr(config, "intermediate_size", 0) * UNITS_KEPT)
    prune(copy, sample, replace(tagger.settings, heads=heads, units=units))
    return copy if min(each_f1(all_scores(tagger_of(copy), wanted))) >= LEAST_AGREEMENT else None


def _as_read_by(tagger: Tagger, records: Sequence[Record]) -> list[Record]:
    """The first of the records, with the model's results in the place of their labels."""
    texts, room = [], COMPARED_CHARACTERS
    for record in records:
        if room > 0:
            texts.append(record.text[:room])
            room -= len(record.text)
    read = list(map(Record, texts, map(tuple, tagger.extract(texts))))
    return list(map(Record.with_labelling, read, tagger.describe(read))) if tagger.plan else read
