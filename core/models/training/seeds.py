"""Repeating a run over seeds, as the paper does, and keeping the median."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

from bingli.annotation.language import _
from bingli.core.models.folders.card import Card, read_card
from bingli.core.models.folders.writer import ModelFolderWriter
from bingli.core.runtime.progress import Progress


def train_seeds(
    train: Callable[[Path, int], Card],
    output: Path,
    seeds: range,
    run: str,
    progress: Progress,
) -> Card:
    """Train once for each seed, and keep the model with the median dev F1.

    With an even number of seeds, the lower of the middle two is kept. `run` identifies the inputs.
    """
    with ModelFolderWriter(output) as writer:
        cards, count = {}, len(seeds)
        for seed in seeds:
            folder = writer.checkpoint(run).with_suffix("") / str(seed)
            # A seed that an interrupted run finished is not trained again.
            card = read_card(folder) if folder.exists() else train(folder, seed)
            progress.note(_("Seed {seed}: dev F1 {f1:.2f}", seed=seed, f1=card.scores["f1"]))
            cards[folder] = card
        scores = {folder.name: card.scores["f1"] for folder, card in cards.items()}
        middle = sorted(cards, key=lambda folder: scores[folder.name])[(count - 1) // 2]
        with writer.building() as new:
            for name in cards[middle].files:
                shutil.copyfile(middle / name, new / name)
        f1 = round(median(scores.values()), 2)
        progress.note(_("Median dev F1 over {count} seeds: {f1:.2f}", count=count, f1=f1))
        training = cards[middle].training | {"seeds": scores, "median_f1": f1}
        return writer.publish(replace(cards[middle], name=writer.name, training=training))
