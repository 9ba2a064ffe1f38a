"""Model-written notes, and an encoder small enough to learn them in a second."""

from bingli.annotation.markup import marked
from bingli.core.models.bert.settings import Settings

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
