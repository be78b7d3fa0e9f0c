"""tokenizer.json files, on Hugging Face's tokenizers."""

import copy
from collections.abc import Iterable
from functools import cache
from typing import Any

import msgspec
import numpy as np
import regex
from tokenizers import AddedToken, Tokenizer

from tokenprism.core.chunks import Cuts
from tokenprism.core.engine import Engine, Part
from tokenprism.core.literals import Literals
from tokenprism.core.models import Model, Unigram, WordPiece, pair_bpe
from tokenprism.core.outline import Outline
from tokenprism.core.vocabulary import Ints, Spacing, Vocabulary
from tokenprism.errors import MissingUnknownError, TokenprismError, library_errors
from tokenprism.formats.splitting import token_table
from tokenprism.formats.tokenizer_json.file import (
    ignored_settings,
    load_library,
    read_model,
)
from tokenprism.formats.tokenizer_json.outline import outline_of
from tokenprism.formats.tokenizer_json.pipeline import BYTE_SPELLING, FALLBACK_BYTE, Pipeline
from tokenprism.lazy import cached_property

_WHITESPACE = regex.compile(r"[^\P{WSpace} ]")


class JsonEngine(Engine):
    memory_per_token = 1_700

    def __init__(self, data: bytes) -> None:
        self._file = file = read_model(data)
        self.library = load_library(data, file)
        self._ignored = ignored_settings(data)
        ids = file.vocab if isinstance(file.vocab, dict) else {text: i for i, (text, _) in enumerate(file.vocab)}
        self.pipeline = pipeline = Pipeline(self.library)
        self.drops_whitespace = pipeline.drops_whitespace
        self.has_pre_tokenizer = bool(pipeline.pre_tokenizers)
        self.normalizes_graphemes = any(stage["type"] != "BertNormalizer" for stage in pipeline.normalizers)
        self._normalizer = pipeline.character_normalizer()
        self._added: dict[int, Any] = self.library.get_added_tokens_decoder()
        special = {token.content: i for i, token in self._added.items() if token.special}
        super().__init__(special, {})
        self.added = {token.content: i for i, token in self._added.items() if not token.special}
        self._copies: dict[frozenset[str], tuple[Tokenizer, Ints]] = {}  # only the latest, which is large
        self._literals = {parse: self._added_literals(parse, normalized=False) for parse in (True, False)}

        tokens = token_table([*ids.values(), *self._added])
        spellings = [""] * len(tokens)
        for text, i in ids.items():
            tokens[i], spellings[i] = pipeline.unspell(text), text
        for i, token in self._added.items():
            # An added token that the model also has keeps the model's bytes.
            if token.special or not tokens[i] or pipeline.continues(token.content):
                text = self.normalize(token.content) if token.normalized and not token.special else token.content
                tokens[i], spellings[i] = text.encode(), token.content
        unknown = file.unk_id if file.unk_token is None else ids.get(file.unk_token)
        self.vocabulary = Vocabulary(
            tokens,
            special=special.values(),
            added=self._added.keys(),
            continuing=[i for text, i in ids.items() if pipeline.continues(text)] if pipeline.prefix else [],
            fallback=[i for text, i in ids.items() if pipeline.byte_fallback and FALLBACK_BYTE.fullmatch(text)],
            empty=[ids[""]] if "" in ids and ids[""] not in self._added else [],
            spellings=spellings,
            unknown=unknown,
            spacing=pipeline.spacing(spellings),
        )
        self._spellings = spellings
        # A BPE may do without an unknown token. Any other model, or one that names it, fails when it is needed.
        self._lacks_its_unknown = unknown is None and (file.unk_token is not None or pipeline.model_type != "BPE")
        self.keeps_whitespace = not (pipeline.normalizers or pipeline.drops_whitespace or pipeline.removes_text)
        self.swallows_whitespace = bool(pipeline.normalizers) or any(t.lstrip or t.rstrip for t in self._added.values())
        self.may_skip = pipeline.removes_text or (unknown is None and not pipeline.byte_level)
        if pipeline.byte_level and unknown is None:
            self.missing = bytes(byte for byte, char in BYTE_SPELLING.items() if char not in ids)

    def _added_literals(self, parse_special: bool, *, normalized: bool) -> Literals:
        normalizer = self.library.normalizer
        found = {}
        for i, token in self._added.items():
            if (parse_special or not token.special) and bool(token.normalized and normalizer) == normalized:
                found[normalizer.normalize_str(token.content) if normalized else token.content] = i
        found.pop("", None)
        return Literals(found, [token.content for token in self._added.values() if token.single_word])

    def restored_literals(self, parse_special: bool) -> Literals:
        return self._restored if parse_special else super().restored_literals(parse_special)

    @cached_property
    def _restored(self) -> Literals:
        special = {i: token.content for i, token in self._added.items() if token.special and token.normalized}
        return Literals({seen: i for i, text in special.items() if (seen := self.normalize(text)) not in (text, "")})

    @cached_property
    def _specials_as_text(self) -> Tokenizer:
        # The switch is state on the instance, so threads can't share one that flips.
        library = copy.deepcopy(self.library)
        library.encode_special_tokens = True
        return library

    def _library(self, parse_special: bool) -> Tokenizer:
        return self.library if parse_special else self._specials_as_text

    def encode(self, text: str, *, parse_special: bool, first: bool = True) -> Ints:
        return self._encode(self._library(parse_special), text)

    def _encode(self, library: Tokenizer, text: str) -> Ints:
        failure = MissingUnknownError if self._lacks_its_unknown else TokenprismError
        with library_errors("The tokenizers library can't encode this text", failure):
            # Unlike encode(), this lets go of the GIL and keeps no offsets.
            return np.array(library.encode_batch_fast([text], add_special_tokens=False)[0].ids, np.uint32)

    def _copy_with_stand_ins(self, markers: frozenset[str]) -> tuple[Tokenizer, Ints]:
        """A copy that takes markers and special strings as text, and has a private stand-in for each.

        Also the ID that each of the copy's IDs means.
        """
        library = copy.deepcopy(self.library)
        library.add_special_tokens(sorted(markers))
        library.encode_special_tokens = True
        hidden = {i: token for i, token in self._added.items() if token.special or token.content in markers}
        library.add_tokens(
            [
                AddedToken(_stand_in(i), lstrip=token.lstrip, rstrip=token.rstrip, normalized=False)
                for i, token in hidden.items()
            ]
        )
        meant = np.arange(len(self.vocabulary.tokens) + len(hidden), dtype=np.uint32)
        meant[np.array([library.token_to_id(_stand_in(i)) for i in hidden], np.int64)] = list(hidden)
        return library, meant

    def encode_parts(self, parts: Iterable[Part], markers: frozenset[str]) -> Ints:
        library, meant = latest = self._copies.get(markers) or self._copy_with_stand_ins(markers)
        self._copies = {markers: latest}
        return meant[self._encode(library, "".join(text if i is None else _stand_in(i) for text, i in parts))]

    def decode(self, ids: Ints) -> str:
        if self.vocabulary.spacing is Spacing.NOTHING:
            return self.vocabulary.join(ids).decode()  # the same, but the library garbles an added é
        if self.pipeline.suffix and not self.pipeline.decodes_suffix:
            # The library would leave each </w> in the text. It stands for a space, except at the very end.
            text = self.vocabulary.join(ids).decode()
            ends_a_word = len(ids) and self._spellings[ids[-1]].endswith(self.pipeline.suffix)
            return text.removesuffix(" ") if ends_a_word else text
        with library_errors("The tokenizers library can't decode these IDs"):
            return str(self.library.decode_batch([ids.tolist()], skip_special_tokens=False)[0])

    def normalize(self, text: str) -> str:
        if self._normalizer:
            text = self._normalizer.normalize_str(text)
        if self.pipeline.marker:
            text = text.replace(self.pipeline.marker, " ")
        return _WHITESPACE.sub(" ", text) if self.drops_whitespace else text

    def unknown_texts(self, text: str, *, parse_special: bool) -> list[bytes]:
        """Found by running the stages one by one, since the model's own offsets within a word are exact."""
        library, unknown, texts = self.library, self.vocabulary.unknown, []
        normalized_literals = self._added_literals(parse_special, normalized=True)

        @cache
        def lost_in(word: str) -> list[bytes]:
            data, tokens = word.encode(), library.model.tokenize(word)
            lost = (data[slice(*token.offsets)] for token in tokens if token.id == unknown)
            return [self.pipeline.unspell_text(part.decode(errors="ignore")) for part in lost]

        for raw, raw_id in self.literals(parse_special).split(text):
            stretch = library.normalizer.normalize_str(raw) if library.normalizer and raw_id is None else raw
            for part, token_id in normalized_literals.split(stretch) if raw_id is None else [(raw, raw_id)]:
                if token_id is None:
                    words = library.pre_tokenizer.pre_tokenize_str(part) if library.pre_tokenizer else [(part, None)]
                    texts += [lost for word, _ in words for lost in lost_in(word)]
                elif token_id == unknown:
                    texts.append(self.vocabulary.tokens[token_id])
        return texts

    def pre_token_at(self, text: str, ids: Ints, index: int, *, parse_special: bool) -> range | None:
        words = self._library(parse_special).encode_batch([text], add_special_tokens=False)[0].word_ids
        if len(words) != len(ids):
            return None
        first = words.index(words[index])
        return range(first, first + words.count(words[index]))

    @cached_property
    def cuts(self) -> Cuts | None:
        return self.pipeline.cuts(list(self._added.values()), self._spellings)

    @cached_property
    def merges(self) -> list[tuple[str, ...]]:
        """As the file spells them. Older files have 'a b' where newer ones have ['a', 'b']."""
        merges = msgspec.json.decode(self._file.merges)
        return [tuple(merge.split(" ")) if isinstance(merge, str) else tuple(merge) for merge in merges]

    @cached_property
    def model(self) -> Model | None:
        vocabulary, pipeline, vocab = self.vocabulary, self.pipeline, self._file.vocab
        tokens = vocabulary.tokens
        if isinstance(vocab, list):
            ids = {tokens[i]: i for i in range(len(vocab)) if not vocabulary.fallback[i]}
            return Unigram(ids, {token: vocab[i][1] for token, i in ids.items()})
        ids = {tokens[i]: i for i in vocab.values() if not vocabulary.fallback[i] and not vocabulary.continues[i]}
        if pipeline.model_type == "WordPiece":
            return WordPiece(ids, {tokens[i]: i for i in vocab.values() if vocabulary.continues[i]})
        if pipeline.model_type != "BPE" or pipeline.prefix or pipeline.suffix:
            return None
        merges = ((tokens[vocab[left]], tokens[vocab[right]]) for left, right in self.merges)
        return pair_bpe(ids, merges, pipeline.byte_level, pipeline.ignore_merges)

    def outline(self) -> Outline:
        return outline_of(self.library, self.pipeline, self._ignored)


def _stand_in(token_id: int) -> str:
    return f"\U0010fffe{token_id}\U0010ffff"  # noncharacters, which Unicode sets aside for internal use
