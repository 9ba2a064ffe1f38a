"""Erasing the coded wordings that only deleted notes had.

A wording is a piece of a note, and for a column of diagnoses it is often the whole of one.
"""

from collections.abc import Collection

from ahocorasick_rs import AhoCorasick
from sqlalchemy import Connection, delete, inspect, select, update

from bingli.core.store.codings import CODE_WORDING, LOAD_CODINGS, LOAD_LIST
from bingli.core.store.tables import coded_spans, history, records, wordings
from bingli.core.terminology.coding.values import wording_key

Wording = tuple[str, str]
"""The kind of list, and the wording's key."""

_EDITS = select(*history.c["id", "action", "details"]).where(
    history.c.action.in_((CODE_WORDING, LOAD_CODINGS, LOAD_LIST))
)


def coded_in_notes(connection: Connection) -> set[Wording]:
    """The wordings that a person has coded and that some note has.

    Those that came in a file of codings are the user's own list, so they are left out.
    """
    # A backup may be of a format that had no wordings.
    if not inspect(connection).has_table(wordings.name):
        return set()
    coded: dict[tuple[str, str], Wording] = {}
    loaded: set[Wording] = set()
    for _id, action, details in connection.execute(_EDITS):
        for change in details["wordings"]:
            wording = details["kind"], wording_key(change["text"])
            if action == LOAD_CODINGS:
                loaded.add(wording)
            elif change["text"]:
                coded[details["kind"], change["text"]] = wording
    if not coded:
        return set()
    has_spans = select(coded_spans).where(coded_spans.c.wording_id == wordings.c.id).exists()
    linked = connection.execute(select(*wordings.c["kind", "key"]).where(has_spans))
    found = {(row.kind, row.key) for row in linked}
    automaton, listed = AhoCorasick([text for _kind, text in coded]), list(coded.values())
    for text in connection.execute(select(records.c.text)).scalars():
        hits = automaton.find_matches_as_indexes(text, overlapping=True)
        found.update(listed[number] for number, _start, _end in hits)
    return found.intersection(listed) - loaded


def forget_codings(connection: Connection, going: Collection[Wording]) -> None:
    """Delete the wordings, and take them out of the edits that can be undone."""
    if not going:
        return
    for kind, key in going:
        connection.execute(delete(wordings).where(wordings.c.kind == kind, wordings.c.key == key))
    for id_, action, details in connection.execute(_EDITS).all():
        changes = details["wordings"]
        kept = [c for c in changes if (details["kind"], wording_key(c["text"])) not in going]
        its = history.c.id == id_
        if action == CODE_WORDING and not kept:
            connection.execute(delete(history).where(its))
        elif kept != changes:
            changed = update(history).values(details=details | {"wordings": kept})
            connection.execute(changed.where(its))
