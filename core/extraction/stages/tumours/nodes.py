"""The numbers of positive and examined lymph nodes in each pathology report."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bingli.annotation.observations import Observation
from bingli.core.extraction.note import Note
from bingli.core.extraction.numerals import number_of
from bingli.core.extraction.stages.tumours.common import PATTERNS, find_all, observed, specimen_at
from bingli.core.terminology.patterns import end_before, last_match, start_after

_FULL_STOP = re.compile("[。\n\r]")
_STOP = re.compile("[。;\n\r]")
_CLAUSE_END = re.compile("[,。;\n\r]")
_REACH = 200
"""How far a count may be from the word 淋巴结, from its verdict, or from the count before it."""
_MOST_NODES = 200


@dataclass(slots=True)
class _Count:
    """The nodes of one station. Either number is None if the report does not give it."""

    start: int
    end: int
    positive: int | None
    examined: int | None


def counts(
    note: Note, spread: Sequence[Observation], by_stage: Sequence[Observation]
) -> Iterator[Observation]:
    """The numbers of positive and of examined nodes in each report.

    `spread` is what the note says of metastases in words, and `by_stage` what its N stages say.
    """
    text = note.folded
    if not (PATTERNS.node_word.search(text) or PATTERNS.pathology.search(text)):
        return
    reports = _reports(text, _stations(note))
    verdicts = [each for each in spread if each.name == "淋巴结转移" and each.attributes]
    if not reports and verdicts and all(each.assertion == "absent" for each in verdicts):
        # The pathologist found no cancer in the nodes, but did not say how many there were.
        first = verdicts[0]
        if first.attributes["specimen"] == "resection":
            yield observed(
                "阳性淋巴结数",
                first.start,
                first.end,
                0.0,
                doubt="no count",
                attributes=first.attributes,
            )
    staged = {each.assertion for each in by_stage if not each.doubt}
    for stations in reports:
        report = _without_repeats(text, stations)
        start, end = report[0].start, report[-1].end
        attributes = specimen_at(note, start)
        positive, examined = _sums(report)
        is_judged = all(each.positive is not None for each in report)
        assertion = "present" if positive else "absent"
        doubt = _doubt(text, stations, report) if is_judged else "incomplete"
        if staged and assertion not in staged:
            doubt = doubt or "stage"
        if not doubt and stations is reports[0] and _follows_two_operations(note, start):
            doubt = "later operation"
        if positive or is_judged:
            yield observed(
                "阳性淋巴结数", start, end, float(positive), doubt=doubt, attributes=attributes
            )
        # 淋巴结1枚见癌转移 does not say that only one was examined.
        is_only_positive = examined == positive == 1 and "/" not in text[start:end]
        if examined and not is_only_positive and all(each.examined is not None for each in report):
            yield observed(
                "送检淋巴结数", start, end, float(examined), doubt=doubt, attributes=attributes
            )
        if positive or is_judged:
            yield observed("淋巴结转移", start, end, assertion=assertion)


def _doubt(text: str, stations: list[_Count], added: list[_Count]) -> str:
    """Why the sum may be wrong. Of a report's `stations`, those that were `added` make the sum."""
    counted = {offset for each in stations for offset in range(each.start, each.end)}
    first = start_after(_FULL_STOP, text, stations[0].start, 50)
    last = end_before(_FULL_STOP, text, stations[-1].end, 40)
    if any(found.start() not in counted for found in PATTERNS.fraction.finditer(text, first, last)):
        return "incomplete"
    if PATTERNS.uncounted_stations.search(text, stations[-1].end, last + 20):
        return "incomplete"
    if any(PATTERNS.each_has.search(_label(text, each, 0)) for each in stations):
        return "incomplete"
    positive, examined = _sums(added)
    if len(added) == 1:
        # A total stands for its stations, so each positive node is counted once or twice.
        return "" if _sums(stations)[0] in (positive, 2 * positive) else "total"
    # A count that names no station, and outweighs all the others, may be their total.
    largest = max(added, key=lambda each: each.examined or 0)
    is_named = PATTERNS.station.search(_label(text, largest, 0))
    return "total" if 2 * (largest.examined or 0) >= examined and not is_named else ""


def _follows_two_operations(note: Note, start: int) -> bool:
    done = [
        each
        for each in note.entities
        if each.end <= start
        and each.attributes.get("procedure") == "operation"
        and each.assertion in ("present", "past")
    ]
    return bool(done and PATTERNS.year.search(note.folded, done[0].end, done[-1].start))


