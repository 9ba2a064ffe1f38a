"""A paragraph for a paper's methods, which states only what was done and measured."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from bingli.annotation.language import _
from bingli.core.models.loading import model_label
from bingli.core.study.sampling import sample_reports
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import ValueSource, ValueType


def methods_paragraph(table: StudyTable) -> str:
    """Write the methods paragraph, in the current language."""
    paragraph, *rest = _sentences(table)
    for sentence in rest:
        paragraph = _("{first} {second}", first=paragraph, second=sentence)
    return paragraph


def _sentences(table: StudyTable) -> Iterator[str]:
    notes, study = table.index.notes, table.study
    unit = _("visits") if study.by_visit else _("patients")
    models = dict.fromkeys(note.record.model for note in notes)
    yield _(
        "We extracted {variables} variables from {notes} clinical texts of {rows} {unit} with "
        "Bingli {version}, which ran offline.",
        variables=len(table.variables),
        notes=len(notes),
        rows=len(table.rows),
        unit=unit,
        version=version("bingli"),
    )
    yield from _sources(table)
    yield _(
        "Entities came from: {models}. Rules then read whether each was present, denied or "
        "suspected, and read values and dates. The codebook defines every variable.",
        models=", ".join(model_label(model) if model else _("Labels") for model in models),
    )
    if any(variable.type is ValueType.YES_NO for variable in table.variables):
        yield _(
            "Yes/no variables were coded as present, suspected, denied or not mentioned. A history "
            "counted as present unless the codebook says otherwise. Not mentioned was not taken "
            "to mean absent."
        )
    if study.criteria:
        yield _(
            "After the criteria ({criteria}), {count} {unit} remained.",
            criteria="; ".join(each.description for each in study.criteria),
            count=len(table.included),
            unit=unit,
        )
    if any(step.missing for step in table.flow):
        yield _(
            "Those who lacked a value for a criterion were removed by an inclusion criterion, and "
            "kept by an exclusion criterion."
        )
    if undecided := table.rows.undecided_conflicts:
        yield _(
            "Unresolved conflicts between numbers and identities ({count}) were counted as "
            "different people.",
            count=undecided,
        )
    yield _review(table)
    reports = list(sample_reports(table))
    yield from reports
    if reports:
        yield _(
            "These figures are for the automatic values before correction, in the table as it was "
            "at the draw. The intervals combine the Wilson limits of each group, and apply to its "
            "unread cells."
        )
    else:
        yield _("Accuracy was not measured on a sample of these records.")


def _sources(table: StudyTable) -> Iterator[str]:
    columns = dict.fromkeys(filter(None, (note.record.source.column for note in table.index.notes)))
    if len(columns) > 1:
        yield _(
            "Each filled cell of these columns counted as one text: {columns}.",
            columns=", ".join(columns),
        )
    sources = Counter(variable.source for variable in table.variables)
    if sources[ValueSource.COLUMN] or sources[ValueSource.FORMULA]:
        yield _(
            "Of the variables, {copied} came from the export's own columns and {computed} from "
            "formulas.",
            copied=sources[ValueSource.COLUMN],
            computed=sources[ValueSource.FORMULA],
        )


def _review(table: StudyTable) -> str:
    included = set(table.included)
    reviewed = changed = flagged = 0
    for variable in table.variables:
        column = table.columns[variable.name]
        flagged += len(column.flagged_rows & included)
        for row in included & column.answers.keys():
            if column.cell(row).corrected:
                reviewed += 1
                if column.cell(row).value != column.automatic(row).value:
                    changed += 1
    total = len(included) * len(table.variables)
    if not reviewed:
        return _(
            "None of the {total} cells was reviewed by a person, and {flagged} remained flagged as "
            "uncertain.",
            total=total,
            flagged=flagged,
        )
    return _(
        "Of the {total} cells, a person reviewed {reviewed} and changed {changed}, and {flagged} "
        "remained flagged as uncertain.",
        total=total,
        reviewed=reviewed,
        changed=changed,
        flagged=flagged,
    )
