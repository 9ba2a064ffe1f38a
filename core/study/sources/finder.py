"""The base class of the sources, and the conditions that a variable sets on details."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.text import fold
from bingli.core.study.cells import STOPPED, SUSPECTED, Candidate, CellValue, Code
from bingli.core.study.index import Notes, Reading, ResultIndex
from bingli.core.study.variables import ValueType, Variable

NOT_KNOWN = "unknown"
"""The doubt of 糖尿病史不详, which says nothing either way."""
# A relative's disease and a planned operation say nothing of the patient.
_CODES = {"present": Code.YES, "past": Code.YES, "possible": Code.SUSPECTED, "absent": Code.DENIED}


@cache
def parse_condition(condition: str) -> tuple[str, bool, frozenset[str]]:
    """Split "prefix=p/yp" into the detail, whether it is = and not !=, and the values."""
    found = re.fullmatch(r"\s*(\w+)\s*(!=|≠|=)\s*(.*?)\s*", fold(condition))
    if not found:
        raise Problem(
            _("“{text}” should be a detail and its value, such as route=po.", text=condition)
        )
    return found[1], found[2] == "=", frozenset(found[3].split("/"))


def meets(details: Mapping[str, str], condition: str) -> bool:
    key, is_wanted, values = parse_condition(condition)
    return (fold(details.get(key, "")) in values) == is_wanted


class Finder(ABC):
    """Finds one variable's candidates. It is made once for a definition, and asked many times."""

    def __init__(self, variable: Variable, index: ResultIndex) -> None:
        self.variable, self.index = variable, index
        self.unit = variable.unit
        """The unit that all its numbers are in."""
        self.reads_others = False
        """Whether `standard` looks at more than the variable's own candidates."""
        self.words: list[str] = []
        """The folded words that it looks for in the text, for which the index must be scanned."""

    @abstractmethod
    def candidates(self, notes: Notes) -> Iterable[Candidate]: ...

    def standard(
        self, notes: Sequence[int], found: Sequence[Candidate]
    ) -> Sequence[Candidate] | None:
        """The candidates that a clinical rule picks, or None if the variable has no such rule.

        The notes and their candidates are given in order.
        """
        return None

    def is_wanted(self, reading: Reading) -> bool:
        only = self.variable.only
        return not only or all(meets(reading.attributes, condition) for condition in only)

    def rank(self, reading: Reading) -> int:
        prefer = self.variable.prefer
        if not prefer:
            return 0
        met = (at for at, condition in enumerate(prefer) if meets(reading.attributes, condition))
        return next(met, len(prefer))

    def code(self, reading: Reading) -> Code | None:
        """The yes/no code that a reading gives, or None if it says nothing of the patient."""
        if reading.doubt == NOT_KNOWN:
            return None
        if not self.variable.history and (reading.assertion == "past" or self._is_stopped(reading)):
            return None
        return _CODES.get(reading.assertion)

    def _is_stopped(self, reading: Reading) -> bool:
        """Whether it is a drug that was stopped, for a variable that does not ask about that."""
        if "stopped" not in reading.attributes or self.variable.attribute == "stopped":
            return False
        return not any(parse_condition(each)[0] == "stopped" for each in self.variable.only)

    def counted(self, reading: Reading, value: CellValue, doubt: str = "") -> tuple[CellValue, str]:
        """Adjust a value and its doubt for the reading's assertion."""
        code = self.code(reading)
        if self.variable.type is ValueType.YES_NO:
            if (
                code is Code.YES
                and self._is_stopped(reading)
                and "cycles" not in reading.attributes
            ):
                return code, reading.doubt or STOPPED
            return code, "" if reading.doubt == NOT_KNOWN else reading.doubt
        if code in (None, Code.DENIED):
            return None, ""
        return value, doubt or reading.doubt or (SUSPECTED if code is Code.SUSPECTED else "")
