"""What the other tokenizers on this machine make of a token's bytes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.loaded import Loaded
from tokenprism.core.encoding import encode
from tokenprism.core.vocabulary import decoded
from tokenprism.errors import TokenprismError

_MOST_TOKENS = 40


class Elsewhere(NamedTuple):
    title: str
    tokenizer: Loaded | None = None
    same: Sequence[int] = ()  # its tokens with exactly these bytes
    cut: Sequence[int] = ()  # how it cuts their text
    error: str | None = None


def elsewhere(catalog: Catalog, own: Loaded, data: bytes, *, loads: bool) -> Iterator[Elsewhere]:
    """One for each other vocabulary file that is loaded, or with `loads` on this machine. They can't all be held."""
    seen, loaded = {own.manifest.source}, {each.name for each in catalog.loaded()}
    for entry in catalog.entries():
        is_wanted = entry.available if loads else entry.name in loaded
        try:
            if is_wanted and (source := catalog.resolve(entry.name).source) not in seen:
                seen.add(source)
                yield _in(catalog.borrow(entry.name), data)
        except TokenprismError as error:
            yield Elsewhere(entry.title, error=str(error))
    if loads:
        catalog.jobs.close()  # which gives back the memory of all those that were borrowed


def _in(tokenizer: Loaded, data: bytes) -> Elsewhere:
    same, text = tokenizer.vocabulary.ids_of(data), decoded(data)
    cut = tokenizer.run(encode, text, True)[:_MOST_TOKENS].tolist() if text and not same else []
    return Elsewhere(tokenizer.title, tokenizer, same, cut)
