"""fastokens counts many times as fast as the makers' libraries, and is trusted only while it agrees with them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from tokenprism.catalog.disk import scratch_folder
from tokenprism.catalog.loaded import InProcess, Loaded
from tokenprism.core.awkward import awkward_texts
from tokenprism.core.chunks import LONG_CHUNK_CHARS
from tokenprism.core.encoding import lacks_a_byte_of
from tokenprism.core.engine import Engine
from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TokenprismError, library_errors
from tokenprism.formats.table import FORMATS
from tokenprism.limits import MB

# From about these sizes on, fastokens saves more time than it takes to load.
FAST_FROM = {"tokenizer.json": 3 * MB, "ranks": 24 * MB, "tekken": 24 * MB}
_CHECKS_ONE_IN = 100  # characters, which the maker's library encodes as well
_CACHE_VERSION = 1  # of the conversion


class DisagreementError(TokenprismError):
    """fastokens failed, or gave other IDs than the maker's library."""


class FastEngine:
    def __init__(self, library: Any, engine: Engine, parse_special: bool) -> None:
        self._library, self._engine, self._parse_special = library, engine, parse_special
        self._until_check = 0  # characters

    def encode(self, texts: Sequence[str], *, checks_all: bool = False) -> list[Ints | None]:
        """Each text's IDs, or None for one that is left to the maker's library because it would lose a byte."""
        taken = [i for i, text in enumerate(texts) if not lacks_a_byte_of(self._engine, text)]
        with library_errors("fastokens failed", DisagreementError):
            flat, bounds = self._library.encode_batch_flat(
                [texts[i] for i in taken], split_special_tokens=not self._parse_special
            )
        all_ids = np.frombuffer(flat, np.uint32)
        results: list[Ints | None] = [None] * len(texts)
        for i, (start, stop) in zip(taken, pairwise(np.frombuffer(bounds, np.uint64).tolist()), strict=True):
            results[i] = ids = all_ids[start:stop]
            self._until_check -= len(texts[i])
            if checks_all or (self._until_check < 0 and len(texts[i]) < LONG_CHUNK_CHARS):
                self._check(texts[i], ids)
        return results

    def _check(self, text: str, ids: Ints) -> None:
        if not np.array_equal(ids, self._engine.encode(text, parse_special=self._parse_special)):
            raise DisagreementError("fastokens gave other IDs for a sample.")
        self._until_check = _CHECKS_ONE_IN * len(text)


def is_worth_loading(tokenizer: Loaded, size: int) -> bool:
    return size >= FAST_FROM.get(tokenizer.manifest.format, size + 1)


def fast_engine(tokenizer: InProcess, parse_special: bool, home: Path) -> FastEngine | None:
    """None if fastokens doesn't take this tokenizer, or differs from it on any awkward text."""
    import fastokens

    engine = tokenizer.engine
    if not (convert := FORMATS[tokenizer.manifest.format].for_fastokens(engine)):
        return None
    try:
        with library_errors("fastokens can't load it"):
            library = fastokens.Tokenizer.from_json_str(_converted(tokenizer, convert, home).decode())
        FastEngine(library, engine, parse_special).encode(awkward_texts(engine.special | engine.added), checks_all=True)
    except TokenprismError:
        return None
    return FastEngine(library, engine, parse_special)


def _converted(tokenizer: InProcess, convert: Callable[[], bytes], home: Path) -> bytes:
    """A catalogue's rank file takes seconds to convert, so that is done once. Nothing of the user's own is stored."""
    manifest = tokenizer.manifest
    if manifest.is_own or FORMATS[manifest.format].holds_everything:
        return convert()
    key = sha256(repr((_CACHE_VERSION, manifest.source, manifest.options())).encode()).hexdigest()[:16]
    path = home / "cache" / f"{key}.json"
    with suppress(OSError):
        digest, _, data = path.read_bytes().partition(b"\n")
        if digest == sha256(data).hexdigest().encode():
            return data
    data = convert()
    with suppress(OSError, TokenprismError), scratch_folder(home) as scratch:
        (scratch / path.name).write_bytes(sha256(data).hexdigest().encode() + b"\n" + data)
        path.parent.mkdir(exist_ok=True)
        (scratch / path.name).replace(path)
    return data
