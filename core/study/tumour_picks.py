"""Which of a patient's several stages, grades, node counts or operations a study reports."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from bingli.annotation.observations import Observation
from bingli.annotation.spans import Span
from bingli.core.terminology.sites import side_of

STAGE_PARTS = ("T分期", "N分期", "M分期")
STAGING = (*STAGE_PARTS, "分期")
NODE_COUNTS = ("阳性淋巴结数", "送检淋巴结数")
_NEAR = 16
"""How many characters may stand between the parts of one staging."""

_Staging = dict[str, Observation]
"""T, N, M and the stage group as they are written together, by their names."""


def pick(name: str, notes: Iterable[Sequence[Observation]]) -> Observation | None:
    """The observation that fills a variable, from each note's observations, the earliest first.

    A stage is the first pathological one, or else the first of any kind. A grade or a marker is
    the resection's, or else the first. Node counts are those of the first report. For 分期类型 it
    is a part of the stage, whose attribute `prefix` is the value.
    """
    own = [
        [each for each in note if each.kind == "tumour" and each.assertion != "family"]
        for note in notes
    ]
    if name in (*STAGING, "分期类型"):
        return _of_the_stage(name, [staging for note in own for staging in _stagings(note)])
    if name in NODE_COUNTS:
        return _of_the_first_report(name, own)
    found = [each for note in own for each in note if each.name == name]
    return min(found, key=_specimen_rank, default=None)


def _specimen_rank(each: Observation) -> tuple[bool, bool]:
    return "extent" in each.attributes, each.attributes.get("specimen") != "resection"


def _stagings(note: Sequence[Observation]) -> list[_Staging]:
    stagings: list[_Staging] = []
    reached = -_NEAR - 1
    parts = sorted((each for each in note if each.name in STAGING), key=_start)
    for start, together in groupby(parts, key=_start):
        written = {each.name: each for each in together}
        if start - reached > _NEAR or written.keys() & stagings[-1].keys():
            stagings.append({})
        stagings[-1] |= written
        reached = max(each.end for each in written.values())
    return stagings


def _start(each: Observation) -> int:
    return each.start


def _first_part(staging: _Staging) -> Observation:
    return next(staging[name] for name in STAGING if name in staging)


def _staging_rank(staging: _Staging) -> tuple[bool, bool, bool]:
    """The staging of a recurrence comes last, and a clinical one after a pathological one."""
    attributes = _first_part(staging).attributes
    is_pathological = attributes.get("basis") == "pathology" or (
        attributes.get("specimen") == "resection"
    )
    return attributes.get("prefix", "").startswith("r"), not is_pathological, "T分期" not in staging


def _of_the_stage(name: str, stagings: Sequence[_Staging]) -> Observation | None:
    """T, N and M come from one staging, so that a pathological T never meets a clinical N.

    A part that it lacks may come from another that agrees with it, as when a diagnosis repeats
    the pathologist's pT3N1 with an M and a stage group.
    """
    ranked = sorted(stagings, key=_staging_rank)
    chosen = next((each for each in ranked if each.keys() != {"分期"}), {})
    for staging in (chosen, *ranked):
        if any(
            staging[part].value != chosen[part].value for part in staging.keys() & chosen.keys()
        ):
            continue
        if name in staging:
            return staging[name]
        if name == "分期类型" and staging and "prefix" in _first_part(staging).attributes:
            is_alike = _staging_rank(staging)[:2] <= _staging_rank(chosen)[:2]
            return _first_part(staging) if is_alike else None
    return None


def _of_the_first_report(name: str, notes: Sequence[Sequence[Observation]]) -> Observation | None:
    """Both counts come from one report, even if it lacks one of them."""
    reports = [
        {each.name: each for each in report}
        for note in notes
        for _offset, report in groupby((e for e in note if e.name in NODE_COUNTS), key=_start)
    ]
    reports.sort(key=lambda each: next(iter(each.values())).attributes.get("specimen") == "biopsy")
    return reports[0].get(name) if reports else None


def pick_texts(name: str, observations: Iterable[Observation]) -> list[Observation]:
    """The different values of 原发部位, 原发灶大小 or 转移部位 that are affirmed or suspected.

    Of two wordings of one site, such as 右肺 and 右肺上叶, the fuller one is kept.
    """
    kept: list[Observation] = []
    for each in observations:
        if each.name == name and each.assertion in ("present", "past", "possible"):
            place = next((n for n, other in enumerate(kept) if _is_same(each, other)), None)
            if place is None:
                kept.append(each)
            elif len(str(each.value)) > len(str(kept[place].value)):
                kept[place] = each
    return kept


def _is_same(one: Observation, other: Observation) -> bool:
    first, second = str(one.value), str(other.value)
    if one.attributes.get("organ") != other.attributes.get("organ"):
        return False
    if one.name == "原发部位":
        return len({side_of(first), side_of(second)} - {""}) < 2
    return first in second or second in first


def first_operation(notes: Iterable[Iterable[Span]]) -> Span | None:
    """The first operation that was done, from each note's entities. It may have no `date`.

    Biopsies, endoscopy and interventions do not count. If a note tells of another operation
    before any dated one, that was the first, and a later operation's date is not its date.
    """
    firsts = [first for spans in notes if (first := _first_in_note(spans))]
    return _earliest(firsts) if firsts else None


def _first_in_note(spans: Iterable[Span]) -> Span | None:
    done = [
        span
        for span in spans
        if span.attributes.get("procedure") == "operation"
        and span.assertion in (None, "present", "past")
    ]
    dated = [span for span in done if "date" in span.attributes]
    if not dated:
        return next((span for span in done if "ago" in span.attributes), next(iter(done), None))
    first = _earliest(dated)
    undated = done[: done.index(dated[0])]
    return next((span for span in undated if _is_another(span, first)), first)


def _is_another(undated: Span, dated: Span) -> bool:
    """Whether the two are different operations. Two at the same site count as one."""
    sites = [set(span.attributes.get("site", "")) for span in (undated, dated)]
    return "ago" in undated.attributes or (all(sites) and sites[0].isdisjoint(sites[1]))


def _earliest(operations: Sequence[Span]) -> Span:
    """A day comes before its month, so that the more exact of two mentions is taken.

    "~" sorts after every digit and dash.
    """
    return min(operations, key=lambda span: span.attributes.get("date", "") + "~")
