"""SentencePiece models, on the sentencepiece library. It calls a token of its vocabulary a piece."""

from math import inf
from typing import Any
from zlib import crc32

import numpy as np
from sentencepiece import SentencePieceProcessor

from tokenprism.core.chunks import AFTER_WORD, Cuts
from tokenprism.core.models import Bpe, Model, Unigram
from tokenprism.core.outline import SPACE_AFTER_SPECIAL, SPACE_FIRST, Outline
from tokenprism.core.tokenization import run_around
from tokenprism.core.vocabulary import Ints, Spacing, Vocabulary
from tokenprism.errors import library_errors
from tokenprism.formats.options import Options
from tokenprism.formats.problems import quoted
from tokenprism.formats.splitting import SplittingEngine, add_literals
from tokenprism.lazy import cached_property
from tokenprism.phrases import clip

_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _UNUSED, _BYTE = range(1, 7)
_UNIGRAM, _BPE = 1, 2
_UNUSUAL = {_USER_DEFINED: "a user-defined piece, which is always cut out", _UNUSED: "marked as unused"}


def read_model(data: bytes) -> Any:
    from sentencepiece import sentencepiece_model_pb2  # protobuf is slow to import

    with library_errors("This SentencePiece model can't be read, and may be cut short"):
        return sentencepiece_model_pb2.ModelProto.FromString(data)  # type: ignore[attr-defined]


