"""The library's functions."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from tokenprism.catalog.catalog import DEFAULTS, Catalog
from tokenprism.catalog.manifest import Manifest
from tokenprism.errors import TokenprismError, library_errors, naming
from tokenprism.library.results import Results, Tokens
from tokenprism.library.tokenizer import Json, Tokenizer
from tokenprism.reading.conversation import conversation
from tokenprism.settings import Settings
from tokenprism.workshop.fetching import find_source


@cache
def default_catalog() -> Catalog:
    with library_errors("A TOKENPRISM_ environment variable can't be used"):
        return Catalog(Settings(), sandboxed=False)


def load(source: Any, *, pattern: str = "", special: str = "", as_transformers: bool = False) -> Tokenizer:
    """A tokenizer, from its name, a model's name, a Hugging Face id, a path, or another library's tokenizer object.

    It runs in this process, and is not added to your stored tokenizers. A rank file needs its `pattern`, as a known
    name or a regular expression, and takes `special` tokens, one on each line, with or without an ID.
    `as_transformers` gives what transformers' AutoTokenizer makes of the model's files, which may be something else.
    """
    if isinstance(source, Tokenizer):
        return source
    catalog = default_catalog()
    found = find_source(catalog, os.fsdecode(source)) if isinstance(source, str | os.PathLike) else None
    if isinstance(found, Manifest) and not as_transformers:
        if pattern or special:
            raise TokenprismError(f"{found.name} has its own pattern and special tokens, so it takes no options.")
        return Tokenizer(catalog.load(found.name), caveat=catalog.names.meaning(os.fsdecode(source)).caveat)
    from tokenprism.library import own  # with the whole workshop, which a name doesn't need

    if found is None:
        return own.from_object(catalog, source)
    if isinstance(found, Manifest) or as_transformers:
        return own.as_transformers_reads(catalog, found)
    return own.from_files(catalog, replace(found, pattern=pattern, special=special))


def load_all(sources: Any) -> list[Tokenizer]:
    if not (listed := sources if isinstance(sources, list | tuple) else [sources]):
        raise TokenprismError("There are no tokenizers. Give at least one.")
    return list(map(load, listed))


def compare(
    text: str | Sequence[Json] | Json,
    tokenizers: Sequence[Any] = DEFAULTS,
    *,
    bos: bool = False,
    eos: bool = False,
    parse_special: bool | None = None,
    tools: Sequence[Json] | None = None,
    add_generation_prompt: bool | None = None,
    continue_final_message: bool = False,
    chat_template_kwargs: Json | None = None,
) -> Results:
    """A text, or a chat's messages, in several tokenizers. Each of those is anything that `load` takes."""
    results: list[Tokens] = []
    if not isinstance(text, str):
        chat = conversation(
            text, tools, add_generation_prompt, continue_final_message, chat_template_kwargs, limited=False
        )
        for tokenizer in load_all(tokenizers):
            with naming(tokenizer.name):
                results.append(tokenizer.chat(chat, parse_special=parse_special))
        return Results(results, chat.text_size)
    for tokenizer in load_all(tokenizers):
        with naming(tokenizer.name):
            results.append(tokenizer.tokenize(text, bos=bos, eos=eos, parse_special=parse_special))
    return Results(results, len(results[0].column.source))
