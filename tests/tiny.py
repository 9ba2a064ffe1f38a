"""Model-written notes, and an encoder small enough to learn them in a second."""

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.core.models.training.tiny import NOTES, tiny_base, tiny_llm
from bingli.core.operations.self_test import TINY, TINY_LLM

__all__ = [
    "CHATGLM2_6B",
    "NOTES",
    "RELATED",
    "TINY",
    "TINY_LLM",
    "related",
    "tiny_base",
    "tiny_llm",
]


def related(markup, *pairs):
    """With a relation "treats" for each pair of span numbers, which count from 1."""
    record = marked(markup)
    return record.with_labelling(Labelling(record.spans, [Relation(*p, "treats") for p in pairs]))


# The assertions differ on purpose from those that the rules would give.
RELATED = [
    related("有[高血压|Dis|past]，口服[氨氯地平|Med|present]。", (2, 1)),
    related("有[糖尿病|Dis|past]，[肺炎|Dis|possible]予[头孢|Med|present]。", (3, 2)),
    related("[咳嗽|Sym|present|程度=重]3天，伴[发热|Sym|present]。"),
    related("无[胸痛|Sym|absent]，[咳嗽|Sym|present|程度=重]。"),
]
CHATGLM2_6B = {
    "model_type": "chatglm",
    "add_qkv_bias": True,
    "ffn_hidden_size": 13696,
    "hidden_size": 4096,
    "kv_channels": 128,
    "layernorm_epsilon": 1e-5,
    "multi_query_attention": True,
    "multi_query_group_num": 2,
    "num_attention_heads": 32,
    "num_layers": 28,
    "padded_vocab_size": 65024,
    "seq_length": 32768,
}
