"""A dataclass decorator for values that exist in millions, and must be quick to make and copy."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, cast, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, order_default=True, field_specifiers=(field,))
def fast_value(cls: type[T]) -> type[T]:
    """Make a dataclass whose fields mypy forbids changing.

    It does not use `frozen=True`, which checks at run time and is four times as slow. It is
    pickled as its arguments, which is several times as fast as a dataclass is by default.
    """
    made: Any = dataclass(order=True, slots=True, unsafe_hash=True)(cls)
    arguments = attrgetter(*(each.name for each in fields(made)))
    made.__reduce__ = lambda self: (made, arguments(self))
    return cast(type[T], made)
