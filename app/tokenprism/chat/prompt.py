"""A rendered chat, and where each message lies in it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import Ints, Mask
from tokenprism.lazy import cached_property

Span = tuple[int, int]


class Content(NamedTuple):
    """A stretch of the prompt that is a message's own text, from `offset` in that text, as the format writes it."""

    message: int
    offset: int
    start: int
    end: int


def spans_by_message(contents: list[Content]) -> dict[int, Span]:
    """From the start of each message's first content to the end of its last."""
    spans: dict[int, Span] = {}
    for message, _, start, end in contents:
        spans[message] = spans[message][0] if message in spans else start, end
    return spans


@dataclass(frozen=True)
class Prompt:
    source: bytes
    tokens: Tokenization
    contents: list[Content]
    bounds: list[int]  # of the sections: what the template puts first, each message, and the reply's opening
    replies: list[Span] | None  # the tokens that the model itself produces. None if they can't be told.
    notes: list[str] = field(default_factory=list)
    estimate: bool = False
    thinks: bool | None = None  # None unless its template reads `enable_thinking`

    @cached_property
    def content_of(self) -> Ints:
        """For each token, the index in `contents` of what it holds, or -1 for the template's own."""
        order = np.argsort([content.start for content in self.contents])
        starts, ends = np.array([(each.start, each.end) for each in self.contents], np.int64).reshape(-1, 2)[order].T
        last_begun = starts.searchsorted(self.tokens.ends) - 1
        holds = (np.append(ends, 0)[last_begun] > self.tokens.starts) & (self.tokens.starts < self.tokens.ends)
        return np.where(holds, np.append(order, -1)[last_begun], -1).astype(np.int32)

    @cached_property
    def is_content(self) -> Mask:
        return self.content_of >= 0

    @property
    def content_count(self) -> int:
        return int(self.is_content.sum())

    @property
    def overhead_count(self) -> int:
        return len(self.tokens) - self.content_count

    @cached_property
    def is_trained(self) -> Mask:
        mask = np.zeros(len(self.tokens), np.bool_)
        for first, stop in self.replies or ():
            mask[first:stop] = True
        return mask

    def message_of(self, index: int) -> int:
        """The number, from 1, of the message in whose section a token starts."""
        return bisect_right(self.bounds, self.tokens.starts[index], hi=len(self.bounds) - 1) - 1
