"""The prompt and questions that the LLM is given, and the format of its answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from bingli.annotation.records import Record
from bingli.annotation.schema import Schema
from bingli.annotation.spans import Span
from bingli.core.models.common.pieces import cut
from bingli.core.models.llm.settings import Format, Settings, Variant

NOTHING = "无"
BETWEEN, AFTER_TYPE, LINE = ";", ":", "\n"

Listed = dict[str, list[str]]
"""The strings that an answer lists, by entity type."""


def type_words(schema: Schema) -> dict[str, str]:
    """Return the word for each type in the prompt: its Chinese label, numbered if it clashes."""
    words: dict[str, str] = {}
    for number, kind in enumerate(schema.types, 1):
        word = re.sub("[;；:：\n]", "", kind.chinese or kind.name).strip()
        words[kind.name] = (
            f"{word}{number}" if word in ("", NOTHING, "类型", *words.values()) else word
        )
    return words


def sentences(record: Record, length: int) -> Iterator[Record]:
    """Cut the record into pieces, each with the spans that lie inside it."""
    for piece in cut(record.text, length, at_commas=True):
        inside = (
            Span(span.start - piece.start, span.end - piece.start, span.type)
            for span in record.spans or ()
            if piece.start <= span.start and span.end <= piece.end
        )
        if (text := record.text[piece.start : piece.end]).strip():
            yield Record(text, tuple(inside))


@dataclass(frozen=True)
class Dialogue:
    """Writes the instruction, questions and right answers for a sentence, and parses answers."""

    words: Mapping[str, str]
    settings: Settings
    examples: Sequence[Record] = ()

    @property
    def is_stepwise(self) -> bool:
        return self.settings.format == Format.STEPWISE

    @property
    def absent_types(self) -> int:
        if self.is_stepwise and Variant(self.settings.variant).learns:
            return self.settings.absent_types
        return 0

    @property
    def instruction(self) -> str:
        """The start of every prompt. It is short if the model learns the format in training."""
        text = f"抽取医学实体。类型:{BETWEEN.join(self.words.values())}\n"
        if not Variant(self.settings.variant).learns:
            text += (
                "在“类型:”后列出文中有哪些类型，在某一类型后照抄文中该类型的实体。"
                if self.is_stepwise
                else "每种类型答一行，格式为“类型:实体”，实体照抄原文。"
            ) + "多项之间用;分隔，没有就答“无”。\n"
        for example in self.examples:
            exchanges = self.exchanges(example)
            said = "".join(f"{self.question(kind)}{''.join(parts)}\n" for kind, parts in exchanges)
            text += f"{example.text}\n{said}\n"
        return text

    def question(self, kind: str | None) -> str:
        """Return the question about one type's entities, or the first question for None.

        The question is written as the first words of the answer. All questions then share the text
        before it, and it stands right next to what it asks for. A model with only two trainable
        layers needs that.
        """
        if kind:
            return self.words[kind] + AFTER_TYPE
        return f"类型{AFTER_TYPE}" if self.is_stepwise else ""

    def exchanges(self, sentence: Record) -> list[tuple[str | None, list[str]]]:
        """Return each question's type and its right answer, in parts to tokenize separately."""
        listed: Listed = {kind: [] for kind in self.words}
        for span in sorted(sentence.spans or (), key=lambda span: (span.start, -span.end)):
            mention = sentence.mention(span)
            if not re.search("[;\n]", mention) and mention not in listed[span.type]:
                listed[span.type].append(mention)
        found = {
            kind: _joined([[text] for text in sorted(texts, key=sentence.text.index)], BETWEEN)
            for kind, texts in listed.items()
            if texts
        }
        if self.is_stepwise:
            types = _joined([[self.words[kind]] for kind in found], BETWEEN)
            absent = [(kind, [NOTHING]) for kind in self.words if kind not in found]
            Random(sentence.text).shuffle(absent)
            return [(None, types or [NOTHING]), *found.items(), *absent[: self.absent_types]]
        lines = [[self.words[kind], AFTER_TYPE, *parts] for kind, parts in found.items()]
        return [(None, _joined(lines, LINE) or [NOTHING])]

    def parse(self, kind: str | None, answer: str) -> Listed:
        """Read an answer. Strings that have no known type are listed under the type ""."""
        names = {word: name for name, word in self.words.items()}
        if kind:
            return {kind: self._items(answer)}
        listed: Listed = {}
        if self.is_stepwise:
            for word in self._items(answer):
                if word in names:
                    listed.setdefault(names[word], [])
                else:
                    listed.setdefault("", []).append(word)
            return listed
        for line in answer.split(LINE):
            word, *rest = re.split("[:：]", line, maxsplit=1)
            listed.setdefault(names.get(word.strip(), ""), []).extend(
                self._items(rest[0] if rest else line)
            )
        return listed

    def _items(self, text: str) -> list[str]:
        parts = re.split("[;\n]" if self.settings.constrained else "[;；\n]", text)
        return [part for part in map(str.strip, parts) if part not in ("", NOTHING)]


def _joined(groups: Sequence[Sequence[str]], mark: str) -> list[str]:
    return [part for group in groups for part in (mark, *group)][1:]
