"""The titles and values that users see for the attributes that the rules read."""

from collections.abc import Mapping

from bingli.annotation.language import N_, _
from bingli.annotation.observations import Observation

TITLES = {
    "site": N_("Site"),
    "side": N_("Side"),
    "size": N_("Lesion size"),
    "duration": N_("Duration"),
    "procedure": N_("Kind of procedure"),
    "dose": N_("Dose"),
    "frequency": N_("Frequency"),
    "route": N_("Route"),
    "cycles": N_("Cycles"),
    "stopped": N_("Stopped taking"),
    "drugs": N_("Drugs of the regimen"),
    "date": N_("Date"),
    "until": N_("Until"),
    "dates": N_("All dates"),
    "ago": N_("How long ago"),
}
"""The title of each attribute that `extract` fills, in the order in which they are shown."""

_CODING_KEYS = ("proposed_code", "proposed_name", "whole_item")
"""Attributes that the coding stage keeps for itself, and shows in its own way."""

_VALUES = {
    ("side", "left"): N_("left side"),
    ("side", "right"): N_("right side"),
    ("side", "both"): N_("both sides"),
    ("stopped", "yes"): N_("stopped"),
    ("procedure", "operation"): N_("operation"),
    ("procedure", "biopsy"): N_("biopsy"),
    ("procedure", "endoscopy"): N_("endoscopy"),
    ("procedure", "intervention"): N_("intervention"),
}


def detail_title(key: str) -> str:
    """The attribute's translated title. A user's own attribute is shown under its name."""
    return _(TITLES[key]) if key in TITLES else key


def detail_value(key: str, attributes: Mapping[str, str]) -> str:
    value = attributes.get(key, "")
    return _(_VALUES[key, value]) if (key, value) in _VALUES else value


def in_order(keys: Mapping[str, object]) -> list[str]:
    """The attributes to show: those that the rules read, and then any others."""
    others = (key for key in keys if key not in TITLES and key not in _CODING_KEYS)
    return [*(key for key in TITLES if key in keys), *others]


def observed_value(observation: Observation) -> str:
    """The value in one piece of text: <0.01 ng/ml, 135/85 mmHg, pT3, or a regimen's drugs."""
    value, attributes = observation.value, observation.attributes
    if isinstance(value, str):
        if observation.name == "T分期":
            return f"{attributes.get('prefix', '')}T{value}"
        if observation.name in ("N分期", "M分期"):
            return observation.name[0] + value
        return value or attributes.get("drugs") or attributes.get("allergen", "")
    number = f"{observation.sign}{value:.10g}"
    if observation.second is not None:
        joint = "–" if "range" in attributes else "/"
        number += f"{joint}{observation.second:.10g}"
    return f"{number} {observation.unit}".strip()
