"""Arithmetic and conditions on other variables, such as [体重] / ([身高] / 100) ^ 2.

Python parses a formula, and it is then built from the few operations below. Nothing is run.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Any

from dateutil.relativedelta import relativedelta

from bingli.annotation.dates import Date, days_between, parse_date
from bingli.annotation.language import _
from bingli.annotation.problems import Problem
from bingli.annotation.text import fold
from bingli.core.study.cells import CellValue, Code, value_text
from bingli.core.study.quantities import parse_quantity, rounded
from bingli.core.study.variables import NAME_IN_FORMULA, ValueType

Evaluate = Callable[[Sequence[CellValue]], Any]
"""Takes the values of the variables that the formula names, in the order of `Variable.needs`."""

_LONGEST = 2000
_QUOTED = re.compile(r"""["“”]([^"“”]*)["“”]|'([^']*)'""")
_PLAIN_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_SPELLINGS = {
    "≥": ">=",
    "≤": "<=",
    "≠|<>": "!=",
    "(?<![<>!=])=(?!=)": "==",
    r"\^": "**",
    "×": "*",
    "÷": "/",
    "并且|且": " and ",
    "或者|或": " or ",
    "非": " not ",
}


def _subtract(left: Any, right: Any) -> Any:
    if isinstance(left, Date):
        return days_between(right, left) if isinstance(right, Date) else _add(left, -right)
    return left - right


def _add(left: Any, right: Any) -> Any:
    if not isinstance(left, Date):
        return float(left) + right
    if left.day is None:
        return None
    day = left.first_day + timedelta(days=right)
    return Date(day.year, day.month, day.day)


def _whole(unit: str) -> Callable[[Date, Date], int | None]:
    """Counts completed years or months, where the dates are precise enough to tell."""

    def between(start: Date, end: Date) -> int | None:
        spans = (
            relativedelta(end.first_day, start.last_day),
            relativedelta(end.last_day, start.first_day),
        )
        counts = {
            each.years if unit == "years" else each.years * 12 + each.months for each in spans
        }
        return counts.pop() if len(counts) == 1 else None

    return between


def _round(number: float, digits: float = 0) -> float:
    """Halves go away from zero, as in Excel."""
    scale: float = 10 ** int(digits)
    return math.copysign(math.floor(round(abs(number) * scale, 9) + 0.5), number) / scale


_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: _add,
    ast.Sub: _subtract,
    ast.Mult: lambda left, right: float(left) * float(right),
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    "days": (days_between, range(2, 3)),
    "months": (_whole("months"), range(2, 3)),
    "years": (_whole("years"), range(2, 3)),
    "round": (_round, range(1, 3)),
    "abs": (abs, range(1, 2)),
    "sqrt": (math.sqrt, range(1, 2)),
    "min": (min, range(2, 99)),
    "max": (max, range(2, 99)),
    "contains": (lambda text, part: fold(value_text(part)) in fold(value_text(text)), range(2, 3)),
}


@lru_cache(maxsize=256)
def compile_formula(formula: str) -> Evaluate:
    """Turn a formula into a function. Raise `Problem` if it cannot be read."""
    names = list(dict.fromkeys(NAME_IN_FORMULA.findall(formula)))
    texts: list[str] = []

    def quote(text: str) -> str:
        texts.append(text)
        return f" _t{len(texts) - 1} "

    code = NAME_IN_FORMULA.sub(lambda found: f" _v{names.index(found[1])} ", formula)
    code = fold(_QUOTED.sub(lambda found: quote(found[1] or found[2] or ""), code))
    code = _PLAIN_DATE.sub(lambda found: quote(found[0]), code)
    for written, meant in _SPELLINGS.items():
        code = re.sub(written, meant, code)
    try:
        if len(code) > _LONGEST:
            raise SyntaxError
        return _Builder(texts, len(names)).build(
            ast.parse(" ".join(code.split()), mode="eval").body
        )
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Problem(
            _(
                "The formula “{formula}” cannot be read. Put variables in [brackets] and texts "
                'in "quotes".',
                formula=formula,
            )
        ) from error


