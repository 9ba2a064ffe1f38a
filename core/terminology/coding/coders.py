"""A coder for each kind of list, each made only when it is first needed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bingli.annotation.roles import usual_role
from bingli.core.terminology.coding.span_codes import SpanCodes, list_for
from bingli.core.terminology.coding.values import Confirmed, ListKind, wording_key
from bingli.core.terminology.names import Term

if TYPE_CHECKING:
    from bingli.core.terminology.coding.coder import Coder


def _kind_of(term: Term) -> ListKind | None:
    """The term's kind of list, from its type in the dictionary or else from its code's shape."""
    return list_for(usual_role(term.type)) if term.type else ListKind.of_code(term.code)


class Coders:
    """Codes wordings against the coded terms of the user's dictionary.

    A project's subclass adds the project's own lists, and its confirmed codings.
    """

    version = ""
    """It changes when stored codes become outdated, except through the dictionary."""

    def __init__(self, dictionary: Sequence[Term] = ()) -> None:
        self._dictionary: dict[ListKind, list[Term]] = {}
        for term in dictionary:
            if term.code and (kind := _kind_of(term)):
                self._dictionary.setdefault(kind, []).append(term)
        self.kinds = set(self._dictionary)
        """The kinds that have a list."""
        self._coders: dict[ListKind, Coder] = {}
        self._decisions: dict[ListKind, dict[str, Confirmed]] = {}
        self._results: dict[tuple[ListKind, str], SpanCodes] = {}

    def terms(self, kind: ListKind) -> Sequence[Term]:
        return self._dictionary.get(kind, ())

    def confirmed(self, kind: ListKind) -> Sequence[Confirmed]:
        return ()

    def _new_coder(self, kind: ListKind) -> "Coder":
        # These load NumPy, which a pipeline with no code list does not need.
        from bingli.core.terminology.coding.code_list import CodeList
        from bingli.core.terminology.coding.coder import Coder

        return Coder(CodeList(self.terms(kind), kind))

    def coder(self, kind: ListKind) -> "Coder":
        if kind not in self._coders:
            self._coders[kind] = self._new_coder(kind)
        return self._coders[kind]

    def decision(self, kind: ListKind, wording: str) -> Confirmed | None:
        """What a person has decided for this wording, if anything."""
        if kind not in self._decisions:
            decided = (each for each in self.confirmed(kind) if not each.disputed)
            self._decisions[kind] = {wording_key(each.text): each for each in decided}
        return self._decisions[kind].get(wording_key(wording))

    def span_codes(self, kind: ListKind, wording: str) -> SpanCodes:
        if (kind, wording) not in self._results:
            decision = self.decision(kind, wording)
            answers = decision.matches if decision else self.coder(kind).code(wording).answers
            self._results[kind, wording] = SpanCodes.of(kind, wording, answers)
        return self._results[kind, wording]
