"""GGUF vocabularies, on llama.cpp."""

import re
from collections.abc import Iterable
from math import inf

import numpy as np
import regex

from tokenprism.core import chunks
from tokenprism.core.align.unknown import guess_lost_texts
from tokenprism.core.engine import Engine, Part
from tokenprism.core.models import Bpe, Model, Unigram, WordPiece, pair_bpe
from tokenprism.core.outline import SPACE_AFTER_SPECIAL, SPACE_FIRST, Outline
from tokenprism.core.tokenization import run_around
from tokenprism.core.vocabulary import Ints, Spacing, Vocabulary
from tokenprism.errors import TokenprismError
from tokenprism.formats.gguf.llama_cpp import Attribute, Family, LlamaVocabulary
from tokenprism.formats.gguf.metadata import MERGES, PRE_TOKENIZER, SCORES, TOKENS, TYPES, Metadata
from tokenprism.formats.gguf.normalizers import normalizer_of
from tokenprism.lazy import cached_property
from tokenprism.phrases import clip

CONTROL_TYPE, USER_DEFINED_TYPE = 3, 4  # as the file numbers the types of its tokens

_PADDING = re.compile(r"\[PAD\d+\]")  # what the converter fills a gap in the IDs with
_USUAL_UNKNOWN: dict[int, int] = {Family.SENTENCEPIECE: 0, Family.WORDPIECE: 100, Family.UNIGRAM: 2}
# In these pre-tokenizers, as in the makers' patterns that they copy, a space after other text begins a pre-token.
_TAKE_WHOLE = {"llama3", "llama-v3", "llama-bpe", "falcon3", "tekken", "pixtral"}
_CUT_AT_SPACES = {*_TAKE_WHOLE, "", "default", "gpt-2", "mpt", "olmo", "falcon", "smollm", "qwen2", "gpt-4o", "llama4"}
_NO_TOKEN_HOLDS = "\U0010ffff".encode()
# llama.cpp's pattern matcher recurses for each character, and a stack that overflows ends the process.
_LONGEST_RUN = 5_000
_LONG_RUN = regex.compile(rf"(?<!\S)\S{{{_LONGEST_RUN}}}|(?<!\s)\s{{{_LONGEST_RUN}}}")
_RUN_OF_ONE_KIND = regex.compile(r"[\p{L}\p{M}]+|\p{N}+|\s+|[^\s\p{L}\p{N}]+")


