"""Columns laid side by side.

The input is divided into sections: the lines of a text, or the messages of a chat. A position runs through all the
sections and means the same place in every column. In a text it is simply the byte offset.
"""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

import numpy as np

from tokenprism.analysis.column import Column
from tokenprism.analysis.differences import NOWHERE, Differences, differences, renumbered_starts
from tokenprism.analysis.kinship import are_related
from tokenprism.core.vocabulary import Ints, Kind
from tokenprism.lazy import cached_property
from tokenprism.phrases import clip
from tokenprism.reading.conversation import Conversation
from tokenprism.reading.id_list import Pasted

Mode = Literal["text", "chat", "decode"]
Spans = tuple[Ints, Ints]


@dataclass(frozen=True)
class Verdict:
    """Whether decoded IDs come back when their text is encoded again."""

    is_same: bool | None  # None if that wasn't tried
    sentence: str


@dataclass(frozen=True)
class Comparison:
    mode: Mode
    columns: list[Column]
    bounds: list[Ints]  # for each column: where each section starts in its source, and where the last one ends
    positions: Ints  # the same as positions
    spans: list[Spans]  # for each column: its tokens' starts and ends, as positions
    text: str | None = None  # what was tokenized
    decoded: bytes = b""  # what the IDs decode to, which need not be UTF-8
    chat: Conversation | None = None
    verdict: Verdict | None = None
    pasted: Pasted | None = None  # how the IDs were read
    row_names: dict[int, str] = field(default_factory=dict)  # of a batch, by the section at which each row starts

    @property
    def size(self) -> int:
        return int(self.positions[-1])

    @property
    def section_count(self) -> int:
        return len(self.positions) - 1

    def section_at(self, position: int) -> int:
        return _section_at(self.positions, position)

    def position_of(self, column: int, index: int) -> int:
        """Where a token starts."""
        bounds, start = self.bounds[column], int(self.columns[column].tokens.starts[index])
        section = _section_at(bounds, start)
        return int(self.positions[section] + start - bounds[section])

    def label(self, section: int) -> str:
        """What stands beside a section: a line's number, or a message's number and role."""
        if self.chat is None:
            return self.row_names.get(section, "") if self.row_names else str(section + 1)
        if section == 0:
            return "start"
        if section > len(self.chat.messages):
            return "reply"
        return f"{section} {clip(self.chat.messages[section - 1].role, 12)}"

    def place_name(self, position: int) -> str:
        section = self.section_at(position)
        if self.chat is None:
            return f"line {section + 1:,}"
        if section == 0:
            return "the start"
        return f"message {section:,}" if section <= len(self.chat.messages) else "the generation prompt"

    @cached_property
    def differences(self) -> Differences:
        working = [i for i, column in enumerate(self.columns) if column.tokenizer]
        spans = []
        for i in working:
            kinds, (starts, ends) = self.columns[i].tokens.kinds, self.spans[i]
            spans.append((np.where((kinds == Kind.BOS) | (kinds == Kind.EOS), NOWHERE, starts), ends))
        numbered = [
            (self.columns[i], (starts, self.columns[i].tokens.ids))
            for i, (starts, _) in zip(working, spans, strict=True)
        ]
        related = ((one, other) for (a, one), (b, other) in combinations(numbered, 2) if _share_a_vocabulary(a, b))
        found = differences(spans, self.size, [renumbered_starts(*pair, self.size) for pair in related])
        masks = dict(zip(working, found.differs, strict=True))
        return Differences([masks.get(i, np.zeros(0, np.bool_)) for i in range(len(self.columns))], found.places)


def compare_texts(columns: list[Column], source: bytes, text: str | None = None, mode: Mode = "text") -> Comparison:
    """Columns that all hold the same source."""
    bounds = line_bounds(source)
    return Comparison(mode, columns, [bounds] * len(columns), bounds, list(map(own_spans, columns)), text)


def compare_chats(columns: list[Column], chat: Conversation) -> Comparison:
    """The sections are what a template puts first, each message, and the opening of the reply."""
    # No section is empty, so that each has a position of its own even if no column has anything in it.
    least_sizes = np.array([1, *(len(message.text.encode()) + 1 for message in chat.messages), 1])
    nothing = [0] * (len(least_sizes) + 1)
    bounds = [np.array(column.prompt.bounds if column.prompt else nothing) for column in columns]
    positions = shared_positions([least_sizes, *map(np.diff, bounds)])
    return Comparison("chat", columns, bounds, positions, [_chat_spans(c, positions) for c in columns], chat=chat)


def line_bounds(source: bytes) -> Ints:
    """Where each line starts, and the text's size. A line ends with LF, CRLF or a lone CR."""
    data = np.frombuffer(source, np.uint8)
    ends = data[:-1] == ord("\n")
    if b"\r" in source:
        ends |= (data[:-1] == ord("\r")) & (data[1:] != ord("\n"))
    return np.concatenate(([0], np.flatnonzero(ends) + 1, [len(source)]))


def shared_positions(section_sizes: list[Ints]) -> Ints:
    """For columns that each have their own source: a section is as long as it is in the longest."""
    return np.append(0, np.cumsum(np.vstack(section_sizes).max(axis=0)))


def own_spans(column: Column) -> Spans:
    return column.tokens.starts, column.tokens.ends


def _share_a_vocabulary(a: Column, b: Column) -> bool:
    return bool(a.tokenizer and b.tokenizer and are_related(a.tokenizer.vocabulary, b.tokenizer.vocabulary))


def _section_at(bounds: Ints, offset: int) -> int:
    return min(max(int(bounds.searchsorted(offset, "right")) - 1, 0), len(bounds) - 2)


def _chat_spans(column: Column, positions: Ints) -> Spans:
    """Each column has its own prompt, so tokens are compared by their place in the message that they hold."""
    tokens, prompt = column.tokens, column.prompt
    if prompt is None:
        return own_spans(column)
    table = [(c.start, c.end, positions[c.message + 1] + c.offset - c.start) for c in prompt.contents]
    # A token of the template's own has the content -1, which picks this last row, and so lands nowhere.
    low, high, shift = np.array([*table, (0, 0, NOWHERE)])[prompt.content_of].T
    return np.clip(tokens.starts, low, high) + shift, np.clip(tokens.ends, low, high) + shift
