"""Splits a project's finished records by patient into train, dev and test, and stores the split."""

from collections import Counter, defaultdict
from hashlib import sha256

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.runtime.progress import Progress
from bingli.core.store.parts import Part
from bingli.core.store.project import Project
from bingli.core.store.values import Entry, Status

SHARES = {Part.TRAIN: 0.6, Part.DEV: 0.2, Part.TEST: 0.2}


def split(project: Project, progress: Progress) -> dict[Part, list[Entry]]:
    """The finished records of each part.

    A patient who has a part keeps it, and their new records follow. Each new patient goes, in a
    fixed random order, to the part that is furthest short of its share, and that is stored.
    """
    stored = project.parts.read()
    ids = sorted({*stored, *project.members(project.gold, [Status.DONE])})
    entries = list(
        progress.each(_("Reading records"), project.entries(project.gold, ids), len(ids))
    )
    part_of_patient = {e.record.owner: stored[e.id] for e in entries if e.id in stored}
    new_patients: defaultdict[str, list[Entry]] = defaultdict(list)
    parts = dict(stored)
    for entry in entries:
        if part := part_of_patient.get(entry.record.owner):
            parts.setdefault(entry.id, part)
        else:
            new_patients[entry.record.owner].append(entry)
    sizes = Counter(parts.values())
    for patient in sorted(new_patients, key=lambda patient: sha256(patient.encode()).digest()):
        part = min(Part, key=lambda part: sizes[part] / SHARES[part])
        parts |= {entry.id: part for entry in new_patients[patient]}
        sizes[part] += len(new_patients[patient])
    if len(+sizes) < len(Part):
        raise Problem(_("A split needs finished records of at least three patients."))
    project.parts.add({id_: part for id_, part in parts.items() if id_ not in stored})
    finished = [entry for entry in entries if entry.status == Status.DONE]
    return {part: [entry for entry in finished if parts[entry.id] is part] for part in Part}
