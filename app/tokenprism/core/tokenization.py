"""The one result that pages, the API and exports are views of."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tokenprism.core.changes import LOSING, NO_CHANGES, Changes
from tokenprism.core.vocabulary import Ints, Kind, Mask, Vocabulary
from tokenprism.lazy import cached_property


@dataclass(frozen=True)
class Tokenization:
    """Arrays with one item a token. Spans count the UTF-8 bytes of the text as it was given."""

    ids: Ints
    starts: Ints
    ends: Ints
    kinds: Ints
    text_size: int
    changes: Changes = field(default_factory=lambda: NO_CHANGES)
    new_bytes: bytes = b""  # what the changes put in, end to end

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def unchanged(cls, ids: Ints, sizes: Ints, kinds: Ints) -> Self:
        """Tokens whose joined bytes are the text."""
        bounds = np.zeros(len(ids) + 1, np.int32)
        np.add.accumulate(sizes, out=bounds[1:])
        return cls(ids, bounds[:-1], bounds[1:], kinds, int(bounds[-1]))

    @classmethod
    def of_ids(cls, vocabulary: Vocabulary, ids: Ints) -> Self:
        """Any numbers as tokens, with spans in their own joined bytes."""
        kinds = vocabulary.kinds_of(ids)
        return cls.unchanged(ids, vocabulary.lengths.take(ids, mode="clip") * (kinds != Kind.UNASSIGNED), kinds)

    @classmethod
    def markers(cls, ids: Sequence[int], kind: Kind) -> Self:
        """Tokens that stand for no text, such as BOS."""
        nowhere = np.zeros(len(ids), np.int32)
        return cls(np.array(ids, np.uint32), nowhere, nowhere, np.full(len(ids), kind, np.uint8), 0)

    @property
    def joined_size(self) -> int:
        dropped = (self.changes["end"] - self.changes["start"]).sum() if len(self.changes) else 0
        return self.text_size + len(self.new_bytes) - int(dropped)

    @cached_property
    def lost(self) -> int:
        """How many of the text's bytes became unknown, or were dropped for want of a token or a match."""
        if not len(self.changes):
            return 0
        losses = self.changes[np.isin(self.changes["cause"], LOSING)]
        return int((losses["end"] - losses["start"]).sum())

    @property
    def memory(self) -> int:
        bytes_per_token = 4 + 4 + 4 + 1  # its ID, start, end and kind
        return bytes_per_token * len(self) + self.changes.nbytes + len(self.new_bytes)

    def sizes(self, vocabulary: Vocabulary, first: int = 0, stop: int | None = None) -> Ints:
        """How many of the joined bytes each token holds."""
        return vocabulary.lengths.take(self.ids[first:stop], mode="clip") * (self.kinds[first:stop] <= Kind.SPECIAL)

    @property
    def own(self) -> range:
        """The indices of the text's own tokens, which lie between BOS and EOS."""
        first, stop = 0, len(self)
        while first < stop and self.kinds[first] == Kind.BOS:
            first += 1
        while first < stop and self.kinds[stop - 1] == Kind.EOS:
            stop -= 1
        return range(first, stop)

    def without_ends(self) -> "Tokenization":
        own = slice(self.own.start, self.own.stop)
        return replace(self, ids=self.ids[own], starts=self.starts[own], ends=self.ends[own], kinds=self.kinds[own])

    def first_at(self, offset: int) -> int:
        """The index of the first token that starts at a byte offset or later."""
        return int(self.starts.searchsorted(np.int32(offset)))


NO_TOKENS = Tokenization.markers([], Kind.TEXT)


def run_around(index: int, breaks: Mask) -> range:
    """The tokens around one, as far as the nearest break on each side."""
    edges = np.concatenate(([-1], np.flatnonzero(breaks), [len(breaks)]))
    after = edges.searchsorted(index)
    return range(edges[after - 1] + 1, edges[after])


def concatenate(parts: Sequence[Tokenization]) -> Tokenization:
    """The tokenization of the parts' texts, end to end."""
    if len(parts) == 1:
        return parts[0]
    starts = np.empty(sum(map(len, parts)), np.int32)
    ends = np.empty_like(starts)
    changes = []
    index = offset = joined = 0
    for part in parts:
        np.add(part.starts, offset, out=starts[index : index + len(part)])
        np.add(part.ends, offset, out=ends[index : index + len(part)])
        if len(part.changes):
            changes.append(moved := part.changes.copy())
            moved["start"] += offset
            moved["end"] += offset
            moved["at"] += joined
        index, offset, joined = index + len(part), offset + part.text_size, joined + part.joined_size
    ids, kinds = np.concatenate([part.ids for part in parts]), np.concatenate([part.kinds for part in parts])
    whole = Tokenization(ids, starts, ends, kinds, offset)
    if not changes:
        return whole
    return replace(whole, changes=np.concatenate(changes), new_bytes=b"".join(part.new_bytes for part in parts))
