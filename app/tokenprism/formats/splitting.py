"""For libraries that are given only the stretches between special tokens."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping

import numpy as np
import regex

from tokenprism.core.engine import Engine, Part
from tokenprism.core.literals import Literals
from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TokenprismError
from tokenprism.formats.options import Options
from tokenprism.limits import LARGEST_ID
from tokenprism.phrases import clip

_WHITESPACE = regex.compile(r"\p{WSpace}*")
_TRAILING_WHITESPACE = regex.compile(r"(?r)\p{WSpace}*\Z")


class SplittingEngine(Engine):
    def __init__(self, special: dict[str, int], options: Options) -> None:
        """`special` has the file's own special tokens too."""
        super().__init__(special, options.added, options.single_word)
        self._lstrip, self._rstrip = frozenset(options.lstrip), frozenset(options.rstrip)
        self.swallows_whitespace = bool(options.lstrip or options.rstrip)
        self._whole_words = options.single_word
        self.flags = {"lstrip": options.lstrip, "rstrip": options.rstrip, "single_word": options.single_word}
        self.has_whole_words = bool(options.single_word)  # which depend on their neighbours, and so allow no cuts

    @abstractmethod
    def encode_stretch(self, text: str, *, at_start: bool, after: int | None) -> Ints:
        """The IDs of plain text. `after` is the literal that it follows, if any."""

    def encode(self, text: str, *, parse_special: bool, first: bool = True) -> Ints:
        return self._encode(self.literals(parse_special).split(text), first)

    def encode_parts(self, parts: Iterable[Part], markers: frozenset[str]) -> Ints:
        added = Literals({text: i for text, i in self.added.items() if text not in markers}, self._whole_words)
        finer: list[Part] = []
        for text, token_id in parts:
            finer += added.split(text) if token_id is None else [(text, token_id)]
        return self._encode(finer, first=True)

    def stripped(self, parts: Iterable[Part]) -> Iterable[Part]:
        """Without the whitespace that the literals beside it swallow."""
        if not self.swallows_whitespace:
            return parts
        padded, kept = [("", None), *parts, ("", None)], []
        for (before, _), (text, token_id), (after, _) in zip(padded, padded[1:], padded[2:], strict=False):
            if token_id is None and before in self._rstrip:
                text = _WHITESPACE.sub("", text, count=1)
            if token_id is None and after in self._lstrip:
                text = _TRAILING_WHITESPACE.sub("", text, count=1)
            if text:
                kept.append((text, token_id))
        return kept

    def _encode(self, parts: Iterable[Part], first: bool) -> Ints:
        arrays: list[Ints] = []
        after = None
        for text, token_id in self.stripped(parts):
            if token_id is None:
                arrays.append(self.encode_stretch(text, at_start=first and not arrays, after=after))
            else:
                arrays.append(np.array([token_id], np.uint32))
            after = token_id
        return arrays[0] if len(arrays) == 1 else np.concatenate([np.zeros(0, np.uint32), *arrays])


def token_table(ids: Iterable[int]) -> list[bytes]:
    """An empty table with room for these IDs."""
    largest = max(ids, default=-1)
    if largest > LARGEST_ID:
        raise TokenprismError(f"The vocabulary has the ID {largest:,}, and the largest allowed is {LARGEST_ID:,}.")
    return [b""] * (largest + 1)


def add_literals(tokens: list[bytes], literals: Mapping[str, int]) -> None:
    """Enter special and added tokens in a table. Of two strings with one ID, the first gives its bytes."""
    tokens += token_table(literals.values())[len(tokens) :]
    own = set()
    for text, token_id in literals.items():
        if not tokens[token_id]:
            tokens[token_id] = text.encode()
            own.add(token_id)
        elif token_id not in own and tokens[token_id] != text.encode():
            raise TokenprismError(
                f"The token {clip(text)} can't have the ID {token_id}, which the vocabulary already uses."
            )