def evaluate(formula: str, values: Sequence[CellValue], kind: ValueType) -> CellValue:
    """The formula's value as this type. It is empty if a value that it needs is missing."""
    try:
        result = compile_formula(formula)(values)
    except (ArithmeticError, TypeError, ValueError, AttributeError):
        result = None
    if kind is ValueType.YES_NO:
        return {None: Code.UNMENTIONED, True: Code.YES, False: Code.DENIED}[_truth(result)]
    if isinstance(result, int | float):
        result = rounded(_as_number(result)) if math.isfinite(result) else None
    if result is None or kind in (ValueType.CATEGORY, ValueType.TEXTS):
        return value_text(result) or None
    return result if isinstance(result, Date if kind is ValueType.DATE else float) else None


def _truth(value: Any) -> bool | None:
    if value is None:
        return None
    return value is Code.YES if isinstance(value, Code) else bool(value)


def _as_number(value: Any) -> Any:
    """In arithmetic a yes counts 1 and any other code 0, so that 9 is never added up."""
    if isinstance(value, Code):
        return 1.0 if value is Code.YES else 0.0
    return value


def _comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Convert two values to one type. Compared with a number, the stage "4a" counts as 4."""
    if isinstance(left, Date) or isinstance(right, Date):
        return parse_date(value_text(left)), parse_date(value_text(right))
    if isinstance(left, str) and isinstance(right, str):
        return fold(left), fold(right)

    def number(value: Any) -> Any:
        return (parse_quantity(value) or (None,))[0] if isinstance(value, str) else value

    return number(left), number(right)


class _Builder:
    """Turns a parsed formula into a function. A missing value makes a result missing."""

    def __init__(self, texts: Sequence[str], variables: int) -> None:
        self._texts = {f"_t{number}": text for number, text in enumerate(texts)}
        self._places = {f"_v{number}": number for number in range(variables)}

    def build(self, node: ast.expr) -> Evaluate:
        match node:
            case ast.Constant(value=int() | float() as number):
                return lambda _values: float(number)
            case ast.Name(id=name) if name in self._places:
                return operator.itemgetter(self._places[name])
            case ast.Name(id=name) if name in self._texts:
                return lambda _values: self._texts[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._call(operator.neg, [operand])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._call(lambda value: not _truth(value), [operand])
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return self._call(_ARITHMETIC[type(op)], [left, right])
            case ast.BoolOp(op=op, values=parts):
                return self._logic([*map(self.build, parts)], decisive=isinstance(op, ast.Or))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [*map(self.build, (left, *others))]
                return self._logic([*map(self._compare, ops, sides, sides[1:])], decisive=False)
            case ast.Call(func=ast.Name(id="known"), args=[argument], keywords=[]):
                inner = self.build(argument)
                return lambda values: (
                    (got := inner(values)) is not None and got is not Code.UNMENTIONED
                )
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if (
                name in _FUNCTIONS and len(arguments) in _FUNCTIONS[name][1]
            ):
                return self._call(_FUNCTIONS[name][0], arguments)
        raise SyntaxError

    def _call(self, function: Callable[..., Any], arguments: Sequence[ast.expr]) -> Evaluate:
        parts = [*map(self.build, arguments)]

        def call(values: Sequence[CellValue]) -> Any:
            given = [_as_number(part(values)) for part in parts]
            return None if None in given else function(*given)

        return call

    def _compare(self, op: ast.cmpop, left: Evaluate, right: Evaluate) -> Evaluate:
        if type(op) not in _COMPARISONS:
            raise SyntaxError

        def compare(values: Sequence[CellValue]) -> Any:
            sides = _comparable(left(values), right(values))
            return None if None in sides else _COMPARISONS[type(op)](*sides)

        return compare

    def _logic(self, parts: Sequence[Evaluate], *, decisive: bool) -> Evaluate:
        """One true part decides an "or", and one false part an "and", whatever is missing."""

        def logic(values: Sequence[CellValue]) -> bool | None:
            truths = [_truth(part(values)) for part in parts]
            if decisive in truths:
                return decisive
            return None if None in truths else not decisive

        return logic
