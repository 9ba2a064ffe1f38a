"""A Word document that is one note: its paragraphs and tables, in order."""

import zipfile
from typing import Any

from lxml import etree

from bingli.annotation.formats.file import File
from bingli.annotation.formats.limits import check_archive
from bingli.annotation.language import _

SUFFIX = ".docx"
_BODY = "word/document.xml"
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNSEEN = ("pPr", "del", "moveFrom", "Fallback")
"""Tab stops, tracked deletions, and the second copy of each text box."""
_SUPERSCRIPT = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")


def recognises(file: File) -> bool:
    is_named = file.path.suffix.lower() == SUFFIX and bool(file.head)
    return is_named or (file.head.startswith(b"PK") and _BODY.encode() in file.head)


def text(file: File) -> str:
    """python-docx leaves out form fields and tracked insertions, which templates are full of."""
    check_archive(file)
    try:
        with zipfile.ZipFile(file.path) as archive, archive.open(_BODY) as body:
            file.check_size(archive.getinfo(_BODY).file_size)
            root = etree.parse(body, etree.XMLParser(resolve_entities=False)).getroot()
    except (KeyError, etree.LxmlError) as error:
        raise file.problem(_("it is damaged, or not a Word document")) from error
    return _text(root).removesuffix("\n")


def _text(element: Any) -> str:
    name = element.tag.rpartition("}")[2] if isinstance(element.tag, str) else "del"
    if name in _UNSEEN:
        return ""
    if name == "t":
        return str(element.text or "")
    inner = _CHARACTERS.get(name, "") + "".join(map(_text, element))
    match name:
        case "p":
            return inner + "\n"
        case "tc":
            return inner.removesuffix("\n") + "\t"
        case "tr":
            return inner.removesuffix("\t") + "\n"
        case "r" if (raised := element.find("{*}rPr/{*}vertAlign")) is not None:
            # Or 10⁹ would read as 109.
            return inner.translate(_SUPERSCRIPT) if "superscript" in raised.values() else inner
    return inner
