"""What is asked about a sentence, and what an answer looks like."""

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
"""An answer's strings by type."""


def type_words(schema: Schema) -> dict[str, str]:
    """What the prompt calls each type: its Chinese label, unless two would be the same."""
    words: dict[str, str] = {}
    for number, kind in enumerate(schema.types, 1):
        word = re.sub("[;；:：\n]", "", kind.chinese or kind.name).strip()
        words[kind.name] = (
            f"{word}{number}" if word in ("", NOTHING, "类型", *words.values()) else word
        )
    return words


def sentences(record: Record, length: int) -> Iterator[Record]:
    """The record in pieces, each with the spans that lie inside it."""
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
    words: Mapping[str, str]
    settings: Settings
    examples: Sequence[Record] = ()

    @property
    def is_stepwise(self) -> bool:
        return self.settings.format == Format.STEPWISE

    @property
    def absent_types(self) -> int:
        return self.settings.absent_types * self.is_stepwise * Variant(self.settings.variant).learns

    @property
    def instruction(self) -> str:
        """Short for a model that will learn the rest."""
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
        """About one type's entities, or with None the first question.

        It is put as the first words of the answer. All before it is then shared, and it stands
        next to what it asks for, which a model with two trainable layers needs.
        """
        return self.words[kind] + AFTER_TYPE if kind else f"类型{AFTER_TYPE}" * self.is_stepwise

    def exchanges(self, sentence: Record) -> list[tuple[str | None, list[str]]]:
        """Each question's type, and the right answer in the parts that are spelled one by one."""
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
        """What has no known type goes under the empty name."""
        names = {word: name for name, word in self.words.items()}
        if kind:
            return {kind: self._items(answer)}
        listed: Listed = {}
        if self.is_stepwise:
            for word in self._items(answer):
                listed.setdefault(names.get(word, ""), []).extend([word] * (word not in names))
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
