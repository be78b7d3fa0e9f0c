"""Tokenizers that are loaded from the caller's files or objects, and not stored."""

from typing import Any

from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.manifest import Manifest
from tokenprism.core.awkward import awkward_texts
from tokenprism.errors import TokenprismError
from tokenprism.library.objects import read_object
from tokenprism.library.tokenizer import Tokenizer
from tokenprism.workshop.fetching import originals_of
from tokenprism.workshop.upload import Upload
from tokenprism.workshop.workshop import Workshop, suggested_name


def from_files(catalog: Catalog, upload: Upload) -> Tokenizer:
    return Tokenizer(catalog.load_unsaved(Workshop(catalog).read(upload), suggested_name(upload.label), upload.origin))


def as_transformers_reads(catalog: Catalog, source: Manifest | Upload) -> Tokenizer:
    upload = originals_of(catalog, source) if isinstance(source, Manifest) else source
    name = f"{suggested_name(upload.label)}-transformers"
    return Tokenizer(catalog.load_unsaved(Workshop(catalog).read_as_transformers(upload), name, upload.origin))


def from_object(catalog: Catalog, source: Any) -> Tokenizer:
    held = read_object(source)
    loaded = catalog.load_unsaved(held.unsaved, held.name, "An object of yours")
    tokenizer = Tokenizer(loaded, parse_special=held.parses_special)
    if held.own_ids is None:
        return tokenizer
    for text in awkward_texts(loaded.engine.literals(parse_special=True).ids):
        if (theirs := held.own_ids(text)) != (ours := tokenizer.encode(text)):
            raise TokenprismError(
                f"This object does more than its vocabulary and settings say: it encodes {text!r} as {theirs}, and "
                f"they give {ours}. So it can't be copied faithfully. Load the model's folder or id instead."
            )
    return tokenizer
