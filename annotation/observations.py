"""A value that the pipeline read from a note, and that is not an entity."""

from collections.abc import Mapping
from dataclasses import MISSING, field, fields
from typing import Any

from bingli.annotation.values import fast_value


@fast_value
class Observation:
    """A laboratory value, a tumour's stage or a habit, with the range of text that states it.

    血红蛋白 96g/L gives `Observation("measurement", "血红蛋白", 0, 10, 96.0, "g/L")`.
    """

    kind: str
    """The stage that read it: "measurement", "tumour" or "habit"."""
    name: str
    start: int
    end: int
    value: float | str = ""
    unit: str = ""
    second: float | None = None
    """The diastolic pressure, or the other end of a range."""
    sign: str = ""
    """<, >, ≤ or ≥, for a value beyond what the test can measure."""
    assertion: str = "present"
    date: str = ""
    """2019-03-06, 2019-03 or 2019, if the note dates it."""
    doubt: str = ""
    """Why it is uncertain, as a key of `doubts.REASONS`."""
    attributes: Mapping[str, str] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults. `Observation(**that)` reads them back."""
        return {
            name: value
            for name, default in _DEFAULTS.items()
            if (value := getattr(self, name)) != default
        }


_DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Observation)}
_DEFAULTS["attributes"] = {}
REQUIRED_KEYS = {name for name, default in _DEFAULTS.items() if default is MISSING}
