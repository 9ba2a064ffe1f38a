"""The text of a Word document: its paragraphs and tables, in order.

python-docx leaves out form fields, symbols and tracked insertions, which hospitals' templates
are full of, so the XML is read directly.
"""

import io
import posixpath
import zipfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from lxml import etree

from bingli.annotation.formats.documents import html, rtf, symbols
from bingli.annotation.formats.file import File, Unreadable, decoded
from bingli.annotation.formats.limits import check_archive
from bingli.annotation.language import _

SUFFIX = ".docx"
XML_ROOTS = ("wordDocument", "package")
"""Word can also save a document as one XML file, with one of these as its root."""

_BODY = "word/document.xml"
_RELATIONS = "word/_rels/document.xml.rels"
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = ("pPr", "del", "moveFrom", "Fallback", "binData")
"""Tab stops, tracked deletions, the second copy of each text box, and pictures."""
_DEEPEST = 5
"""How many documents may be embedded in one another."""


def recognises(file: File) -> bool:
    is_named = file.path.suffix.lower() == SUFFIX and bool(file.head)
    return is_named or (file.head.startswith(b"PK") and _BODY.encode() in file.head)


def text(file: File) -> str:
    check_archive(file)
    try:
        with zipfile.ZipFile(file.path) as archive:
            return _archive_text(file, archive, 0)
    except (KeyError, etree.LxmlError, zipfile.BadZipFile) as error:
        raise file.problem(_("it is damaged, or not a Word document")) from error


def xml_text(file: File, root: Any) -> str:
    body = _Body(file, lambda _relation: None)
    return "".join(map(body.text, root.iter("{*}body"))).removesuffix("\n")


def _archive_text(file: File, archive: zipfile.ZipFile, depth: int) -> str:
    def part(name: str) -> bytes:
        file.check_size(archive.getinfo(name).file_size)
        return archive.read(name)

    def tree(name: str) -> Any:
        return etree.fromstring(part(name), etree.XMLParser(resolve_entities=False))

    def embedded(relation: str) -> str | None:
        with suppress(KeyError, Unreadable):
            targets = {each.get("Id"): each.get("Target", "") for each in tree(_RELATIONS)}
            name = posixpath.normpath(posixpath.join("/word", unquote(targets[relation])))
            return _embedded_text(file, name, part(name.lstrip("/")), depth)
        return None

    return _Body(file, embedded).text(tree(_BODY)).removesuffix("\n")


def _embedded_text(file: File, name: str, content: bytes, depth: int) -> str | None:
    """The text of a web page, an RTF file or another document that Word shows in place."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as inner:
            return _archive_text(file, inner, depth + 1) if depth < _DEEPEST else None
    if html.is_archive(content):
        return html.text(html.page_in_archive(content))
    markup = decoded(content)
    if rtf.recognises(content):
        return rtf.text(markup)
    if name.lower().endswith(".xml"):
        return xml_text(file, etree.fromstring(content, etree.XMLParser(resolve_entities=False)))
    is_page = name.lower().endswith(html.SUFFIXES) or markup.lstrip().startswith("<")
    return html.text(markup) if is_page else markup


class _Body:
    """Turns the elements of one document into text."""

    def __init__(self, file: File, embedded: Callable[[str], str | None]) -> None:
        self._file = file
        self._embedded = embedded
        # The instruction of each field that has begun and not ended. It may span several runs.
        self._instructions: list[str] = []

    def text(self, element: Any) -> str:
        if not isinstance(element.tag, str):
            return ""
        name = element.tag.rpartition("}")[2]
        match name:
            case _ if name in _UNSEEN:
                return ""
            case "t":
                return _in_run_font(element)
            case "sym":
                return _symbol(element)
            case "fldChar" | "instrText":
                return self._field(element)
            case "altChunk":
                return self._chunk(element)
            case "control":
                cause = _("it has an ActiveX control, such as a tick box, which cannot be read")
                self._file.warn(self._file.describe(cause))
            case "sdt" if (tick_box := element.find("{*}sdtPr/{*}checkbox")) is not None:
                # The control's own character depends on its font, so its state is used instead.
                shown = "".join(map(self.text, element))
                ending = shown[len(shown.rstrip("\t\n")) :]
                return symbols.box(_is_on(tick_box.find("{*}checked"))) + ending
        inner = _CHARACTERS.get(name, "") + "".join(map(self.text, element))
        match name:
            case "p":
                return inner + "\n"
            case "tc":
                return inner.removesuffix("\n") + "\t"
            case "tr":
                return inner.removesuffix("\t") + "\n"
            case "fldSimple":
                return symbols.field_text(_attribute(element, "instr")) or inner
            case "r" if _attribute(element.find("{*}rPr/{*}vertAlign"), "val") == "superscript":
                return symbols.raised(inner)
        return inner

    def _field(self, element: Any) -> str:
        kind = _attribute(element, "fldCharType")
        if kind == "begin":
            self._instructions.append("")
            return _form_field(element)
        if not self._instructions:
            return ""
        if kind == "end":
            return symbols.field_text(self._instructions.pop()) or ""
        self._instructions[-1] += _in_run_font(element)
        return ""

    def _chunk(self, element: Any) -> str:
        found = self._embedded(_attribute(element, "id"))
        if found is None:
            cause = _("a document that is embedded in it cannot be read. Save it again from Word")
            self._file.warn(self._file.describe(cause))
        return f"{found}\n" if found else ""


def _attribute(element: Any, name: str) -> str:
    """The value of an attribute in any namespace, or "" if it or the element is missing."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), "")


def _is_on(switch: Any) -> bool:
    return switch is not None and _attribute(switch, "val") not in ("0", "false", "off")


def _in_run_font(element: Any) -> str:
    text = str(element.text or "")
    fonts = element.getparent().find("{*}rPr/{*}rFonts")
    if fonts is None:
        return text
    # The font for Chinese applies to no Latin letter, but does apply to Word's private codes.
    chinese = _attribute(fonts, "eastAsia")
    text = symbols.in_font(text, _attribute(fonts, "ascii") or _attribute(fonts, "hAnsi"))
    return "".join(symbols.in_font(c, chinese) if symbols.is_private(c) else c for c in text)


def _symbol(element: Any) -> str:
    with suppress(ValueError):
        character = chr(int(_attribute(element, "char")[-4:], 16))
        if character.isprintable() or symbols.is_private(character) or character <= "\xff":
            return symbols.in_font(character, _attribute(element, "font"))
    return symbols.UNKNOWN


def _form_field(start: Any) -> str:
    """What an old-style tick box or drop-down list shows."""
    if (tick_box := start.find("{*}ffData/{*}checkBox")) is not None:
        state = tick_box.find("{*}checked")
        return symbols.box(_is_on(tick_box.find("{*}default") if state is None else state))
    if (choices := start.find("{*}ffData/{*}ddList")) is not None:
        entries = {str(at): entry for at, entry in enumerate(choices.findall("{*}listEntry"))}
        result, default = (_attribute(choices.find(k), "val") for k in ("{*}result", "{*}default"))
        return _attribute(entries.get(result or default or "0"), "val")
    return ""