class GgufEngine(Engine):
    memory_per_token = 1_700

    def __init__(self, metadata: Metadata) -> None:
        self.metadata, self._library = metadata, (library := LlamaVocabulary(metadata))
        self.family, self.pre_tokenizer = library.family, metadata.text(PRE_TOKENIZER)
        self._attributes = library.attributes()
        spellings = [token.decode(errors="backslashreplace") for token in metadata.get(TOKENS)]
        special = {spellings[i]: i for i in self._having(Attribute.CONTROL | Attribute.UNKNOWN) if spellings[i]}
        added = {spellings[i]: i for i in self._having(Attribute.USER_DEFINED) if spellings[i]}
        super().__init__(special, {text: i for text, i in added.items() if text not in special})

        is_wordpiece, fallback = self.family == Family.WORDPIECE, self._having(Attribute.BYTE)
        self._adds_space = metadata.get("tokenizer.ggml.add_space_prefix", self.family == Family.SENTENCEPIECE)
        self.drops_whitespace = is_wordpiece or metadata.get("tokenizer.ggml.remove_extra_whitespaces", False)
        self.swallows_whitespace = bool(self._having(Attribute.LSTRIP | Attribute.RSTRIP))
        self.has_pre_tokenizer = self.family in (Family.BPE, Family.WORDPIECE)
        self._is_byte_level = self.family == Family.BPE and not fallback and "Ġ" in spellings
        self._normalize = normalizer_of(metadata, self.family, marks_spaces=not self._is_byte_level)
        self._copies: dict[frozenset[str], LlamaVocabulary] = {}  # only the latest

        tokens, continuing = self._tokens(spellings)
        spacing = Spacing.STRIPS_FIRST if self._adds_space else Spacing.NOTHING
        unknown = metadata.get("tokenizer.ggml.unknown_token_id", _USUAL_UNKNOWN.get(self.family))
        self.vocabulary = Vocabulary(
            tokens,
            special=special.values(),
            added=added.values(),
            continuing=continuing,
            fallback=fallback,
            spellings=spellings,
            unknown=unknown if self.family in (Family.WORDPIECE, Family.UNIGRAM) and unknown < len(tokens) else None,
            spacing=Spacing.JOINS_WORDS if is_wordpiece else spacing,
        )
        self._known = frozenset(tokens)
        self._absent_bytes = bytes(byte for byte in range(256) if bytes([byte]) not in self._known)
        self.missing = self._absent_bytes if self._is_byte_level else b""
        self.may_skip = not self._is_byte_level and self.family not in _USUAL_UNKNOWN

    def _having(self, attribute: Attribute) -> list[int]:
        ids: list[int] = np.flatnonzero(self._attributes & attribute).tolist()
        return ids

    def _tokens(self, spellings: list[str]) -> tuple[list[bytes], list[int]]:
        """Each ID's bytes, and the IDs that continue a word."""
        tokens = self._library.pieces(longest=32 * max(map(len, spellings)) + 32)
        for i in self._having(Attribute.UNUSED):  # llama.cpp decodes these as nothing, but merging may still give one
            tokens[i] = b"" if _PADDING.fullmatch(spellings[i]) else self._normalize(spellings[i]).encode()
        if self.family != Family.WORDPIECE:
            return tokens, []
        # The converter writes BERT's "cup" as "▁cup", and its "##cup" as "cup". It leaves "[unused0]" as it is.
        normal = self._having(Attribute.NORMAL)
        continuing = [i for i in normal if not re.match(r"▁.|\[.+\]\Z", spellings[i])]
        for i in normal:
            tokens[i] = tokens[i].removeprefix(b" ") or tokens[i]
        return tokens, continuing

    def end(self, role: str) -> int | None:
        """The ID of 'bos' or 'eos'. For a BPE that names none, llama.cpp's default is an ordinary token."""
        if self.family == Family.BPE and self.metadata.get(f"tokenizer.ggml.{role}_token_id") is None:
            return None
        return self._library.named("sep" if role == "eos" and self.family == Family.WORDPIECE else role)

    def encode(self, text: str, *, parse_special: bool, first: bool = True) -> Ints:
        self._refuse_what_would_abort(text)
        if first or not self._adds_space:
            return self._library.encode(text.encode(), parse_special=parse_special)
        # The leading space can't be switched off, so it goes to a character that is then taken away with it.
        ids = self._library.encode(_NO_TOKEN_HOLDS + text.encode(), parse_special=parse_special)
        return ids[1 + len(_NO_TOKEN_HOLDS) :]

    def _refuse_what_would_abort(self, text: str) -> None:
        if self.family == Family.SENTENCEPIECE and self._absent_bytes:
            for char in set(self.normalize(text)) | {" "}:
                if (data := char.encode()) not in self._known and data.translate(None, self._absent_bytes) != data:
                    raise TokenprismError(
                        f"llama.cpp can't encode `{clip(char)}`: it has no token, nor have its bytes."
                    )
        if self.family == Family.BPE and _LONG_RUN.search(text):
            longest = max(map(len, _RUN_OF_ONE_KIND.findall(text)))
            if longest >= _LONGEST_RUN:
                raise TokenprismError(
                    f"llama.cpp's pattern matcher may run out of stack on an unbroken run of {longest:,} characters. "
                    f"Break it up into runs of under {_LONGEST_RUN:,}."
                )

    def encode_parts(self, parts: Iterable[Part], markers: frozenset[str]) -> Ints:
        library = self._copies.get(markers) or self._copy_with_special(markers)
        self._copies, listed, arrays = {markers: library}, [("", None), *parts, ("", None)], []
        lstrip, rstrip = self._having(Attribute.LSTRIP), self._having(Attribute.RSTRIP)
        for (_, before), (text, token_id), (_, after) in zip(listed, listed[1:], listed[2:], strict=False):
            self._refuse_what_would_abort(text)
            data = text.encode().lstrip() if before in rstrip else text.encode()
            data = data.rstrip() if after in lstrip else data
            arrays.append(library.encode(data, parse_special=False) if token_id is None else np.array([token_id]))
        ids: Ints = np.concatenate([np.zeros(0), *arrays]).astype(np.uint32)
        return ids

    def _copy_with_special(self, markers: frozenset[str]) -> LlamaVocabulary:
        """llama.cpp always finds an added token, but can be told to take a special one as text."""
        if not (ids := {self.added[text] for text in markers if text in self.added}):
            return self._library
        types = [CONTROL_TYPE if i in ids else kind for i, kind in enumerate(self.metadata.get(TYPES))]
        return LlamaVocabulary(self.metadata.with_items(TYPES, types))

    def decode(self, ids: Ints) -> str:
        """llama.cpp's own call also tidies the spaces before punctuation."""
        vocabulary = self.vocabulary
        if vocabulary.spacing is Spacing.JOINS_WORDS:
            words = (vocabulary.tokens[i] if vocabulary.continues[i] else b" " + vocabulary.tokens[i] for i in ids)
            return b"".join(words).decode().removeprefix(" ")
        text = vocabulary.join(ids).decode()
        return text.removeprefix(" ") if self._adds_space else text

    def normalize(self, text: str) -> str:
        return self._normalize(text)

    def unknown_texts(self, text: str, *, parse_special: bool) -> list[bytes]:
        """llama.cpp doesn't tell, so this is the usual guess, made for each stretch between special tokens."""
        texts: list[bytes] = []
        for part, token_id in self.literals(parse_special).split(text):
            if token_id is None:
                ids = self._library.encode(part.encode(), parse_special=False)
                texts += guess_lost_texts(self.vocabulary, self.normalize(part), ids)
            elif token_id == self.vocabulary.unknown:
                texts.append(part.encode())
        return texts

    def pre_token_at(self, text: str, ids: Ints, index: int, *, parse_special: bool) -> range | None:
        if self.family == Family.WORDPIECE:
            starts = np.flatnonzero(np.append(~self.vocabulary.continues[ids], True))
            after = starts.searchsorted(index, "right")
            return range(starts[after - 1], starts[after])
        return None if self.has_pre_tokenizer else run_around(index, self.vocabulary.literal[ids])

    @cached_property
    def cuts(self) -> chunks.Cuts | None:
        literals = self.literals(parse_special=True).ids
        if self.family == Family.WORDPIECE:
            return chunks.Cuts.sparing(chunks.BEFORE_SIGN_OR_HAN, literals)
        if self._is_byte_level and self.pre_tokenizer in _CUT_AT_SPACES:
            return chunks.Cuts.sparing(chunks.BEFORE_SPACE, literals)
        if self.family == Family.SENTENCEPIECE and not self._absent_bytes:
            spellings = self.vocabulary.spellings or []
            return chunks.Cuts.sparing(
                chunks.AFTER_WORD, literals, (spellings[i] for i in self._having(Attribute.NORMAL | Attribute.UNUSED))
            )
        return None

    @cached_property
    def model(self) -> Model | None:
        tokens, continues = self.vocabulary.tokens, self.vocabulary.continues
        normal = self._having(Attribute.NORMAL)
        ids = {tokens[i]: i for i in normal if not continues[i]}
        if self.family == Family.WORDPIECE:
            return WordPiece(ids, {tokens[i]: i for i in normal if continues[i]})
        if self.family == Family.BPE:
            by_spelling = dict(zip(self.metadata.get(TOKENS), tokens, strict=True))
            spelled = (
                (merge[: (at := merge.find(b" ", 1))], merge[at + 1 :]) for merge in self.metadata.get(MERGES, [])
            )
            pairs = [(by_spelling.get(left, left), by_spelling.get(right, right)) for left, right in spelled]
            return pair_bpe(ids, pairs, self._is_byte_level, self.pre_tokenizer in _TAKE_WHOLE)
        listed = self.metadata.get(SCORES) or [0.0] * len(tokens)
        scores = {token: listed[i] for token, i in ids.items()}
        if self.family == Family.SENTENCEPIECE:
            return Bpe(ids, lambda left, right: -scores.get(left + right, -inf), by_bytes=False, scored=True)
        return Unigram(ids, scores) if self.family == Family.UNIGRAM else None

    def outline(self) -> Outline:
        spellings = self.vocabulary.spellings or []
        normalizer = [SPACE_FIRST, SPACE_AFTER_SPECIAL] if self._adds_space else []
        if self.family == Family.WORDPIECE:
            normalizer.append("llama.cpp's own rules for BERT")
        named = f"llama.cpp's `{clip(self.pre_tokenizer)}` rules"
        pre_tokenizer = named if self.pre_tokenizer else "llama.cpp's default rules, since the file names none"
        flags = {"lstrip": Attribute.LSTRIP, "rstrip": Attribute.RSTRIP}
        return Outline(
            "llama.cpp",
            normalizer=normalizer,
            pre_tokenizer=[pre_tokenizer] if self.family == Family.BPE else [],
            flags={flag: {spellings[i] for i in self._having(attribute)} for flag, attribute in flags.items()},
            adds=(self._added_unasked("bos"), self._added_unasked("eos")),
        )

    def _added_unasked(self, role: str) -> list[int]:
        is_added = self._library.adds(role) or (role == "eos" and self.family == Family.WORDPIECE)
        return [token_id] if is_added and (token_id := self.end(role)) is not None else []
