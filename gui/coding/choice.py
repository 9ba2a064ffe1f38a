"""The state of choosing codes for one wording, without widgets."""

from collections.abc import Sequence
from dataclasses import replace

from bingli.core.terminology.coding.coder import Coder
from bingli.core.terminology.names import Term


def _without_synonyms(term: Term) -> Term:
    """Remove the term's synonyms and type, so that it can be compared with a stored decision."""
    return replace(term, synonyms=(), type="")


class Choice:
    """The terms on offer for a wording, which of them are ticked, and which is highlighted."""

    def __init__(self, coder: Coder, wording: str, decided: Sequence[Term] | None = None) -> None:
        """The ticks start on the `decided` terms or, if there are none yet, on the proposal."""
        self._coder, self.wording = coder, wording
        coding = coder.code(wording)
        given = [match.term for match in coding.answers] if decided is None else decided
        self.ticked = list(map(_without_synonyms, given))
        self.scores = {_without_synonyms(match.term): match.score for match in coding.candidates}
        self._candidates = list(dict.fromkeys([*self.ticked, *self.scores]))
        self._by_hand = False
        self.listed = self._candidates
        self.highlighted: Term | None = None

    def search(self, text: str) -> None:
        """List the terms with this code or these words, and then those that mean the same."""
        self.listed, self.highlighted = self._candidates, None
        if text.strip():
            similar = (m.term for m in self._coder.code(text).candidates if m.score > 0.3)
            found = [*self._coder.codes.search(text), *similar]
            self.listed = list(dict.fromkeys(map(_without_synonyms, found)))
            self.highlighted = next(iter(self.listed), None)

    def toggle(self, term: Term) -> None:
        self._by_hand = True
        if term in self.ticked:
            self.ticked.remove(term)
        else:
            self.ticked.append(term)

    @property
    def is_untouched(self) -> bool:
        return not self._by_hand and self.highlighted in (None, *self.ticked[:1])

    @property
    def chosen(self) -> list[Term]:
        """What Enter accepts: the ticked terms, unless the user has only moved to another."""
        if not self.listed and not self._by_hand:
            return []
        if self.highlighted and self.highlighted not in self.ticked and not self._by_hand:
            return [self.highlighted]
        return self.ticked
