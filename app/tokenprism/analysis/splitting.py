"""Cut a text into parts that each fit a token limit when they are encoded alone.

The tokens of the whole text only say about how far a part can reach, since a cut changes the tokens beside it. So each
part is encoded again, and shortened until it fits. All offsets here count bytes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tokenprism.core.characters import GRAPHEME, character_start
from tokenprism.core.encoding import encode, tokenize
from tokenprism.core.engine import Engine
from tokenprism.errors import TokenprismError
from tokenprism.limits import MB
from tokenprism.phrases import clip, counted

# From the best place for a cut to the worst. Each matches up to the last such place.
_BREAKS = [
    re.compile(rb"(?s).*(?:\n[ \t]*\r?\n|\r\r(?!\n))"),
    re.compile(rb"(?s).*(?:\n|\r(?!\n))"),
    re.compile(rb"(?s).*[ \t]"),
    re.compile(b"(?s).*(?:%b)" % "。|，|、|\u3000".encode()),
]
_SPACE = re.compile(rb"\s+")
_LEAST_KEPT = 0.75  # of what fits. Truncating gives up no more than the rest for the sake of a better place.
_GUESSED_BYTES_PER_TOKEN = 8
_LONGEST_USUAL_GRAPHEME = 64  # bytes


class Part(NamedTuple):
    start: int
    end: int
    tokens: int


def split(engine: Engine, source: bytes, limit: int, overlap: int, parse_special: bool) -> Iterator[Part]:
    return _Cutter(engine, source, limit, parse_special, look_ahead=MB).parts(overlap)


def truncate(engine: Engine, source: bytes, limit: int, parse_special: bool) -> Part:
    cutter = _Cutter(engine, source, limit, parse_special, look_ahead=0)
    return cutter.part_from(0, after=0, least_kept=_LEAST_KEPT) or Part(0, 0, 0)


class _Cutter:
    def __init__(self, engine: Engine, source: bytes, limit: int, parse_special: bool, look_ahead: int) -> None:
        self._engine, self._source, self._limit, self._parse_special = engine, source, limit, parse_special
        self._look_ahead = max(look_ahead, (limit + 8) * _GUESSED_BYTES_PER_TOKEN)
        self._rest_ends: dict[int, int] = {}  # for each cut inside a grapheme, where that grapheme ends
        self._tokenize_from(0)

    def parts(self, overlap: int) -> Iterator[Part]:
        start = end = 0
        while end < len(self._source):
            # The overlap gives way if it leaves no room for anything new.
            part = (start < end and self.part_from(start, after=end)) or self.part_from(end, after=end)
            if not part:
                character = self._text(end, end + 4)[0]
                tokens = self._count(end, end + len(character.encode()))
                raise TokenprismError(
                    f"The character {clip(character)} at byte {end:,} is {tokens} tokens by itself, "
                    f"so no part of {counted(self._limit, 'token')} can hold it. Raise the limit."
                )
            yield part
            start, end = self._overlap_start(part, overlap) if overlap else part.end, part.end

    def part_from(self, start: int, after: int, least_kept: float = 0) -> Part | None:
        """The best part that ends later than `after`. None if nothing fits."""
        budget = self._limit
        reach = self._reach(start, budget + 2)  # the whole rest gets a try even if it seems just too long
        reach = reach if reach == len(self._source) else self._reach(start, budget)
        while end := self._last_break(start, max(after, start + int(least_kept * (reach - start))), after, reach):
            if (tokens := self._count(start, end)) <= self._limit:
                return Part(start, end, tokens)
            budget = budget if end == len(self._source) else budget - 1
            reach = min(end - 1, self._reach(start, max(budget, 0)))
        return self._within_one_grapheme(start) if start == after else None

    def _last_break(self, start: int, low: int, after: int, reach: int) -> int | None:
        """The best kind of place in (low, reach], or else the last grapheme's end after `after`."""
        source = self._source
        if reach == len(source):
            return reach
        leading_space = _SPACE.match(source, after, reach)  # a part of nothing but whitespace is a last resort
        low = max(low, leading_space.end() if leading_space else after)
        for pattern in _BREAKS:
            if (match := pattern.match(source, low, reach)) and self._is_between_graphemes(match.end()):
                return match.end()
        return max((end for end in self._grapheme_ends(start, reach) if end > after), default=None)

    def _within_one_grapheme(self, start: int) -> Part | None:
        """The first grapheme, or if that is over the limit, as many of its characters as fit."""
        reach = min(self._reach(start, self._limit + 8) + _LONGEST_USUAL_GRAPHEME, len(self._source))
        end = whole_end = next(self._grapheme_ends(start, reach), None) or character_start(self._source, reach - 1)
        while end > start:
            if (tokens := self._count(start, end)) <= self._limit:
                if end < whole_end:
                    self._rest_ends[end] = whole_end
                return Part(start, end, tokens)
            end = character_start(self._source, end - 1)
        return None

    def _overlap_start(self, part: Part, overlap: int) -> int:
        """The first word, or else grapheme, from which the rest of the part is at most so many tokens."""
        index = int(self._ends.searchsorted(part.end - self._offset, "right")) - overlap - 1
        low = max(self._offset + int(self._ends[index]) if index >= 0 else 0, part.start + 1)
        words = [match.end() for match in _SPACE.finditer(self._source, low, part.end)]
        starts = [at for at in words if at < part.end and self._is_between_graphemes(at)]
        starts = starts or [at for at in self._grapheme_ends(part.start, part.end) if at >= low]
        return next((at for at in starts if self._count(at, part.end) <= overlap), part.end)

    def _reach(self, start: int, tokens: int) -> int:
        """Where about so many tokens from `start` end."""
        while True:
            index = int(self._ends.searchsorted(start - self._offset, "right")) if start > self._offset else 0
            if start >= self._offset and index + tokens < len(self._ends) - (0 if self._sees_the_end else 2):
                return max(self._offset + int(self._ends[index + tokens - 1]), start) if tokens else start
            if start >= self._offset and self._sees_the_end:
                return len(self._source)
            if start == self._offset:
                self._look_ahead *= 2
            self._tokenize_from(start)

    def _tokenize_from(self, start: int) -> None:
        self._offset, self._sees_the_end = start, start + self._look_ahead >= len(self._source)
        tokens = tokenize(self._engine, self._text(start, start + self._look_ahead), self._parse_special)
        self._ends = tokens.ends.astype(int)

    def _count(self, start: int, end: int) -> int:
        return len(encode(self._engine, self._source[start:end].decode(), self._parse_special))

    def _text(self, start: int, end: int) -> str:
        """Less any character that `end` cuts."""
        return self._source[start:end].decode(errors="ignore")

    def _grapheme_ends(self, start: int, reach: int) -> Iterator[int]:
        """One more character is read, to see whether the last goes on."""
        if start in self._rest_ends:  # read from here, half a flag would pair up with the next flag
            if (start := self._rest_ends[start]) > reach:
                return
            yield start
        for grapheme in GRAPHEME.findall(self._text(start, reach + 4)):
            if (start := start + len(grapheme.encode())) <= reach:
                yield start

    def _is_between_graphemes(self, at: int) -> bool:
        """For a place after a space, a line end or a stop, where only the next character can join it."""
        before = character_start(self._source, at - 1)
        return at in self._grapheme_ends(before, at)
