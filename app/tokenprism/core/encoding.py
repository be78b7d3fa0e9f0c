"""Encode a text of any length: in chunks, on several threads, and remembering recent chunks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from hashlib import sha256
from typing import TypeVar

import numpy as np

from tokenprism.core.align.alignment import align, mark_start
from tokenprism.core.cache import ByteCache
from tokenprism.core.characters import code_points
from tokenprism.core.chunks import CHUNK_CHARS, LONG_CHUNK_CHARS
from tokenprism.core.engine import Engine, Part
from tokenprism.core.tokenization import Tokenization, concatenate
from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TooLargeError
from tokenprism.limits import CORES, MB, SWOLLEN_BYTES
from tokenprism.wanted import check_wanted

Result = TypeVar("Result")

_HELPERS = max(min(CORES, 8) - 1, 1)
_helpers = ThreadPoolExecutor(_HELPERS)
_ENTRY_OVERHEAD = 1200  # the objects around a cached chunk's arrays
# Room for 10 MB of English in three columns, since a chunk's hash stands in for its text.
_remembered: ByteCache[Tokenization] = ByteCache(160 * MB)


def chunks_of(engine: Engine, text: str, size: int = CHUNK_CHARS) -> list[str]:
    chunks = engine.cuts.split(text, size) if len(text) > size and engine.cuts else [text]
    for chunk in chunks:
        if len(chunk) > LONG_CHUNK_CHARS and not engine.keeps_bytes:
            _refuse_what_would_swell(engine, chunk)
    return chunks


def _refuse_what_would_swell(engine: Engine, chunk: str) -> None:
    """A normalizer may make 33 bytes of one character, and a library needs about 100 of memory for each."""
    counts = np.bincount(code_points(chunk))
    size = sum(
        int(counts[code]) * len(engine.normalized_alone[code].encode()) for code in np.flatnonzero(counts).tolist()
    )
    if size > max(SWOLLEN_BYTES, 2 * len(chunk.encode())):
        raise TooLargeError(
            f"A run of {len(chunk):,} characters has no place where it can be cut, and this tokenizer would make "
            f"{size:,} bytes of it. The limit for that is {SWOLLEN_BYTES // MB} MB. Break it up with spaces."
        )


def chunks_in(engine: Engine, blocks: Iterable[str]) -> Iterator[str]:
    """The chunks of a text that comes a block at a time."""
    unfinished: list[str] = []  # the chunk that the next block goes on with
    for block in blocks:
        *finished, rest = chunks_of(engine, block)
        for text in finished:
            yield "".join([*unfinished, text])
            unfinished = []
        unfinished.append(rest)
    yield "".join(unfinished)


def encode(engine: Engine, text: str, parse_special: bool, size: int = CHUNK_CHARS) -> Ints:
    """The IDs alone."""
    texts = chunks_of(engine, text, size)
    parts = on_threads(lambda i: engine.encode(texts[i], parse_special=parse_special, first=i == 0), range(len(texts)))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def encode_with_loss(engine: Engine, text: str, parse_special: bool, size: int = CHUNK_CHARS) -> tuple[Ints, int]:
    """The IDs, and how many bytes were lost."""
    texts = chunks_of(engine, text, size)
    results = on_threads(lambda i: encode_chunk(engine, texts[i], parse_special, first=i == 0), range(len(texts)))
    parts, losses = zip(*results, strict=True)
    return (parts[0] if len(parts) == 1 else np.concatenate(parts)), sum(losses)


def encode_chunk(engine: Engine, chunk: str, parse_special: bool, *, first: bool) -> tuple[Ints, int]:
    """The same for one chunk, which is aligned only if it may have lost something."""
    ids = engine.encode(chunk, parse_special=parse_special, first=first)
    return ids, align(engine, chunk, ids, parse_special=parse_special).lost if _may_lose(engine, chunk, ids) else 0


def _may_lose(engine: Engine, text: str, ids: Ints) -> bool:
    if engine.may_skip or (engine.vocabulary.unknown is not None and (ids == engine.vocabulary.unknown).any()):
        return True
    return lacks_a_byte_of(engine, text)


def lacks_a_byte_of(engine: Engine, text: str) -> bool:
    if not engine.missing:
        return False
    seen = engine.normalize(text).encode()
    return len(seen.translate(None, engine.missing)) < len(seen)


def tokenize(engine: Engine, text: str, parse_special: bool, size: int = CHUNK_CHARS) -> Tokenization:
    """The IDs with their spans and changes."""
    parts = [part for _, part in tokenize_chunks(engine, text, parse_special, size)]
    return mark_start(concatenate(parts), engine.vocabulary)


def tokenize_chunks(
    engine: Engine, text: str, parse_special: bool, size: int = CHUNK_CHARS
) -> list[tuple[str, Tokenization]]:
    texts = chunks_of(engine, text, size)
    keys = [(engine.key, sha256(chunk.encode()).digest(), parse_special, i == 0) for i, chunk in enumerate(texts)]
    parts = {i: part for i, key in enumerate(keys) if (part := _remembered.get(key)) is not None}

    def work(i: int) -> None:
        ids = engine.encode(texts[i], parse_special=parse_special, first=i == 0)
        parts[i] = align(engine, texts[i], ids, parse_special=parse_special)
        _remembered.put(keys[i], parts[i], parts[i].memory + _ENTRY_OVERHEAD)

    on_threads(work, [i for i in range(len(texts)) if i not in parts])
    return [(chunk, parts[i]) for i, chunk in enumerate(texts)]


def tokenize_parts(engine: Engine, parts: Iterable[Part], markers: frozenset[str]) -> Tokenization:
    """Like `tokenize`, but in the plain parts the special tokens, and these added ones, are only text."""
    parts = list(parts)
    text = "".join(part for part, _ in parts)
    return mark_start(align(engine, text, engine.encode_parts(parts, markers), parse_special=True), engine.vocabulary)


def decode(engine: Engine, ids: Ints) -> str:
    return engine.decode(ids)


def decode_each(engine: Engine, rows: list[Ints]) -> list[str]:
    return [engine.decode(ids) for ids in rows]


def on_threads(function: Callable[[int], Result], items: Sequence[int]) -> list[Result]:
    """Like map(), on several threads.

    The calling thread works through the items itself, and pool threads join in only if they are free. So a short
    text never waits for a pool that is busy with a long one.
    """
    if len(items) < 2:
        return [function(item) for item in items]
    results: dict[int, Result] = {}
    todo = deque(items)

    def drain() -> None:
        try:
            while (item := _take(todo)) is not None:
                check_wanted()
                results[item] = function(item)
        finally:
            todo.clear()  # after an error, the rest is of no use

    helping = [_helpers.submit(copy_context().run, drain) for _ in range(min(_HELPERS, len(items) - 1))]
    drain()
    for helper in helping:
        if not helper.cancel():
            helper.result()
    return [results[item] for item in items]


def _take(todo: deque[int]) -> int | None:
    with suppress(IndexError):
        return todo.popleft()
    return None
