"""How long a symptom or a disease has lasted."""

from bingli.annotation.roles import Role
from bingli.core.extraction.note import Entity, Note
from bingli.core.extraction.stages.dates.expressions import PATTERNS, amount_of_time, written


def add_durations(note: Note) -> None:
    """In 咳嗽、咳痰3天 the whole list has lasted 3 days."""
    complaints = [
        entity
        for entity in note.entities
        if entity.role in (Role.SYMPTOM, Role.DISEASE, Role.SIGN) and entity.assertion != "absent"
    ]
    following: Entity | None = None
    for entity in reversed(complaints):
        _add_own(note, entity)
        if following and "duration" in following.attributes and _is_listed(note, entity, following):
            place = following.evidence.get("duration", (following.start, following.end))
            entity.add_detail("duration", following.attributes["duration"], *place)
        following = entity


def _add_own(note: Note, entity: Entity) -> None:
    text = note.folded
    gap = PATTERNS.to_duration.match(text, entity.end, entity.end + 12)
    found = PATTERNS.amount.match(text, gap.end() if gap else entity.end)
    if found and (PATTERNS.not_a_duration.match(text, found.end()) or "孕" in entity.text):
        return
    if not found and text.startswith(("病史", "史"), entity.end):
        before = PATTERNS.duration_before.search(text, max(entity.start - 10, 0), entity.start)
        found = before and PATTERNS.amount.search(text, *before.span())
    if found and (duration := written(amount_of_time(found))):
        entity.add_detail("duration", duration, *found.span())


def _is_listed(note: Note, entity: Entity, following: Entity) -> bool:
    gap = note.folded[entity.end : min(following.start, entity.end + 20)]
    # 高血压，咳嗽3天 is no list, though 咳嗽，咳痰3天 is.
    if "," in gap and not (entity.role is following.role is Role.SYMPTOM and gap == ","):
        return False
    is_later = following.evidence.get("duration", (0, 0))[0] >= following.end
    return is_later and bool(PATTERNS.joins_complaints.fullmatch(gap))