def _sums(stations: list[_Count]) -> tuple[int, int]:
    return sum(each.positive or 0 for each in stations), sum(
        each.examined or 0 for each in stations
    )


def _stations(note: Note) -> list[_Count]:
    """Each station once, though 8枚，其中2枚见癌转移(2/8) gives its numbers twice."""
    text = note.folded
    stations: list[_Count] = []
    for found in find_all("count", note):
        last = stations[-1] if stations else None
        if not _counts_nodes(text, found, last):
            continue
        start, end = found.span()
        between = text[last.end : start] if last and start - last.end < 40 else "。"
        is_same_station = not (_STOP.search(between) or PATTERNS.station.search(between))
        if found["examined"]:
            count = _Count(start, end, int(found["positive"]), int(found["examined"]))
            if last and is_same_station and _is_restated(text, last, count):
                count.start = stations.pop().start
            stations.append(count)
        elif (number := number_of(found["number"])) is not None:
            count = _counted(text, start, end, int(number))
            if last and is_same_station and _is_share_of(text, last, int(number), between):
                if count.positive != 0:
                    last.positive = int(number)
                last.end = end
            elif count.positive is not None or not text.endswith("其中", 0, start):
                stations.append(count)
    return [each for each in stations if _is_from_pathology(text, each)]


def _counts_nodes(text: str, found: re.Match[str], last: _Count | None) -> bool:
    """Whether a number is of lymph nodes: by a word near it, or by following one that is."""
    start, end = found.span()
    if found["examined"] and not int(found["positive"]) <= int(found["examined"]) < _MOST_NODES:
        return False
    before = text[max(start - 12, 0) : start]
    is_station = PATTERNS.numbered_station.search(before[-6:])
    if PATTERNS.not_nodes_after.match(text, end) or (
        PATTERNS.not_nodes_before.search(before)
        and not (is_station or before.rstrip("( ").endswith(("其中", "其内")))
        and not (found["examined"] and last and start - last.end < 14)
    ):
        return False
    if found["examined"] and (PATTERNS.lone_fraction.match(text, start) or is_station):
        summary = text[start_after(_FULL_STOP, text, start, 80) : start]
        if PATTERNS.cancer.search(summary) and PATTERNS.pathology.search(summary):
            return True
    first = start_after(_STOP, text, start, _REACH)
    clause_start = max(first, text.rfind(",", first, start))
    if PATTERNS.node_word.search(text, clause_start, end_before(_CLAUSE_END, text, end, _REACH)):
        return True
    if last and start - last.end < 30 and (found["examined"] or last.end > first):
        return True
    # 淋巴结见癌转移，小弯2/7 names the nodes in an earlier clause.
    named = last_match(PATTERNS.node_word, text, start - 40, start)
    is_in_brackets = named and text.rfind("(", named.end(), start) > text.rfind(")", first, start)
    return bool(
        named
        and not _FULL_STOP.search(text, named.end(), start)
        and (found["examined"] or named.start() >= first)
        and (is_station or start - named.end() < 16 or (found["examined"] and is_in_brackets))
    )


def _counted(text: str, start: int, end: int, number: int) -> _Count:
    """What a plain number of nodes means, by the verdict that stands before or after it."""
    clause = text[start_after(_CLAUSE_END, text, start, 16) : start].rpartition("共")[2]
    before = last_match(PATTERNS.verdict, clause, 0, len(clause))
    if (
        before
        and len(clause) - before.end() < 7
        and not PATTERNS.station.search(clause, before.end())
    ):
        return (
            _Count(start, end, 0, number) if before["clear"] else _Count(start, end, number, None)
        )
    after = PATTERNS.verdict.search(text, end, end_before(_STOP, text, end, _REACH))
    if after is None:
        return _Count(start, end, None, number)
    if after["clear"]:
        return _Count(start, end, 0, number)
    if number == 1 or PATTERNS.all_of_them.search(text, end, after.start()):
        is_own = not PATTERNS.count.search(text, end, after.start())
        return _Count(start, end, number if is_own else None, number)
    if PATTERNS.to_verdict.fullmatch(text, end, after.start()):
        return _Count(start, end, number, None)
    return _Count(start, end, None, number)


def _is_restated(text: str, plain: _Count, fraction: _Count) -> bool:
    """Whether the fraction repeats the plain number before it, as in 8枚(2/8)."""
    if "/" in text[plain.start : plain.end]:
        return False
    if plain.examined is None:
        return plain.positive == fraction.positive
    return plain.examined == fraction.examined


