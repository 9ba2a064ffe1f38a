"""Regimens, and the drugs that each stands for."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from bingli.annotation.roles import Role
from bingli.annotation.spans import Span
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stages.assertions import assertion_at
from bingli.core.terminology.drugs import PATTERNS, Regimen, generic_name, generic_names, regimens

_SHORTEST_TO_MISSPELL = 5


def find_regimens(note: Note, drugs: Sequence[Entity]) -> Iterator[tuple[Entity, bool]]:
    """Each regimen as an entity, and whether the note has that entity. If not, one is made."""
    treatments = [each for each in note.entities if each.role in (Role.TREATMENT, Role.DRUG)]
    starts, drug_starts = [each.start for each in treatments], [each.start for each in drugs]
    for regimen, start, end in _mentions(note.folded):
        index = bisect_right(starts, start)
        entity = treatments[index - 1] if index else None
        is_marked = entity is not None and entity.end >= end and "drugs" not in entity.attributes
        if entity is None or not is_marked:
            entity = unmarked(note, start, end, Role.TREATMENT)
        # As a drug's name, DOX or CAP has been taken for one drug.
        if not entity.code:
            entity.name = "" if regimen.name == entity.text else regimen.name
        if note.folded[start:end] not in regimens():
            entity.doubt = entity.doubt or "spelling"
        first = bisect_left(drug_starts, end)
        named, named_end = _named_drugs(note.folded, end, drugs[first : first + 12])
        if members := _members(regimen, named):
            entity.add_detail("drugs", "；".join(members), start, named_end if named else end)
        yield entity, is_marked


def unmarked(note: Note, start: int, end: int, role: Role) -> Entity:
    """An entity for words that the model did not mark. It is not added to the note's."""
    entity = Entity(Span(start, end, "", type_role=role), note.text)
    entity.assertion, entity.cue, entity.doubt = assertion_at(note, start, end, role)
    return entity


def _mentions(text: str) -> Iterator[tuple[Regimen, int, int]]:
    for word in PATTERNS.word.finditer(text):
        start = word.start()
        for piece in [word[0]] if word[0] in regimens() else word[0].split("/"):
            name = piece
            if name not in regimens() and PATTERNS.cycle_word.match(text, start + len(piece)):
                # The name runs into the number of cycles, as in XELOX6周期 and FOLFOX412周期.
                name = next((piece[:-n] for n in (1, 2) if piece[:-n] in regimens()), name)
            if name not in regimens() and (numbered := PATTERNS.numbered_name.fullmatch(name)):
                name = numbered[1]
            if name in regimens() and _is_regimen(text, name, start, start + len(name)):
                yield regimens()[name], start, start + len(name)
            elif PATTERNS.long_name.match(text, start) and (meant := _misspelt(name)):
                yield meant, start, start + len(name)
            start += len(piece) + 1


@lru_cache(maxsize=1024)
def _misspelt(word: str) -> Regimen | None:
    """The regimen that a typo such as FOLFIRY means, if all similar names have the same drugs."""
    if word in regimens() or word in generic_names():
        return None
    near = [
        regimen
        for name, regimen in regimens().items()
        if len(name) >= _SHORTEST_TO_MISSPELL
        and (OSA.distance(word, name) == 1 or sorted(word) == sorted(name))
    ]
    return near[0] if len({each.meanings for each in near}) == 1 else None


def _is_regimen(text: str, name: str, start: int, end: int) -> bool:
    if PATTERNS.plain_regimen.fullmatch(name):
        return not PATTERNS.is_a_marker.match(text, end)
    return bool(
        PATTERNS.regimen_after.match(text, end)
        or PATTERNS.regimen_before.search(text, max(start - 5, 0), start)
    )


def _named_drugs(text: str, end: int, later: Sequence[Entity]) -> tuple[list[str], int]:
    """The drugs that the note lists for the regimen, as in TP方案(紫杉醇+奈达铂), and their end."""
    names: list[str] = []
    for drug in later:
        gap = PATTERNS.to_next_drug if names else PATTERNS.to_drugs
        if drug.start < end or not gap.fullmatch(text, end, drug.start):
            break
        if names and PATTERNS.other_drugs.search(text, end, drug.start):
            break
        names.append(generic_name(drug.text) or drug.name or drug.text)
        end = drug.end
    return list(dict.fromkeys(names)), end


def _members(regimen: Regimen, named: list[str]) -> Sequence[str]:
    """The regimen's drugs. A full list in the note wins, as hospitals substitute similar drugs."""
    if len(regimen.meanings) > 1:
        return named
    usual = regimen.meanings[0]
    is_full_list = len(named) >= len(usual) and set(named) & set(usual)
    return named if is_full_list else usual
