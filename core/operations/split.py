"""The finished corpus, split by patient."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bingli.annotation.formats.outputs import FORMATS
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.core.analysis.parts import split
from bingli.core.operations.export import export
from bingli.core.privacy.gate import ExportPrivacy, project_gate
from bingli.core.reports.sheets import Column, workbook
from bingli.core.reports.xlsx import Row
from bingli.core.runtime.files import replacing
from bingli.core.runtime.progress import Progress
from bingli.core.store.project import Project
from bingli.core.store.values import Status

STATISTICS = "statistics.xlsx"


def export_split(
    project: Project, folder: Path, to: str, privacy: ExportPrivacy, progress: Progress
) -> None:
    parts = split(project, progress)
    if not all(parts.values()):
        raise Problem(_("A split needs finished records of at least three patients."))
    paths = {name: folder / f"{name}{FORMATS[to].suffix}" for name in parts}
    if taken := [path for path in (*paths.values(), folder / STATISTICS) if path.exists()]:
        raise Problem(_("{path} exists already. Choose another folder.", path=taken[0]))
    gate = project_gate(project, project.members(project.gold, [Status.DONE]), privacy, progress)
    for name, entries in parts.items():
        records = gate.entries(progress.each(name, entries, len(entries)))
        export(records, paths[name], to, progress=progress)
    groups = {str(name): [entry.record for entry in part] for name, part in parts.items()}
    groups[_("All")] = [record for records in groups.values() for record in records]
    with replacing(folder / STATISTICS) as file, workbook(file) as book:
        rows = _statistics(list(groups.values()), project.schema())
        book.table(_("Statistics"), [*map(Column, [_("Count"), *groups])], lambda: rows)


def _statistics(groups: Sequence[Sequence[Record]], schema: Schema) -> list[Row]:
    types = [Counter(s.type for record in group for s in record.spans or ()) for group in groups]
    rows: list[Row] = [
        [_("Patients"), *(len({record.owner for record in group}) for group in groups)],
        [_("Records"), *map(len, groups)],
        [_("Characters"), *(sum(len(record.text) for record in group) for group in groups)],
        [_("Entities"), *(counts.total() for counts in types)],
    ]
    for kind in schema.types:
        rows.append([kind.label, *(counts[kind.name] for counts in types)])
    return rows
