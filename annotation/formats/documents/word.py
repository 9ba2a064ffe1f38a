"""The text of a Word document: its paragraphs and tables, in order.

python-docx leaves out form fields, symbols and tracked insertions, which hospitals' templates
are full of, so the XML is read directly.
"""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from lxml import etree

from bingli.annotation.formats.documents import html, rtf, symbols
from bingli.annotation.formats.documents.word_lists import Bullets, attribute
from bingli.annotation.formats.file import File, Unreadable, decoded
from bingli.annotation.formats.limits import check_archive
from bingli.annotation.language import _

SUFFIX = ".docx"
XML_ROOTS = ("wordDocument", "package")
"""Word can also save a document as one XML file, with one of these as its root."""

_BODY = "word/document.xml"
_RELATIONS = "word/_rels/document.xml.rels"
_LIST_PARTS = ("word/numbering.xml", "word/styles.xml")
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
    return _Body(file, lambda _relation: None, Bullets([root])).whole(root.iter("{*}body"))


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

    bullets = Bullets([tree(name) for name in _LIST_PARTS if name in archive.namelist()])
    return _Body(file, embedded, bullets).whole([tree(_BODY)])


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

    def __init__(self, file: File, embedded: Callable[[str], str | None], bullets: Bullets) -> None:
        self._file = file
        self._embedded = embedded
        self._bullets = bullets
        self._has_empty_bullets = False
        # The instruction of each field that has begun and not ended. It may span several runs.
        self._instructions: list[str] = []

    def whole(self, bodies: Iterable[Any]) -> str:
        text = "".join(map(self.text, bodies)).removesuffix("\n")
        if self._has_empty_bullets and not any(tick in text for tick in symbols.TICKS):
            cause = _(
                "it has a list whose bullets are empty boxes, and nothing is ticked. They were "
                "read as unticked. If they are only bullets, choose another kind in Word"
            )
            self._file.warn_about(cause)
        return text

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
                self._file.warn_about(cause)
            case "sdt" if (tick_box := element.find("{*}sdtPr/{*}checkbox")) is not None:
                # The control's own character depends on its font, so its state is used instead.
                shown = "".join(map(self.text, element))
                ending = shown[len(shown.rstrip("\t\n")) :]
                return symbols.box(_is_on(tick_box.find("{*}checked"))) + ending
        inner = _CHARACTERS.get(name, "") + "".join(map(self.text, element))
        match name:
            case "p":
                bullet = self._bullets.box(element) if inner.strip() else ""
                if bullet == symbols.UNTICKED:
                    self._has_empty_bullets = True
                return f"{bullet}{inner}\n"
            case "tc":
                return inner.removesuffix("\n") + "\t"
            case "tr":
                return inner.removesuffix("\t") + "\n"
            case "fldSimple":
                return symbols.field_text(attribute(element, "instr")) or inner
            case "r" if attribute(element.find("{*}rPr/{*}vertAlign"), "val") == "superscript":
                return symbols.raised(inner)
        return inner

    def _field(self, element: Any) -> str:
        kind = attribute(element, "fldCharType")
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
        found = self._embedded(attribute(element, "id"))
        if found is None:
            cause = _("a document that is embedded in it cannot be read. Save it again from Word")
            self._file.warn_about(cause)
        return f"{found}\n" if found else ""


def _is_on(switch: Any) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _in_run_font(element: Any) -> str:
    text = str(element.text or "")
    fonts = element.getparent().find("{*}rPr/{*}rFonts")
    if fonts is None:
        return text
    # The font for Chinese applies to no Latin letter, but does apply to Word's private codes.
    chinese = attribute(fonts, "eastAsia")
    text = symbols.in_font(text, attribute(fonts, "ascii") or attribute(fonts, "hAnsi"))
    return "".join(symbols.in_font(c, chinese) if symbols.is_private(c) else c for c in text)


def _symbol(element: Any) -> str:
    with suppress(ValueError):
        character = chr(int(attribute(element, "char")[-4:], 16))
        if character.isprintable() or symbols.is_private(character) or character <= "\xff":
            return symbols.in_font(character, attribute(element, "font"))
    return symbols.UNKNOWN


def _form_field(start: Any) -> str:
    """What an old-style tick box or drop-down list shows."""
    if (tick_box := start.find("{*}ffData/{*}checkBox")) is not None:
        state = tick_box.find("{*}checked")
        return symbols.box(_is_on(tick_box.find("{*}default") if state is None else state))
    if (choices := start.find("{*}ffData/{*}ddList")) is not None:
        entries = {str(at): entry for at, entry in enumerate(choices.findall("{*}listEntry"))}
        result, default = (attribute(choices.find(k), "val") for k in ("{*}result", "{*}default"))
        return attribute(entries.get(result or default or "0"), "val")
    return ""
