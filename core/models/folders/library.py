"""The models that this user has trained or imported in the window."""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from bingli.annotation.problems import Problem, writing
from bingli.core.models.folders.card import CARD, Card, read_card
from bingli.core.runtime.files import portable
from bingli.core.runtime.scratch import home


def installed() -> dict[Path, Card]:
    """Return the card of each model by its folder, newest first."""
    cards = {}
    for path in (home() / "models").glob(f"*/{CARD}"):
        with suppress(Problem):
            cards[path.parent] = read_card(path.parent)
    return dict(sorted(cards.items(), key=lambda item: item[1].created, reverse=True))


def free_folder(wanted: str) -> Path:
    """Return a path for a new model, with a name that Windows allows and no other model has."""
    name = portable(wanted).strip(" .")[:80] or "model"
    folders = (home() / "models" / (f"{name} ({n})" if n > 1 else name) for n in count(1))
    return next(folder for folder in folders if not folder.exists())


def remove(folder: Path) -> None:
    with writing(folder):
        shutil.rmtree(folder)


def drop_interrupted(keep: Path) -> None:
    """Delete the checkpoints of interrupted runs, which are large, except those of `keep`."""
    for folder in keep.parent.glob("*.partial"):
        if folder.name != f"{keep.name}.partial":
            shutil.rmtree(folder, ignore_errors=True)
