"""Speed, memory and F1 of extraction, against transformers' own pipeline.

    python -m tests.benchmarks.bert MODEL...          trained models, or starter
    python -m tests.benchmarks.bert --device cuda     random weights, briefly trained

Speed is measured on yidu/train, and F1 on yidu/test. The baseline is loaded and warm, and reads
every fifth note, since it is so slow. `command` is the whole of `bingli extract`, with start-up.
On a GPU, `model` is the extractor alone, loaded and warm like the baseline.
Without BINGLI_REFERENCE_DATA the text is the model-written notes, and there is no F1.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from bingli.assets import ASSETS
from bingli.core.recipes.making import detailed_notes, written_notes

COMMAND = "from bingli.gui.main import main; main()"
# A child's own peak: getrusage would give the larger one that it inherits from this process.
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"


def random_base(folder, texts):
    """BERT-base's shape, with a vocabulary of the same size."""
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = sorted(set("".join(texts).lower()))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    tokens += [f"##{character}" for character in characters if character.isascii()]
    BertTokenizer({token: id_ for id_, token in enumerate(tokens)}).save_pretrained(folder)
    BertModel(BertConfig(vocab_size=21128)).save_pretrained(folder)
    return str(folder)


def briefly_trained(folder, preset, base, device):
    """Trained until it finds about as many entities as a real model, since each takes time."""
    from bingli.core.models.bert.settings import PRESETS
    from bingli.core.models.bert.training import train
    from bingli.core.models.training.corpus import Corpus

    settings = replace(PRESETS[preset], epochs=2, min_steps=0)
    train(Corpus(written_notes(), []), folder, settings, base=base, device=device)
    return folder


def gpu_rate(model, texts):
    from bingli.core.models.loading import load_extractor

    extractor = load_extractor(model, "cuda")
    list(extractor.extract(texts[:5]))
    began = time.perf_counter()
    entities = sum(map(len, extractor.extract(texts)))
    return sum(map(len, texts)) / (time.perf_counter() - began), entities / len(texts)


def baseline_rate(base, texts, device):
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

    labels = ["O", *(f"{place}-{name}" for name in "ABCDEF" for place in "BI")]
    model = AutoModelForTokenClassification.from_pretrained(base, id2label=dict(enumerate(labels)))
    # Its untrained head says O everywhere, which spares it any work on entities.
    with torch.no_grad():
        model.classifier.bias[0] = 100
    tokenizer = AutoTokenizer.from_pretrained(base)
    tagger = pipeline("token-classification", model=model, tokenizer=tokenizer, device=device)
    pieces = [text[at : at + 500] for text in texts for at in range(0, len(text), 500)]
    tagger(pieces[:5])
    began = time.perf_counter()
    tagger(pieces)
    return sum(map(len, texts)) / (time.perf_counter() - began)


def run(script, *arguments):
    """The seconds that it takes, its peak megabytes on Linux, and what it prints."""
    began = time.perf_counter()
    prefix = PEAK if sys.platform == "linux" else ""
    command = [sys.executable, "-c", prefix + script, *map(str, arguments)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    peak = re.search(r"VmHWM:\s*(\d+)", printed)
    return time.perf_counter() - began, peak and round(int(peak[1]) / 1024), printed


def f1(gold, predicted):
    printed = run(COMMAND, "evaluate", gold, predicted, "--json")[2]
    return json.loads(printed.splitlines()[0])["f1"]


def measure(model, notes, gold, options):
    output = notes.with_name("found.jsonl")
    extract = (COMMAND, "extract", notes, "-o", output, "--model", model)
    extract += ("--device", options.device)
    seconds, peak, _printed = sorted(run(*extract) for _ in range(options.runs))[options.runs // 2]
    figures = {"seconds": seconds, "peak_mb": peak}
    if gold and model.is_dir():
        extract = (COMMAND, "extract", gold, *extract[3:])
        for name, more in (("f1_int8", ()), ("f1_float32", ("--float32",))):
            run(*extract, *more)
            figures[name] = f1(gold, output)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--copies", type=int, help="of the text for our run; 10 on a GPU")
    parser.add_argument("--runs", type=int, default=3, help="the median is reported")
    options = parser.parse_args()
    copies = options.copies or (10 if options.device == "cuda" else 1)

    gold = None
    if reference := os.environ.get("BINGLI_REFERENCE_DATA"):
        gold = Path(reference, "corpora/yidu/test.jsonl")
        lines = gold.with_stem("train").read_bytes().splitlines()
        texts = [json.loads(line)["originalText"] for line in lines]
    else:
        texts = [note.text for note in detailed_notes()]
    # Each copy ends differently, so that no step can pass over it as a repeat.
    ours = [text + "。" * copy for copy in range(copies) for text in texts]

    with TemporaryDirectory() as scratch:
        notes = Path(scratch, "notes.jsonl")
        notes.write_text("".join(json.dumps({"text": text}) + "\n" for text in ours))
        models = options.models
        if models:
            first = models[0] if models[0].is_dir() else ASSETS / "starter"
            base = json.loads((first / "card.json").read_bytes())["base"]
        else:
            seen = [*texts, *(note.text for note in written_notes())]
            base, gold = random_base(Path(scratch, "base"), seen), None
            models = [
                briefly_trained(Path(scratch, name), name, base, options.device)
                for name in ("default", "compact")
            ]
        baseline = baseline_rate(base, texts[::5], options.device)
        print(json.dumps({"model": "pipeline", "characters_a_second": round(baseline)}))

        def report(model, part, rate, **figures):
            speed = {"characters_a_second": round(rate), "times": round(rate / baseline, 2)}
            print(json.dumps({part: model.name, **speed, **figures}), flush=True)

        for model in models:
            if options.device == "cuda":
                rate, entities = gpu_rate(model, ours)
                report(model, "model", rate, entities_a_note=round(entities, 1))
            figures = measure(model, notes, gold, options)
            report(model, "command", sum(map(len, ours)) / figures.pop("seconds"), **figures)


if __name__ == "__main__":
    main()
