"""Tables of what the rules read. Picking a row marks the words that it was read from."""

from collections.abc import Sequence

from bingli.annotation.details import detail_title, detail_value, in_order, observed_value
from bingli.annotation.doubts import doubt_reason
from bingli.annotation.language import _
from bingli.annotation.observations import Observation
from bingli.annotation.spans import ASSERTION_NAMES
from bingli.gui.widgets.tables import TableView
from bingli.gui.widgets.text_view import TextView

_MOST_ROWS_IN_SIGHT = 7


class _EvidenceTable(TableView):
    """A table whose rows each have a range of the note."""

    def __init__(self, view: TextView, stretch: int | None) -> None:
        super().__init__(stretch)
        self._view = view
        self._ranges: Sequence[tuple[int, int] | None] = ()
        self._is_marking = False
        self.selectionModel().selectionChanged.connect(self._mark)

    def _mark(self) -> None:
        chosen = self.selectionModel().selectedRows()
        if chosen and (evidence := self._ranges[chosen[0].row()]):
            self._is_marking = True
            self._view.select(*evidence)
            self._is_marking = False


class DetailTable(_EvidenceTable):
    """The details of the entity that is picked. It is hidden while there are none."""

    def __init__(self, view: TextView) -> None:
        super().__init__(view, stretch=2)
        self.setAccessibleName(_("Details"))
        self.hide()
        view.picked.connect(self._follow)

    def _follow(self) -> None:
        # Selecting a detail's words unpicks its entity, but the table must keep showing it.
        if self._is_marking:
            return
        span, text = self._view.current, self._view.text
        rows: list[tuple[str, str, tuple[int, int] | None]] = []
        if span:
            named = ((_("Standard name"), span.name), (_("Code"), span.code))
            rows += [(title, value, (span.start, span.end)) for title, value in named if value]
            rows += [
                (detail_title(key), detail_value(key, span.attributes), span.evidence.get(key))
                for key in in_order(span.attributes)
            ]
            if span.doubt:
                rows.append((_("Uncertain"), doubt_reason(span.doubt), None))
        self._ranges = [place for _title, _value, place in rows]
        self.fill(
            [_("Detail"), _("Value"), _("As written")],
            [[title, value, text[slice(*place)] if place else ""] for title, value, place in rows],
        )
        lines = min(len(rows), _MOST_ROWS_IN_SIGHT) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(lines + self.horizontalHeader().sizeHint().height() + 4)
        self.setVisible(bool(rows))


class ValueTable(_EvidenceTable):
    """A note's values that belong to no entity: measurements, stages, regimens and habits."""

    def __init__(self, view: TextView) -> None:
        super().__init__(view, stretch=None)
        self.horizontalHeader().setStretchLastSection(True)

    def show_values(self, values: Sequence[Observation]) -> None:
        self._ranges = [(each.start, each.end) for each in values]
        columns = {
            _("Name"): [each.name for each in values],
            _("Value"): [observed_value(each) for each in values],
        }
        optional = {
            _("Assertion"): [_(ASSERTION_NAMES[each.assertion]) for each in values],
            detail_title("date"): [each.date for each in values],
            _("Uncertain"): [doubt_reason(each.doubt) for each in values],
        }
        columns |= {title: cells for title, cells in optional.items() if any(cells)}
        self.fill(list(columns), list(zip(*columns.values(), strict=True)))
