"""The stages of a tokenizer.json in plain words."""

import json
from collections.abc import Iterable, Iterator
from zlib import crc32

from tokenizers import Tokenizer, models

from tokenprism.core.outline import SPACE_AFTER_SPECIAL, SPACE_FIRST, Outline
from tokenprism.formats.patterns import ONIGURUMA, split_by
from tokenprism.formats.tokenizer_json.pipeline import Pipeline, Stage

_FLAGS = ("lstrip", "rstrip", "single_word", "normalized")
_MODEL_SETTINGS = (
    "unk_token fuse_unk byte_fallback ignore_merges continuing_subword_prefix end_of_word_suffix "
    "max_input_chars_per_word"
)
_LONGEST_SETTING = 200


def outline_of(library: Tokenizer, pipeline: Pipeline, ignored: Iterable[str]) -> Outline:
    added = library.get_added_tokens_decoder().values()
    settings = {name: getattr(library.model, name, None) for name in _MODEL_SETTINGS.split()}
    model = [f"`{name}` is {'on' if value is True else f'`{value}`'}" for name, value in settings.items() if value]
    model += (f"`{name}` is saved in the file, and is ignored here but not by its library" for name in ignored)
    return Outline(
        "tokenizers",
        normalizer=[step for stage in pipeline.normalizers for step in _steps(stage)],
        pre_tokenizer=[step for stage in pipeline.pre_tokenizers for step in _steps(stage)],
        model=model,
        # The byte-level decoder is saved with settings that it doesn't read.
        decoder=["`ByteLevel`" if stage["type"] == "ByteLevel" else _as_saved(stage) for stage in pipeline.decoders],
        flags={flag: {token.content for token in added if getattr(token, flag)} for flag in _FLAGS},
        adds=added_around(library),
    )


def added_around(library: Tokenizer) -> tuple[list[int], list[int]]:
    """What the post-processor puts before and after a text."""
    # A model of one word shows where the text goes, whatever the real one can encode.
    framed = library.post_process(Tokenizer(models.WordLevel({"a": 0}, "a")).encode("a"))
    text_at = framed.special_tokens_mask.index(0)
    return framed.ids[:text_at], framed.ids[text_at + 1 :]


def _steps(stage: Stage) -> Iterator[str]:
    match stage:
        case {"type": "ByteLevel"}:
            if stage.get("add_prefix_space"):
                yield from (SPACE_FIRST, SPACE_AFTER_SPECIAL)
            if stage.get("use_regex"):
                yield split_by(ONIGURUMA["gpt2"])
        case {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}:
            yield split_by(pattern)
        case {"type": "Digits"}:
            yield "each digit is split off" if stage["individual_digits"] else "runs of digits are split off"
        case {"type": "Lowercase"}:
            yield "letters are made lower case"
        case {"type": "NFC" | "NFD" | "NFKC" | "NFKD" as form}:
            yield f"text is put in Unicode's form {form}"
        case {"type": "Prepend", "prepend": "▁"}:
            yield from (SPACE_FIRST, SPACE_AFTER_SPECIAL)
        case _:
            yield _as_saved(stage)


def _as_saved(stage: Stage) -> str:
    """{'type': 'Strip', 'strip_left': True} -> '`Strip(strip_left=true)`'"""
    settings = []
    for name, value in stage.items():
        if name != "type":
            text = json.dumps(value, ensure_ascii=False)
            settings.append(f"{name}={text if len(text) < _LONGEST_SETTING else f'#{crc32(text.encode()):08x}'}")
    return f"`{stage['type']}({', '.join(settings)})`" if settings else f"`{stage['type']}`"
