"""Trains and runs an LLM of a real base's size on a GPU, as if the card had less memory.

    python -m tests.benchmarks.llm_memory FOLDER qwen3|chatglm2 GB...

The base has random weights, and is kept in FOLDER. For each amount of free memory, this compares
the estimates with what was taken.
"""

import argparse
import gc
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from bingli.annotation.problems import Problem
from bingli.core.models.common.hardware import GIGABYTE
from bingli.core.models.extractor import Device
from bingli.core.models.folders.card import read_card
from bingli.core.models.llm.base import Base
from bingli.core.models.llm.folder import open_llm
from bingli.core.models.llm.memory import OFFERED_SHAPES
from bingli.core.models.llm.settings import DEFAULT_BASE, PAPER_BASE, Settings
from bingli.core.models.llm.training import train
from bingli.core.models.training.corpus import Corpus
from bingli.core.recipes.making import written_notes

BASES = {"qwen3": ("qwen3", DEFAULT_BASE), "chatglm2": ("glm", PAPER_BASE)}


def write_base(folder, name, texts):
    """Its tokenizer is small, and so spends about one token on a character."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    backend.train_from_iterator(
        texts, trainers.BpeTrainer(vocab_size=1800, initial_alphabet=alphabet, show_progress=False)
    )
    PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<|end|>").save_pretrained(folder)
    family, base = BASES[name]
    shape = OFFERED_SHAPES[base]
    config = AutoConfig.for_model(
        family,
        num_hidden_layers=shape.layers,
        hidden_size=shape.width,
        intermediate_size=shape.units,
        num_attention_heads=shape.heads,
        num_key_value_heads=shape.key_heads,
        head_dim=shape.head_size,
        vocab_size=shape.vocabulary,
        tie_word_embeddings=shape.tied,
        pad_token_id=0,
        eos_token_id=2,
    )
    with torch.device("cuda"):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)


def measure(base, settings, work, *, training):
    gc.collect()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    try:
        fit = base.fit(settings, torch.device("cuda", 0), 0, training=training)
        rate = work()
    except Problem as problem:
        return str(problem)
    return {
        **fit._asdict(),
        "memory": round(fit.memory / GIGABYTE, 1),
        "taken": round(torch.cuda.max_memory_allocated() / GIGABYTE, 1),
        "characters_a_second": round(rate),
    }


def run_with(free, base, notes, model):
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.mem_get_info = lambda gpu: (free - torch.cuda.memory_reserved(gpu), total)
    corpus, settings = Corpus(notes[:16], notes[16:20]), Settings(epochs=1)
    texts = [note.text for note in notes[20:45]]

    def training():
        card = train(corpus, model, settings, base=str(base.folder), device=Device.CUDA)
        return corpus.characters / card.training["seconds"]

    def extraction():
        extractor = open_llm(model, read_card(model), Device.CUDA)
        began = time.perf_counter()
        list(extractor.extract(texts))
        return sum(map(len, texts)) / (time.perf_counter() - began)

    figures = {"free": free / GIGABYTE}
    if not model.exists():
        figures["training"] = measure(base, settings, training, training=True)
    if model.exists():
        figures["extraction"] = measure(base, settings, extraction, training=False)
    print(json.dumps(figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("base", choices=BASES)
    parser.add_argument("free", type=float, nargs="*", help="GB; only the first is trained with")
    options = parser.parse_args()
    notes, folder = written_notes(), options.folder / options.base
    if not folder.exists():
        write_base(folder, options.base, [note.text for note in notes])
    with TemporaryDirectory() as scratch:
        for free in options.free:
            run_with(free * GIGABYTE, Base(options.base, folder), notes, Path(scratch, "model"))


if __name__ == "__main__":
    main()
