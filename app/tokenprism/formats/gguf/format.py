"""How a GGUF is told, read, checked and extended."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.formats.format import File, Format, Hints, NewToken, Unsaved, already_a_token
from tokenprism.formats.gguf.engine import CONTROL_TYPE, USER_DEFINED_TYPE, GgufEngine
from tokenprism.formats.gguf.llama_cpp import Family, LlamaVocabulary, RefusedError
from tokenprism.formats.gguf.metadata import MAGIC, MODEL, PRE_TOKENIZER, SCORES, TOKENS, TYPES, Metadata, read_metadata
from tokenprism.formats.options import End, Options
from tokenprism.formats.problems import Blocker, Problem, quoted
from tokenprism.phrases import clip

_TEMPLATE = "tokenizer.chat_template"
_NO_MODEL = ("", "none", "no_vocab")
_NO_PRE_TOKENIZER = (
    "This GGUF names no pre-tokenizer in `tokenizer.ggml.pre`, so llama.cpp splits text by its default rules, which "
    "are almost no model's own. Digits, punctuation and spaces may get other IDs than in training. Convert the "
    "model again with a current llama.cpp."
)


class Gguf(Format[GgufEngine]):
    name = "gguf"
    title = "A GGUF"
    file_names = ("tokenizer.gguf",)
    holds_everything = True

    def recognizes(self, file: File) -> bool:
        return file.data.startswith(MAGIC)

    def read(self, file: File, hints: Hints) -> Unsaved:
        metadata = _checked(read_metadata(file.data))
        unsaved = Unsaved(metadata.to_bytes(), Options("gguf"))
        try:
            engine = GgufEngine(metadata)
        except RefusedError:
            if not self.blockers(unsaved):
                raise
            return unsaved
        (bos, bos_text), (eos, eos_text) = _end(engine, "bos"), _end(engine, "eos")
        config = {"bos_token": bos_text, "eos_token": eos_text, "chat_template": _templates(metadata)}
        notes = ["This GGUF names no pre-tokenizer, so llama.cpp uses its default one."] if self.quirks(engine) else []
        return replace(unsaved, options=Options("gguf", bos=bos, eos=eos), config=config, notes=notes)

    def load(self, data: bytes, options: Options) -> GgufEngine:
        return GgufEngine(read_metadata(data))

    def blockers(self, unsaved: Unsaved) -> list[Blocker]:
        """A pre-tokenizer is unknown if the file loads with another one, and not with its own."""
        metadata = read_metadata(unsaved.data)
        if _loads(metadata) or not _loads(metadata.with_text(PRE_TOKENIZER, "default")):
            return []
        message = (
            f"This GGUF names the pre-tokenizer `{clip(metadata.text(PRE_TOKENIZER))}`, which this llama.cpp doesn't "
            "know, so it refuses the file. The model may be newer than llama.cpp: upgrade llama-cpp-python."
        )
        return [Blocker("unknown_pre_tokenizer", message)]

    def quirks(self, engine: GgufEngine) -> list[Problem]:
        is_unnamed = engine.metadata.text(MODEL) == "gpt2" and engine.pre_tokenizer in ("", "default")
        return [Problem("missing_pre_tokenizer", "warning", _NO_PRE_TOKENIZER, "x = 12345;")] if is_unnamed else []

    def extended(self, unsaved: Unsaved, engine: GgufEngine, tokens: list[NewToken]) -> Unsaved:
        metadata = engine.metadata
        spellings, types = list(metadata.get(TOKENS)), list(metadata.get(TYPES, []))
        if not types or any(token.normalized for token in tokens):
            raise TokenprismError("A GGUF takes new tokens only if it lists its tokens' types, and never normalized.")
        for token in tokens:
            data, kind = token.content.encode(), CONTROL_TYPE if token.special else USER_DEFINED_TYPE
            if token.content in engine.literals(parse_special=True).ids:
                raise already_a_token(token)
            if data not in spellings:
                spellings.append(data)
                types.append(kind)
            elif engine.vocabulary.tokens[known := spellings.index(data)] == data and engine.family != Family.WORDPIECE:
                types[known] = kind  # it keeps its ID, and is now always cut out as itself
            else:
                raise TokenprismError(f"{quoted(data)} is how this file spells another token, so it can't be added.")
        scores = metadata.get(SCORES, [])
        metadata = metadata.with_items(TOKENS, spellings).with_items(TYPES, types)
        return replace(unsaved, data=metadata.with_items(SCORES, scores + [0] * (len(types) - len(scores))).to_bytes())


def _checked(metadata: Metadata) -> Metadata:
    """On some of these faults, llama.cpp would abort the whole process."""
    tokens = metadata.get(TOKENS)
    has_tokens = isinstance(tokens, list) and tokens and isinstance(tokens[0], bytes)
    if not has_tokens or metadata.text(MODEL) in _NO_MODEL:
        raise TokenprismError(
            "This GGUF holds no tokenizer. It may be an adapter, an image projector, or a later part of a split model. "
            "Bring the model's main file, or its first part."
        )
    [(token, count)] = Counter(filter(None, tokens)).most_common(1) or [(b"", 0)]
    if count > 1:
        raise TokenprismError(
            f"This GGUF lists the token {quoted(token)} {count:,} times, and llama.cpp can't load it."
        )
    return metadata


def _loads(metadata: Metadata) -> bool:
    with suppress(RefusedError):
        return bool(LlamaVocabulary(metadata))
    return False


def _end(engine: GgufEngine, role: str) -> tuple[End, str | None]:
    """BOS or EOS, as the manifest names it and as a template writes it."""
    if (token_id := engine.end(role)) is None or token_id not in engine.vocabulary:
        return None, None
    text = engine.vocabulary.spelling(token_id)
    return text if engine.special.get(text) == token_id else [token_id], text


def _templates(metadata: Metadata) -> Any:
    """As a tokenizer_config.json has them. One for a special use has a key such as tokenizer.chat_template.tool_use."""
    keys = [key for key in metadata.fields if key.startswith(f"{_TEMPLATE}.")]
    if not keys:
        return metadata.text(_TEMPLATE) or None
    named = {"default": _TEMPLATE} | {key.rpartition(".")[2]: key for key in keys}
    return [{"name": name, "template": text} for name, key in named.items() if (text := metadata.text(key))]
