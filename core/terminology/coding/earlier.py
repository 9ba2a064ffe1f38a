"""Reading the codings that a hospital's coders have already made."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from bingli.annotation.formats.file import File, line
from bingli.annotation.formats.read_report import Warn
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.text import is_blank
from bingli.core.terminology.coding.code_list import CodeList
from bingli.core.terminology.coding.values import Confirmed, wording_key
from bingli.core.terminology.list_files import clean_code, find_header, tables_of
from bingli.core.terminology.names import Term
from bingli.core.terminology.rules import rules

AGREEMENT = 0.9
"""A wording's commonest coding is disputed unless it has this share of its rows."""

_SEVERAL = re.compile(r"##|[;；|\r\n]")

Row = tuple[str, str, Sequence[str], Sequence[str]]
"""A coding's place in the file, its wording, its codes and its names."""


def read_earlier(path: Path, codes: CodeList, warn: Warn) -> list[Confirmed]:
    """One coding for each different wording, from a table or from lines of JSON."""
    is_json = path.suffix.lower() in (".jsonl", ".json")
    rows = _json_rows(File(path, path.name, None, warn)) if is_json else _table_rows(path, warn)
    texts: dict[str, str] = {}
    votes: dict[str, Counter[frozenset[Term]]] = defaultdict(Counter)
    unknown = []
    unclear = set()
    for place, text, row_codes, names in rows:
        pairs = zip_longest(row_codes, names, fillvalue="")
        found = [codes.term(clean_code(code), name.strip()) for code, name in pairs]
        # A name alone does not say which of its unrelated codes was meant.
        if not row_codes and any(codes.ambiguous[codes.row_of[t.name]] for t in found if t):
            unclear.add(wording_key(text))
        if None in found:
            unknown.append(place)
        if not is_blank(text) and (any(found) or not found):
            texts.setdefault(wording_key(text), text.strip())
            votes[wording_key(text)][frozenset(filter(None, found))] += 1
    if not votes:
        raise Problem(
            _(
                "{path} has no codings with a code or a name from the list. It needs a column of "
                "wordings, titled Text or 原文, beside one titled Code 编码 or Name 名称.",
                path=path,
            )
        )
    if unknown:
        warn(
            _(
                "{path}: codes and names that are not in the list were left out, in {count} rows. "
                "The first is {place}.",
                path=path,
                count=len(unknown),
                place=unknown[0],
            )
        )
    return [_commonest(texts[key], counts, unclear=key in unclear) for key, counts in votes.items()]


def _commonest(text: str, counts: Counter[frozenset[Term]], *, unclear: bool) -> Confirmed:
    [(terms, count)] = counts.most_common(1)
    ordered = tuple(sorted(terms, key=lambda term: term.code))
    return Confirmed(text, ordered, disputed=unclear or count < AGREEMENT * counts.total())


def _items(cell: str) -> list[str]:
    return [item for item in _SEVERAL.split(cell) if not is_blank(item)]


def _table_rows(path: Path, warn: Warn) -> Iterator[Row]:
    for table in tables_of(path, warn):
        columns = find_header(table, rules("coding")["earlier"]["titles"])
        if "text" not in columns.places:
            continue
        for number, cells in columns.rows(table):
            codes = _items(re.sub("[,，、]", ";", cells.get("code", "")))
            names = _items(cells.get("name") or cells.get("plain_name", ""))
            # In a table, an empty cell means that nobody has coded the row yet.
            if codes or names:
                yield table.place(number), cells.get("text", ""), codes, names


def _json_rows(file: File) -> Iterator[Row]:
    for number, text in enumerate(file.lines(), 1):
        if is_blank(text):
            continue
        try:
            item = json.loads(text)
        except ValueError:
            item = None
        match item:
            case {"text": str(wording), "names": list(names)} if _are_texts(names):
                given = item.get("codes")
                paired = isinstance(given, list) and len(given) == len(names)
                codes = [code if isinstance(code, str) else "" for code in given] if paired else []
                yield line(number), wording, codes, names
            case _:
                cause = _("it should be a JSON object with a “text” and a list of “names”")
                raise file.problem(cause, line(number))


def _are_texts(values: list[object]) -> bool:
    return all(isinstance(value, str) for value in values)