class SentencePieceEngine(SplittingEngine):
    has_pre_tokenizer = False

    def __init__(self, data: bytes, options: Options) -> None:
        self._proto = proto = read_model(data)
        self._legacy, self._keeps_word_starts = options.legacy, options.keeps_word_starts
        pieces = [(piece.piece, piece.type) for piece in proto.pieces]
        own_special = {text: i for i, (text, kind) in enumerate(pieces) if kind in (_UNKNOWN, _CONTROL)}
        special = {text: i for text, i in own_special.items() if text not in options.added} | options.special
        super().__init__(special, options)
        with library_errors("SentencePiece can't load this model"):
            self._spaced = SentencePieceProcessor(model_proto=data)
            self._bare = self._variant(add_dummy_prefix=False)
            tokens = [_unspell(text, kind) for text, kind in pieces]
        spec = proto.normalizer_spec
        self.drops_whitespace = spec.remove_extra_whitespaces
        # A token that is one of the pieces, such as ▁<PRE>, keeps that piece's bytes.
        literals = (options.special | options.added).items()
        add_literals(tokens, {text: i for text, i in literals if i >= len(pieces) or pieces[i][0] != text})
        spacing = Spacing.STRIPS_FIRST if spec.add_dummy_prefix or self.drops_whitespace else Spacing.NOTHING
        unusual = proto.trainer_spec.treat_whitespace_as_suffix or proto.denormalizer_spec.precompiled_charsmap
        self.vocabulary = Vocabulary(
            tokens,
            special=special.values(),
            added=options.added.values(),
            fallback=[i for i, (_, kind) in enumerate(pieces) if kind == _BYTE],
            spellings=[text for text, _ in pieces] + [token.decode() for token in tokens[len(pieces) :]],
            unknown=self._spaced.unk_id(),
            spacing=Spacing.UNKNOWN if unusual else spacing,
        )

    def _variant(self, **settings: bool) -> SentencePieceProcessor:
        proto = type(self._proto)()
        proto.CopyFrom(self._proto)
        for name, value in settings.items():
            setattr(proto.normalizer_spec, name, value)
        return SentencePieceProcessor(model_proto=proto.SerializeToString())

    @cached_property
    def _keeping_spaces(self) -> SentencePieceProcessor:
        if not self.drops_whitespace:
            return self._bare
        return self._variant(add_dummy_prefix=False, remove_extra_whitespaces=False)

    def _processor(self, text: str, at_start: bool, after: int | None) -> SentencePieceProcessor:
        wants_space = self._legacy or (self._keeps_word_starts and text[:1].isspace())
        return self._spaced if at_start or (wants_space and after is not None) else self._bare

    def encode_stretch(self, text: str, *, at_start: bool, after: int | None) -> Ints:
        with library_errors("SentencePiece can't encode this text"):
            return np.asarray(self._processor(text, at_start, after).encode(text, return_type="numpy"), np.uint32)

    def normalize(self, text: str) -> str:
        if self._proto.normalizer_spec.precompiled_charsmap:
            text = self._keeping_spaces.normalize(text)
        return text.replace("▁", " ")

    def unknown_texts(self, text: str, *, parse_special: bool) -> list[bytes]:
        texts, after = [], None
        for i, (part, token_id) in enumerate(self.stripped(self.literals(parse_special).split(text))):
            if token_id is None:
                library = self._processor(part, i == 0, after)
                pieces = zip(library.encode(part), library.encode(part, return_type=str), strict=True)
                texts += [_unspell(piece, _NORMAL) for found, piece in pieces if found == self.vocabulary.unknown]
            elif token_id == self.vocabulary.unknown:
                texts.append(part.encode())
            after = token_id
        return texts

    def decode(self, ids: Ints) -> str:
        # The library drops special tokens, so it is given the runs between them.
        texts: list[str] = []
        literal = self.vocabulary.literal[ids]
        for run in np.split(ids, np.flatnonzero(literal[1:] != literal[:-1]) + 1) if len(ids) else ():
            if self.vocabulary.literal[run[0]]:
                texts.append(self.vocabulary.join(run).decode())
            else:
                texts.append((self._keeping_spaces if texts else self._spaced).decode(run.tolist()))
        return "".join(texts)

    @cached_property
    def cuts(self) -> Cuts | None:
        """BPE can't merge across two characters that no token holds together."""
        trainer, spec = self._proto.trainer_spec, self._proto.normalizer_spec
        rewrites = spec.precompiled_charsmap or spec.remove_extra_whitespaces or trainer.treat_whitespace_as_suffix
        if trainer.model_type != _BPE or not trainer.byte_fallback or rewrites or self.has_whole_words:
            return None
        pieces = (piece.piece for piece in self._proto.pieces if piece.type != _BYTE)
        return Cuts.sparing(AFTER_WORD, self.literals(True).ids, pieces)

    @cached_property
    def model(self) -> Model | None:
        tokens, pieces = self.vocabulary.tokens, self._proto.pieces
        ids = {tokens[i]: i for i, piece in enumerate(pieces) if piece.type == _NORMAL}
        scores = {token: pieces[i].score for token, i in ids.items()}
        if self._proto.trainer_spec.model_type == _BPE:
            return Bpe(ids, lambda left, right: -scores.get(left + right, -inf), by_bytes=False, scored=True)
        return Unigram(ids, scores) if self._proto.trainer_spec.model_type == _UNIGRAM else None

    def outline(self) -> Outline:
        spec, trainer = self._proto.normalizer_spec, self._proto.trainer_spec
        table = f"characters are rewritten by the table `{clip(spec.name)}` ({crc32(spec.precompiled_charsmap):08x})"
        steps = {
            table: spec.precompiled_charsmap,
            "extra whitespace is removed": spec.remove_extra_whitespaces,
            SPACE_FIRST: spec.add_dummy_prefix,
            SPACE_AFTER_SPECIAL: spec.add_dummy_prefix and self._legacy,
            "a space after a special token is kept": self._keeps_word_starts,
            "spaces end words, and don't begin them": trainer.treat_whitespace_as_suffix,
        }
        model = ["`byte_fallback` is on"] if trainer.byte_fallback else []
        pieces = enumerate(self._proto.pieces)
        unusual = {self.vocabulary.tokens[i]: _UNUSUAL[piece.type] for i, piece in pieces if piece.type in _UNUSUAL}
        model += (f"{quoted(token)} is {what}" for token, what in unusual.items())
        normalizer = [step for step, is_on in steps.items() if is_on]
        return Outline("sentencepiece", normalizer, model=model, flags=self.flags, unusual_tokens=frozenset(unusual))

    def pre_token_at(self, text: str, ids: Ints, index: int, *, parse_special: bool) -> range | None:
        """With no pre-tokenizer, the nearest thing to a pre-token is the stretch between special tokens."""
        return run_around(index, self.vocabulary.literal[ids])


def _unspell(piece: str, kind: int) -> bytes:
    if kind == _BYTE:
        return bytes.fromhex(piece[3:5])
    return (piece if kind in (_UNKNOWN, _CONTROL) else piece.replace("▁", " ")).encode()
