"""A study: all that a person has decided about one table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from bingli.annotation.formats.layout import Layout
from bingli.annotation.language import N_
from bingli.core.study.corrections import Correction
from bingli.core.study.criteria import Criterion
from bingli.core.study.variables import Variable, renamed_in_formula
from bingli.core.terminology.names import Term


class Sheet(StrEnum):
    """The sheets of a study's workbook, in their order."""

    FINDINGS = "findings"
    CODEBOOK = "codebook"
    FLOW = "flow"
    TABLE1 = "table1"
    METHODS = "methods"
    CORRECTIONS = "corrections"
    TIMELINE = "timeline"
    MEASUREMENTS = "measurements"
    MEDICATIONS = "medications"
    ENTITIES = "entities"
    RECORDS = "records"
    SUMMARY = "summary"


SHEET_NAMES = {
    Sheet.FINDINGS: N_("Findings"),
    Sheet.CODEBOOK: N_("Codebook"),
    Sheet.FLOW: N_("Flow"),
    Sheet.TABLE1: N_("Table 1"),
    Sheet.METHODS: N_("Methods"),
    Sheet.CORRECTIONS: N_("Corrections"),
    Sheet.TIMELINE: N_("Timeline"),
    Sheet.MEASUREMENTS: N_("Measurements"),
    Sheet.MEDICATIONS: N_("Medications"),
    Sheet.ENTITIES: N_("Entities"),
    Sheet.RECORDS: N_("Records"),
    Sheet.SUMMARY: N_("Summary"),
}


@dataclass(frozen=True)
class WorkbookChoices:
    """What a study's workbook holds. The defaults are those of the window and the commands."""

    sheets: tuple[Sheet, ...] = tuple(Sheet)
    short_names: bool = False
    """Whether the Findings sheet has column names that SPSS and R accept."""
    identifying_columns: bool = False
    """Whether to keep the columns of names, identity cards, telephones and addresses."""


@dataclass(frozen=True)
class Study:
    """The variables, criteria and corrections of one table. A command's study is never stored."""

    variables: tuple[Variable, ...] = ()
    """With none, the table proposes those that fit its notes."""
    criteria: tuple[Criterion, ...] = ()
    by_visit: bool = False
    group_by: str = ""
    """The variable by which Table 1 is divided."""
    same_person: Mapping[str, bool] = field(default_factory=dict)
    """The user's decision on each `IdentityConflict`, by its key."""
    name: str = ""
    layouts: tuple[Layout, ...] = ()
    """The columns that were chosen in its exports, to propose again for the next one."""
    corrections: tuple[Correction, ...] = ()
    """Oldest first."""
    terms: Sequence[Term] = ()
    """The user's dictionary, which all the studies of a project share."""
    workbook: WorkbookChoices = field(default_factory=WorkbookChoices)
    id: int = 0

    def design(self) -> dict[str, Any]:
        """The part of the study that is stored as one JSON value, and that undo restores."""
        return {
            "name": self.name,
            "variables": [variable.as_json() for variable in self.variables],
            "criteria": [[each.formula, each.excludes] for each in self.criteria],
            "by_visit": self.by_visit,
            "group_by": self.group_by,
            "same_person": dict(self.same_person),
            "layouts": [asdict(layout) for layout in self.layouts],
        }

    @classmethod
    def from_design(cls, stored: Mapping[str, Any]) -> "Study":
        variables = tuple(map(Variable.from_json, stored.get("variables", ())))
        criteria = tuple(Criterion(*each) for each in stored.get("criteria", ()))
        layouts = tuple(
            Layout(**each | {"text_columns": tuple(each["text_columns"])})
            for each in stored.get("layouts", ())
        )
        return cls(**{**stored, "variables": variables, "criteria": criteria, "layouts": layouts})

    def with_variables(self, variables: Sequence[Variable], renamed: Mapping[str, str]) -> "Study":
        """Replace the variables, and update references. `renamed` maps old names to new ones."""
        names = {variable.name for variable in variables}
        definitions = {variable.name: variable.definition for variable in variables}

        def bound(correction: Correction) -> Correction:
            """Give a correction that has no definition the present definition of its variable."""
            if correction.definition is None and correction.variable in definitions:
                return replace(correction, definition=definitions[correction.variable])
            return correction

        group_by = renamed.get(self.group_by, self.group_by)
        return replace(
            self,
            variables=tuple(variable.after_renaming(renamed) for variable in variables),
            criteria=tuple(
                replace(each, formula=renamed_in_formula(each.formula, renamed))
                for each in self.criteria
            ),
            group_by=group_by if group_by in names else "",
            corrections=tuple(bound(each).after_renaming(renamed) for each in self.corrections),
        )
