"""What each ID stands for."""

import base64
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, IntEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenprism.lazy import cached_property

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

IGNORED_LABEL = -100  # what trainers put in place of an ID that gets no loss


class Kind(IntEnum):
    TEXT = 0
    BYTES = 1  # not valid UTF-8 alone
    SPECIAL = 2
    BOS = 3
    EOS = 4
    # From here on, a token holds no bytes.
    UNKNOWN = 5
    FRAMING = 6  # counted for a chat whose framing is not published; it has no ID
    UNASSIGNED = 7

    @property
    def label(self) -> str:
        return self.name.lower()


class Spacing(Enum):
    """What a decoder does with spaces, beyond joining the tokens' bytes."""

    NOTHING = auto()
    STRIPS_FIRST = auto()
    JOINS_WORDS = auto()  # a space before each token that doesn't continue a word
    UNKNOWN = auto()  # only running it tells


class Absence(Enum):
    """Why a number is no token's ID."""

    NEGATIVE = "negative"
    TOO_LARGE = "too large"
    UNASSIGNED = "unassigned"


def decoded(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def joined(parts: NDArray[np.object_]) -> bytes:
    """In slices, because join() takes 80 bytes of scratch for each item."""
    step = 1 << 16
    return b"".join(b"".join(parts[at : at + step].tolist()) for at in range(0, len(parts), step))


def spaced_hex(data: bytes) -> str:
    """b'\\xa6\\xac' -> 'A6 AC'"""
    return data.hex(" ").upper()


class Vocabulary:
    """Each ID's bytes, with the file's spelling (Ġ, ▁, ##, <0x0A>) undone. An unassigned ID has none."""

    def __init__(
        self,
        tokens: list[bytes],
        *,
        special: Collection[int],
        added: Collection[int] = (),
        continuing: Collection[int] = (),
        fallback: Collection[int] = (),
        empty: Collection[int] = (),  # assigned, but to no bytes at all
        spellings: Sequence[str] | None = None,
        unknown: int | None = None,
        spacing: Spacing = Spacing.NOTHING,
    ) -> None:
        self.tokens = tokens
        self.lengths = np.fromiter(map(len, tokens), np.int32, len(tokens))
        self._special, self._empty = list(special), list(empty)
        self.literal = self._mask([*special, *added])  # matched as a string, before the model sees the text
        self.continues = self._mask(continuing)
        self.fallback = self._mask(fallback)  # <0x0A> and its like
        self.spellings = spellings
        self.unknown = unknown
        self.spacing = spacing
        self.bos: list[int] = []  # the IDs that begin a sequence
        self.eos: list[int] = []

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_objects"}

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """Worked out on first use, since counting doesn't need them."""
        kinds = np.fromiter((decoded(token) is None for token in self.tokens), np.uint8, len(self.tokens))
        kinds[self._special] = Kind.SPECIAL
        kinds[self.lengths == 0] = Kind.UNASSIGNED
        kinds[self._empty] = Kind.TEXT
        return kinds

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.kinds != Kind.UNASSIGNED))

    def _mask(self, ids: Iterable[int]) -> Mask:
        mask = np.zeros(len(self.tokens), np.bool_)
        mask[list(ids)] = True
        return mask

    def __contains__(self, token_id: int) -> bool:
        return 0 <= token_id < len(self.tokens) and bool(self.kinds[token_id] != Kind.UNASSIGNED)

    def kinds_of(self, ids: Ints) -> NDArray[np.uint8]:
        """For any numbers, even those that are negative or too large."""
        kinds = self.kinds.take(ids, mode="clip")
        kinds[(ids < 0) | (ids >= len(self.tokens))] = Kind.UNASSIGNED
        return kinds

    def join(self, ids: Ints) -> bytes:
        return joined(self.bytes_of(ids))

    def bytes_of(self, ids: Ints) -> NDArray[np.object_]:
        return self._objects[ids]

    @cached_property
    def characters(self) -> Ints:
        """The code points that are a token by themselves."""
        texts = map(decoded, self._objects[(self.lengths <= 4) & ~self.literal])
        return np.array([ord(text) for text in texts if text and len(text) == 1], np.uint32)

    @cached_property
    def _objects(self) -> NDArray[np.object_]:
        return np.array(self.tokens, dtype=object)

    def spelling(self, token_id: int) -> str:
        """How the vocabulary's file writes a token. Rank files use base64."""
        if self.spellings is not None:
            return self.spellings[token_id]
        token = self.tokens[token_id]
        return (token if self.literal[token_id] else base64.b64encode(token)).decode()

    def ids_of(self, data: bytes) -> list[int]:
        """Every ID with exactly these bytes: BERT has both cup and ##cup."""
        same_length = np.flatnonzero(self.lengths == len(data))
        return [int(i) for i in same_length if self.tokens[i] == data] if data else []

    def absence(self, token_id: int) -> Absence:
        if token_id < 0:
            return Absence.NEGATIVE
        return Absence.TOO_LARGE if token_id >= len(self.tokens) else Absence.UNASSIGNED

    def why_absent(self, token_id: int) -> str:
        match self.absence(token_id):
            case Absence.NEGATIVE:
                return "negative (the label that training ignores)" if token_id == IGNORED_LABEL else "negative"
            case Absence.TOO_LARGE:
                return f"too large (the last ID is {len(self.tokens) - 1})"
            case Absence.UNASSIGNED:
                return "unassigned (a gap in the vocabulary)"
