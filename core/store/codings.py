"""A project's code lists, and what people have decided about wordings."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from bingli.core.store import settings
from bingli.core.store import wordings as stored
from bingli.core.store.changes import Changes
from bingli.core.store.database import Database
from bingli.core.store.history import Stack, audit
from bingli.core.store.tables import code_lists, history, wordings
from bingli.core.store.values import Layer
from bingli.core.terminology.coding.span_codes import SpanCodes
from bingli.core.terminology.coding.values import Confirmed, ListKind
from bingli.core.terminology.names import Term

CODE_WORDING, LOAD_CODINGS, LOAD_LIST = "code wording", "load codings", "load code list"
"""The actions in the history whose details hold wordings."""
_STACKS = {"undo": "undo coding", "redo": "redo coding"}
_VERSION = "coding_version"


@dataclass(frozen=True)
class ListFile:
    """The name of the file that a list was read from, and how many terms it has."""

    name: str
    size: int


@dataclass(frozen=True)
class Stepped:
    """What an undo or a redo changed."""

    kind: ListKind
    wording: str | None
    """None if the step loaded a file, which makes all stored codes outdated."""


class Codings:
    """Reads and writes the lists and decisions. Each write can be undone, and is audited."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def lists(self) -> dict[ListKind, ListFile]:
        with self._database.transaction() as connection:
            rows = connection.execute(select(*code_lists.c["kind", "name", "size"]))
            return {ListKind(row.kind): ListFile(row.name, row.size) for row in rows}

    def terms(self, kind: ListKind) -> list[Term]:
        with self._database.transaction() as connection:
            found = _read_list(connection, kind)
        rows = found["terms"] if found else ()
        return [Term(name, code, tuple(synonyms)) for code, name, *synonyms in rows]

    def version(self) -> str:
        """A value that changes whenever a list or a table of codings is loaded or unloaded."""
        with self._database.transaction() as connection:
            return str(settings.read(connection, _VERSION, ""))

    def confirmed(self, kind: ListKind) -> list[Confirmed]:
        decided = (wordings.c.kind == kind) & wordings.c.decision.is_not(None)
        query = select(*wordings.c["text", "decision"]).where(decided).order_by(wordings.c.id)
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        return [stored.as_confirmed(row.text, row.decision) for row in rows]

    def annotated(self, kind: ListKind) -> list[tuple[str, str]]:
        """The text and the codes of each span that a person has coded while labelling."""
        with self._database.transaction() as connection:
            return stored.annotated(connection, kind)

    def wordings(self, run: Layer, kind: ListKind) -> list[stored.RunWording]:
        with self._database.transaction() as connection:
            return stored.in_run(connection, run.id, kind)

    def mentions(self, run: Layer, wording: stored.RunWording, most: int) -> list[stored.Mention]:
        with self._database.transaction() as connection:
            return stored.mentions(connection, run.id, wording.id, most)

    def wording(self, kind: ListKind, text: str) -> tuple[Confirmed | None, SpanCodes]:
        """The decision on a wording, and what its entities have now."""
        with self._database.transaction() as connection:
            state = stored.state(connection, kind, text)
        decision = stored.as_confirmed(text, state["decision"]) if state["decision"] else None
        return decision, SpanCodes(**state["codes"])

    def confirm(self, kind: ListKind, confirmed: Confirmed) -> Changes:
        """Decide one wording. Every entity with that wording, in every run, follows at once."""
        with self._database.transaction() as connection:
            changes = _changes(connection, kind, {confirmed.text: confirmed})
            _edit(connection, CODE_WORDING, {"kind": kind, "wordings": changes})
        return self._database.announce(Changes(codes=True))

    def load(
        self,
        kind: ListKind,
        name: str,
        decisions: Mapping[str, Confirmed | None],
        terms: Sequence[Term] | None = None,
    ) -> Changes:
        """Load earlier codings or, with `terms`, a new list. Empty `terms` remove the list."""
        with self._database.transaction() as connection:
            changes = _changes(connection, kind, decisions)
            details: dict[str, Any] = {"kind": kind, "file": name, "wordings": changes}
            if terms is not None:
                rows = [[term.code, term.name, *term.synonyms] for term in terms]
                new = {"name": name, "size": len(rows), "terms": rows} if rows else None
                details["list"] = {"undo": _read_list(connection, kind), "redo": new}
            _edit(connection, LOAD_CODINGS if terms is None else LOAD_LIST, details)
        return self._database.announce(Changes(codes=True))

    def propose(self, kind: ListKind, results: Mapping[str, SpanCodes]) -> Changes:
        """Replace the matcher's answers, except for wordings that a person has decided."""
        with self._database.transaction() as connection:
            for text, codes in results.items():
                now = stored.state(connection, kind, text)
                if not stored.is_decided(now["decision"]):
                    stored.set_state(connection, kind, text, now | {"codes": asdict(codes)})
        return self._database.announce(Changes(codes=True))

    def has_step(self, stack: Stack) -> bool:
        with self._database.transaction() as connection:
            return _top(connection, stack) is not None

    def step(self, stack: Stack) -> Stepped | None:
        """Undo or redo the last decision, or the last loading of a file."""
        with self._database.transaction() as connection:
            if (edit_id := _top(connection, stack)) is None:
                return None
            its = history.c.id == edit_id
            details = connection.execute(select(history.c.details).where(its)).scalar_one()
            _apply(connection, details, stack)
            other = _STACKS["redo" if stack == "undo" else "undo"]
            connection.execute(update(history).where(its).values(stack=other))
            audit(connection, stack, edit=edit_id)
        self._database.announce(Changes(codes=True))
        wording = None if "file" in details else details["wordings"][0]["text"]
        return Stepped(ListKind(details["kind"]), wording)


def _read_list(connection: Connection, kind: str) -> dict[str, Any] | None:
    query = select(*code_lists.c["name", "size", "terms"]).where(code_lists.c.kind == kind)
    row = connection.execute(query).first()
    return row._asdict() if row else None


def _changes(
    connection: Connection, kind: ListKind, decisions: Mapping[str, Confirmed | None]
) -> list[dict[str, Any]]:
    return [
        {
            "text": text,
            "undo": stored.state(connection, kind, text),
            "redo": stored.decided_state(kind, confirmed),
        }
        for text, confirmed in decisions.items()
    ]


def _edit(connection: Connection, action: str, details: Mapping[str, Any]) -> None:
    _apply(connection, details, "redo")
    connection.execute(update(history).where(history.c.stack == _STACKS["redo"]).values(stack=None))
    connection.execute(
        insert(history).values(action=action, details=details, stack=_STACKS["undo"])
    )


def _apply(connection: Connection, details: Mapping[str, Any], side: Stack) -> None:
    kind = ListKind(details["kind"])
    for change in details["wordings"]:
        stored.set_state(connection, kind, change["text"], change[side])
    if "list" in details:
        connection.execute(delete(code_lists).where(code_lists.c.kind == kind))
        if details["list"][side]:
            connection.execute(insert(code_lists).values(kind=kind, **details["list"][side]))
    if "file" in details:
        settings.write(connection, _VERSION, secrets.token_hex(3))


def _top(connection: Connection, stack: Stack) -> int | None:
    """The newest edit that can be undone, or the oldest that can be redone."""
    pick = func.max if stack == "undo" else func.min
    query = select(pick(history.c.id)).where(history.c.stack == _STACKS[stack])
    return connection.execute(query).scalar()
