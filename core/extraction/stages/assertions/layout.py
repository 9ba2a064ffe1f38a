"""Rewrites a note's layout as plain prose: tick boxes, answers, list numbers and wrapped lines.

The marks that it writes are those that `assets/rules/assertions.toml` lists.
"""

import re
from bisect import bisect_left, bisect_right

from bingli.core.extraction.stages.assertions.cues import patterns
from bingli.core.terminology.scanner import scanner

TICKED, EMPTY = "☑", "□"
YES, NO, UNANSWERED, NEW_ITEM = "⊕", "⊖", "⊘", "§"
CLAUSE_SPACE = "\f"
SHORTEST_WRAPPED_LINE = 20
"""An export does not wrap its lines at fewer characters than this."""

_CIRCLED_NUMBER = re.compile("[①-⒛❶-➓]")
_LINE = re.compile(r"([^\r\n]*?) *(\r\n|[\r\n]|$) *")
_FORM_ROW = re.compile(r"[^:。;\r\n()]+")
_BOX = re.compile(f"[{TICKED}{EMPTY}]")


class Layout:
    """A passage in which cues can be sought. Its `text` lacks the line ends of wrapped lines."""

    def __init__(self, masked: str, written: str) -> None:
        """`written` is the same passage before folding, which turns ① into 1."""
        self._cuts: list[int] = []
        self._cuts_in_text: list[int] = []
        self._guessed_joins: list[int] = []
        text = masked
        if circled := [number.start() for number in _CIRCLED_NUMBER.finditer(written)]:
            characters = list(text)
            for offset in circled:
                characters[offset] = NEW_ITEM
            text = "".join(characters)
        if scanner("assertions", "any_box").ranges(text):
            text = _read_boxes(text)
        text = scanner("assertions", "answer_no").blank(text, NO)
        if "\n" in text or "\r" in text:
            text = self._join_wrapped_lines(text)
        text = scanner("assertions", "list_number").blank(text, NEW_ITEM)
        self.text = scanner("assertions", "space_for_comma").blank(text, CLAUSE_SPACE)
        self.has_joined_lines = bool(self._cuts)

    def from_masked(self, offset: int) -> int:
        """Where a character of the given passage is in `text`."""
        return offset - bisect_left(self._cuts, offset)

    def to_masked(self, offset: int) -> int:
        return offset + bisect_right(self._cuts_in_text, offset)

    def may_be_two_lines(self, start: int, end: int) -> bool:
        """Whether lines were joined within this range of `text` only because of their length."""
        return bisect_left(self._guessed_joins, start) < bisect_right(self._guessed_joins, end)

    def _join_wrapped_lines(self, text: str) -> str:
        lines = [line for line in _LINE.finditer(text) if line[0]]
        widths = [len(line[1]) for line in lines]
        pieces = []
        for number, line in enumerate(lines):
            end, resumed = line.end(1), line.end()
            is_wrapped = is_sure = False
            if line[1] and resumed < len(text) and not patterns.new_line.match(text, resumed):
                is_sure = bool(
                    patterns.unfinished_line.search(text, max(line.start(), end - 6), end)
                    or patterns.continued_line.match(text, resumed)
                )
                neighbours = widths[max(0, number - 1) : number] + widths[number + 1 : number + 2]
                is_wrapped = is_sure or (
                    widths[number] >= SHORTEST_WRAPPED_LINE
                    and not patterns.finished_line.match(text, end - 1)
                    and bool(
                        any(abs(width - widths[number]) <= 1 for width in neighbours)
                        or patterns.rest_of_closed_list.match(text, resumed)
                    )
                )
            pieces.append(line[1] if is_wrapped else line[0])
            if is_wrapped:
                joined_at = end - len(self._cuts)
                self._cuts += range(end, resumed)
                self._cuts_in_text += [joined_at] * (resumed - end)
                if not is_sure:
                    self._guessed_joins.append(joined_at)
        return "".join(pieces)


def _read_boxes(text: str) -> str:
    """Leave only boxes that stand before their word, and turn the others into answers."""
    if patterns.tick.search(text):
        # Beside ticks a cross means no, and otherwise it is itself the tick.
        text = patterns.cross.sub(_padded_empty, text)
    else:
        text = patterns.crossed_box.sub(_padded_tick, text)
    text = patterns.tick.sub(_padded_tick, text)
    if TICKED in text:
        text = patterns.empty_brackets.sub(_padded_empty, text)
    text = patterns.empty_box.sub(EMPTY, text)
    text = patterns.yes_or_no_boxes.sub(_chosen_answer, text)
    return _FORM_ROW.sub(_boxes_after_words, text)


def _padded_tick(box: re.Match[str]) -> str:
    return TICKED.ljust(len(box[0]))


def _padded_empty(box: re.Match[str]) -> str:
    return EMPTY.ljust(len(box[0]))


def _chosen_answer(options: re.Match[str]) -> str:
    """☑无 □有 becomes the answer no, and so does 有□ 无☑."""
    words = list(patterns.yes_or_no.finditer(options[0]))
    boxes = _BOX.findall(options[0])
    chosen = [word for word, box in zip(words, boxes, strict=False) if box == TICKED]
    if len(chosen) != 1:
        return UNANSWERED * len(options[0])
    answer = {"yes": YES, "no": NO}.get(chosen[0].lastgroup or "", UNANSWERED)
    return (" " * chosen[0].start() + answer * len(chosen[0][0])).ljust(len(options[0]))


def _boxes_after_words(row: re.Match[str]) -> str:
    """A row that starts with a word and ends with a box has each box after its word."""
    items = row[0].strip(" \t,、")
    if items.endswith((TICKED, EMPTY)) and not _BOX.match(items):
        return row[0].replace(TICKED, YES).replace(EMPTY, NO)
    return row[0]
