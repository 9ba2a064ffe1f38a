"""The text of a PDF file.

A PDF holds lines, not paragraphs. Lines that the page's margin broke are joined again, because
a break would cut a term in two, or separate a disease from the 否认 before it.
"""

import ctypes
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from bingli.annotation.formats.documents import symbols
from bingli.annotation.formats.file import File, Unreadable
from bingli.annotation.formats.read_report import SHOWN, abridged
from bingli.annotation.language import _
from bingli.annotation.problems import reading

SUFFIX = ".pdf"

_STAMP_LENGTH = 40
"""A scanned page may have this many characters of real text, in a watermark or a footer."""
_MARGIN = 0.12
"""The share of a page's height, at its top and at its bottom, that holds headers and footers."""
_SMALLEST_BOX, _LARGEST_BOX = 6, 20
"""The side of a drawn tick box, in points. A list's bullet is smaller."""
_PAGE_NUMBER = re.compile(r"[-—\s]*((第|共|page|of|页)|[\d\s/,，])+[-—\s]*", re.IGNORECASE)
# A heading such as 既往史：, a numbered item or a dated progress note.
_NEW_PARAGRAPH = re.compile(
    r"[一-鿿 ]{0,5}(史|诊断|检查|查体|主诉|计划|医嘱|经过|情况|依据|签名)\s*[:：]|【"
    r"|\d\d?[.、．)）](?!\d)|[(（]\d\d?[)）]|[一二三四五六七八九十]、|\d{4}\D\d\d?\D\d\d?\D{0,2}\d\d?:"
)
_WORD = re.compile(r"[!-~]*")
# Some programs write a common character as one that looks the same: the radical ⾎ for 血.
_LOOK_ALIKES = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in [ord("µ"), *range(0x2F00, 0x2FD6)]
}
_LOOK_ALIKES |= dict(
    zip(
        map(ord, "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻨⻩⻬⻮⻰⻳"),
        "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟麦黄齐齿龙龟",
        strict=True,
    )
)


@dataclass
class _Line:
    """One line of text, with the box of its last full-sized character, in points."""

    text: str
    left: float
    right: float
    bottom: float
    height: float
    baseline: float


@dataclass
class _Page:
    """The lines of one page. A scanned page has none."""

    lines: list[_Line]
    width: float
    height: float
    is_scanned: bool
    has_drawn_boxes: bool


def recognises(file: File) -> bool:
    return file.path.suffix.lower() == SUFFIX or file.head.startswith(b"%PDF-")


def text(file: File) -> str:
    pages = _pages(file)
    scanned = [str(number) for number, page in enumerate(pages, 1) if page.is_scanned]
    if scanned and not any(page.lines for page in pages):
        raise Unreadable(
            _(
                "it is a scanned PDF, or its text cannot be copied. Convert it to text with an "
                "OCR program first"
            )
        )
    if scanned:
        cause = _(
            "these pages are scanned, or their text cannot be copied, so they were not read: "
            "{pages}. Convert them to text with an OCR program",
            pages=abridged(scanned, SHOWN),
        )
        file.warn_about(cause)
    if boxed := [str(number) for number, page in enumerate(pages, 1) if page.has_drawn_boxes]:
        cause = _(
            "these pages seem to have tick boxes that are drawn, which cannot be read: {pages}. "
            "Unticked items will count as present. Read the original document instead, or check "
            "the results for this note",
            pages=abridged(boxed, SHOWN),
        )
        file.warn_about(cause)
    return _paragraphs(pages).translate(_LOOK_ALIKES)


def _pages(file: File) -> list[_Page]:
    import pypdfium2

    file.check_size()
    with reading(file.path):
        content = file.path.read_bytes()
    try:
        with pypdfium2.PdfDocument(content) as document:
            if document.get_formtype():
                cause = _(
                    "what was typed or ticked in its form fields is not read. Print it to a new "
                    "PDF, and read that"
                )
                file.warn_about(cause)
            return [_page(page) for page in document]
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise Unreadable(_("it has a password. Save a copy without one")) from error
        raise Unreadable(_("it is damaged, or not a PDF file")) from error


def _page(page: Any) -> _Page:
    import pypdfium2.raw as pdfium

    width, height = page.get_size()
    lines = _lines(page.get_textpage())
    written = "".join(line.text for line in lines)
    is_scanned = 3 * symbols.count_lost(written) > len(written)
    drawn = list(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH]))
    if len(written) <= _STAMP_LENGTH:
        boxes = [each.get_bounds() for each in drawn if each.type == pdfium.FPDF_PAGEOBJ_IMAGE]
        pictured = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        # Letters may also have been turned into outlines, which makes many shapes.
        is_outlined = not written and (bool(boxes) or len(drawn) > _STAMP_LENGTH)
        is_scanned = is_scanned or is_outlined or 3 * pictured > width * height
    has_boxes = not is_scanned and any(_is_tick_box(each.get_bounds(), lines) for each in drawn)
    page.close()
    return _Page([] if is_scanned else lines, width, height, is_scanned, has_boxes)


