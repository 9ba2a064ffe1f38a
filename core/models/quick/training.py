"""Trains the quick learner on a corpus, and writes its folder."""

import secrets
import time
from datetime import UTC, datetime
from pathlib import Path

from bingli.annotation.language import _
from bingli.annotation.scoring import score
from bingli.core.models.folders.card import Card, text_hashes
from bingli.core.models.folders.writer import ModelFolderWriter
from bingli.core.models.quick.learner import SETTINGS, WEIGHTS, Quick, fit
from bingli.core.models.starter.network import starter_network
from bingli.core.models.training.corpus import Corpus
from bingli.core.runtime.progress import SILENT, Progress


def train(corpus: Corpus, output: Path, progress: Progress = SILENT) -> Card:
    with ModelFolderWriter(output) as writer:
        progress.step(_("Training"))
        began, starter, salt = (
            time.monotonic(),
            starter_network(),
            secrets.token_hex(16),
        )
        weights = fit(corpus.train, corpus.types, starter)
        seconds = round(time.monotonic() - began)
        found = Quick(weights, corpus.types, starter).extract(each.text for each in corpus.dev)
        pairs = zip((record.spans or () for record in corpus.dev), found, strict=True)
        with writer.building() as folder:
            (folder / WEIGHTS).write_bytes(weights)
        return writer.publish(
            Card(
                kind="quick",
                name=writer.name,
                created=datetime.now(UTC).isoformat(timespec="seconds"),
                base="starter",
                types=corpus.types,
                settings=dict(SETTINGS),
                training={
                    "records": len(corpus.train),
                    "entities": corpus.entities,
                    "roles": corpus.roles,
                    "device": "cpu",
                    "seconds": seconds,
                },
                scores=score(pairs) if corpus.dev else {},
                salt=salt,
                learned=sorted(set(text_hashes(salt, (record.text for record in corpus.train)))),
            )
        )
