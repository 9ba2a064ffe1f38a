"""The source's own columns, carried into a workbook as numbers or dates where that is safe."""

import json
import re
from collections.abc import Callable
from datetime import datetime, time

from bingli.annotation.dates import parse_date
from bingli.annotation.formats.layout import plain
from bingli.annotation.records import Record, Source
from bingli.core.reports.xlsx import Styled, Value

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,7})(?:\.([0-9]{1,6}))?")
# A whole year and a separator. 45356 may be an amount, and 10-10-10 a baby's Apgar scores.
_PLAINLY_A_DATE = re.compile(r"(?![\d.]+$|-).*\d{4}|\d{4}\.\d+\.")
_CODE = re.compile(r"号|编码|代码|电话|手机|icd|(id|code|no|number|phone)$")


def _number(text: str, _source: Source) -> Value:
    if not (found := _NUMBER.fullmatch(text)):
        return None
    return Styled(float(text), "0." + "0" * len(found[1])) if found[1] else int(text)


def _date(text: str, source: Source) -> Value:
    """Excel has no date without a day, so such a column stays as typed."""
    date = parse_date(text, source.date_order) if _PLAINLY_A_DATE.match(text) else None
    if date is None or date.day is None:
        return None
    moment = datetime.combine(date.first_day, date.time or time.min)
    return Styled(moment, "yyyy-mm-dd hh:mm:ss" if date.time else "yyyy-mm-dd")


def _texts(record: Record) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in {**record.extra, **record.meta}.items()
        if value is not None
    }


class Metadata:
    """Turns the source's columns into cells.

    Pass every record to `observe` first: a column becomes numbers or dates only if all its
    values can.
    """

    def __init__(self) -> None:
        self._readings: dict[str, list[Callable[[str, Source], Value]]] = {}

    @property
    def names(self) -> list[str]:
        return list(self._readings)

    def observe(self, record: Record) -> None:
        identifiers = (record.source.id_column, record.source.patient_column)
        for name, text in _texts(record).items():
            if name not in self._readings:
                self._readings[name] = [] if _CODE.search(plain(name)) else [_number, _date]
            if name in identifiers:
                self._readings[name] = []
            elif text:
                self._readings[name] = [
                    r for r in self._readings[name] if r(text, record.source) is not None
                ]

    def cells(self, record: Record) -> list[Value]:
        texts = _texts(record)
        return [
            readings[0](texts[name], record.source)
            if readings and texts.get(name)
            else texts.get(name)
            for name, readings in self._readings.items()
        ]
