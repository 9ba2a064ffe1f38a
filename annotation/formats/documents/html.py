"""The text of a web page, as a browser shows it."""

import email
import email.policy
import re
from typing import Any

from lxml import etree

from bingli.annotation.formats.documents import symbols
from bingli.annotation.formats.file import decoded

SUFFIXES = (".htm", ".html", ".xhtml")
ARCHIVE_SUFFIXES = (".mht", ".mhtml")

_START = re.compile(r"\s*<(!--|(\?xml|!doctype|html|head|body|meta|style|div|table)\b)", re.I)
_ARCHIVE_START = re.compile(r"(.+\n){0,9}?MIME-Version:", re.I)
_BLOCKS = {
    *("p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "li", "dt", "dd", "tr", "table", "caption"),
    *("pre", "hr", "blockquote", "section", "article", "header", "footer", "center", "legend"),
}
_UNSEEN = {"head", "title", "script", "style", "template", "noscript", "xml", "del", "button"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_RAISED_STYLE = re.compile(r"vertical-align\s*:\s*super", re.I)
_KEEPS_LINES_STYLE = re.compile(r"white-space\s*:\s*(pre|break-spaces)", re.I)
_FONT_STYLE = re.compile(r"""(?<![\w-])font-family\s*:\s*["']?([^"',;]+)""", re.I)
# A line end in the page's source adds no space between two Chinese characters.
_WRAP_IN_CHINESE = re.compile(r"(?<=[\u3001-\uffef])[ \t]*[\r\n][ \t\r\n]*(?=[\u3001-\uffef])")


def recognises(head: str) -> bool:
    return bool(_START.match(head))


def is_archive(head: bytes) -> bool:
    """Whether the file is a page saved with its pictures, as MHTML."""
    return bool(_ARCHIVE_START.match(head[:2000].decode("latin-1").removeprefix("\xef\xbb\xbf")))


def page_in_archive(content: bytes) -> str:
    archive = email.message_from_bytes(content.lstrip(b"\xef\xbb\xbf"), policy=email.policy.default)
    pages = (part for part in archive.walk() if part.get_content_type() == "text/html")
    page = next((part.get_payload(decode=True) for part in pages), None)
    return decoded(page) if isinstance(page, bytes) else ""


def parse(markup: str) -> Any:
    """The page's tree, in which symbols, superscripts and form fields are plain text."""
    # In a note, <0.01 and a bare < are text, as in a browser.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    page = etree.fromstring(f"{markup}<br>".encode(), parser)
    if page is None:
        return etree.Element("html")
    formats = [("", False)]
    for event, element in etree.iterwalk(page, ("start", "end")):
        if event == "start":
            style, (font, is_raised) = element.get("style", ""), formats[-1]
            named = _FONT_STYLE.search(style)
            font = named[1] if named else element.get("face", font).partition(",")[0]
            is_raised = is_raised or element.tag == "sup" or bool(_RAISED_STYLE.search(style))
            formats.append((font, is_raised))
            element.text = _formatted(element.text, *formats[-1])
        else:
            formats.pop()
            element.tail = _formatted(element.tail, *formats[-1])
    for field in list(page.iter("input", "select")):
        field.text = _field_text(field)
        del field[:]
    return page


def _formatted(text: str | None, font: str, is_raised: bool) -> str | None:
    if not text or not (is_raised or symbols.is_symbol_font(font)):
        return text
    shown = symbols.in_font(text, font)
    return symbols.raised(shown) if is_raised else shown


def _field_text(field: Any) -> str:
    if field.tag == "select":
        chosen = field.xpath(".//option[@selected]") or field.xpath(".//option")[:1]
        return "、".join("".join(option.itertext()).strip() for option in chosen)
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return symbols.box(field.get("checked") is not None)
    return str(field.get("value", "")) if kind in ("text", "number", "date", "time") else ""


def text(markup: str) -> str:
    """A line for each paragraph or table row, with tabs between cells."""
    parts: list[str] = []
    keeps_lines = [False]

    def add(source: str | None) -> None:
        if source and keeps_lines[-1]:
            parts.append(source.replace("\r\n", "\n"))
        elif source:
            parts.append(re.sub(r"[ \t\r\n]+", " ", _WRAP_IN_CHINESE.sub("", source)))

    walk = etree.iterwalk(parse(markup), ("start", "end"))
    for event, element in walk:
        style = element.get("style", "")
        is_seen = not (
            element.tag in _UNSEEN or "hidden" in element.attrib or _HIDDEN_STYLE.search(style)
        )
        if is_seen and element.tag in _BLOCKS and not _is_whole_cell(element):
            parts.append("\n")
        if event == "start":
            is_kept = element.tag in ("pre", "textarea") or bool(_KEEPS_LINES_STYLE.search(style))
            keeps_lines.append(keeps_lines[-1] or is_kept)
            if is_seen:
                add(element.text)
            else:
                walk.skip_subtree()
        else:
            keeps_lines.pop()
            if is_seen:
                parts.append({"br": "\n", "td": "\t", "th": "\t"}.get(element.tag, ""))
            add(element.tail)
    joined = re.sub(" ?\t ?", "\t", re.sub(" +", " ", "".join(parts)))
    lines = (line.strip() for line in joined.split("\n"))
    return "\n".join(filter(None, lines))


def _is_whole_cell(element: Any) -> bool:
    """Word puts a paragraph in each cell, which must not end the row's line."""
    parent = element.getparent()
    is_alone = element.getprevious() is None and element.getnext() is None
    return is_alone and parent is not None and parent.tag in ("td", "th")
