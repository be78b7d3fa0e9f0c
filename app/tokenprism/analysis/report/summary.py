"""What is kept of a shard. Summaries add up exactly, so the figures don't depend on who counted which."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum, auto
from math import ceil
from typing import NamedTuple

import numpy as np

from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TokenprismError
from tokenprism.limits import GROUPS
from tokenprism.reading.datasets.records import Place

MOST_LISTED, MOST_LONGEST = 100, 10


class Flag(StrEnum):
    OVER_LIMIT = auto()
    REPLY_CUT = auto()
    NO_REPLY = auto()
    SPECIAL_STRING = auto()
    DOUBLE_BOS = auto()
    LOST_TEXT = auto()
    REFUSED = auto()


class Listed(NamedTuple):
    place: Place
    reason: str | None = None


@dataclass
class Listing:
    """How many rows there are of some kind, and the first of them."""

    count: int = 0
    rows: list[Listed] = field(default_factory=list)

    def add(self, other: "Listing") -> None:
        self.count += other.count
        self.rows += other.rows[: MOST_LISTED - len(self.rows)]


@dataclass
class Group:
    first: Place
    rows: int = 0
    size: int = 0
    tokens: int = 0
    lost: int = 0
    refused: int = 0  # rows, which are in none of the other figures

    def add(self, other: "Group") -> None:
        self.rows, self.size, self.tokens = self.rows + other.rows, self.size + other.size, self.tokens + other.tokens
        self.lost, self.refused = self.lost + other.lost, self.refused + other.refused

    @property
    def share_lost(self) -> float:
        return min(self.lost / max(self.size, 1), 1)


@dataclass
class Tally:
    """One tokenizer's figures. A row that it refuses counts only under that flag."""

    used_ids: Ints
    uses: Ints  # of each of those
    # Of "words", and of tokens: "cut" by the limit, "trained" on, and "judged", whose rows tell if they are trained on.
    totals: Counter[str] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)  # how many rows have each. A pair has its longer one's.
    longest: list[tuple[int, Place]] = field(default_factory=list)
    flags: dict[Flag, Listing] = field(default_factory=lambda: defaultdict(Listing))
    groups: dict[str, Group] = field(default_factory=dict)
    omissions: Counter[str] = field(default_factory=Counter)
    is_estimate: bool = False

    def add(self, later: "Tally") -> None:
        uses = np.zeros(max(self.used_ids.max(initial=0), later.used_ids.max(initial=0)) + 1, np.int64)
        uses[self.used_ids] = self.uses
        uses[later.used_ids] += later.uses
        self.used_ids, self.uses = np.flatnonzero(uses), uses[uses > 0]
        self.totals.update(later.totals)
        self.omissions.update(later.omissions)
        self.lengths.update(later.lengths)
        self.longest = heapq.nlargest(MOST_LONGEST, self.longest + later.longest, key=lambda pair: pair[0])
        self.is_estimate |= later.is_estimate
        for flag, listing in later.flags.items():
            self.flags[flag].add(listing)
        for name, more in later.groups.items():
            self.groups.setdefault(name, Group(more.first)).add(more)

    def ignore_case(self) -> None:
        """Groups such as en and EN become one, with the name that came first."""
        groups, self.groups, names = self.groups, {}, dict[str, str]()
        for name, group in groups.items():
            self.groups.setdefault(names.setdefault(name.casefold(), name), Group(group.first)).add(group)

    def total(self, figure: str) -> int:
        """Of one of a Group's."""
        return sum(getattr(group, figure) for group in self.groups.values())

    def percentile(self, percent: int) -> int:
        """The least length that so many percent of the rows are within."""
        wanted = ceil(self.lengths.total() * percent / 100)
        for length in sorted(self.lengths):
            if (wanted := wanted - self.lengths[length]) <= 0:
                return length
        return 0


@dataclass
class Summary:
    tallies: list[Tally]
    rows: int = 0
    skipped: Listing = field(default_factory=Listing)
    words: Counter[str] = field(default_factory=Counter)  # of a sample of the text
    has_every_word: bool = True

    def add(self, later: "Summary", file_count: int) -> None:
        self.rows += later.rows
        self.skipped.add(later.skipped)
        self.words.update(later.words)
        self.has_every_word &= later.has_every_word
        for tally, more in zip(self.tallies, later.tallies, strict=True):
            tally.add(more)
            if len(tally.groups) > max(GROUPS, file_count):
                raise TokenprismError(f"That field has over {GROUPS:,} values. Group by one that has fewer.")
