"""Which columns of an export list diagnoses, operations or drugs."""

import re
from functools import lru_cache

from bingli.annotation.formats.layout import is_diagnosis, plain
from bingli.core.terminology.coding.values import ListKind
from bingli.core.terminology.rules import rules


@lru_cache(1000)
def kind_of_column(title: str) -> ListKind | None:
    if is_diagnosis(title):
        return ListKind.DIAGNOSES
    titles = rules("coding")["columns"]
    return next((ListKind(k) for k in titles if re.fullmatch(titles[k], plain(title))), None)
