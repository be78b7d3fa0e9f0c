"""Rank files, on tiktoken."""

import numpy as np
import regex
import tiktoken

from tokenprism.core.chunks import AFTER_WORD, Cuts
from tokenprism.core.models import Bpe, rank_bpe
from tokenprism.core.outline import Outline
from tokenprism.core.vocabulary import Ints, Vocabulary, decoded, spaced_hex
from tokenprism.errors import EmptyMatchError, TokenprismError, library_errors
from tokenprism.formats.options import Options
from tokenprism.formats.patterns import PATTERNS, for_speed, split_by
from tokenprism.formats.splitting import SplittingEngine, add_literals, token_table
from tokenprism.lazy import cached_property
from tokenprism.phrases import clip

_LONGEST_EXPLAINED = 1000  # bytes; the plain merge is quadratic
_LONGEST_SURE_MATCH = 500_000  # characters; tiktoken's matcher fails on some runs of about twice as many


class RankEngine(SplittingEngine):
    keeps_bytes = True
    keeps_whitespace = True

    def __init__(self, ranks: dict[bytes, int], options: Options, id_offset: int = 0) -> None:
        special, added, pattern = options.special, options.added, options.pattern or ""
        super().__init__(special, options)
        self.ranks, self.pattern, self.id_offset = ranks, PATTERNS.get(pattern, pattern), id_offset
        self.may_skip = self.pattern not in PATTERNS.values()
        tokens = token_table([max(ranks.values(), default=0) + id_offset])
        for token, rank in ranks.items():
            if tokens[rank + id_offset]:
                raise TokenprismError(
                    f"Two tokens have the rank {rank}, which tiktoken can't load. Renumber one of them."
                )
            tokens[rank + id_offset] = token
        add_literals(tokens, special | added)
        self.vocabulary = Vocabulary(tokens, special=special.values(), added=added.values())
        with library_errors("tiktoken can't use this pattern"):
            # We find special tokens ourselves, but tiktoken runs half as fast with none registered.
            unused = {"<|never allowed|>": len(tokens)}
            self._library = tiktoken.Encoding(
                "", pat_str=for_speed(self.pattern), mergeable_ranks=ranks, special_tokens=unused
            )

    def encode_stretch(self, text: str, *, at_start: bool, after: int | None) -> Ints:
        try:
            with library_errors("tiktoken can't encode this text"):
                ids = self._library.encode_to_numpy(text, disallowed_special=())
        except TokenprismError as error:
            raise self._why_unencodable(text) or error from None
        return ids + np.uint32(self.id_offset) if self.id_offset else ids

    def decode(self, ids: Ints) -> str:
        return self.vocabulary.join(ids).decode()

    @cached_property
    def cuts(self) -> Cuts | None:
        is_known = self.pattern in PATTERNS.values() and not self.has_whole_words
        return Cuts.sparing(AFTER_WORD, self.literals(True).ids) if is_known else None

    @cached_property
    def model(self) -> Bpe:
        return rank_bpe(self.ranks, self.id_offset)

    def outline(self) -> Outline:
        return Outline("tiktoken", pre_tokenizer=[split_by(self.pattern)], flags=self.flags)

    @cached_property
    def splitter(self) -> regex.Pattern[str] | None:
        """The pattern for Python's regex module, since tiktoken doesn't show its pre-tokens.

        In Python, $ and \\s match slightly more than in tiktoken, so they are spelled out.
        """
        pattern = self.pattern.replace(r"\s++$", r"\s++\Z").replace(r"\S", r"\P{WSpace}").replace(r"\s", r"\p{WSpace}")
        try:
            return regex.compile(pattern, regex.V1 if "&&" in pattern else regex.V0)  # only V1 intersects classes
        except regex.error:
            return None

    def pre_token_at(self, text: str, ids: Ints, index: int, *, parse_special: bool) -> range | None:
        if self.splitter is None:
            return None
        bounds = np.append(0, np.cumsum(self.vocabulary.lengths[ids]))
        at, target = 0, int(bounds[index])
        for part, token_id in self.stripped(self.literals(parse_special).split(text)):
            if token_id is not None:
                at += len(self.vocabulary.tokens[token_id])
                continue
            for match in self.splitter.finditer(part):
                start, at = at, at + len(match[0].encode())
                if at > target:
                    first, stop = bounds.searchsorted([start, at]).tolist()
                    agrees = stop < len(bounds) and (bounds[first], bounds[stop]) == (start, at)
                    return range(first, stop) if agrees else None
        return None

    def _why_unencodable(self, text: str) -> TokenprismError | None:
        """What makes tiktoken fail on a text, since its own panic doesn't say."""
        for match in self.splitter.finditer(text) if self.splitter else ():
            pre_token = match[0].encode()
            if not pre_token:
                return EmptyMatchError(
                    "The pattern matches the empty string in this text, which tiktoken can't encode. Use + for *."
                )
            if pre_token not in self.ranks and any(bytes([byte]) not in self.ranks for byte in set(pre_token)):
                if why := self._why_stuck(pre_token[:_LONGEST_EXPLAINED]):
                    return TokenprismError(
                        f"The pattern makes `{clip(match[0])}` one piece, and that is not a token. {why}"
                    )
            elif len(match[0]) > _LONGEST_SURE_MATCH:
                return TokenprismError(
                    f"tiktoken's pattern matcher runs out of stack on an unbroken run of {len(match[0]):,} "
                    "characters, so this text has no answer with this tokenizer. Shorten or break up the run."
                )
        return None

    def _why_stuck(self, pre_token: bytes) -> str | None:
        parts, _ = self.model.merge(pre_token)
        stuck = list(dict.fromkeys(part for part in parts if part not in self.ranks))
        if not stuck:
            return None
        names = ", ".join(map(spaced_hex, stuck[:12]))
        if len(stuck) > 1:
            why = f"So it is merged up from the bytes {names}, which have no tokens"
        else:
            why = f"So it is merged up from the byte {names}, which has no token"
        inside = (token for token in self.ranks if len(token) > 1 and token in pre_token and token not in parts)
        if unreached := next((token for token in inside if any(part in token for part in stuck)), None):
            why += f", and no merge leads to `{clip(decoded(unreached) or spaced_hex(unreached))}`"
        return f"{why}. Repair the tokenizer in the Workshop to add what is missing."
