"""The text of an RTF file.

striprtf reads the text. It knows nothing of symbol fonts, superscripts, tick boxes or deleted
text, so those are first rewritten as plain characters.
"""

import re
from dataclasses import dataclass, replace

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from bingli.annotation.formats.documents import symbols
from bingli.annotation.formats.file import Unreadable
from bingli.annotation.language import _

SUFFIX = ".rtf"

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,9})? ?"
    r"|(?P<bytes>(?:\\'[0-9a-fA-F]{2}[\r\n]*)+)|\\.|[{}]|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
# {\f3\fnil\fcharset2{\*\panose 0500}Wingdings 2;}
_FONT = re.compile(r"\\f(\d+)(?:\\(?!f\d)[a-z]+-?\d*|\s|\{\\\*[^{}]*\})*+([A-Za-z][\w ]*)[;{]")
_INSTRUCTION = re.compile(r"\{\\\*\s*\\fldinst(.*?)(?:\{\\fldrslt|\}$)", re.DOTALL)
_NOT_SET = 25
"""The result of a form field that still has its default value."""


@dataclass(frozen=True)
class _Format:
    """The formatting that is in force inside one pair of braces."""

    font: str = ""
    is_raised: bool = False
    is_deleted: bool = False


def recognises(head: bytes) -> bool:
    return head[:100].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf")


def text(markup: str) -> str:
    try:
        plain = _plain_text(_rewritten(remove_pict_groups(markup)))
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise Unreadable(_("it is damaged, or not an RTF document")) from error
    # RTF writes a rare character such as 𬌗 as two halves.
    whole = plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace("\t\n", "\n").strip("\n")


def _plain_text(markup: str) -> str:
    return str(rtf_to_text(markup, encoding="gb18030", errors="replace"))


def _rewritten(markup: str) -> str:
    fonts = {n: name for n, name in _FONT.findall(markup) if symbols.is_symbol_font(name)}
    parts: list[str] = []
    current = _Format()
    outer: list[tuple[_Format, int]] = []
    for token in _TOKEN.finditer(markup):
        word, number = token["word"], token["number"]
        if token[0] == "{":
            outer.append((current, len(parts)))
        elif word == "f":
            current = replace(current, font=fonts.get(number, ""))
        elif word == "plain":
            current = _Format()
        elif word in ("super", "sub", "nosupersub", "up"):
            current = replace(current, is_raised=word in ("super", "up") and number != "0")
        elif word == "deleted":
            current = replace(current, is_deleted=number != "0")
        parts.append(_shown(token, current))
        if token[0] == "}" and outer:
            current, start = outer.pop()
            if parts[start + 1].strip() == "\\field":
                parts[start:] = [_field("".join(parts[start:]))]
            elif parts[start + 1].strip() in ("\\listtext", "\\pntext"):
                bullet = _plain_text("{" + "".join(parts[start + 2 :]))
                parts[start:] = ["{" + symbols.bullet_box(bullet) + "}"]
    if outer:
        raise ValueError("the file was cut short")
    return "".join(parts)


def _shown(token: re.Match[str], current: _Format) -> str:
    """The token, or RTF for the characters that it shows in this format."""
    if token["word"] in ("cell", "nestcell"):
        return "\\tab "
    is_unicode = token["word"] == "u" and token["number"]
    if current == _Format() or not (token["text"] or token["bytes"] or is_unicode):
        return token[0]
    if current.is_deleted:
        return "{}"
    if is_unicode:
        shown = symbols.in_font(chr(int(token["number"]) % 0x10000), current.font)
        return f"\\u{ord(shown)} "
    if token["bytes"] and not current.font:
        return token[0]
    written = token["text"] or bytes.fromhex(token[0].replace("\\'", "")).decode("latin-1")
    shown = symbols.in_font(written, current.font)
    return symbols.raised(shown) if current.is_raised else shown


def _field(markup: str) -> str:
    """RTF for what the field shows."""
    if "\\fftype1" in markup or "FORMCHECKBOX" in markup:
        state = dict(re.findall(r"\\ff(res|defres)(\d+)", markup))
        if not state:
            # LibreOffice saves a tick box without saying whether it is ticked.
            return "{" + symbols.UNKNOWN + "}"
        is_set = int(state.get("res", _NOT_SET)) != _NOT_SET
        return "{" + symbols.box(state.get("res" if is_set else "defres") == "1") + "}"
    instruction = _INSTRUCTION.search(markup)
    shown = instruction and symbols.field_text(_plain_text("{" + instruction[1]))
    return "{" + shown + "}" if shown else markup