def _is_tick_box(bounds: tuple[float, float, float, float], lines: list[_Line]) -> bool:
    """Whether a drawing is a square of about a character's size, in or beside a line of text."""
    left, bottom, right, top = bounds
    side = top - bottom
    if not _SMALLEST_BOX <= side <= _LARGEST_BOX or abs(right - left - side) > 0.2 * side:
        return False
    return any(
        line.bottom < bottom + side / 2 < line.bottom + line.height
        and line.left - 3 * side < left < line.right + 2 * side
        for line in lines
    )


def _lines(text_page: Any) -> list[_Line]:
    """PDFium adds spaces and line ends of its own. Only those that the page shows are kept."""
    import pypdfium2.raw as pdfium

    lines: list[_Line] = []
    between = "\n"
    for index in range(text_page.count_chars()):
        character = _character(text_page, index)
        if character in "\r\n" or (
            character == " " and pdfium.FPDFText_IsGenerated(text_page, index)
        ):
            between += character
            continue
        left, bottom, right, top = text_page.get_charbox(index, loose=True)
        baseline = _baseline(text_page, index)
        line = lines[-1] if lines else None
        if line is None or ("\n" in between and not _continues(line, left, bottom, top)):
            lines.append(_Line(character, left, right, bottom, top - bottom, baseline))
        elif top - bottom < 0.8 * line.height and baseline > line.baseline + 0.15 * line.height:
            line.text += symbols.raised(character)
            line.right = right
        else:
            is_latin = (line.text[-1] + character).isascii()
            if between and left - line.right > (0.1 if is_latin else 0.6) * line.height:
                line.text += " "
            line.text += character
            line.right, line.bottom, line.height = right, bottom, top - bottom
            line.baseline = baseline
        between = ""
    for line in lines:
        # A rare character such as 𬌗 may come as two halves.
        whole = line.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        line.text = whole.strip()
    return [line for line in lines if line.text]


def _baseline(text_page: Any, index: int) -> float:
    """The height of the character's baseline. Unlike its box, this is the same with any font."""
    import pypdfium2.raw as pdfium

    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetCharOrigin(text_page, index, x, y)
    return y.value


def _character(text_page: Any, index: int) -> str:
    import pypdfium2.raw as pdfium

    code = pdfium.FPDFText_GetUnicode(text_page, index)
    if code == 2:
        return "-"  # This is how PDFium marks a hyphen at the end of a line.
    if not 0 < code <= 0x10FFFF:
        return symbols.UNKNOWN
    character = chr(code)
    has_no_meaning = pdfium.FPDFText_HasUnicodeMapError(text_page, index) == 1
    has_no_meaning = has_no_meaning or symbols.is_private(character)
    if not has_no_meaning and not 0x20 < code <= 0xFF:
        return character
    name = ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetFontInfo(text_page, index, name, len(name), None)
    font = name.value.decode("latin-1")
    if has_no_meaning and not symbols.is_symbol_font(font):
        return symbols.UNKNOWN
    # Symbol has real signs such as ° and ×. Wingdings has no letters, so there R is a box.
    return symbols.in_font(character, font) if has_no_meaning or "dings" in font else character


def _continues(line: _Line, left: float, bottom: float, top: float) -> bool:
    return left >= line.right - line.height and line.bottom < (bottom + top) / 2 < (
        line.bottom + 1.2 * line.height
    )


def _paragraphs(pages: list[_Page]) -> str:
    lines = _without_repeated_margins(pages)
    if not lines:
        return ""
    right_margin = max(max(line.right for line in lines), 0.8 * min(page.width for page in pages))
    parts = [lines[0].text]
    for above, line in pairwise(lines):
        if not _was_wrapped(above, line, right_margin):
            parts.append("\n")
        elif (above.text[-1] + line.text[0]).isascii() and above.text[-1].isalpha():
            parts.append(" ")
        parts.append(line.text)
    return "".join(parts)


def _was_wrapped(above: _Line, line: _Line, right_margin: float) -> bool:
    """Whether `line` began only because its first word did not fit after `above`."""
    if above.text[-1] in "。！？" or _NEW_PARAGRAPH.match(line.text):
        return False
    first_word = _WORD.findall(line.text)[0]
    needed = (2 + len(first_word) / 2) * above.height
    return above.text[-1] in "，、" or above.right + needed > right_margin


def _without_repeated_margins(pages: list[_Page]) -> list[_Line]:
    """All lines but page numbers and running headers, which would fall inside a sentence.

    The header often names the patient, so it is kept once.
    """
    counts = Counter((line.text, round(line.bottom)) for page in pages for line in page.lines)
    kept = []
    for number, page in enumerate(pages):
        for line in page.lines:
            is_footer = line.bottom < _MARGIN * page.height
            is_header = line.bottom > (1 - _MARGIN) * page.height
            is_repeated = counts[line.text, round(line.bottom)] > 1 and (number > 0 or is_footer)
            is_number = len(line.text) < 20 and _PAGE_NUMBER.fullmatch(line.text)
            if not ((is_header or is_footer) and (is_repeated or is_number)):
                kept.append(line)
    return kept
