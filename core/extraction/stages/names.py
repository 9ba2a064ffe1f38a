"""The stage that gives entities their standard names."""

import re
from collections.abc import Sequence
from hashlib import sha256

from bingli.annotation.roles import Role
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stage import Stage
from bingli.core.terminology.diagnoses import PATTERNS
from bingli.core.terminology.names import Names, Term
from bingli.core.terminology.rules import rules

_REACH = 300


class StandardNames(Stage):
    """Looks each entity's whole text up among the user's terms and the built-in synonyms.

    心梗 gets the name 心肌梗死, and the user's code for that name if there is one.
    """

    name = "names"
    data_files = ("rules/synonyms.toml", "rules/diagnoses.toml", "terms/brands.toml")

    def __init__(self, terms: Sequence[Term] = ()) -> None:
        self._names = Names(terms)
        self._terms_digest = sha256(
            repr([(t.name, t.code, *t.synonyms) for t in terms]).encode()
        ).hexdigest()[:6]

    @property
    def version(self) -> str:
        return f"{super().version}.{self._terms_digest}"

    def read(self, note: Note) -> None:
        for entity in note.entities:
            term = self._names.standard(entity.text, entity.role)
            if term.name != entity.text:
                entity.name = term.name
            entity.code = term.code or entity.code
            if entity.role in (Role.DISEASE, Role.DRUG) and _may_mean_another(note, entity):
                entity.doubt = entity.doubt or "wording"


def _may_mean_another(note: Note, entity: Entity) -> bool:
    """Whether the note suggests another meaning of an abbreviation, as 皮肌炎 does for DM."""
    others = rules("diagnoses")["other_meanings"]
    words = PATTERNS.latin_word.findall(note.folded, entity.start, entity.end)
    near = note.folded[max(entity.start - _REACH, 0) : entity.end + _REACH]
    return any(re.search(others[word], near) for word in words if word in others)
