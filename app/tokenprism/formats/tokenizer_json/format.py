"""How a tokenizer.json is told, read, checked, repaired and extended."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from tokenizers import AddedToken, Tokenizer

from tokenprism.core.vocabulary import spaced_hex
from tokenprism.errors import TokenprismError, library_errors
from tokenprism.formats.config import USUAL_BOS, USUAL_EOS, Config, usual
from tokenprism.formats.format import Addition, File, Format, Hints, NewToken, Unsaved, already_a_token
from tokenprism.formats.options import End, Options
from tokenprism.formats.problems import Blocker, Problem, duplicate_ranks, quoted_list
from tokenprism.formats.tokenizer_json.declared_settings import declare_settings
from tokenprism.formats.tokenizer_json.declared_tokens import declare_tokens
from tokenprism.formats.tokenizer_json.engine import JsonEngine
from tokenprism.formats.tokenizer_json.file import ignored_settings, load_library, read_model
from tokenprism.formats.tokenizer_json.outline import added_around
from tokenprism.formats.tokenizer_json.pipeline import spell_bytes
from tokenprism.phrases import clip


class TokenizerJson(Format[JsonEngine]):
    name = "tokenizer.json"
    title = "A tokenizer.json"
    file_names = ("tokenizer.json",)
    holds_everything = True
    can_repair = True
    ranks_pairs = True

    def recognizes(self, file: File) -> bool:
        return isinstance(file.json, dict) and isinstance(file.json.get("model"), dict)

    def read(self, file: File, hints: Hints) -> Unsaved:
        if (version := str(file.json.get("version", "1.0"))) != "1.0":
            raise TokenprismError(
                f"This tokenizer.json has format version {clip(version)}: it was saved by tokenizers 1.0 or later, "
                "which gives no offsets and is not used here. Bring one saved by tokenizers 0.23 or earlier."
            )
        data = file.data
        library, problems = load_library(data, read_model(data)), _warnings_on(ignored_settings(data))
        if hints.config.tokens or hints.config.settings:
            whole = library.to_str()
            declared = json.loads(whole)
            problems += declare_tokens(declared, hints.config) + declare_settings(declared, hints.config)
            if declared != json.loads(whole):
                data = json.dumps(declared, ensure_ascii=False).encode()
                library = load_library(data, read_model(data))
        bos, eos = _ends(library, hints.config)
        return Unsaved(data, Options("tokenizer.json", bos=bos, eos=eos), problems=problems)

    def load(self, data: bytes, options: Options) -> JsonEngine:
        return JsonEngine(data)

    def blockers(self, unsaved: Unsaved) -> list[Blocker]:
        # The library picks between two tokens with one ID at random, so nothing else can be checked either.
        vocab = read_model(unsaved.data).vocab
        if isinstance(vocab, list) or len(set(vocab.values())) == len(vocab):
            return []
        return duplicate_ranks({token.encode(): i for token, i in vocab.items()})

    def for_fastokens(self, engine: JsonEngine) -> Callable[[], bytes] | None:
        is_byte_level_bpe = engine.pipeline.byte_level and engine.pipeline.model_type == "BPE"
        takes_all_text = not engine.may_skip and engine.vocabulary.unknown is None
        return partial(_without_ends, engine) if is_byte_level_bpe and takes_all_text else None

    def quirks(self, engine: JsonEngine) -> list[Problem]:
        """The library's byte-level decoder reads an added token as if it were spelled like the others."""
        library = engine.library
        added = library.get_added_tokens_decoder() if engine.pipeline.byte_level else {}
        accented = {token.content: i for i, token in added.items() if not token.content.isascii()}
        garbled = [text for text, i in accented.items() if "\ufffd" in library.decode([i], skip_special_tokens=False)]
        if not garbled:
            return []
        message = (
            f"Plain `tokenizers` encodes {quoted_list([text.encode() for text in garbled])} rightly, but decodes with "
            "U+FFFD, because it takes the accented letters for its spelling of bytes. Here a token keeps its true "
            "bytes. To be safe everywhere, protect such a token in training instead."
        )
        return [Problem("garbled_by_decoder", "warning", message, garbled[0])]

    def repaired(self, unsaved: Unsaved, engine: JsonEngine, additions: list[Addition]) -> Unsaved:
        file = json.loads(unsaved.data)
        model = file["model"]
        # The library numbers added tokens from the end of the model's, so they keep their IDs only inside it.
        model["vocab"] |= {token.content: i for i, token in engine.library.get_added_tokens_decoder().items()}
        model["vocab"] |= {spell_bytes(added.data): added.id for added in additions}
        model["merges"] = engine.merges + [tuple(map(spell_bytes, added.parts)) for added in additions if added.parts]
        return replace(unsaved, data=json.dumps(file, ensure_ascii=False).encode())

    def extended(self, unsaved: Unsaved, engine: JsonEngine, tokens: list[NewToken]) -> Unsaved:
        library = engine.library
        for token in tokens:
            if token.content in engine.special or token.content in engine.added:
                raise already_a_token(token)
            known = library.model.token_to_id(token.content)
            if known is not None and (own := engine.vocabulary.tokens[known]) != token.content.encode():
                raise TokenprismError(
                    f"`{clip(token.content)}` is how this file spells the bytes {spaced_hex(own)}, so the library "
                    f"would give it that token's ID, {known}, and decode it wrongly. Protect it in training instead."
                )
            normalized = not token.special if token.normalized is None else token.normalized
            library.add_tokens([AddedToken(token.content, special=token.special, normalized=normalized)])
        return replace(unsaved, data=library.to_str().encode())


def _without_ends(engine: JsonEngine) -> bytes:
    """From the library's own copy, which has no truncation, padding or dropout."""
    stages = msgspec.json.decode(engine.library.to_str(), type=dict[str, msgspec.Raw])
    return msgspec.json.encode(stages | {"post_processor": None})


def _warnings_on(ignored: dict[str, Any]) -> list[Problem]:
    effects = {"truncation": "cuts long text short", "padding": "adds padding", "dropout": "skips merges at random"}
    message = "The file has {} saved in it ({}), so the plain library silently {}. It is ignored here."
    return [
        Problem(name, "warning", message.format(name, clip(json.dumps(value), 120), effects[name]))
        for name, value in ignored.items()
    ]


def _ends(library: Tokenizer, config: Config) -> tuple[End, End]:
    """BOS and EOS: all that the post-processor adds, or else what the config names, or else the usual names."""
    with library_errors("The tokenizers library can't use this tokenizer.json"):
        library.encode("")
        before, after = added_around(library)
    names = {i: token.content for i, token in library.get_added_tokens_decoder().items() if token.special}

    def end(added: list[int], name: str, usual_names: re.Pattern[str]) -> End:
        if added:
            return names[added[0]] if len(added) == 1 and added[0] in names else [names.get(i, i) for i in added]
        named = config.named_tokens().get(name)
        return named if named in names.values() else usual(usual_names, names.values())

    return end(before, "bos_token", USUAL_BOS), end(after, "eos_token", USUAL_EOS)
