"""Reading the user's list of codes."""

import re
from pathlib import Path

from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.core.terminology.list_files import read_rows
from bingli.core.terminology.names import Term


def read_code_list(path: Path, warn: Warn) -> list[Term]:
    """The terms that have a code. The user is told of the others, and of repeated codes."""
    terms: dict[tuple[str, str], Term] = {}
    first_places: dict[str, str] = {}
    uncoded, repeated = [], []
    for place, name, code, synonyms, _type in read_rows(path, warn):
        if not code:
            uncoded.append(place)
            continue
        if first_places.setdefault(code, place) != place:
            repeated.append((code, place))
        terms.setdefault((code, name), Term(name, code, synonyms))
    if not terms:
        raise Problem(
            _("{path} has no column of codes. Give that column the title Code or 编码.", path=path)
        )
    if uncoded:
        warn(
            _(
                "{path}: rows with no code were left out ({count}). The first is {place}.",
                path=path,
                count=len(uncoded),
                place=uncoded[0],
            )
        )
    if shortened := next((code for code in first_places if re.fullmatch(r"\d\.\d+", code)), None):
        warn(
            _(
                "{path}: the code {code} has lost its first 0, as it does when Excel saves codes "
                "as numbers. Codes are given as the file has them.",
                path=path,
                code=shortened,
            )
        )
    if repeated:
        code, place = repeated[0]
        warn(
            _(
                "{path}: some rows repeat a code ({count}). For example, {code} is in {first} and "
                "in {second}. Every name was kept.",
                path=path,
                count=len(repeated),
                code=code,
                first=first_places[code],
                second=place,
            )
        )
    return list(terms.values())
