"""The patient and the visit of a note, as the export's columns give them."""

import re
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from bingli.annotation.formats.layout import plain
from bingli.annotation.patients import is_placeholder, parse_number
from bingli.annotation.records import Record
from bingli.annotation.text import fold, visible
from bingli.core.terminology.rules import rules


class Identity(NamedTuple):
    """The numbers and details that tell one note's patient and visit from another's."""

    note_key: str
    """A hash that is the same for this patient's text in any run or export."""
    patient: str
    visit: tuple[str, ...]
    """The visit's number, then any columns that tell admissions apart. Empty if it has none."""
    is_serial: bool
    """Whether the visit's number is only a serial number, which each file counts from 1."""
    name: str
    sex: str
    card: str


@lru_cache(maxsize=1024)
def column_meaning(column: str) -> str:
    """Which of the meanings in rules/study.toml a column's name has, or ""."""
    patterns = rules("study")["columns"].items()
    return next((str(key) for key, pattern in patterns if re.fullmatch(pattern, plain(column))), "")


def digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:16]


@lru_cache(maxsize=64)
def parse_sex(cell: str) -> str:
    """男 or 女, or "" if the cell says neither."""
    word = visible(fold(cell))
    return next((str(sex) for sex, words in rules("study")["sexes"].items() if word in words), "")


def identity_of(record: Record) -> Identity:
    source = record.source
    is_serial = column_meaning(source.id_column or "") == "serial"
    # Stored corrections depend on this key, so it uses the numbers as they were typed.
    numbers = record.value(source.patient_column), record.value(source.id_column)
    if numbers[0] and is_serial:
        numbers = numbers[0], ""
    key = digest((numbers if any(numbers) else source.row or source.file, record.text))

    name = sex = card = ""
    visit = [record.visit]
    for column in record.meta:
        match column_meaning(column):
            case "admission":
                # Many hospitals keep one number for all of a patient's admissions.
                visit.append(record.value(column))
            case "name":
                cell = visible(fold(record.value(column)))
                name = "" if "*" in cell or is_placeholder(cell) else cell
            case "sex":
                sex = parse_sex(record.value(column))
            case "card":
                card = parse_number(record.value(column))
    return Identity(
        key, record.patient, tuple(visit) if visit[0] else (), is_serial, name, sex, card
    )
