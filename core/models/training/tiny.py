"""Model-written sentences, and random bases so small that they learn them in seconds.

The self-test trains on these. The functions import torch.
"""

from pathlib import Path

from bingli.annotation.markup import marked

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


def tiny_base(folder: Path, family: str = "bert", **shape: int) -> Path:
    """Write an encoder of two random layers, which knows the characters of `NOTES`."""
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


def tiny_llm(folder: Path, family: str = "llama", seed: int = 0) -> Path:
    """Write a causal model of three random layers, whose tokens are bytes."""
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
