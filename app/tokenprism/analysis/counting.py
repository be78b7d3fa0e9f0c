"""Count the tokens of any amount of text, on every core and in level memory.

Each file is read in blocks and cut into chunks where that changes no token. Chunks, of whichever files, are gathered
into batches, and only a few batches are held at a time.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tokenprism.analysis.fast_engine import DisagreementError, FastEngine, fast_engine, is_worth_loading
from tokenprism.catalog.loaded import InProcess
from tokenprism.core.encoding import chunks_in, encode_chunk
from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TooLargeError, naming
from tokenprism.limits import CORES
from tokenprism.reading.sources import Skipped, Source, UnreadableError
from tokenprism.reading.text_files import EncodingError

_MEASURED_BYTES = 300_000  # past this, unknown tokens are only counted: finding their bytes takes ten times as long
_BATCH_CHARS = 250_000


class _Chunk(NamedTuple):
    source: int
    text: str
    is_first: bool


@dataclass(frozen=True)
class SourceCounts:
    """One tokenizer's figures, with an item for each source."""

    tokens: Ints
    lost: Ints  # bytes, as far as they were measured
    unmeasured: Ints  # unknown tokens whose bytes are not in `lost`
    note: str | None = None


def count_sources(
    sources: Sequence[Source],
    tokenizer: InProcess,
    parse_special: bool,
    home: Path,
    advance: Callable[[int], None] = lambda _: None,
) -> tuple[SourceCounts, dict[int, Skipped]]:
    """Also the files of a folder that turned out not to be text. `advance` is told each number of bytes done."""
    is_large = is_worth_loading(tokenizer, sum(source.size for source in sources))
    fast, note = fast_engine(tokenizer, parse_special, home) if is_large else None, None
    try:
        counter = _Counter(tokenizer, parse_special, fast, sources, advance)
        skipped = counter.run()
    except DisagreementError as error:
        note = f"{error} So {tokenizer.name} was counted again, by its maker's library alone."
        advance(-counter.bytes_done)
        counter = _Counter(tokenizer, parse_special, None, sources, advance)
        skipped = counter.run()
    return SourceCounts(counter.tokens, counter.lost, counter.unmeasured, note), skipped


class _Counter:
    def __init__(
        self,
        tokenizer: InProcess,
        parse_special: bool,
        fast: FastEngine | None,
        sources: Sequence[Source],
        advance: Callable[[int], None],
    ) -> None:
        self._name, self._engine = tokenizer.name, tokenizer.engine
        self._parse_special, self._fast = parse_special, fast
        self._sources, self._advance = sources, advance
        self.tokens, self.lost, self.unmeasured = np.zeros((3, len(sources)), np.int64)
        self._is_small = sum(source.size for source in sources) <= _MEASURED_BYTES
        self.bytes_done = 0
        self._pool = ThreadPoolExecutor(CORES)
        self._running: deque[Future[Ints]] = deque()
        self._batch: list[_Chunk] = []
        self._batch_chars = 0

    def run(self) -> dict[int, Skipped]:
        skipped = {}
        try:
            for index, source in enumerate(self._sources):
                try:
                    self._read(index, source)
                except (UnreadableError, EncodingError, TooLargeError) as error:
                    if not source.is_from_folder:
                        raise
                    skipped[index] = Skipped(source.path, str(error))
            self._submit(most_running=0)
        finally:
            self._pool.shutdown(wait=False, cancel_futures=True)
        return skipped

    def _read(self, index: int, source: Source) -> None:
        """Put a source's chunks in batches."""
        unread = source.size
        try:
            for number, text in enumerate(chunks_in(self._engine, source.blocks())):
                self._add(_Chunk(index, text, is_first=number == 0))
                self._done(size := min(len(text), unread))
                unread -= size
        finally:
            self._done(unread)

    def _done(self, size: int) -> None:
        self.bytes_done += size
        self._advance(size)

    def _add(self, chunk: _Chunk) -> None:
        self._batch.append(chunk)
        self._batch_chars += len(chunk.text)
        if self._batch_chars >= _BATCH_CHARS:
            self._submit(most_running=2 * CORES)

    def _submit(self, most_running: int) -> None:
        if self._batch:
            self._running.append(self._pool.submit(self._count, self._batch))
            self._batch, self._batch_chars = [], 0
        while len(self._running) > most_running:
            sources, *figures = self._running.popleft().result().T
            for totals, figure in zip((self.tokens, self.lost, self.unmeasured), figures, strict=True):
                np.add.at(totals, sources, figure)

    def _count(self, batch: list[_Chunk]) -> Ints:
        """A row for each chunk: its source, and then its tokens, lost bytes and unmeasured unknown tokens."""
        rows, texts = [], [chunk.text for chunk in batch]
        for chunk, ids in zip(batch, self._fast.encode(texts) if self._fast else repeat(None), strict=False):
            rows.append((chunk.source, *(self._by_the_maker(chunk) if ids is None else (len(ids), 0, 0))))
        return np.array(rows, np.int64)

    def _by_the_maker(self, chunk: _Chunk) -> tuple[int, int, int]:
        engine, unknown = self._engine, self._engine.vocabulary.unknown
        with naming(f"{self._name}, on {self._sources[chunk.source].path}"):
            if self._is_small or unknown is None or engine.may_skip:
                ids, lost = encode_chunk(engine, chunk.text, self._parse_special, first=chunk.is_first)
                return len(ids), lost, 0
            ids = engine.encode(chunk.text, parse_special=self._parse_special, first=chunk.is_first)
        return len(ids), 0, int((ids == unknown).sum())
