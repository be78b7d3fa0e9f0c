"""Which characters a normalizer changed.

Nearly always it treats each character alone, and then a table of the text's characters tells all. Otherwise it is run
on ever smaller parts of the text. The libraries' own offsets drift after a removed or expanded character, so a split is
trusted only if normalizing its parts gives what normalizing the whole gave.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple, Self, cast

import numpy as np
import regex

from tokenprism.core.changes import Cause
from tokenprism.core.characters import GRAPHEME, code_points
from tokenprism.core.engine import Engine
from tokenprism.core.vocabulary import Ints

_WORD = regex.compile(r"\s+[^\s]*|[^\s]+")
_JOINING = regex.compile(r"[\p{M}\p{RI}\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SM}\p{GCB=Prepend}\p{GCB=L}\p{GCB=V}\p{GCB=T}]")
_HALVINGS = 32  # places at which to try cutting in two
_SHORT = 100  # characters, of which a list is quicker than an array


class Edit(NamedTuple):
    at: int  # in characters
    old: str
    new: str
    cause: Cause


@dataclass(frozen=True)
class Edits:
    """A million edits are mostly the same few, so each is a place and the number of its kind."""

    places: Ints
    numbers: Ints
    kinds: Sequence[Edit]  # whose own `at` doesn't count

    @classmethod
    def joined(cls, parts: Sequence["Edit | Edits"]) -> Self:
        """From some that are in order."""
        places, numbers, kinds = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)], list[Edit]()
        for is_single, run in groupby(parts, key=lambda part: isinstance(part, Edit)):
            for part in [cls._of_singles(cast(Iterator[Edit], run))] if is_single else cast(Iterator[Edits], run):
                places.append(part.places.astype(np.int32))
                numbers.append(part.numbers.astype(np.int32) + len(kinds))
                kinds += part.kinds
        return cls(np.concatenate(places), np.concatenate(numbers), kinds)

    @classmethod
    def _of_singles(cls, edits: Iterator[Edit]) -> Self:
        kinds = list(edits)
        return cls(np.array([edit.at for edit in kinds]), np.arange(len(kinds)), kinds)

    def __iter__(self) -> Iterator[Edit]:
        pairs = zip(self.places.tolist(), self.numbers.tolist(), strict=True)
        return (self.kinds[number]._replace(at=at) for at, number in pairs)


def by_character(engine: Engine, text: str, at: int) -> Edits:
    """The edits, if the normalizer treats each character of this text alone."""
    codes = code_points(text)
    counts = np.bincount(codes)
    distinct = np.flatnonzero(counts).tolist()
    kinds = list(filter(None, map(_edit_of, distinct, map(engine.normalized_alone.__getitem__, distinct))))
    number_of = np.full(len(counts), -1, np.int32)
    number_of[[ord(edit.old) for edit in kinds]] = np.arange(len(kinds))
    numbers = number_of.take(codes)
    places = np.flatnonzero(numbers >= 0)
    return Edits(places + at, numbers[places], kinds)


@lru_cache(20_000)
def _edit_of(code: int, new: str) -> Edit | None:
    char = chr(code)
    # BERT only pads Chinese with spaces, which leaves the character itself as it was.
    return None if char in (new, new.strip(" ")) else Edit(0, char, new, _cause(char, new))


def by_guess(engine: Engine, text: str, at: int) -> Edits:
    """Where each character is a grapheme by itself, the usual normalizers treat each alone."""
    may_join = engine.normalizes_graphemes and ("\r\n" in text or _JOINING.search(_beyond_ascii(text)))
    return by_trial(engine, text, at) if may_join else by_character(engine, text, at)


def _beyond_ascii(text: str) -> str:
    """In English that is next to nothing, and a pattern of Unicode classes is slow."""
    return text.encode().translate(None, bytes(range(128))).decode()


def by_trial(engine: Engine, text: str, at: int) -> Edits:
    return Edits.joined(list(_tried(engine, text, at, cache(engine.normalize))))


def _tried(engine: Engine, text: str, at: int, normalize: Callable[[str], str]) -> Iterator[Edit | Edits]:
    new = normalize(text)
    if new == text:
        return
    table = engine.normalized_alone
    if text.translate(table) == new:
        if len(text) > _SHORT:
            yield by_character(engine, text, at)
        else:
            edits = (_edit_of(code, table[code]) for code in map(ord, text))
            yield from (edit._replace(at=i) for i, edit in enumerate(edits, at) if edit)
        return
    for parts in _splits(text):
        if len(parts) > 1 and "".join(map(normalize, parts)) == new:
            for part in parts:
                yield from _tried(engine, part, at, normalize)
                at += len(part)
            return
    yield trimmed(at, text, new)


def _splits(text: str) -> Iterator[list[str]]:
    yield _WORD.findall(text)
    yield GRAPHEME.findall(text)
    places = range(1, len(text), max(1, len(text) // _HALVINGS))
    for place in sorted(places, key=lambda place: abs(2 * place - len(text))):
        yield [text[:place], text[place:]]


def trimmed(at: int, old: str, new: str) -> Edit:
    """The edit from old to new, less the characters that they share at either end."""
    head = len(commonprefix([old, new]))
    tail = len(commonprefix([old[head:][::-1], new[head:][::-1]]))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    return Edit(at + head, old, new, _cause(old, new))


def _cause(old: str, new: str) -> Cause:
    if old.isspace() and not new.strip():
        return Cause.WHITESPACE
    if old == "▁":
        return Cause.SPACE_MARKER
    return Cause.LOWERCASE if old.lower() == new else Cause.NORMALIZATION
