"""Where two prompts part in one tokenizer, which is as far as a prompt cache can reuse the first for the second."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenprism.analysis.column import Column
from tokenprism.core.vocabulary import Ints, Kind
from tokenprism.lazy import cached_property
from tokenprism.phrases import counted, in_words
from tokenprism.reading.conversation import Conversation

_MOST_LISTED = 20


@dataclass(frozen=True)
class Surplus:
    """The tokens that one prompt has more often than the other. One that only moved is neither added nor removed."""

    count: int
    commonest: list[tuple[int, int]]  # an ID, and how many more times

    @property
    def unlisted(self) -> int:
        return self.count - sum(times for _, times in self.commonest)


@dataclass(frozen=True)
class Parting:
    a: Column
    b: Column
    same_messages: int = 0  # how many of the first messages are the same, if both are chats

    @cached_property
    def shared(self) -> int:
        return _common_length(self.a.tokens.ids, self.b.tokens.ids)

    @property
    def is_same(self) -> bool:
        return self.shared == len(self.a.tokens) == len(self.b.tokens)

    @property
    def share_reused(self) -> float:
        """Of the second prompt."""
        return self.shared / max(len(self.b.tokens), 1)

    @cached_property
    def shared_at_end(self) -> int:
        return _common_length(*(column.tokens.ids[self.shared :][::-1] for column in (self.a, self.b)))

    @cached_property
    def added(self) -> Surplus:
        return self._surplus(self.b, self.a)

    @cached_property
    def removed(self) -> Surplus:
        return self._surplus(self.a, self.b)

    def _surplus(self, column: Column, other: Column) -> Surplus:
        ours, theirs = self._rest(column), self._rest(other)
        size = int(max(ours.max(initial=0), theirs.max(initial=0))) + 1
        more = np.bincount(ours, minlength=size) - np.bincount(theirs, minlength=size)
        in_order = ours[np.sort(np.unique(ours[:10_000], return_index=True)[1])]  # as they first occur
        ids = np.concatenate([in_order, np.setdiff1d(np.flatnonzero(more > 0), in_order, assume_unique=True)])
        ids = ids[more[ids] > 0]
        first = ids[np.argsort(-more[ids], kind="stable")[:_MOST_LISTED]]
        return Surplus(int(more[ids].sum()), list(zip(first.tolist(), more[first].tolist(), strict=True)))

    def _rest(self, column: Column) -> Ints:
        """The IDs after those that are shared. An estimate's framing has none."""
        ids, kinds = column.tokens.ids[self.shared :], column.tokens.kinds[self.shared :]
        rest: Ints = ids[kinds != Kind.FRAMING].astype(np.int64)
        return rest

    @cached_property
    def notes(self) -> list[str]:
        notes = [self._on_rewritten_turns() or self._on_recut_text()]
        if self.is_same and self.a.source != self.b.source:
            notes.append("The texts differ, but only in what this tokenizer doesn't keep.")
        if any(column.prompt and column.prompt.estimate for column in (self.a, self.b)):
            notes.append("This is an estimate: OpenAI doesn't publish the framing of its chats.")
        return list(filter(None, notes))

    def _offset(self, column: Column) -> int:
        """Where its first token that isn't shared starts."""
        return int(column.tokens.starts[self.shared]) if self.shared < len(column.tokens) else len(column.source)

    def _on_rewritten_turns(self) -> str | None:
        for column in (self.a, self.b):
            later = (c.message for c in column.prompt.contents if c.end > self._offset(column)) if column.prompt else ()
            if min(later, default=self.same_messages) < self.same_messages:
                return (
                    f"The chats begin with the same {counted(self.same_messages, 'message')}, but the prompts part "
                    "before the end of that. This format moves or rewrites earlier text as a chat goes on."
                )
        return None

    def _on_recut_text(self) -> str | None:
        agreed = _common_length(*(np.frombuffer(column.source, np.uint8) for column in (self.a, self.b)))
        ends = [int(column.tokens.ends[self.shared]) for column in (self.a, self.b) if self.shared < len(column.tokens)]
        start = self._offset(self.a)
        if len(ends) < 2 or not start < min(ends) <= agreed:
            return None
        text = self.a.source[start:agreed][:200].decode(errors="ignore")
        return (
            f"The texts agree further than the tokens do: both go on with {in_words(text)}, which is cut differently "
            "because of what follows it."
        )


def same_messages(a: Conversation | str, b: Conversation | str) -> int:
    if isinstance(a, str) or isinstance(b, str) or (a.tools, a.variables) != (b.tools, b.variables):
        return 0
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(a.messages, b.messages, strict=False))))


def _common_length(first: NDArray[Any], second: NDArray[Any]) -> int:
    size = min(len(first), len(second))
    return int(np.append(first[:size] != second[:size], True).argmax())
