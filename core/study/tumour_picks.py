"""Which of a patient's several stages, grades, node counts or operations a study reports."""

from collections.abc import Iterable, Sequence

from bingli.annotation.observations import Observation
from bingli.annotation.spans import Span
from bingli.core.terminology.sites import side_of

STAGE_PARTS = ("T分期", "N分期", "M分期")
NODE_COUNTS = ("阳性淋巴结数", "送检淋巴结数")
_NEAR = 30
"""How many characters may part a stage group from the TNM that it sums up."""


def pick(name: str, notes: Iterable[Sequence[Observation]]) -> Observation | None:
    """The observation that fills a variable, from each note's observations, the earliest first.

    A stage is the first pathological one, or else the first of any kind. A grade or a marker is
    the resection's, or else the first. Node counts are those of the first report. For 分期类型 it
    is the T分期, whose attribute `prefix` is the value.
    """
    own = [
        [each for each in note if each.kind == "tumour" and each.assertion != "family"]
        for note in notes
    ]
    if name in (*STAGE_PARTS, "分期类型", "分期"):
        return _of_the_stage(name, own)
    if name in NODE_COUNTS:
        return _of_the_first_report(name, own)
    found = [each for note in own for each in note if each.name == name]
    return min(found, key=_specimen_rank, default=None)


def _specimen_rank(each: Observation) -> tuple[bool, bool]:
    return "extent" in each.attributes, each.attributes.get("specimen") != "resection"


def _of_the_stage(name: str, notes: Sequence[Sequence[Observation]]) -> Observation | None:
    """T, N and M come from one staging, so that a pathological T never meets a clinical N."""
    parts = [(note, each) for note in notes for each in note if each.name in STAGE_PARTS]
    named = [each for note in notes for each in note if each.name == name]
    if not parts:
        return named[0] if named else None
    note, first = min(parts, key=lambda pair: _staging_rank(pair[1]))
    if name == "分期类型":
        return first if "prefix" in first.attributes else None
    for each in note:
        if (
            each.name == name
            and -_NEAR <= each.start - first.start <= first.end - first.start + _NEAR
        ):
            if (
                each.start == first.start
                or name == "分期"
                or _staging_rank(each)[:2] == _staging_rank(first)[:2]
            ):
                return each
    if name == "分期":
        others = [
            (n, each) for n, each in parts if _staging_rank(each)[:2] != _staging_rank(first)[:2]
        ]
        return next((each for each in named if not _follows_any(each, others)), None)
    # A diagnosis may repeat the pathologist's pT3N1 with an M.
    given = {each.name: each.value for each in note if each.start == first.start}
    for other_note, each in parts:
        repeated = {o.name: o.value for o in other_note if o.start == each.start}
        if each.name == name and all(
            repeated.get(part) == given.get(part) for part in STAGE_PARTS[:2]
        ):
            return each
    return None


def _staging_rank(each: Observation) -> tuple[bool, bool, bool]:
    is_recurrence = each.attributes.get("prefix", "").startswith("r")
    return is_recurrence, each.attributes.get("basis") != "pathology", each.name != "T分期"


def _follows_any(
    group: Observation, parts: Sequence[tuple[Sequence[Observation], Observation]]
) -> bool:
    return any(0 <= group.start - each.end <= _NEAR and group in note for note, each in parts)


def _of_the_first_report(name: str, notes: Sequence[Sequence[Observation]]) -> Observation | None:
    """Both counts come from one report, even if it lacks one of them."""
    counts = [(note, each) for note in notes for each in note if each.name in NODE_COUNTS]
    if not counts:
        return None
    note, first = min(counts, key=lambda pair: pair[1].attributes.get("specimen") == "biopsy")
    return next((each for each in note if each.name == name and each.start == first.start), None)


def pick_texts(name: str, observations: Iterable[Observation]) -> list[Observation]:
    """The different values of 原发部位, 原发灶大小 or 转移部位 that are affirmed or suspected.

    Of two wordings of one site, such as 右肺 and 右肺上叶, the fuller one is kept.
    """
    kept: dict[tuple[str, str], Observation] = {}
    for each in observations:
        if each.name != name or each.assertion not in ("present", "past", "possible"):
            continue
        value = str(each.value)
        key = (each.attributes.get("organ", ""), side_of(value) if name == "原发部位" else value)
        alike = [
            other
            for other, old in kept.items()
            if other[0] == key[0]
            and (
                value in str(old.value)
                or str(old.value) in value
                or (name == "原发部位" and "" in (key[1], other[1]))
            )
        ]
        key = alike[0] if alike else key
        if key not in kept or len(value) > len(str(kept[key].value)):
            kept[key] = each
    return list(kept.values())


def first_operation(notes: Iterable[Iterable[Span]]) -> Span | None:
    """The first operation that was done, from each note's entities. It may have no `date`.

    Biopsies, endoscopy and interventions do not count. If a note tells of an operation "3 months
    ago" before any dated one, that was the first, and a later operation's date is not its date.
    """
    firsts = []
    for spans in notes:
        done = [
            span
            for span in spans
            if span.attributes.get("procedure") == "operation"
            and span.assertion in (None, "present", "past")
            and ("date" in span.attributes or "ago" in span.attributes)
        ]
        dated = [span for span in done if "date" in span.attributes]
        if done:
            firsts.append(min(dated, key=_by_date) if "date" in done[0].attributes else done[0])
    dated = [span for span in firsts if "date" in span.attributes]
    return min(dated, key=_by_date) if dated else next(iter(firsts), None)


def _by_date(span: Span) -> str:
    """A day sorts before its month, so that the more exact of two mentions is taken."""
    return span.attributes["date"] + "~"
