"""Recognises a document by its content, and reads it as one record."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from lxml import etree

from bingli.annotation.formats import brat, medtator, notes, spreadsheet, web_tables, webanno
from bingli.annotation.formats.documents import html, pdf, rtf, shared_document, symbols, word
from bingli.annotation.formats.file import File, Unreadable
from bingli.annotation.language import _
from bingli.annotation.records import Record

_OLD_WORD_SUFFIXES = (".doc", ".wps")
"""Hospital systems also give these names to RTF files and web pages."""
SUFFIXES = (
    word.SUFFIX,
    pdf.SUFFIX,
    rtf.SUFFIX,
    ".xml",
    *html.SUFFIXES,
    *html.ARCHIVE_SUFFIXES,
    *_OLD_WORD_SUFFIXES,
)

Reader = Callable[[File], Iterator[Record]]

_XML_START = re.compile(r"\s*<(\?xml|(\w+:)?ClinicalDocument)\b")
_HTML_ROOT = re.compile(r"<(!doctype\s+)?html\b", re.IGNORECASE)


def reader(file: File) -> Reader | None:
    """The function that reads the file, or None if it is not a document."""
    suffix = file.path.suffix.lower()
    if word.recognises(file):
        return _note(word.text)
    if pdf.recognises(file):
        return _note(pdf.text)
    if rtf.recognises(file.head):
        return _note(lambda file: rtf.text(file.text()))
    if suffix in (*html.ARCHIVE_SUFFIXES, *_OLD_WORD_SUFFIXES) and html.is_archive(file.head):
        return _note(_archive_text)
    if spreadsheet.recognises(file.head):
        return _old_word if suffix in _OLD_WORD_SUFFIXES else None
    if suffix in (".ann", *spreadsheet.SUFFIXES) or brat.label_file(file):
        return None
    head = file.text(4096)
    if webanno.recognises(head):
        return webanno.read
    if web_tables.is_excel_xml(head):
        return None
    if (suffix == ".xml" or _XML_START.match(head)) and head and not _HTML_ROOT.search(head):
        return _xml
    if (suffix in html.SUFFIXES or html.recognises(head)) and not web_tables.is_export(file):
        return _note(lambda file: html.text(file.text()))
    return None


def _note(text_of: Callable[[File], str]) -> Reader:
    def read(file: File) -> Iterator[Record]:
        text = text_of(file)
        if lost := symbols.count_lost(text):
            cause = _(
                "{count} of its symbols could not be read. Check the note for a missing tick "
                "box, unit or sign",
                count=lost,
            )
            file.warn_about(cause)
        if (boxed := symbols.with_lost_boxes(text)) != text:
            cause = _(
                "it seems to have tick boxes that became letters such as R and £, because their "
                "font is missing. They were read as boxes. Check them against the original"
            )
            file.warn_about(cause)
        return notes.read(file, boxed)

    return read


def _archive_text(file: File) -> str:
    file.check_size()
    return html.text(html.page_in_archive(file.path.read_bytes()))


def _old_word(_file: File) -> Iterator[Record]:
    raise Unreadable(_("it is in an old format. Open it in Word and save it as .docx"))


def _xml(file: File) -> Iterator[Record]:
    root = _parse(file)
    name = etree.QName(root).localname
    if name == shared_document.ROOT:
        return notes.read_record(file, shared_document.record(root, file.name))
    if name in word.XML_ROOTS:
        return _note(lambda file: word.xml_text(file, root))(file)
    if medtator.recognises(root):
        return medtator.read(file, root)
    raise Unreadable(
        _("it is XML, but not a WS/T 500 shared document, nor from MedTator, Word or Excel")
    )


def _parse(file: File) -> Any:
    """Parse the XML. Its declared encoding is ignored, as that is often wrong after re-saving."""
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False)
    try:
        return etree.fromstring(file.text().lstrip().encode(), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(_("its XML is damaged at line {number}", number=error.lineno)) from error
