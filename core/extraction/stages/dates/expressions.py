"""Finding the expressions of time in a note, and working out their dates."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from dateutil.relativedelta import relativedelta

from bingli.annotation.dates import Date, date_of, parse_date
from bingli.core.extraction.note import Note
from bingli.core.extraction.numerals import number_of
from bingli.core.terminology.patterns import Patterns
from bingli.core.terminology.rules import rules

PATTERNS = Patterns("dates")
_NUMERAL = re.compile(r"\d+|[一二三四五六七八九十]+")
_SMALLER_UNIT = {"y": (12, "m"), "m": (30, "d"), "w": (7, "d"), "d": (24, "h"), "h": (60, "min")}
_DAYS_BACK = 120
"""A date with no year that falls this many days before the previous date is in the next year."""
_DAYS_AHEAD = 45
"""A date with no year up to this many days after the note's date is a plan, not last year's."""


@dataclass
class When:
    """An expression of time. It has no dates if the note does not allow them to be worked out."""

    start: int
    end: int
    dates: list[Date] = field(default_factory=list)
    """One date, or those of a list."""
    until: Date | None = None
    """The end of a range."""
    ago: str = ""
    """How long before the note it was, such as 3m, if that is how the note says it."""

    @cached_property
    def details(self) -> dict[str, str]:
        """The attributes that it gives to what happened then. Ask only once it has been read."""
        dates = [date.iso for date in self.dates]
        details = {
            "date": dates[0] if dates else "",
            "dates": "；".join(dates) if len(dates) > 1 else "",
            "until": self.until.iso if self.until and dates else "",
            "ago": self.ago,
        }
        return {key: value for key, value in details.items() if value}


def amount_of_time(found: re.Match[str]) -> tuple[float, str] | None:
    """The number and unit of a match of `amount`. 1年半 is 18 months, and 数年 is no amount."""
    count, unit = number_of(found["count"]), rules("dates")["units"][found["unit"]]
    if not count:
        return None
    if found["half"] or found["and_half"]:
        count += 0.5
    if found["months"] and unit == "y":
        return count * 12 + int(found["months"]), "m"
    if count % 1 and unit in _SMALLER_UNIT:
        factor, unit = _SMALLER_UNIT[unit]
        count = round(count * factor)
    return count, unit


def written(amount: tuple[float, str] | None) -> str:
    return f"{amount[0]:g}{amount[1]}" if amount else ""


class TimeReader:
    """Reads one note from its start, since a date may take its year from the one before it."""

    def __init__(self, note: Note) -> None:
        self._text = note.folded
        own = date_of(note.record)
        self._own = own if own and own.day else None
        self._admission: Date | None = None
        self._last: Date | None = None

    def read(self) -> list[When]:
        """The times of events. A date of birth, or that of a scan for comparison, is left out."""
        text, found_all, position = self._text, [], 0
        while found := PATTERNS.time.search(text, position):
            when = self._resolve(found)
            if when.dates and not when.ago:
                self._read_list(when)
            position = when.end
            before = text[max(when.start - 12, 0) : when.start]
            if PATTERNS.not_an_event.search(before):
                continue
            if PATTERNS.compared.search(before):
                when.dates = []
                if before.endswith("("):
                    continue
            elif when.dates:
                self._remember(when, before)
            found_all.append(when)
        return found_all

    def _remember(self, when: When, before: str) -> None:
        date = when.dates[-1]
        if not when.ago or date.day:
            self._last = when.until or date
        if not date.day:
            return
        if PATTERNS.admission_date.search(before):
            self._admission = date
        # A progress note begins with its own date and time.
        is_heading = not before.strip() and PATTERNS.time_of_day.match(self._text, when.end)
        if is_heading or PATTERNS.own_date.search(before):
            self._own = self._own or date

    def _resolve(self, found: re.Match[str]) -> When:
        when, words, date = When(*found.span()), found[0], None
        own = self._own or self._admission
        if found.lastgroup == "with_year":
            date = _full_date(words)
        elif found.lastgroup == "without_year":
            date = self._in_its_year(found)
        elif found.lastgroup == "ago" and (parts := PATTERNS.amount.search(words)):
            amount = amount_of_time(parts)
            when.ago = written(amount) or words
            origin = (self._admission or own) if words.startswith("入院") else own
            date = _count_back(origin, *amount) if origin and amount else None
        elif found.lastgroup == "named_day" and own:
            date = _count_back(own, -rules("dates")["days"][words], "d")
        elif found.lastgroup == "named_year" and own:
            date = Date(own.year + rules("dates")["years"][words])
        when.dates = [date] if date else []
        return when

    def _in_its_year(self, found: re.Match[str]) -> Date | None:
        month, day = [*_numbers(found[0]), None][:2]
        own, last = self._own or self._admission, self._last
        if named := PATTERNS.year_before.search(
            self._text, max(found.start() - 2, 0), found.start()
        ):
            if named[0] in rules("dates")["years"]:
                return own and _date(own.year + rules("dates")["years"][named[0]], month, day)
            return last and _date(last.year + (1 if named[0][0] in "次翌" else 0), month, day)
        # A year alone, as in 2005年行阑尾切除术, is usually past history, so later dates do not
        # take it.
        if last and (last.month or not own):
            date = _date(last.year, month, day)
            if date and last.month and (last.first_day - date.last_day).days > _DAYS_BACK:
                later = _date(last.year + 1, month, day)
                if later and not (own and (later.first_day - own.first_day).days > _DAYS_AHEAD):
                    return later
            return date
        if own and (date := _date(own.year, month, day)):
            is_ahead = (date.first_day - own.first_day).days > _DAYS_AHEAD
            return _date(own.year - 1, month, day) if is_ahead else date
        return None

    def _read_list(self, when: When) -> None:
        """Take in the rest of 2016-01-06，01-28、2-25, or of 2016-01-06至2-25."""
        while not when.until and (found := PATTERNS.next_date.match(self._text, when.end)):
            date = _following(when.dates[-1], found["date"])
            if date is None or date.last_day < when.dates[-1].first_day:
                return
            # In 末次化疗2019-3-6，2019-4-2复查 the comma ends a clause, and joins no list.
            before = self._text[max(when.start - 12, 0) : when.start]
            if found[0].startswith(",") and PATTERNS.dated_after.search(before):
                return
            when.end = found.end()
            if found["range"]:
                when.until = date
            else:
                when.dates.append(date)


def _numbers(words: str) -> list[int]:
    return [int(number_of(numeral) or 0) for numeral in _NUMERAL.findall(words)]


def _date(year: int, month: int | None, day: int | None) -> Date | None:
    with suppress(ValueError):
        return Date(year, month, day)
    return None


def _full_date(words: str) -> Date | None:
    words = words.removesuffix("份")
    if re.fullmatch(r"\d\d年", words):
        january = parse_date(f"{words}1月")
        return january and Date(january.year)
    return parse_date(words, "ymd")


def _following(previous: Date, words: str) -> Date | None:
    """A later member of a list. One whose month comes earlier is in the next year."""
    if PATTERNS.with_year.fullmatch(words):
        return _full_date(words)
    numbers = _numbers(words)
    if len(numbers) == 1 and "月" not in words:
        return _date(previous.year, previous.month, numbers[0]) if previous.day else None
    month, day = numbers[0], numbers[1] if len(numbers) > 1 else None
    if previous.month is None:
        return None
    return _date(previous.year + (1 if month < previous.month else 0), month, day)


def _count_back(origin: Date, count: float, unit: str) -> Date | None:
    """3月前 gives a month and 3年前 a year, since the note means nothing more exact."""
    if unit in ("h", "min"):
        hours = count if unit == "h" else count / 60
        moment = datetime.datetime.combine(origin.first_day, origin.time or datetime.time(12))
        day = (moment - datetime.timedelta(hours=hours)).date()
    elif unit in ("d", "w"):
        day = origin.first_day - datetime.timedelta(days=count * (7 if unit == "w" else 1))
    else:
        day = origin.first_day - relativedelta(months=int(count) * (12 if unit == "y" else 1))
    if unit == "y":
        return Date(day.year) if count < 120 else None
    return Date(day.year, day.month, None if unit == "m" else day.day)
