"""What the stages of a tokenizer.json mean for spelling, spaces and safe cuts."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tokenizers import Tokenizer

from tokenprism.core import chunks
from tokenprism.core.vocabulary import Spacing
from tokenprism.formats.patterns import DEEPSEEK, ONIGURUMA, protected_by

Stage = dict[str, Any]

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_OTHERS = [byte for byte in range(256) if byte not in _PRINTABLE]
# Byte-level files write each byte as a printable character: a space is Ġ.
BYTE_SPELLING = {byte: chr(byte) for byte in _PRINTABLE} | {byte: chr(256 + i) for i, byte in enumerate(_OTHERS)}
_TO_LATIN_1 = {ord(char): byte for byte, char in BYTE_SPELLING.items()}
_SPELLED_WITH = frozenset(BYTE_SPELLING.values())
FALLBACK_BYTE = re.compile(r"<0x([0-9A-Fa-f]{2})>")

MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
_DROPS_WHITESPACE = {"Whitespace", "WhitespaceSplit", "BertPreTokenizer"}
# These look no further than one grapheme.
_LOCAL_NORMALIZERS = {"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer", "Precompiled"}


def spell_bytes(data: bytes) -> str:
    return data.decode("latin-1").translate(BYTE_SPELLING)


class Pipeline:
    def __init__(self, library: Tokenizer) -> None:
        # Read from the library, which has filled in what older files leave out.
        self.normalizers = list(_stages(library.normalizer))
        self.pre_tokenizers = list(_stages(library.pre_tokenizer))
        self.decoders = list(_stages(library.decoder))
        self.model_type = type(library.model).__name__
        self.prefix: str = getattr(library.model, "continuing_subword_prefix", None) or ""
        self.suffix: str = getattr(library.model, "end_of_word_suffix", None) or ""
        self.byte_fallback = "ByteFallback" in _types(self.decoders) or getattr(library.model, "byte_fallback", False)
        self.ignore_merges: bool = getattr(library.model, "ignore_merges", False)
        self.byte_level = "ByteLevel" in _types(self.normalizers + self.pre_tokenizers)
        self.drops_whitespace = not _DROPS_WHITESPACE.isdisjoint(_types(self.pre_tokenizers))
        removes = any(stage.get("behavior") == "Removed" for stage in self.pre_tokenizers)
        self.removes_text = removes or "CharDelimiterSplit" in _types(self.pre_tokenizers)
        self.decodes_suffix = "BPEDecoder" in _types(self.decoders)
        markers = [stage["replacement"] for stage in self.pre_tokenizers if stage["type"] == "Metaspace"]
        self.marker: str = next(iter(markers), "▁" if MARK_SPACES in self.normalizers else "")

    def unspell(self, token: str) -> bytes:
        """'Ġa' -> b' a', '▁a' -> b' a', '##a' -> b'a', '<0x0A>' -> b'\\n'"""
        if self.byte_fallback and (match := FALLBACK_BYTE.fullmatch(token)):
            return bytes.fromhex(match[1])
        if self.continues(token):
            token = token.removeprefix(self.prefix)
        if self.suffix and token.endswith(self.suffix):
            return self.unspell_text(token.removesuffix(self.suffix)) + b" "
        return self.unspell_text(token)

    def unspell_text(self, text: str) -> bytes:
        if self.byte_level and _SPELLED_WITH.issuperset(text):
            return text.translate(_TO_LATIN_1).encode("latin-1")
        return (text.replace(self.marker, " ") if self.marker else text).encode()

    def continues(self, token: str) -> bool:
        return bool(self.prefix) and token.startswith(self.prefix) and token != self.prefix

    def character_normalizer(self) -> Any:
        """The normalizer without the steps that depend on position or only respell, or None."""
        steps = [
            stage
            for stage in self.normalizers
            if stage["type"] not in ("Prepend", "Strip", "ByteLevel") and stage != MARK_SPACES
        ]
        file = {
            "model": {"type": "BPE", "vocab": {}, "merges": []},
            "normalizer": {"type": "Sequence", "normalizers": steps},
        }
        return Tokenizer.from_str(json.dumps(file)).normalizer if steps else None

    def spacing(self, spellings: list[str]) -> Spacing:
        types = _types(self.decoders)
        if types == ["ByteLevel"] and self.byte_level and not self.prefix and not self.suffix:
            return Spacing.NOTHING
        if types == ["WordPiece"]:
            return Spacing.JOINS_WORDS
        if types == ["Replace", "ByteFallback", "Fuse"]:
            return Spacing.NOTHING
        if types == ["Replace", "ByteFallback", "Fuse", "Strip"] and self.decoders[-1]["start"] == 1:
            return Spacing.STRIPS_FIRST
        # Metaspace strips every marker of the first token.
        if types == ["Metaspace"] and not any(self.marker in spelling[1:] for spelling in spellings):
            return Spacing.NOTHING if self.decoders[0]["prepend_scheme"] == "never" else Spacing.STRIPS_FIRST
        return Spacing.UNKNOWN

    def cuts(self, added: list[Any], spellings: list[str]) -> chunks.Cuts | None:
        """The cuts that these stages provably allow."""
        if any(self._may_cross_cuts(token) for token in added):
            return None
        literals = [token.content for token in added]
        normalizers = set(_types(self.normalizers))
        if _types(self.pre_tokenizers) == ["BertPreTokenizer"] and _types(self.normalizers) == ["BertNormalizer"]:
            rule = chunks.BEFORE_SIGN_OR_HAN if self.normalizers[0]["handle_chinese_chars"] else chunks.BEFORE_SIGN
            if not any(token.normalized for token in added):
                return chunks.Cuts.sparing(rule, literals)
        if self._splits_at_whitespace() and normalizers <= _LOCAL_NORMALIZERS:
            return chunks.Cuts.sparing(chunks.BEFORE_SPACE_OR_LINE_END, literals)
        if (patterns := self._byte_level_patterns()) and normalizers <= {"NFC"}:
            if len(patterns) == 1 and patterns[0] in ONIGURUMA.values():
                # NFC turns a few letters into a letter and a mark, which may join the punctuation after it.
                return chunks.Cuts.sparing(chunks.BEFORE_SPACE if normalizers else chunks.AFTER_WORD, literals)
            if not normalizers and (protected := protected_by(patterns)):
                return chunks.Cuts.sparing(chunks.AFTER_WORD, literals, protected)
            if patterns == DEEPSEEK:
                return chunks.Cuts.sparing(chunks.BEFORE_SPACE, literals)
        if self._merges_whole_text():
            return chunks.Cuts.sparing(chunks.AFTER_WORD, literals, spellings)
        return None

    def _may_cross_cuts(self, token: Any) -> bool:
        if token.single_word:
            return True
        if not (token.normalized and self.normalizers):
            return False  # it is found in the raw text, where Cuts spares it
        if _types(self.normalizers) == ["NFC"] and not token.content.strip(" "):
            return token.rstrip is True
        return bool(token.rstrip or re.search(r"[\s▁]", token.content) or not token.content.isascii())

    def _splits_at_whitespace(self) -> bool:
        first, *rest = self.pre_tokenizers or [{"type": None}]
        by_position = any(stage.get("prepend_scheme") == "first" for stage in rest)
        return first["type"] in _DROPS_WHITESPACE and not by_position

    def _byte_level_patterns(self) -> tuple[str, ...]:
        """The split patterns of a pre-tokenizer that does nothing else but isolate digits and respell."""
        patterns = []
        for stage in self.pre_tokenizers:
            if stage["type"] == "Split" and stage["behavior"] == "Isolated" and "Regex" in stage["pattern"]:
                patterns.append(stage["pattern"]["Regex"])
            elif stage["type"] == "ByteLevel" and not stage["add_prefix_space"] and stage is self.pre_tokenizers[-1]:
                return (*patterns, ONIGURUMA["gpt2"]) if stage["use_regex"] else tuple(patterns)
            elif stage["type"] != "Digits":
                break
        return ()

    def _merges_whole_text(self) -> bool:
        """Gemma's kind: SentencePiece's BPE with no leading space, and no space left for its Split to find."""
        idle = all(stage["type"] == "Split" and stage["pattern"] == {"String": " "} for stage in self.pre_tokenizers)
        plain = (
            self.model_type == "BPE" and self.byte_fallback and not (self.ignore_merges or self.prefix or self.suffix)
        )
        return idle and plain and self.normalizers == [MARK_SPACES]


def _stages(component: Any) -> Iterator[Stage]:
    if component is None:
        return
    stage = component if isinstance(component, dict) else json.loads(component.__getstate__())
    if stage["type"] == "Sequence":
        for inner in stage.get("normalizers") or stage.get("pretokenizers") or stage.get("decoders") or ():
            yield from _stages(inner)
    else:
        yield stage


def _types(stages: list[Stage]) -> list[str]:
    return [stage["type"] for stage in stages]
