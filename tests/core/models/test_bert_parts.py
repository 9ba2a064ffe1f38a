from itertools import pairwise, product
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from bingli.annotation.records import Record
from bingli.annotation.spans import Span
from bingli.annotation.tags import from_tags
from bingli.core.models.bert.base import load_base
from bingli.core.models.bert.decoding import decode_spans, decode_tags, tag_names
from bingli.core.models.bert.examples import swap_mentions
from bingli.core.models.bert.network import LayerAttention, MultiLevelBert
from bingli.core.models.bert.settings import Combine, Head, Settings
from bingli.core.models.bert.torch_runtime import TorchRuntime
from bingli.core.models.common.pieces import Piece, cut
from tests.support import mentions


def test_folded_attention_is_the_papers_attention_over_layers():
    torch.manual_seed(0)
    attention = LayerAttention(width=8, heads=2)
    for parameter in attention.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    states = torch.randn(3, 2, 5, 8)  # Layers, pieces, characters, width.
    heads = []
    for head, query in enumerate(attention.query(states[-1]).chunk(2, dim=-1)):
        keys, values = states @ attention.key[head].T, states @ attention.value[head].T
        weights = ((keys * query).sum(-1, keepdim=True) / 4**0.5).softmax(dim=0)
        heads.append((weights * values).sum(0))
    torch.testing.assert_close(attention(list(states)), attention.output(torch.cat(heads, -1)))


@given(st.text("咳嗽。\n", max_size=90), st.integers(8, 30))
def test_pieces_fit_and_own_every_character_once(text, limit):
    pieces = cut(text, limit)
    assert "".join(text[piece.own_start : piece.own_end] for piece in pieces) == text
    assert all(p.start <= p.own_start < p.own_end <= p.end <= p.start + limit for p in pieces)


def test_pieces_end_with_sentences_and_overlap_only_inside_one():
    assert cut("一二三。四五六。七八九。", 9) == [Piece(0, 8, 0, 8), Piece(8, 12, 8, 12)]
    first, second = cut("啊" * 20, 16)
    assert second.start < first.own_end < first.end


@pytest.mark.parametrize("seed", range(20))
def test_decoding_finds_the_best_valid_sequence(seed):
    scores = np.random.default_rng(seed).normal(size=(4, 5)).astype(np.float32)
    names = tag_names(["A", "B"])

    def valid(path):
        return all(
            b[0] != "I" or a[2:] == b[2:] for a, b in pairwise(["O", *(names[i] for i in path)])
        )

    best = max(
        filter(valid, product(range(5), repeat=4)), key=lambda path: scores[range(4), path].sum()
    )
    found = list(decode_tags([Piece(0, 4, 0, 4)], [scores], ["A", "B"]))
    assert found == from_tags([names[tag] for tag in best])
    assert all(0 <= span.confidence <= 1 for span in found)


def test_an_entity_seen_by_two_windows_is_found_once():
    pieces = cut("啊" * 20, 16)
    tags = [np.tile(np.float32([9, 0, 0]), (p.end - p.start, 1)) for p in pieces]
    grids = [np.full((p.end - p.start,) * 2 + (1,), -9, np.float32) for p in pieces]
    for piece, rows, grid in zip(pieces, tags, grids, strict=True):
        first = 13 - piece.start
        rows[first, 1] = rows[first + 1, 2] = grid[first, first + 1] = 20
    assert list(decode_tags(pieces, tags, ["A"])) == [Span(13, 15, "A")]
    assert list(decode_spans(pieces, grids, ["A"])) == [Span(13, 15, "A")]


def test_each_character_is_one_token_whatever_its_case_or_width(base):
    _encoder, vocabulary = load_base("tiny", base)
    assert vocabulary.encode("CT３") == vocabulary.encode("ｃt3")
    assert vocabulary.unknown not in vocabulary.encode("CT３")
    assert len(vocabulary.encode("[SEP] 𬌗40mg")) == 11 + 2


def test_a_swapped_mention_brings_its_nested_spans_and_moves_the_rest():
    record = Record("有咳伴热", (Span(1, 2, "sym"), Span(3, 4, "dis")))
    others = {
        "sym": [Record("肺部病变", (Span(0, 2, "bod"), Span(0, 4, "sym")))],
        "dis": [Record("肝炎", (Span(0, 2, "dis"),))],
    }
    swapped = swap_mentions(record, others, 1, Random(0))
    assert swapped.text == "有肺部病变伴肝炎"
    assert mentions(swapped) == [("肺部", "bod"), ("肺部病变", "sym"), ("肝炎", "dis")]


def runtime(base, **settings):
    encoder, vocabulary = load_base("tiny", base)
    network = MultiLevelBert(encoder, ["A"], Settings(**{"head": Head.CRF} | settings))
    pieces = [vocabulary.encode("发热咳嗽胸痛"[:length]) for length in (2, 6, 1, 4)]
    return network, TorchRuntime(network, vocabulary.pad, torch.float32), pieces


@pytest.mark.parametrize("head", [Head.TAGS, Head.CRF, Head.SPANS])
@pytest.mark.parametrize("combine", Combine)
def test_padding_changes_no_score(base, combine, head):
    _network, scorer, pieces = runtime(base, combine=combine, head=head)
    for together, piece in zip(scorer.run(pieces), pieces, strict=True):
        np.testing.assert_allclose(together, scorer.run([piece])[0], atol=1e-5)


def test_running_out_of_memory_shrinks_the_batch(base):
    network, scorer, pieces = runtime(base)
    expected, refused = scorer.run(pieces), []

    def small_card(_module, _arguments, inputs):
        if len(inputs["inputs_embeds"]) > 1:
            refused.append(len(inputs["inputs_embeds"]))
            raise torch.OutOfMemoryError

    network.encoder.register_forward_pre_hook(small_card, with_kwargs=True)
    for found, wanted in zip(scorer.run(pieces), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)
    assert refused[:2] == [4, 2]
