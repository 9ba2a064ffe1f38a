"""Choosing the unlabelled notes that a teacher reads for its student."""

import heapq
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

from bingli.annotation.language import _
from bingli.annotation.records import Record
from bingli.annotation.text import is_blank
from bingli.core.models.training.corpus import Corpus

MOST_CHARACTERS = 3_000_000
"""The limit for all epochs together. With seven epochs, it is about a thousand notes."""
MOST_NOTES = 10_000


def with_unlabelled(
    corpus: Corpus, notes: Iterable[Record], epochs: int, held_out: Iterable[Record] = ()
) -> Corpus:
    """Return the corpus with a sample of the notes, which does not depend on their order.

    No note of a patient in the dev set or in `held_out` is taken, and no copy of a labelled text.
    """
    scored = [*corpus.dev, *held_out]
    owners = {record.owner for record in scored}
    texts = {record.text for record in (*scored, *corpus.train)}
    allowed = (
        note.text
        for note in notes
        if note.owner not in owners and note.text not in texts and not is_blank(note.text)
    )
    sample = heapq.nsmallest(MOST_NOTES, allowed, key=lambda text: sha256(text.encode()).digest())
    chosen, room = [], MOST_CHARACTERS // epochs
    for text in dict.fromkeys(sample):
        if len(text) <= room:
            chosen.append(Record(text))
            room -= len(text)
    return replace(corpus, unlabelled=chosen)


def unlabelled_remark(corpus: Corpus) -> str:
    return _(
        "Unlabelled notes that it also practises on, without changing them: {count}.",
        count=len(corpus.unlabelled),
    )
