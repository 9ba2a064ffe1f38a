"""Where a model is built, so that its folder only ever holds a whole one."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from safetensors import SafetensorError

from bingli.annotation.language import _
from bingli.annotation.problems import Problem, writing
from bingli.core.models.folders.card import CARD, Card, checksum, read_card


class ModelFolderWriter:
    """`NAME.partial`, beside the output. It outlives a failed run if it has a checkpoint."""

    def __init__(self, output: Path) -> None:
        self._output = output.resolve()
        self.name = self._output.name
        self._folder = self._output.with_name(f"{self.name}.partial")
        self._new = self._folder / "new"
        self._old = self._folder / "old"

    def __enter__(self) -> Self:
        with writing(self._output):
            if self._old.exists() and not self._output.exists():
                self._old.rename(self._output)
            self._check_replaceable()
            self._folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *_error: object) -> None:
        shutil.rmtree(self._new, ignore_errors=True)
        with suppress(OSError):
            self._folder.rmdir()

    def checkpoint(self, run: str) -> Path:
        return self._folder / f"checkpoint-{run}.pt"

    @contextmanager
    def building(self) -> Iterator[Path]:
        """An empty folder for the model's files."""
        with writing(self._output):
            shutil.rmtree(self._new, ignore_errors=True)
            self._new.mkdir()
            try:
                yield self._new
            except SafetensorError as error:
                raise OSError(str(error)) from error

    def publish(self, card: Card) -> Card:
        with writing(self._output):
            files = {path.name: checksum(path) for path in sorted(self._new.iterdir())}
            card = replace(card, files=files)
            card.write(self._new)
            self._check_replaceable()
            shutil.rmtree(self._old, ignore_errors=True)
            if self._output.exists():
                self._output.rename(self._old)
            self._new.rename(self._output)
            shutil.rmtree(self._old, ignore_errors=True)
            for checkpoint in self._folder.glob("*checkpoint-*"):
                shutil.rmtree(checkpoint) if checkpoint.is_dir() else checkpoint.unlink()
        return card

    def _check_replaceable(self) -> None:
        """An earlier model may be replaced. Anything else of the user's may not."""
        if not self._output.exists():
            return
        present = {path.name for path in self._output.iterdir()}
        ours = {CARD, *read_card(self._output).files} if CARD in present else set()
        if others := sorted(present - ours):
            raise Problem(
                _(
                    "{path} holds files that are not a model's, such as {name}. "
                    "Choose a new or empty folder.",
                    path=self._output,
                    name=others[0],
                )
            )
