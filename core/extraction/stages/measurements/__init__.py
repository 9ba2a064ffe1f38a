"""The stage that reads laboratory values, vital signs and scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bingli.annotation.observations import Observation
from bingli.annotation.roles import Role
from bingli.core.extraction.note import Note
from bingli.core.extraction.stage import Stage
from bingli.core.extraction.stages.measurements.context import Context
from bingli.core.extraction.stages.measurements.names import PATTERNS
from bingli.core.extraction.stages.measurements.pairing import Reading, readings
from bingli.core.terminology.names import Names, Term
from bingli.core.terminology.units import convert, is_possible

KIND = "measurement"


class Measurements(Stage):
    """Reads each result with its test's standard name, its unit and its occasion.

    入院查体：BP 140/90mmHg gives the observation 血压, with the values 140 and 90, the unit mmHg
    and the context "admission". The names are those of `assets/terms/tests.toml` and any that a
    model marked. A value in a laboratory's unit is listed under whatever name stands before it.
    """

    name = "measurements"
    revision = 4
    data_files = (
        "rules/measurements.toml",
        "rules/sections.toml",
        "rules/synonyms.toml",
        "terms/tests.toml",
    )

    def __init__(self, terms: Sequence[Term] = ()) -> None:
        self._names = Names(terms)

    def read(self, note: Note) -> None:
        context, results = Context(note), readings(note)
        _doubt_their_order(note.folded, results)
        for reading in results:
            clause = context.clause(reading)
            if not context.is_result(reading, clause):
                continue
            details = {
                "context": context.occasion(reading, clause),
                "specimen": context.specimen(reading),
            }
            found = self._observation(note, reading, {k: v for k, v in details.items() if v})
            note.observations += _by_pressure(found, reading)

    def _observation(self, note: Note, reading: Reading, details: dict[str, str]) -> Observation:
        value, doubt = reading.value, reading.doubt
        name = note.text[reading.name.start : reading.name.end].strip(" :：")
        if specimen := details.get("specimen"):
            # Under a name of its own, it can never be taken for the blood test.
            name = name if specimen in name else f"{specimen} {name}"
        elif reading.test:
            name = reading.test.name
            doubt = doubt or _doubt_of_value(name, reading)
        elif not reading.name.tests:
            name = self._names.standard(name, Role.TEST).name
        if value.second is not None and not value.is_pressure_pair:
            details["range"] = "yes"
        return Observation(
            KIND,
            name,
            reading.start,
            value.end,
            value.number,
            value.unit,
            value.second,
            value.sign,
            doubt=doubt,
            attributes=details,
        )


def _doubt_their_order(text: str, results: Sequence[Reading]) -> None:
    """Flag each value that is written before the same test's value from before the treatment.

    In 现CEA 8ng/ml（术前320ng/ml）, 8 is flagged, since it is written first but came later.
    """
    if "前" not in text:
        return
    by_test: defaultdict[str, list[Reading]] = defaultdict(list)
    for reading in results:
        if reading.test:
            by_test[reading.test.name].append(reading)
    for same in by_test.values():
        starts = [each.value.start for each in same]
        early = [bool(PATTERNS.before_treatment.search(text, max(at - 20, 0), at)) for at in starts]
        for reading in same[: early.index(True)] if any(early) else ():
            reading.doubt = reading.doubt or "order"


def _doubt_of_value(name: str, reading: Reading) -> str:
    value = reading.value
    for number in (value.number, value.second):
        if number is None:
            continue
        standard = convert(name, number, value.unit)
        if standard is None:
            return "unit" if value.unit or is_possible(name, number) else "impossible"
        if not is_possible(name, standard):
            return "impossible"
    is_reversed = value.is_pressure_pair and value.number <= (value.second or 0)
    return "impossible" if is_reversed else ""


def _by_pressure(found: Observation, reading: Reading) -> Iterator[Observation]:
    """List 130-150/80-95 as two ranges, systolic and diastolic. Other values are not changed."""
    value = reading.value
    if not value.upper_pressures or value.second is None:
        yield found
        return
    lower = (value.number, value.second)
    for name, low, high in zip(("收缩压", "舒张压"), lower, value.upper_pressures, strict=True):
        if low == high:
            yield replace(found, name=name, value=low, second=None)
        else:
            details = {**found.attributes, "range": "yes"}
            yield replace(found, name=name, value=low, second=high, attributes=details)
