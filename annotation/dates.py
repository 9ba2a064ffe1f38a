"""Dates, and the one parser that reads them from text and from tables' cells."""

import datetime
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, total_ordering

from dateutil import parser
from dateutil.relativedelta import relativedelta

from bingli.annotation.records import DateOrder, Record
from bingli.annotation.text import visible

ORDERS: tuple[DateOrder, ...] = ("ymd", "dmy", "mdy")

# Databases write 1900-01-01, 0001-01-01 or 9999-12-31 for a date that is not known.
_YEARS = range(1901, 2100)
_LAST_SHORT_YEAR = 39
"""A year of two digits is in this century up to 39, and in the last one from 40."""
_EXCEL_DAY_ZERO = datetime.datetime(1899, 12, 30)
_UNIX_ZERO_IN_CHINA = datetime.datetime(1970, 1, 1, 8)

_WEEKDAY = re.compile(r"\(?(?:星期|周)[一二三四五六日天]\)?")
_CHINESE_NUMERAL = re.compile("[〇○零一二三四五六七八九十]+")
_HALF_DAY = "凌晨|早上|早晨|上午|中午|下午|傍晚|晚上|am|pm"
# The time of day at the end of a date: 08:30, T08:30:00.5+08:00, 下午3点20分, 08.30.00.000 上午.
_TIME = re.compile(
    rf"""(?:(?<=\d)t|(?<![\d:]))(?P<before>{_HALF_DAY})?\ ?
    (?P<hour>\d\d?)
    (?:(?:[:时点]|(?<=\ \d\d)\.(?=\d\d\.\d\d))\ ?(?P<minute>\d\d?)分?
       (?:[:.]?(?P<second>\d\d?)秒?(?:[.:,]\d+)?)?
      |[时点](?P<half>半)?)
    [许整]?\ ?(?P<after>{_HALF_DAY})?\ ?(?:z|utc|cst|gmt)?(?:[+-]\d\d?:?(?:\d\d)?)?$""",
    re.VERBOSE,
)
# 2019-03-06, 2019.3, 2019年 3月 6日 or 2019.
_YEAR_FIRST = re.compile(r"(\d{4})(?: ?[-/._年 ] ?(\d\d?)(?: ?[-/._月 ] ?(\d\d?))?)? ?[年月日号.]?")
# 19年3月6日: the word 年 says which number is the year.
_SHORT_YEAR_FIRST = re.compile(r"(\d\d)年 ?(\d\d?) ?月(?: ?(\d\d?) ?[日号]?)?")
# 201903, 20190306, 20190306083000 or 20190306T0830+0800.
_DIGITS = re.compile(
    r"((?:19|20)\d\d)(\d\d)(?:(\d\d)(?:[t ]?(\d\d)(\d\d)?(\d\d)?\d{0,3})?)?"
    r"(?:\.\d+)?(?:z|[+-]\d{4})?"
)
# Oracle's default in a Chinese session: 06-3月 -19.
_ORACLE = re.compile(r"(\d\d?)[- ](\d\d?) ?月 ?[- ](\d\d|\d{4})")
# 6/3/2019 or 19-03-06, in which only the column can say what each number is.
_THREE_NUMBERS = re.compile(r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d\d?|\d{4})")
_EXCEL_SERIAL = re.compile(r"[1-9]\d{4}(?:\.\d+)?")
_UNIX_TIME = re.compile(r"(1[0-8]\d{8})(?:\d{3})?")
# The title of a column that says when a note was written.
_WRITTEN = re.compile(
    r"(病程)?(记录|书写|文书|创建|检查|报告)(日期|时间|日期时间)"
    r"|(note|record|chart)[ _]?(date|time)",
    re.IGNORECASE,
)
_ENGLISH_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")


@total_ordering
@dataclass(frozen=True, slots=True)
class Date:
    """A date that may lack its day or its month, and may have a time of day.

    Dates sort by their earliest moment, so 2019-03 comes just before 2019-03-01.
    A day that does not exist raises ValueError.
    """

    year: int
    month: int | None = None
    day: int | None = None
    time: datetime.time | None = None

    def __post_init__(self) -> None:
        if 0 in (self.month, self.day) or (self.day and not self.month):
            raise ValueError("a day needs a month, and both count from 1")
        datetime.date(self.year, self.month or 1, self.day or 1)

    def __lt__(self, other: "Date") -> bool:
        return self._sort_key() < other._sort_key()

    def _sort_key(self) -> tuple[int, int, int, str]:
        return self.year, self.month or 0, self.day or 0, str(self.time or "")

    @property
    def iso(self) -> str:
        """2019-03-06, 2019-03 or 2019. The time of day is left out."""
        parts = [f"{part:02}" for part in (self.month, self.day) if part]
        return "-".join([str(self.year), *parts])

    @property
    def first_day(self) -> datetime.date:
        """The earliest day that this date can mean."""
        return datetime.date(self.year, self.month or 1, self.day or 1)

    @property
    def last_day(self) -> datetime.date:
        """The latest day that this date can mean."""
        return self.first_day + relativedelta(month=self.month or 12, day=self.day or 31)


_UNDATED = Date(9999)


def days_between(start: Date, end: Date) -> int | None:
    """Calendar days from `start` to `end`, or None if either lacks its day."""
    if start.day is None or end.day is None:
        return None
    return (end.first_day - start.first_day).days


@lru_cache(maxsize=2**16)
def parse_date(text: str, order: DateOrder | None = None) -> Date | None:
    """The date that the whole text spells, or None.

    `order` says how to read three bare numbers. Without it, 3/5/2024 and 24-03-05 give None,
    because each can mean several days. 11/22/2024 can mean only one, and needs no order.
    """
    try:
        day_text, time = _split_time(text)
        if _THREE_NUMBERS.fullmatch(day_text):
            readings = _readings(day_text)
            possible = {readings[order]} if order in readings else set(readings.values())
            date = possible.pop() if len(possible) == 1 else None
        else:
            date = _parse_day(day_text)
    except (ValueError, OverflowError):
        return None
    if date is None or date.year not in _YEARS:
        return None
    return replace(date, time=time) if time and date.day else date


def date_of(record: Record, column: str | None = None) -> Date | None:
    """The date in one of the record's columns, by default in its date column."""
    column = column or record.source.date_column
    date = parse_date(record.value(column), record.source.date_order)
    if column and date and date.day and not date.time:
        # Some exports keep the time of day beside the date: 记录日期 and 记录时间.
        beside = record.value(column.replace("日期", "时间").replace("date", "time"))
        return parse_date(f"{date.iso} {beside}") or date
    return date


def time_order(record: Record) -> tuple[Date, Date]:
    """A key that sorts notes from the earliest, with undated ones last.

    All the notes of one admission share its date, so the time of writing breaks the tie.
    """
    columns = (name for name in record.meta if _WRITTEN.fullmatch(name))
    written = next(filter(None, (date_of(record, name) for name in columns)), _UNDATED)
    return date_of(record) or written, written


def has_bare_numbers(text: str) -> bool:
    """Whether the text is a date such as 3/5/2024, whose reading can depend on an order."""
    return _spelling(text) is not None


class DateColumn:
    """Decides from all the cells of a column whether the day, the month or the year is first.

    Each spelling is decided by itself, since a table that was joined from several exports can
    hold both 11/22/2024 and 24-11-02.
    """

    def __init__(self, cells: Iterable[str], chosen: DateOrder | None = None) -> None:
        readings: defaultdict[str, list[dict[DateOrder, Date]]] = defaultdict(list)
        for cell in set(cells):
            if spelling := _spelling(cell):
                readings[spelling].append(_readings(_split_time(cell)[0]))
        self._orders = {spelling: _decide(each, chosen) for spelling, each in readings.items()}

    def order_of(self, cell: str) -> DateOrder | None:
        """The order in which to read the cell. None if it needs none, or if it is ambiguous."""
        return self._orders.get(_spelling(cell) or "")

    def is_ambiguous(self, cell: str) -> bool:
        """Whether the cell can mean several days, and the column does not say which."""
        return has_bare_numbers(cell) and parse_date(cell, self.order_of(cell)) is None


def _decide(cells: list[dict[DateOrder, Date]], chosen: DateOrder | None) -> DateOrder | None:
    if any(chosen in readings for readings in cells):
        return chosen
    possible = [order for order in ORDERS if all(order in readings for readings in cells)]
    if len(possible) == 1:
        return possible[0]

    def years_covered(order: DateOrder) -> int:
        years = [readings[order].year for readings in cells]
        return max(years) - min(years)

    # Year first is the Chinese way. It is accepted if reading a day as the year would spread
    # the dates over more years.
    if "ymd" in possible and all(years_covered("ymd") < years_covered(o) for o in possible[1:]):
        return "ymd"
    return None


@lru_cache(maxsize=2**16)
def _spelling(text: str) -> str | None:
    """For a date of three bare numbers, its separator and the length of its year."""
    try:
        day_text = _split_time(text)[0]
    except ValueError:
        return None
    found = _THREE_NUMBERS.fullmatch(day_text)
    if not found or not _readings(day_text):
        return None
    return found[2] + ("yyyy" if len(found[4]) == 4 else "yy")


def _readings(three_numbers: str) -> dict[DateOrder, Date]:
    """The day that the numbers mean in each order in which they are a real day."""
    readings = {}
    for order in ORDERS:
        parts = dict(zip(order, re.findall(r"\d+", three_numbers), strict=True))
        with suppress(ValueError):
            date = Date(_full_year(parts["y"]), int(parts["m"]), int(parts["d"]))
            if len(parts["y"]) > 1 and date.year in _YEARS:
                readings[order] = date
    return readings


def _full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) > 2:
        return year
    return year + (2000 if year <= _LAST_SHORT_YEAR else 1900)


@lru_cache(maxsize=16)
def _split_time(text: str) -> tuple[str, datetime.time | None]:
    """The text of the day in one plain spelling, and the time of day that follows it."""
    if len(text) > 80:
        raise ValueError("too long for a date")
    text = " ".join(map(visible, unicodedata.normalize("NFKC", text).lower().split()))
    text = _WEEKDAY.sub("", text).strip("=\"' ")
    text = _CHINESE_NUMERAL.sub(_arabic, re.sub("[–—−]", "-", text))
    if not (found := _TIME.search(text)):
        return text, None
    hour, half_day = int(found["hour"]), found["before"] or found["after"]
    if (half_day in ("下午", "傍晚", "晚上", "pm") and hour < 12) or (
        half_day == "中午" and hour < 3
    ):
        hour += 12
    elif half_day in ("凌晨", "上午", "am") and hour == 12:
        hour = 0
    minute = 30 if found["half"] else int(found["minute"] or 0)
    if hour == 24:
        time = datetime.time(23, 59, 59)
    else:
        time = datetime.time(hour, minute, int(found["second"] or 0))
    return text[: found.start()].rstrip(" ,-_"), time


def _arabic(numeral: re.Match[str]) -> str:
    # cn2an is slow to import, and few dates need it.
    from cn2an import cn2an

    return str(int(cn2an(re.sub("[〇○]", "零", numeral[0]), "normal")))


def _parse_day(text: str) -> Date | None:
    if found := _YEAR_FIRST.fullmatch(text) or _SHORT_YEAR_FIRST.fullmatch(text):
        # MySQL writes 2019-03-00 when the day is not known.
        return Date(_full_year(found[1]), int(found[2] or 0) or None, int(found[3] or 0) or None)
    if found := _DIGITS.fullmatch(text):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        time = datetime.time(hour, minute, second) if found[4] else None
        return Date(year, month, day or None, time)
    if found := _ORACLE.fullmatch(text):
        return Date(_full_year(found[3]), int(found[2]), int(found[1]))
    if _EXCEL_SERIAL.fullmatch(text):
        return _at(_EXCEL_DAY_ZERO + datetime.timedelta(seconds=round(float(text) * 86400)))
    if found := _UNIX_TIME.fullmatch(text):
        return _at(_UNIX_ZERO_IN_CHINA + datetime.timedelta(seconds=int(found[1])))
    return _parse_english(text) if _ENGLISH_MONTH.search(text) else None


def _parse_english(text: str) -> Date | None:
    """dateutil fills a missing part from a default, so two defaults show which parts are there."""
    one, other = (
        parser.parse(text.upper(), default=datetime.datetime(year, 1, day), ignoretz=True)
        for year, day in ((2000, 1), (2004, 2))
    )
    if one.year != other.year:
        return None
    year = one.year if str(one.year) in text else _full_year(f"{one:%y}")
    date = _at(one) if one.day == other.day else Date(one.year, one.month)
    return replace(date, year=year)


def _at(moment: datetime.datetime) -> Date:
    is_midnight = moment.time() == datetime.time.min
    return Date(moment.year, moment.month, moment.day, None if is_midnight else moment.time())
