"""What the library's calls give. Each result draws itself in a notebook, prints, and has the API's answer."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, overload

import msgspec
import numpy as np

from tokenprism.analysis.column import Column
from tokenprism.analysis.comparison import Comparison, compare_chats, compare_texts
from tokenprism.analysis.decoding import absent_ids, column_of_ids, compare_decoded, decoded_text
from tokenprism.catalog.loaded import Loaded
from tokenprism.chat.prompt import Prompt
from tokenprism.core.changes import Cause, ChangeKind
from tokenprism.core.vocabulary import Ints, Kind, decoded
from tokenprism.errors import TokenprismError
from tokenprism.lazy import cached_property
from tokenprism.library.display import Drawn
from tokenprism.limits import check_size
from tokenprism.phrases import counted
from tokenprism.reading.conversation import Conversation
from tokenprism.render.answers import column_json, detokenize_json, tokenize_json
from tokenprism.render.token_json import LARGEST_OFFSET


@dataclass(frozen=True, slots=True)
class Token:
    id: int | None  # None for the framing of an estimated chat
    start: int  # a half-open span of the text's UTF-8 bytes
    end: int
    bytes: builtins.bytes
    text: str | None  # None if its bytes are not UTF-8 alone
    kind: str  # text, bytes, special, bos, eos, unknown, framing or unassigned
    continues: bool = False  # a word, as WordPiece's ## says


@dataclass(frozen=True, slots=True)
class Change:
    """The tokens hold `bytes` in place of the text's bytes from `start` to `end`."""

    kind: str  # inserted, dropped, replaced or unknown
    start: int
    end: int
    bytes: builtins.bytes
    cause: str
    undone: bool  # by decoding


class Tokens(Sequence[Token], Drawn, ABC):
    """One tokenizer's tokens. They are kept as arrays, and a Token is made only when it is asked for."""

    def __init__(self, tokenizer: Loaded, column: Column) -> None:
        self._vocabulary, self.column = tokenizer.vocabulary, column

    def __len__(self) -> int:
        return len(self.column.tokens)

    @overload
    def __getitem__(self, index: int) -> Token: ...
    @overload
    def __getitem__(self, index: slice) -> list[Token]: ...
    def __getitem__(self, index: int | slice) -> Token | list[Token]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        tokens, vocabulary = self.column.tokens, self._vocabulary
        token_id, kind = int(tokens.ids[index]), Kind(tokens.kinds[index])
        data = vocabulary.tokens[token_id] if kind < Kind.UNKNOWN else b""
        start, end = int(tokens.starts[index]), int(tokens.ends[index])
        continues = bool(data and vocabulary.continues[token_id])
        return Token(None if kind is Kind.FRAMING else token_id, start, end, data, decoded(data), kind.label, continues)

    def __repr__(self) -> str:
        first = ", ".join(str(token.id) for token in self[:8])
        return f"<{counted(len(self), 'token')} of {self.column.name}: [{first}{', …' if len(self) > 8 else ''}]>"

    @cached_property
    def ids(self) -> list[Any]:
        """A list of ints. In an estimated chat, a framing token has None."""
        tokens = self.column.tokens
        ids: list[Any] = np.where(tokens.kinds == Kind.FRAMING, np.array(None), tokens.ids).tolist()
        return ids

    @cached_property
    def changes(self) -> list[Change]:
        """How the tokens' bytes differ from the text, in order."""
        changes, new_bytes, offset = [], self.column.tokens.new_bytes, 0
        for start, end, _, size, kind, cause, undone in self.column.tokens.changes.tolist():
            data, offset = new_bytes[offset : offset + size], offset + size
            changes.append(Change(ChangeKind(kind).name.lower(), start, end, data, Cause(cause).name.lower(), undone))
        return changes

    @property
    def lost(self) -> int:
        """How many of the text's bytes became unknown, or were dropped for want of a token or a match."""
        return self.column.tokens.lost

    def json_chunks(self) -> Iterable[bytes]:
        """The API's result, in chunks that can be streamed."""
        check_size(len(self.column.source), LARGEST_OFFSET, "For JSON, the text")
        return column_json(self._vocabulary, self.column)

    def to_dict(self) -> dict[str, Any]:
        """The API's result."""
        return _parsed(self.json_chunks())

    @abstractmethod
    def beside(self, columns: list[Column]) -> Comparison:
        """Columns that answer the same question as this one, laid side by side."""

    def comparison(self) -> Comparison:
        return self.beside([self.column])


class TextTokens(Tokens):
    def __init__(self, tokenizer: Loaded, column: Column, text: str) -> None:
        super().__init__(tokenizer, column)
        self.text = text

    def beside(self, columns: list[Column]) -> Comparison:
        return compare_texts(columns, self.column.source, self.text)


class ChatTokens(Tokens):
    def __init__(self, tokenizer: Loaded, column: Column, chat: Conversation, prompt: Prompt) -> None:
        super().__init__(tokenizer, column)
        self._chat, self._prompt = chat, prompt
        self.estimate, self.notes = prompt.estimate, column.notes
        self.replies = [list(span) for span in prompt.replies or ()]  # [first, stop] of what the model produces

    @property
    def text(self) -> str:
        """The prompt, to which the spans refer."""
        return self._prompt.source.decode()

    def beside(self, columns: list[Column]) -> Comparison:
        return compare_chats(columns, self._chat)


class DecodedTokens(Tokens):
    def __init__(self, tokenizer: Loaded, ids: Ints, skipped: Sequence[str] = ()) -> None:
        super().__init__(tokenizer, column_of_ids(tokenizer, ids))
        self.skipped = list(skipped)  # the first few things in a paste that were not read

    @cached_property
    def text(self) -> str | None:
        """What the tokenizer's decoder gives, less any ID that has no token. None if the bytes are not UTF-8."""
        return decoded_text(self.column)

    def check_ids(self) -> None:
        """Raise an error that names the IDs which stand for no token, if there are any."""
        if notes := absent_ids(self._vocabulary, self.column.tokens):
            raise TokenprismError(f"In {self.column.name}, {notes[0]}")

    def json_chunks(self) -> Iterable[bytes]:
        self.check_ids()
        check_size(len(self.column.source), LARGEST_OFFSET, "For JSON, the text")
        return detokenize_json(self._vocabulary, self.column, self.text, self.skipped)

    def beside(self, columns: list[Column]) -> Comparison:
        return compare_decoded(self.column, self.column.parse_special)


class Results(Sequence[Tokens], Drawn):
    """The tokens of one text or chat in several tokenizers, in the order in which those were given."""

    def __init__(self, results: list[Tokens], text_size: int) -> None:
        self._results, self._text_size = results, text_size

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, index: int) -> Tokens: ...
    @overload
    def __getitem__(self, index: slice) -> list[Tokens]: ...
    def __getitem__(self, index: int | slice) -> Tokens | list[Tokens]:
        return self._results[index]

    def __repr__(self) -> str:
        return f"<Results: {', '.join(f'{len(tokens):,} in {tokens.column.name}' for tokens in self)}>"

    def to_dict(self) -> dict[str, Any]:
        """The API's answer."""
        return _parsed(tokenize_json(self._text_size, [tokens.json_chunks() for tokens in self]))

    def comparison(self) -> Comparison:
        return self[0].beside([tokens.column for tokens in self])


def _parsed(chunks: Iterable[bytes]) -> dict[str, Any]:
    return msgspec.json.decode(b"".join(chunks), type=dict[str, Any])
