"""Why a reading is uncertain. Files and projects store the key, and people see the sentence."""

from bingli.annotation.language import N_, _

ACROSS_COMMA = "comma"
ORIGIN = "origin"

MODEL_READS = {
    "present": "model-present",
    "past": "model-present",
    "absent": "model-absent",
    "possible": "model-possible",
    "planned": "model-other",
    "family": "model-other",
}
"""The doubt of an entity whose assertion the model is sure of, and the rules read otherwise.

Assertions that fill a study's cell in the same way share one.
"""
MODEL_DOUBTS = frozenset(MODEL_READS.values())

REASONS = {
    ACROSS_COMMA: N_("The denial may not reach across the comma."),
    "wording": N_("The wording can be read in two ways."),
    "line": N_("The cue may not reach across the line end."),
    "pairing": N_("The value may belong to another name."),
    "order": N_("A value from before the treatment is written after this one."),
    "unit": N_("The unit is unusual, and the value could not be converted."),
    "impossible": N_("The value is outside the possible range."),
    "total": N_("The stations of lymph nodes may not add up to the total."),
    "no count": N_("The report gives no count, but says that the nodes are clear."),
    "later operation": N_("The report may be of a later operation than the first."),
    "stage": N_("The number of positive nodes does not fit the N stage."),
    "clinical": N_("It rests on a stage that is not known to be pathological."),
    ORIGIN: N_("The cancer is named without its organ, which was taken from earlier words."),
    "spelling": N_("The name was read as a misspelling of a known one."),
    "model-present": N_("The model disagrees with the rules, and reads this as present."),
    "model-absent": N_("The model disagrees with the rules, and reads this as denied."),
    "model-possible": N_("The model disagrees with the rules, and reads this as suspected."),
    "model-other": N_(
        "The model disagrees with the rules, and reads this as a plan or a relative's."
    ),
    "incomplete": N_("Part of it could not be read."),
    "unknown": N_("The note says that this is not known."),
    "conflict": N_("The note gives values that disagree."),
}


def doubt_reason(doubt: str) -> str:
    return _(REASONS[doubt]) if doubt in REASONS else doubt
