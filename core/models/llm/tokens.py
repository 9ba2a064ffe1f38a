"""Tokenizing for any base model. A note's text never becomes a special token."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_HEAD = 4
"""Tokens are grouped by this many bytes: a Chinese character and the start of the next."""
_MESSAGE = "<bingli-message>"


@dataclass(frozen=True)
class Tokens:
    """A base model's tokenizer, with the bytes of each token and the model's chat template."""

    spellings: dict[int, bytes]
    """The bytes of each ordinary token. Special tokens are left out."""
    encode: Callable[[str], list[int]]
    opening: list[int]
    """The template's tokens before the user's message."""
    closing: list[int]
    """The template's tokens after the user's message."""
    end: int

    @cached_property
    def _by_bytes(self) -> dict[bytes, list[int]]:
        found: dict[bytes, list[int]] = {}
        for token, spelling in sorted(self.spellings.items(), reverse=True):
            found.setdefault(spelling, []).append(token)
        return found

    @cached_property
    def _longest(self) -> dict[bytes, int]:
        """The length of the longest token that begins with these `_HEAD` bytes."""
        return {each[:_HEAD]: len(each) for each in sorted(self._by_bytes, key=len)}

    def starting(self, data: bytes, at: int) -> Iterator[tuple[int, int]]:
        """Yield each token that matches the data at an offset, longest first, with its end."""
        longest = self._longest.get(data[at : at + _HEAD], _HEAD - 1)
        for end in range(min(len(data), at + longest), at, -1):
            for token in self._by_bytes.get(data[at:end], ()):
                yield token, end

    def spell(self, text: str) -> list[int]:
        """Return ordinary tokens whose bytes are exactly the text's.

        The base model's own tokenization is used if it is exact, or else the longest matches.
        """
        data = text.encode()
        # After a line break, no tokenizer puts a space of its own in front.
        for own in (self.encode(text), self.encode("\n" + text)[len(self.encode("\n")) :]):
            if b"".join(self.spellings.get(token, b"\xff") for token in own) == data:
                return own
        spelled, at = [], 0
        while at < len(data):
            token, at = next(self.starting(data, at), (-1, at + 1))
            if token >= 0:
                spelled.append(token)
        return spelled

    def read(self, tokens: Sequence[int]) -> str:
        return b"".join(self.spellings.get(token, b"") for token in tokens).decode(errors="replace")


def _piece_bytes(piece: str) -> bytes:
    if byte := re.fullmatch("<0x([0-9A-F]{2})>", piece):
        return bytes.fromhex(byte[1])
    return piece.replace("▁", " ").encode()


def chatglm_tokens(folder: Path) -> Tokens:
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())
    size = pieces.vocab_size()
    spellings = {
        id_: _piece_bytes(pieces.id_to_piece(id_))
        for id_ in range(size)
        if not (pieces.is_control(id_) or pieces.is_unknown(id_))
    }
    # [MASK], [gMASK], [sMASK], sop and eop follow the last piece.
    opening = [size + 1, size + 3, *pieces.encode("[Round 1]\n\n问：")]
    closing = pieces.encode("。\n\n答：")[len(pieces.encode("。")) :]
    return Tokens(spellings, pieces.encode, opening, closing, pieces.eos_id())


def hub_tokens(folder: Path) -> Tokens:
    from transformers import AutoTokenizer
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    tokenizer = AutoTokenizer.from_pretrained(
        folder, trust_remote_code=False, local_files_only=True
    )
    backend = tokenizer.backend_tokenizer
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    is_byte_level = "ByteLevel" in str(json.loads(backend.to_str())["decoder"])
    special = set(tokenizer.added_tokens_decoder)
    spellings = {
        id_: bytes(map(byte_of.__getitem__, piece)) if is_byte_level else _piece_bytes(piece)
        for piece, id_ in tokenizer.get_vocab().items()
        if id_ not in special
    }

    def encode(text: str) -> list[int]:
        return list(backend.encode(text, add_special_tokens=False).ids)

    framed = f"{tokenizer.bos_token or ''}问：{_MESSAGE}\n答："
    if tokenizer.chat_template:
        messages = [{"role": "user", "content": _MESSAGE}]
        framed = str(
            tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )
    opening, closing = map(encode, framed.split(_MESSAGE))
    return Tokens(spellings, encode, opening, closing, tokenizer.eos_token_id)
