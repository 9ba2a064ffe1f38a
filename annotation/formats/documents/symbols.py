"""Characters whose meaning is in their formatting: symbol fonts, superscripts and Word's fields.

In the font Symbol, the letter m is shown as μ. In Wingdings 2, R is a ticked box. Word stores
such a character either as the letter or as U+F000 plus the letter's code.
"""

import re

TICKED, UNTICKED = "☑", "☐"
TICKS = "☑☒✓✔√✗"
_EMPTY_BOXES = "☐□❏❐❑❒"
UNKNOWN = "\ufffd"

_PRIVATE = 0xF000
_SUPERSCRIPT = str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")
_LOST = re.compile("[\uf020-\uf0ff\ufffd]")

# For each font, runs of characters by the code of the first. The dingbat fonts have only the
# boxes, ticks, bullets, arrows and circled numbers that forms use.
_RUNS = {
    "symbol": {
        0x21: "!∀#∃%&∋()*+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
        0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~☐",
        0xA1: "ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√·¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑",
    },
    "wingdings": {
        0x6C: "●○■☐☐☐☐◆◆◆❖◆☒",
        0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
        0x9E: "·•▪○○○◉◎○▪☐",
        0xD8: "➢",
        0xDF: "←→↑↓",
        0xE7: "←→↑↓",
        0xEF: "←→↑↓",
        0xFB: "✗✓☒☑",
    },
    "wingdings2": {
        0x2A: "☐",
        0x30: "☐",
        0x35: "☐",
        0x4F: "✗✓☒☑☒☒",
        0x69: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
        0x95: "·•●●○○○○◉◉▪▪■■☐☐☐",
    },
    "wingdings3": {0x21: "←→↑↓", 0x66: "←→↑↓"},
    "webdings": {0x61: "✓", 0x63: "☐", 0x67: "■", 0x72: "✗"},
}
_FONTS = {
    font: {0x20: " "}
    | {code: sign for first, signs in runs.items() for code, sign in enumerate(signs, first)}
    for font, runs in _RUNS.items()
}
# Also as PDF files name them: SymbolMT, ABCDEF+Wingdings-Regular, Wingdings-2,Bold.
_FONT_NAME = re.compile(
    r"(?:[a-z]{6}\+)?(symbol|wingdings[23]?|webdings)(?:mt|regular|bold|italic|identityh)*"
)
# Without their font, boxes are shown as these letters: £高血压, þ糖尿病. £20 is a price.
_LETTER_FOR_BOX = re.compile(
    r"[£¨þý](?= ?[一-鿿]|[A-Za-z]{1,5}[一-鿿]|\d型)|(?:(?<=[一-鿿])|(?<=[一-鿿] ))[£¨þý](?! ?\d)"
)
_BOX_OF_LETTER = {"£": UNTICKED, "¨": UNTICKED, "þ": TICKED, "ý": "☒"}
# On a line with such boxes, a lone R is a ticked one, except in R波 and R 18次/分.
_R_FOR_TICK = re.compile(
    r"(?<![A-Za-z\d-])R(?= ?(?!波)[一-鿿]|\d型)|(?<=[一-鿿])R(?![\w:：波-]| +\d)", re.ASCII
)

# SYMBOL 109 \f "Symbol"
_SYMBOL_FIELD = re.compile(r'SYMBOL\s+(\d{1,5})\b(?:.*?\\f\s*"([^"]*)")?', re.IGNORECASE)
# EQ \o\ac(□,√) draws one character over another. Word's 带圈字符 makes ticked boxes in this way.
_OVERLAY_FIELD = re.compile(r"EQ\s*\\o\s*(?:\\a[lcr]\s*)?\((.),(.{1,4})\)", re.IGNORECASE)


def _table(font: str) -> dict[int, str] | None:
    found = _FONT_NAME.fullmatch(re.sub("[ ,_-]", "", font.lower()))
    return _FONTS[found[1]] if found else None


def is_symbol_font(font: str) -> bool:
    return _table(font) is not None


def in_font(text: str, font: str) -> str:
    """The characters that a reader sees when the text is set in this font."""
    if (table := _table(font)) is None:
        return text

    def shown(character: str) -> str:
        code = ord(character)
        if _PRIVATE + 0x20 <= code <= _PRIVATE + 0xFF:
            code -= _PRIVATE
        elif not 0x20 <= code <= 0xFF or character.isspace():
            return character
        return table.get(code, UNKNOWN)

    return "".join(map(shown, text))


def is_private(character: str) -> bool:
    """Whether the character has a meaning only in a symbol font."""
    return _PRIVATE <= ord(character) <= _PRIVATE + 0xFF


def raised(text: str) -> str:
    """The text as a superscript, without which 10⁹ would read as 109."""
    return text.translate(_SUPERSCRIPT)


def box(is_ticked: bool) -> str:
    return TICKED if is_ticked else UNTICKED


def bullet_box(bullet: str) -> str:
    """A list's bullet if it is a box or a tick. Other bullets and numbers give nothing."""
    sign = bullet.strip()
    if len(sign) != 1 or sign not in TICKS + _EMPTY_BOXES:
        return ""
    return sign if sign in TICKS else UNTICKED


def field_text(instruction: str) -> str | None:
    """What one of Word's fields shows, if the file holds only the instruction to draw it."""
    if symbol := _SYMBOL_FIELD.match(instruction.strip()):
        return in_font(chr(int(symbol[1])), symbol[2] or "")
    if overlay := _OVERLAY_FIELD.match(instruction.strip()):
        frame, inside = overlay[1], overlay[2].strip()
        if frame not in "□☐":
            return inside
        if inside in ("√", "✓", "✔", "∨", "V", "v"):
            return TICKED
        return "☒" if inside in ("×", "✗", "X", "x") else inside or UNTICKED
    return None


def with_lost_boxes(text: str) -> str:
    """Turn letters such as R and £ back into the tick boxes that a missing font would show."""

    def restored(line: str) -> str:
        boxed = _LETTER_FOR_BOX.sub(lambda letter: _BOX_OF_LETTER[letter[0]], line)
        return line if boxed == line else _R_FOR_TICK.sub(TICKED, boxed)

    return "\n".join(map(restored, text.split("\n")))


def count_lost(text: str) -> int:
    """How many of the text's characters could not be read."""
    return len(_LOST.findall(text))
