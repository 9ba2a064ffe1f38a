"""The one gettext catalogue, shared by messages, workbooks and the window."""

import locale
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from functools import cache

from bingli.assets import ASSETS


class Language(StrEnum):
    """The languages of the window, the messages and the workbooks."""

    ZH = "zh"
    EN = "en"


def system_language() -> Language:
    # Windows names the locale "Chinese (Simplified)_China"; everything else says "zh_CN".
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return Language.ZH if name.lower().startswith(("zh", "chinese")) else Language.EN


_current = system_language()


_temporary: ContextVar[Language | None] = ContextVar("language", default=None)


def language() -> Language:
    return _temporary.get() or _current


@contextmanager
def in_language(chosen: Language) -> Iterator[None]:
    """Use another language for a while, in this thread only."""
    token = _temporary.set(chosen)
    try:
        yield
    finally:
        _temporary.reset(token)


def use_language(chosen: Language) -> None:
    global _current
    _current = chosen


@cache
def _chinese() -> dict[str, str]:
    from babel.messages.pofile import read_po

    with (ASSETS / "locale" / "zh.po").open("rb") as file:
        return {str(message.id): str(message.string) for message in read_po(file)}


def translate(message: str, into: Language) -> str:
    return (_chinese().get(message) or message) if into is Language.ZH else message


def _(message: str, /, **values: object) -> str:
    """Return the message in the current language, with its {placeholders} filled in."""
    return translate(message, language()).format(**values)


def N_(message: str) -> str:
    """Mark a message for the catalogue where it is declared; `_` translates it when shown."""
    return message
