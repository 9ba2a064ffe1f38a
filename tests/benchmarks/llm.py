"""The adapter LLM's speed, against calling `generate` once for each question.

    python -m tests.benchmarks.llm MODEL            a trained model, on the first notes of yidu/test
    python -m tests.benchmarks.llm --device cuda    random weights in ChatGLM2-6B's shape

`generate` is asked the questions that Bingli asked, and stops at the length of Bingli's answer,
so both do the same work. Both are loaded and warm.
"""

import argparse
import json
import os
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

from bingli.core.models.common.devices import choose_device, fast_precision
from bingli.core.models.folders.card import read_card
from bingli.core.models.llm import chatglm, extractor
from bingli.core.models.llm.adapters import adapt, finish_adapters
from bingli.core.models.llm.dialogue import Dialogue
from bingli.core.models.llm.folder import open_llm
from bingli.core.models.llm.generation import Generation
from bingli.core.models.llm.memory import CPU_BATCH, GPU_BATCH
from bingli.core.models.llm.settings import Settings
from bingli.core.models.llm.tokens import Tokens
from bingli.core.models.llm.tree import ATTENTION
from bingli.core.recipes.making import written_notes
from tests.tiny import CHATGLM2_6B


def random_llm(device, texts, layers):
    """A token for each character, which is about what ChatGLM2 spends."""
    config = chatglm.native_config(CHATGLM2_6B | {"num_layers": layers})
    with device:
        model = AutoModelForCausalLM.from_config(
            config, dtype=fast_precision(device), attn_implementation=ATTENTION
        )
        adapt(model, Settings())
        finish_adapters(model)
    dialogue = Dialogue({"Dis": "疾病", "Sym": "症状", "Med": "药物"}, Settings())
    characters = sorted({*"".join(texts), *dialogue.instruction, *";:?无"})
    spellings = {id_: character.encode() for id_, character in enumerate(characters, 9)}
    tokens = Tokens(spellings, lambda _text: [], [3, 4, 5], [6, 7], 2)
    batch = GPU_BATCH if device.type == "cuda" else CPU_BATCH
    return extractor.LlmExtractor(model.eval(), tokens, dialogue, batch_characters=batch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--notes", type=int, default=5)
    parser.add_argument("--every", type=int, default=1, help="`generate` gets one question in N")
    parser.add_argument("--layers", type=int, default=28, help="of the random model")
    options = parser.parse_args()
    if options.model:
        lines = Path(os.environ["BINGLI_REFERENCE_DATA"], "corpora/yidu/test.jsonl").read_bytes()
        texts = [json.loads(line)["originalText"] for line in lines.splitlines()[: options.notes]]
        llm = open_llm(options.model, read_card(options.model), options.device)
    else:
        texts = [note.text for note in written_notes()[: options.notes]]
        llm = random_llm(choose_device(options.device), texts, options.layers)
    asked = []

    class Recording(Generation):
        def answer(self, answers):
            super().answer(answers)
            owned = list(zip(self.tree.ids, self.tree._token_branches, strict=True))
            for each in answers:
                before = [token for token, owner in owned if owner in (0, each.parent)]
                asked.append((before + each.question, len(each.tokens)))

    list(llm.extract([texts[0][:30]]))
    extractor.Generation = Recording
    began = time.perf_counter()
    list(llm.extract(texts))
    ours = time.perf_counter() - began

    # With transformers' own attention, which leaves the prefixes out and so does a little less.
    model = llm._model
    model.set_attn_implementation("sdpa")
    sample = asked[:: options.every]
    for at, (prompt, length) in enumerate([sample[0], *sample]):
        began = time.perf_counter() if at == 1 else began
        ids = torch.tensor([prompt], device=model.device)
        limits = {"min_new_tokens": length, "max_new_tokens": length}
        model.generate(ids, attention_mask=torch.ones_like(ids), do_sample=False, **limits).tolist()
    # Its time is in proportion to the tokens that it writes.
    share = sum(length for _, length in sample) / sum(length for _, length in asked)
    theirs, characters = (time.perf_counter() - began) / share, sum(map(len, texts))
    rates = {"bingli": round(characters / ours, 1), "generate": round(characters / theirs, 1)}
    print(
        json.dumps(
            {
                "questions": len(asked),
                "characters_a_second": rates,
                "times": round(theirs / ours, 1),
            }
        )
    )


if __name__ == "__main__":
    main()
