"""The figures of each column: its count beside the others', its cost, and how it fits a limit."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tokenprism.analysis import roundtrip
from tokenprism.analysis.comparison import Comparison
from tokenprism.analysis.ending import ending_note
from tokenprism.analysis.splitting import Part, split
from tokenprism.core.encoding import decode
from tokenprism.core.vocabulary import Kind
from tokenprism.errors import TokenprismError
from tokenprism.lazy import cached_property


@dataclass(frozen=True)
class Budget:
    limit: int | None = None  # in tokens
    price: float | None = None  # of a million tokens
    splits: bool = False  # a text into parts that each fit the limit


class Figures:
    def __init__(self, comparison: Comparison, number: int, budget: Budget) -> None:
        self._comparison, self._number, self._budget = comparison, number, budget
        self._all_counts = [column.count for column in comparison.columns if column.tokenizer]
        self._whole_counts = [c.count for c in comparison.columns if c.tokenizer and not c.tokens.lost]
        self.column = comparison.columns[number]
        self.count = self.column.count

    @property
    def share_of_most(self) -> float:
        return self.count / max([*self._all_counts, 1])

    @property
    def over_fewest(self) -> float | None:
        """0.25 for a quarter more tokens than the column that has the fewest. None with nothing to compare.

        A column that lost some of the text takes no part, since losing text is the cheapest way to encode it.
        """
        fewest = min(self._whole_counts, default=0)
        return self.count / fewest - 1 if len(self._all_counts) > 1 and fewest and not self.lost else None

    @property
    def lost(self) -> int:
        return self.column.tokens.lost

    @property
    def share_lost(self) -> float:
        return self.lost / max(len(self.column.source), 1)

    @property
    def bytes_per_token(self) -> float | None:
        own_count = min(len(self.column.tokens.own), self.count)
        return len(self.column.source) / own_count if own_count else None

    @property
    def undecodable(self) -> int:
        return int(np.count_nonzero(self.column.tokens.kinds == Kind.BYTES.value))

    @property
    def masked(self) -> int:
        return self.column.place_of(len(self.column.tokens)) - self.count

    @property
    def trained(self) -> int | None:
        return None if (mask := self.column.trained_tokens) is None else int(mask.sum())

    @property
    def added_ends(self) -> list[str]:
        own = self.column.tokens.own
        return [name for name, is_added in (("BOS", own.start > 0), ("EOS", own.stop < self.count)) if is_added]

    @property
    def doubled_ends(self) -> list[str]:
        return roundtrip.doubled(self.column.tokens)

    @property
    def ending_note(self) -> str | None:
        with suppress(TokenprismError):  # a broken tokenizer may fail on the longer text
            return ending_note(self.column) if self._comparison.mode == "text" else None
        return None

    @property
    def cost(self) -> float | None:
        return None if self._budget.price is None else self.count * self._budget.price / 1e6

    @property
    def over_limit(self) -> int:
        return 0 if self._budget.limit is None else max(self.count - self._budget.limit, 0)

    @property
    def to_spare(self) -> int | None:
        return None if self._budget.limit is None or self.over_limit else self._budget.limit - self.count

    @property
    def cut_position(self) -> int:
        """Where the limit cuts a text that is over it."""
        return self._comparison.position_of(self._number, self.count - self.over_limit)

    @property
    def parts(self) -> list[Part]:
        """Empty unless they are asked for, and can be made."""
        return self._split[0]

    @cached_property
    def cuts(self) -> dict[int, int]:
        """The number of each part but the first, by the token that holds its first byte."""
        ends = self.column.tokens.ends
        firsts = ends.searchsorted(np.array([part.start for part in self.parts[1:]], ends.dtype), "right")
        return {index: number for number, index in enumerate(firsts.tolist(), 2)}

    @property
    def why_no_parts(self) -> str | None:
        return self._split[1]

    @cached_property
    def _split(self) -> tuple[list[Part], str | None]:
        column, limit = self.column, self._budget.limit
        if not (self._budget.splits and limit and column.tokenizer and self._comparison.mode == "text"):
            return [], None
        ends = self.count - len(column.tokens.own)
        if limit <= ends:
            return [], "BOS and EOS leave no room for text."
        try:
            parts = column.tokenizer.stream(split, column.source, limit - ends, 0, column.parse_special)
            return [Part(start, end, tokens + ends) for start, end, tokens in parts], None
        except TokenprismError as error:
            return [], str(error)

    @property
    def cut_reply(self) -> int | None:
        """The number of the message whose reply the limit falls in."""
        prompt, kept = self.column.prompt, self.count - self.over_limit
        if prompt and any(first < kept < stop for first, stop in prompt.replies or ()):
            return prompt.message_of(kept)
        return None

    @property
    def replies_gone(self) -> int:
        """How many lie wholly past the limit."""
        replies = self.column.prompt and self.column.prompt.replies
        return sum(first >= self.count - self.over_limit for first, _ in replies or ())

    @property
    def trained_within_limit(self) -> int:
        return int(self.column.prompt.is_trained[: self.count - self.over_limit].sum()) if self.column.prompt else 0

    @cached_property
    def round_trip(self) -> list[roundtrip.Effect] | None:
        column, tokenizer = self.column, self.column.tokenizer
        if tokenizer is None or self._comparison.mode != "text":
            return None
        try:
            own = column.tokens.without_ends()
            return roundtrip.effects(tokenizer.vocabulary, column.source, own, lambda ids: tokenizer.run(decode, ids))
        except TokenprismError as error:
            return [roundtrip.Effect(str(error), False, 1, [])]

    @property
    def is_exact(self) -> bool:
        """Whether decoding gives the text back."""
        return all(effect.undone for effect in self.round_trip or ())
