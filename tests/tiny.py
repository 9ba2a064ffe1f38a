"""Model-written notes, and an encoder small enough to learn them in a second."""

from bingli.annotation.labelling import Labelling, Relation
from bingli.annotation.markup import marked
from bingli.core.models.bert.settings import Settings
from bingli.core.models.llm.settings import Settings as LlmSettings

NOTES = [
    marked(text)
    for text in (
        "患者[咳嗽|Sym]3天，伴[发热|Sym]。",
        "既往有[高血压|Dis]，口服[氨氯地平|Med]。",
        "查[CT|Test]示[肺炎|Dis]。予[头孢|Med]。",
        "无[胸痛|Sym]，有[糖尿病|Dis]。",
        "一般情况可。",
    )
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
TINY = Settings(
    epochs=60,
    piece_length=24,
    learning_rate=5e-3,
    head_learning_rate=2e-2,
    swap_mentions=0,
    mask_characters=0,
    dropout=0,
)


def tiny_base(folder, family="bert", **shape):
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    characters = sorted({character for note in NOTES for character in note.text.lower()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    BertTokenizer({token: id_ for id_, token in enumerate(tokens)}).save_pretrained(folder)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2} | shape
    config = AutoConfig.for_model(
        family, vocab_size=len(tokens), num_hidden_layers=2, pad_token_id=0, **shape
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


TINY_LLM = LlmSettings(epochs=150, batch_size=6, learning_rate=5e-3)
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


def tiny_llm(folder, family="llama", seed=0):
    """Three random layers over bytes."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({piece: id_ for id_, piece in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end|>")
    tokenizer.chat_template = "Q{{ messages[0].content }}<|end|>A"
    tokenizer.save_pretrained(folder)
    config = AutoConfig.for_model(
        family,
        vocab_size=257,
        hidden_size=64,
        intermediate_size=192,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        initializer_range=0.15,
    )
    torch.manual_seed(seed)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder
