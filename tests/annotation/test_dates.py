from datetime import date, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bingli.annotation.dates import Date, DateColumn, date_of, days_between, parse_date, time_order
from bingli.annotation.records import Record, Source


@pytest.mark.parametrize(
    "text",
    [
        *["2024-03-05", "2024/3/5", "2024.3.5", "2024.03.05.", "20240305", "20240305.0", "45356"],
        *["2024年3月5日", "2024年 3月 5日", "2024 年 03 月 05 号", "24年3月5日", "2024 03 05"],
        *["２０２４－０３－０５", "\u200b2024-03-05\u3000", '="2024-03-05"', "2024年3月5日 星期二"],
        *["二〇二四年三月五日", "05-3月 -24", "05-3月-2024", "05-MAR-24", "5 March 2024"],
        *["Mar 5, 2024", "05MAR2024", "2024-Mar-05", "Tuesday, March 5, 2024"],
    ],
)
def test_a_day_in_any_spelling(text):
    assert parse_date(text) == Date(2024, 3, 5)


@pytest.mark.parametrize(
    "text",
    [
        *["2024-03-05 15:30", "2024-03-05T15:30:00.000+08:00", "2024/3/5 3:30:00 PM"],
        *[
            "2024/3/5 下午 03:30:00",
            "2024年3月5日15时30分",
            "2024年3月5日下午3点半",
            "202403051530",
        ],
        *["20240305153000", "20240305T153000", "20240305 15:30:00", "45356.6458333333"],
        *["05-3月 -24 03.30.00.000000 下午", "Tue Mar 05 15:30:00 CST 2024", "1709623800000"],
        *["Mar  5 2024  3:30PM", "2024-03-05 15：30", "2024-03-05 15:30:00.0", "2024-03-05T15:30Z"],
    ],
)
def test_a_time_of_day_in_any_spelling(text):
    assert parse_date(text) == Date(2024, 3, 5, time(15, 30))


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        *[
            (text, "2019-03")
            for text in ("2019年3月", "2019.3", "201903", "2019-03-00", "Mar 2019")
        ],
        *[(text, "2019") for text in ("2019", "2019年")],
        ("11/22/2024", "2024-11-22"),
        ("05-MAR-58", "1958-03-05"),
        ("二〇一九年十二月三十一日", "2019-12-31"),
    ],
)
def test_a_date_is_as_exact_as_it_was_written(text, iso):
    assert parse_date(text).iso == iso


@pytest.mark.parametrize(
    "text",
    [
        *["", "不详", "2023-02-29", "2024-13-01", "1900-01-01", "9999-12-31", "0000-00-00", "64"],
        *["3/5/2024", "24-03-05", "3月5日", "Mar-24", "08:30", "2024-03-05 25:00", "marked"],
    ],
)
def test_nothing_is_guessed(text):
    assert parse_date(text) is None


@given(st.text("0123456789-/.: 年月日时点十〇二marT+", max_size=24))
def test_any_text_gives_a_date_or_none(text):
    assert isinstance(parse_date(text), Date | None)


def test_dates_sort_by_their_earliest_moment():
    texts = ["2018-12-31", "2019", "2019-03", "2019-03-01", "2019-03-01 8:00", "2019-03-01 18:00"]
    assert sorted(texts, key=parse_date, reverse=True) == texts[::-1]


def test_days_are_counted_only_between_whole_dates():
    assert days_between(Date(2024, 2, 28, time(23)), Date(2024, 3, 1)) == 2
    assert days_between(Date(2024, 2), Date(2024, 3, 1)) is None
    assert (Date(2024, 2).last_day, Date(2024).last_day) == (date(2024, 2, 29), date(2024, 12, 31))


@pytest.mark.parametrize(
    ("cells", "chosen", "first"),
    [
        (["3/5/2024", "11/22/2024"], None, "2024-03-05"),
        (["3/5/2024", "22/11/2024 08:00"], None, "2024-05-03"),
        (["3/5/24", "11/22/24"], None, "2024-03-05"),
        (["12-03-05", "12-11-22", "11/22/2024"], None, "2012-03-05"),
        (["3/5/2024", "4/6/2024"], "dmy", "2024-05-03"),
        (["3/5/2024", "4/6/2024"], None, None),
        (["3/5/2024", "22/11/2024", "11/22/2024"], None, None),
        (["05/03/24", "22/11/24"], None, None),
    ],
)
def test_a_column_is_read_in_the_order_that_all_its_cells_allow(cells, chosen, first):
    column = DateColumn(cells, chosen)
    found = parse_date(cells[0], column.order_of(cells[0]))
    assert (found and found.iso, column.is_ambiguous(cells[0])) == (first, first is None)


def test_notes_of_one_admission_are_sorted_by_when_they_were_written():
    rows = [
        ("", ""),
        ("2024/3/5", "2024/3/9 8:00"),
        ("2024/3/5", "2024/3/5 9:00"),
        ("2023/1/1", ""),
    ]
    source = Source(date_column="入院日期")
    notes = [Record("发热", meta={"入院日期": a, "书写时间": b}, source=source) for a, b in rows]
    assert sorted(notes, key=time_order) == notes[::-1]


def test_a_time_in_the_next_column_belongs_to_the_date():
    meta = {"记录日期": "2024/3/5", "记录时间": "8:30"}
    record = Record("发热", meta=meta, source=Source(date_column="记录日期"))
    assert date_of(record) == Date(2024, 3, 5, time(8, 30))
