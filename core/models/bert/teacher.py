"""A teacher's scores for the pieces that a student learns from."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bingli.annotation.language import _
from bingli.core.models.bert.decoding import Scores
from bingli.core.models.bert.settings import Settings
from bingli.core.models.bert.tagger import Tagger
from bingli.core.runtime.batches import batched
from bingli.core.runtime.progress import Progress
from bingli.core.terminology.dictionary import ScannedText

LOWEST_SPAN_SCORE = -10
"""A span head's lower scores all mean no. Raising them to this lets its large grids compress."""


class TeacherScores:
    """The teacher reads each piece once, since that takes longer than an epoch of its student."""

    def __init__(
        self, teacher: Tagger, texts: Sequence[str], settings: Settings, progress: Progress
    ) -> None:
        """`settings` are the student's, which decide how the texts are cut."""
        teacher = replace(
            teacher, settings=replace(teacher.settings, piece_length=settings.piece_length)
        )
        self._packed: dict[str, tuple[tuple[int, ...], bytes]] = {}
        pieces = {
            text[piece.start : piece.end]: ids
            for text in texts
            for piece, ids in teacher.encoded(ScannedText(text))
        }
        for some in batched(pieces, teacher.runtime.batch_size):
            progress.step(_("The teacher is reading the notes"), len(self._packed), len(pieces))
            read = teacher.runtime.run([pieces[text] for text in some])
            self._packed.update(zip(some, map(_packed, read), strict=True))

    def __contains__(self, piece: str) -> bool:
        return piece in self._packed

    def padded(self, pieces: Sequence[str], shape: Sequence[int]) -> Scores:
        """The scores of these pieces, in an array of the same shape as the student's."""
        scores = np.zeros(shape, dtype=np.float32)
        for row, piece in zip(scores, pieces, strict=True):
            own_shape, data = self._packed[piece]
            values = np.frombuffer(zlib.decompress(data), np.float16).reshape(own_shape)
            row[tuple(map(slice, own_shape))] = values
        return scores


def _packed(scores: Scores) -> tuple[tuple[int, ...], bytes]:
    if scores.ndim == 3:
        is_span = np.tri(len(scores), dtype=bool).T[..., None]
        scores = np.where(is_span, np.maximum(scores, LOWEST_SPAN_SCORE), LOWEST_SPAN_SCORE)
    return scores.shape, zlib.compress(scores.astype(np.float16).tobytes(), 1)