def _is_share_of(text: str, whole: _Count, number: int, between: str) -> bool:
    """Whether this is the 3 of 淋巴结15枚，其中3枚见癌转移."""
    return (
        "/" not in text[whole.start : whole.end]
        and whole.examined is not None
        and number <= whole.examined
        and bool(PATTERNS.of_which.fullmatch(between))
    )


def _is_from_pathology(text: str, count: _Count) -> bool:
    """A scan and a surgeon count nodes too, but give no fraction and no verdict."""
    if "/" in text[count.start : count.end]:
        return True
    first = start_after(_STOP, text, count.start, 60)
    if PATTERNS.imaging.search(text, first, end_before(_CLAUSE_END, text, count.end, 20)):
        return False
    return count.positive is not None or bool(
        PATTERNS.pathology.search(text, max(count.start - _REACH, 0), count.start)
    )


def _reports(text: str, stations: list[_Count]) -> list[list[_Count]]:
    reports: list[list[_Count]] = []
    for station in stations:
        end = reports[-1][-1].end if reports else -_REACH
        if station.start - end >= _REACH or PATTERNS.new_report.search(text, end, station.start):
            reports.append([])
        reports[-1].append(station)
    return reports


def _without_repeats(text: str, report: list[_Count]) -> list[_Count]:
    """Drop the counts that a total already includes, whether it comes before or after them."""
    # The description of the specimen may count the nodes that the diagnosis then judges.
    judged = [each.examined or 0 for each in report if each.positive is not None]
    repeated = {sum(judged), *judged[:1]}
    if len(report) > 1 and report[0].positive is None and report[0].examined in repeated:
        report = report[1:]
    if len(report) < 2:
        return report
    if _is_total(text, report[-1], report[:-1], report[-2].end):
        return [_Count(report[0].start, report[-1].end, report[-1].positive, report[-1].examined)]
    kept: list[_Count] = []
    index = 0
    while index < len(report):
        total = report[index]
        parts = _parts_of(text, total, report[index + 1 : index + 40], kept[-1].end if kept else 0)
        if parts:
            positive = total.positive
            if positive is None or "/" not in text[total.start : total.end]:
                positive = sum(each.positive or 0 for each in parts)
            total = _Count(total.start, parts[-1].end, positive, total.examined)
        kept.append(total)
        index += 1 + len(parts)
    return kept


def _label(text: str, count: _Count, earliest: int) -> str:
    """The words before a count in its clause, which may name its station."""
    start = max(earliest, start_after(_CLAUSE_END, text, count.start, 20))
    return text[start : count.start]


def _is_total(text: str, total: _Count, parts: list[_Count], earliest: int) -> bool:
    """Whether the last count of a report sums up the others."""
    label, examined = _label(text, total, earliest), sum(each.examined or 0 for each in parts)
    if PATTERNS.station.search(label) or total.examined is None:
        return False
    if PATTERNS.total_word.search(label):
        return total.examined >= examined
    is_sum = (total.positive, total.examined) == (sum(p.positive or 0 for p in parts), examined)
    return is_sum and bool(PATTERNS.node_word.search(label))


def _parts_of(text: str, total: _Count, later: list[_Count], earliest: int) -> list[_Count]:
    """The counts that only break this one down: 淋巴结3/20，其中小弯2/8、大弯1/12."""
    if total.examined is None or not later:
        return []
    label = _label(text, total, earliest)
    is_introduced = bool(
        PATTERNS.opens_parts.match(text, total.end, later[0].start)
        or PATTERNS.total_word.search(label)
    )
    is_unnamed = not PATTERNS.station.search(label) and bool(PATTERNS.node_word.search(label))
    if not (is_introduced or is_unnamed):
        return []
    examined = positive = 0
    for size, part in enumerate(later, 1):
        examined += part.examined or 0
        positive += part.positive or 0
        if examined == total.examined and total.positive in (None, positive):
            return later[:size] if size > 1 or is_introduced else []
    if is_introduced and (is_unnamed or "其中" in text[total.end : later[0].start]):
        # The report lists only some of the stations, mostly the positive ones.
        end = end_before(_FULL_STOP, text, later[0].start, _REACH)
        if "另" in text[later[0].start : end]:
            end = text.index("另", later[0].start)
        parts = [each for each in later if each.end <= end]
        if sum(each.examined or 0 for each in parts) < total.examined:
            return parts
    return []
