"""The fields of one variable's definition. Only those that its source uses are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QIntValidator
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from bingli.annotation.formats.lists import words
from bingli.annotation.language import N_, _
from bingli.core.study.definitions import TITLES, field_text
from bingli.core.study.draft import used_fields, value_names, with_source
from bingli.core.study.table import StudyTable
from bingli.core.study.variables import (
    DAILY_DOSE,
    LIST_FIELDS,
    PICK_NAMES,
    SOURCE_NAMES,
    TYPE_GROUP_NAMES,
    TYPE_NAMES,
    Pick,
    ValueSource,
    ValueType,
    Variable,
)
from bingli.gui.widgets.basics import column, group, label, row

_DETAILS = {
    "dose": N_("Dose"),
    DAILY_DOSE: N_("Daily dose"),
    "frequency": N_("How often"),
    "route": N_("Route"),
    "cycles": N_("Cycles"),
    "stopped": N_("Stopped"),
    "site": N_("Body site"),
    "side": N_("Side"),
    "size": N_("Size"),
    "duration": N_("Duration"),
    "date": N_("Date"),
}
_VALUE_PARTS = {"": N_("Value"), "second": N_("Second value"), "prefix": N_("Prefix of the stage")}
_EXAMPLES = {
    "contains": N_("Such as 胃*癌、贲门*癌"),
    "sites": N_("Such as 肝. Empty means anywhere"),
    "codes": N_("Such as I20-I25"),
    "unit": N_("Empty means the usual one"),
    "only": N_("Such as procedure=operation"),
    "prefer": N_("Such as specimen=resection"),
    "formula": N_("Such as [体重] / ([身高] / 100) ^ 2, or days([入院日期], [首次手术日期])"),
}
_RARE = ("sites", "codes", "only", "prefer", "hints", "short_name")


def _choice(names: Mapping[Any, str]) -> QComboBox:
    box = QComboBox()
    for value, title in names.items():
        box.addItem(_(title), str(value))
    return box


class VariableForm(QWidget):
    """Shows a variable, and gives it back as it has been edited."""

    edited = Signal(object)

    def __init__(self, table: StudyTable) -> None:
        super().__init__()
        self._table, self._variable = table, Variable("")
        texts = ("name", "contains", "excludes", "unit", "formula", *_RARE)
        self.lines = {field: QLineEdit() for field in texts}
        for field, example in _EXAMPLES.items():
            self.lines[field].setPlaceholderText(_(example))
        self.source, self.type = _choice(SOURCE_NAMES), _choice(TYPE_NAMES)
        self.pick, self.type_group = _choice(PICK_NAMES), _choice(TYPE_GROUP_NAMES)
        self.known_names, self.attribute, self.index_date = QComboBox(), QComboBox(), QComboBox()
        self.history = QCheckBox(_("A mention as history (既往, …史) counts as yes"))
        self.first_day, self.last_day = QLineEdit(), QLineEdit()
        self.more = QCheckBox(_("More options"))
        self._form = QFormLayout()
        self._rows: dict[str, QWidget] = {}
        self._build()
        for line in (*self.lines.values(), self.first_day, self.last_day):
            line.textEdited.connect(self._read)
        for box in (self.type, self.pick, self.type_group, self.attribute, self.index_date):
            box.activated.connect(self._read)
        self.history.clicked.connect(self._read)
        self.source.activated.connect(self._source_chosen)
        self.known_names.activated.connect(self._name_chosen)
        self.more.toggled.connect(self._show_rows)

    def _build(self) -> None:
        for day, example in ((self.first_day, "-30"), (self.last_day, "0")):
            day.setValidator(QIntValidator(-99_999, 99_999, day))
            day.setPlaceholderText(_("no limit"))
            day.setToolTip(
                _("Days before the index date are negative, such as {day}.", day=example)
            )
        window = row(self.first_day, label(_("to")), self.last_day, label(_("days from it")))
        fields: dict[str, QWidget] = {
            "name": self.lines["name"],
            "source": self.source,
            "formula": self.lines["formula"],
            "contains": group(row((self.lines["contains"], 1), self.known_names)),
            "excludes": self.lines["excludes"],
            "type_group": self.type_group,
            "attribute": self.attribute,
            "type": self.type,
            "unit": self.lines["unit"],
            "pick": self.pick,
            "index_date": self.index_date,
            "first_day": group(window),
            "history": self.history,
            **{field: self.lines[field] for field in _RARE},
        }
        titles = TITLES | {"name": N_("Name"), "history": "", "first_day": N_("Time window")}
        for field, widget in fields.items():
            self._form.addRow(_(titles[field]) if titles[field] else "", widget)
        self._form.setVerticalSpacing(4)
        self._rows = fields
        self._hint = label(
            _("A word also stands for its synonyms. * is any characters, and =词 is exactly 词."),
            "muted",
            wrap=True,
        )
        self.setLayout(column(self._form, self.more, self._hint, None))

    def show_variable(self, variable: Variable, date_names: Sequence[str] | None = None) -> None:
        self._variable = variable
        for field, line in self.lines.items():
            line.setText(field_text(variable, field))
            line.setCursorPosition(0)
        self.first_day.setText(field_text(variable, "first_day"))
        self.last_day.setText(field_text(variable, "last_day"))
        self.history.setChecked(variable.history)
        if date_names is not None:
            self.index_date.clear()
            self.index_date.addItem(_("None"), "")
            for name in date_names:
                if name != variable.name:
                    self.index_date.addItem(name, name)
        self.attribute.clear()
        parts = _VALUE_PARTS if variable.source is ValueSource.MEASUREMENT else _DETAILS
        for key, title in parts.items():
            self.attribute.addItem(_(title), key)
        if variable.attribute not in parts:
            self.attribute.addItem(variable.attribute, variable.attribute)
        self.known_names.clear()
        self.known_names.addItems([_("Choose…"), *value_names(self._table, variable.source)])
        for field in ("source", "type", "pick", "type_group", "attribute", "index_date"):
            box: QComboBox = getattr(self, field)
            box.setCurrentIndex(box.findData(str(getattr(variable, field))))
        self._show_rows()

    def show_group(self, type_group: str) -> None:
        """Change this field alone, so that the cursor stays where the user is typing."""
        self._variable = replace(self._variable, type_group=type_group)
        self.type_group.setCurrentIndex(self.type_group.findData(type_group))

    def _show_rows(self) -> None:
        variable = self._variable
        used = used_fields(variable)
        for field, widget in self._rows.items():
            is_folded = field in _RARE and not self.more.isChecked()
            is_set = field not in ("short_name", "hints") and bool(getattr(variable, field))
            self._form.setRowVisible(widget, field in used and (is_set or not is_folded))
        self.known_names.setVisible(
            variable.source in (ValueSource.MEASUREMENT, ValueSource.COLUMN)
        )
        self._hint.setVisible("excludes" in used)

    def _read(self) -> None:
        given: dict[str, Any] = {field: line.text().strip() for field, line in self.lines.items()}
        for field in LIST_FIELDS:
            given[field] = words(given[field])
        index_date = self.index_date.currentData() or ""
        for field, line in (("first_day", self.first_day), ("last_day", self.last_day)):
            day, is_number = line.locale().toInt(line.text())
            given[field] = day if is_number and index_date else None
        self._variable = replace(
            self._variable,
            type=ValueType(self.type.currentData()),
            pick=Pick(self.pick.currentData()),
            type_group=self.type_group.currentData(),
            attribute=self.attribute.currentData(),
            index_date=index_date,
            history=self.history.isChecked(),
            **given,
        )
        self._show_rows()
        self.edited.emit(self._variable)

    def _source_chosen(self) -> None:
        self.show_variable(with_source(self._variable, ValueSource(self.source.currentData())))
        self.edited.emit(self._variable)

    def _name_chosen(self, index: int) -> None:
        if index:
            self.lines["contains"].setText(self.known_names.currentText())
            self.known_names.setCurrentIndex(0)
            self._read()
