"""How a rank file is read, checked and repaired. It holds neither a pattern nor special tokens."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count

from tokenprism.formats.config import USUAL_BOS, USUAL_EOS, usual, with_declared
from tokenprism.formats.format import Addition, File, Format, Hints, Unsaved
from tokenprism.formats.options import Options
from tokenprism.formats.patterns import PATTERNS, named_pattern
from tokenprism.formats.problems import Blocker, Problem, duplicate_ranks
from tokenprism.formats.ranks.as_json import as_tokenizer_json
from tokenprism.formats.ranks.engine import RankEngine
from tokenprism.formats.ranks.file import Ranked, parse_ranks, read_rank_file, starts_like_ranks, write_ranks
from tokenprism.phrases import clip

PATTERN_KEY = "pat_str"  # in the tokenizer_config.json of a download, and named as tiktoken names it
_KIMIS_CLASS = "TikTokenTokenizer"  # its pattern is in its Python code, which is never run here
_STAND_IN_PATTERN = "cl100k"
_NO_PATTERN = Blocker(
    "no_pattern",
    f"A rank file doesn't say how text is split into pieces. Give a pattern: one of {', '.join(PATTERNS)}, "
    "or your own regular expression.",
    meanwhile=f"The rest of this report uses {_STAND_IN_PATTERN}.",
)


class OnTiktoken(Format[RankEngine]):
    """What the formats that run on tiktoken have in common."""

    without_a_byte = "makes tiktoken panic"

    def for_samples(self, engine: RankEngine) -> RankEngine:
        # With every byte and no merge, only the pattern can fail. Missing bytes are reported apart.
        return RankEngine({bytes([byte]): byte for byte in range(256)}, Options("ranks", engine.pattern))

    def for_fastokens(self, engine: RankEngine) -> Callable[[], bytes] | None:
        has_every_byte = all(bytes([byte]) in engine.ranks for byte in range(256))
        is_plain = not (engine.may_skip or engine.swallows_whitespace or engine.has_whole_words)
        return partial(as_tokenizer_json, engine) if has_every_byte and is_plain else None


class Ranks(OnTiktoken):
    name = "ranks"
    title = "A rank file"
    file_names = ("vocabulary.tiktoken", "tiktoken.model")
    takes_special_tokens = True
    can_repair = True

    def recognizes(self, file: File) -> bool:
        return file.text is not None and file.json is None and starts_like_ranks(file.text)

    def read(self, file: File, hints: Hints) -> Unsaved:
        ranked, titles = read_rank_file(file.text or "")
        unsaved = from_ranks(ranked, hints)
        remarks = [Problem("title", "remark", f"The line `{clip(title)}` was taken as a title.") for title in titles]
        return replace(unsaved, problems=remarks + unsaved.problems)

    def load(self, data: bytes, options: Options) -> RankEngine:
        return RankEngine(parse_ranks(data), options)

    def blockers(self, unsaved: Unsaved) -> list[Blocker]:
        no_pattern = [] if unsaved.options.pattern else [_NO_PATTERN]
        return no_pattern + duplicate_ranks(parse_ranks(unsaved.data))

    def despite_blockers(self, unsaved: Unsaved) -> Unsaved:
        in_order = {token: rank for rank, token in enumerate(parse_ranks(unsaved.data))}
        return Unsaved(write_ranks(in_order), Options("ranks", unsaved.options.pattern or _STAND_IN_PATTERN))

    def repaired(self, unsaved: Unsaved, engine: RankEngine, additions: list[Addition]) -> Unsaved:
        return replace(unsaved, data=write_ranks(engine.ranks | {added.data: added.id for added in additions}))


def from_ranks(ranked: Ranked, hints: Hints) -> Unsaved:
    """A rank file of these tokens, whether they were read from one, typed, or taken from a tiktoken object."""
    ranks, problems = dict(ranked), []
    if repeats := [token for token, rank in ranked if ranks[token] != rank]:
        first = clip(repr(repeats[0]))
        message = f"{len(repeats):,} tokens are listed twice, such as {first}. As in tiktoken, the last rank counts."
        problems.append(Problem("duplicate_tokens", "warning", message))
    options = hints.known or Options("ranks")
    if pattern := hints.pattern if hints.pattern.strip() else hints.config.settings.get(PATTERN_KEY):
        options = replace(options, pattern=named_pattern(str(pattern)))
    elif not options.pattern and hints.config.kind == _KIMIS_CLASS:
        options = replace(options, pattern="kimi")
        problems.append(Problem("pattern", "remark", f"The config names {_KIMIS_CLASS}, so the pattern is Kimi's."))
    if hints.special:
        taken = [*ranks.values(), *(token_id for _, token_id in hints.special if token_id is not None)]
        free_ids = count(max(taken) + 1)
        special = {token: next(free_ids) if token_id is None else token_id for token, token_id in hints.special}
        options = replace(options, special=special, bos=usual(USUAL_BOS, special), eos=usual(USUAL_EOS, special))
    ranks.pop(b"", None)  # Whisper's file ends with an empty token, which no text can give
    known_ids = {
        token.content: ranks[data] for token in hints.config.tokens if (data := token.content.encode()) in ranks
    }
    options = with_declared(options, hints.config, known_ids, max(ranks.values(), default=-1) + 1)
    return Unsaved(write_ranks(ranks), options, problems=problems)
