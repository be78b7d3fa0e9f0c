"""What will go wrong with a tokenizer, each with an input that shows it."""

import sys
from collections.abc import Iterator
from itertools import islice

from tokenprism.core.changes import Cause
from tokenprism.core.characters import never_in_utf8
from tokenprism.core.encoding import tokenize
from tokenprism.core.engine import Engine
from tokenprism.core.models import Bpe
from tokenprism.core.vocabulary import decoded
from tokenprism.errors import EmptyMatchError, MissingUnknownError, TokenprismError
from tokenprism.formats.format import Unsaved
from tokenprism.formats.problems import Problem, quoted, quoted_list
from tokenprism.formats.table import FORMATS, load_engine

_SAMPLES = ["a", "Hello, world!", "x = 12345;", "two  spaces\tand\n\nlines ", "café 馬關 Привет नमस्ते", "🦉 _ ~ \x01"]
_SEVERITIES = ("error", "warning", "remark")


def check(unsaved: Unsaved) -> list[Problem]:
    file_format = FORMATS[unsaved.options.format]
    blockers = file_format.blockers(unsaved)
    problems = unsaved.problems + [blocker.in_a_report() for blocker in blockers]
    if loadable := file_format.despite_blockers(unsaved) if blockers else unsaved:
        problems += check_loadable(loadable)
    return gravest_first(problems)


def check_loadable(unsaved: Unsaved) -> list[Problem]:
    """The problems that show only once a tokenizer runs."""
    file_format, engine = FORMATS[unsaved.options.format], load_engine(unsaved.data, unsaved.options)
    problems = _lost_text(file_format.for_samples(engine)) + file_format.quirks(engine)
    if isinstance(model := engine.model, Bpe):
        problems += [*_missing_bytes(model, file_format.without_a_byte), *_merges(engine, model)]
    return problems


def gravest_first(problems: list[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: _SEVERITIES.index(problem.severity))


def _lost_text(engine: Engine) -> list[Problem]:
    problems, token_count = [], 0
    for sample in _SAMPLES:
        try:
            tokens = tokenize(engine, sample, parse_special=False)
        except EmptyMatchError as error:
            problems.append(Problem("pattern_matches_empty", "error", str(error), sample))
        except TokenprismError as error:
            if sample == _SAMPLES[0] and not isinstance(error, MissingUnknownError):
                raise  # it can't encode even one letter, so there is nothing to report on
            problems.append(Problem("cannot_encode", "error", str(error), sample))
        else:
            token_count += len(tokens)
            for start, end, cause in tokens.changes[["start", "end", "cause"]].tolist():
                problems += _loss(cause, quoted(sample.encode()[start:end]), sample)
    first_of_each_kind: dict[str, Problem] = {}
    for problem in problems:
        first_of_each_kind.setdefault(problem.kind, problem)
    if "pattern_matches_empty" in first_of_each_kind:
        first_of_each_kind.pop("pattern_skips", None)  # what it skips will change once that is mended
    if not token_count and first_of_each_kind.keys() == {"pattern_skips"}:
        message = "The pattern matches nothing in our samples, so such text silently gives no tokens at all."
        return [Problem("pattern_matches_nothing", "error", message, _SAMPLES[1])]
    return list(first_of_each_kind.values())


def _loss(cause: int, lost: str, sample: str) -> Iterator[Problem]:
    if cause == Cause.SKIPPED:
        message = f"Text that the pattern doesn't match, or that has no token, is silently skipped: here, {lost}."
        yield Problem("pattern_skips", "error", message, sample)
    elif cause == Cause.UNKNOWN_TOKEN:
        message = f"Characters that the vocabulary lacks become the unknown token, and are lost: here, {lost}."
        yield Problem("unknown_characters", "warning", message, sample)


def missing_bytes(model: Bpe) -> list[int]:
    return [byte for byte in range(256) if bytes([byte]) not in model.ids] if model.by_bytes else []


def _missing_bytes(model: Bpe, fate: str) -> Iterator[Problem]:
    if not (missing := missing_bytes(model)):
        return
    listed = ", ".join(f"{byte:02X}" for byte in missing[:24]) + (" and more" if len(missing) > 24 else "")
    message = f"{len(missing)} of the 256 single bytes {'have' if len(missing) > 1 else 'has'} no token: {listed}. "
    if not (possible := set(missing).difference(never_in_utf8(bytes(missing)))):
        yield Problem("missing_bytes", "remark", message + "None of them occurs in UTF-8, so no text is harmed.")
        return
    # Letters first, since they make the most readable example.
    codes = (*range(ord("a"), 0x7F), *range(0xD800), *range(0xE000, sys.maxunicode, 64))
    chars = (chr(code) for code in codes if not possible.isdisjoint(chr(code).encode()))
    example = next((char for char in chars if char.encode() not in model.ids), None)
    yield Problem("missing_bytes", "error", message + f"Text that needs one of them {fate}.", example)


def walk_merges(engine: Engine, model: Bpe) -> tuple[list[bytes], list[bytes]]:
    """The tokens that merging their own bytes doesn't reach, and those that are ranked before one of their parts."""
    unreachable, early = [], []
    literal = engine.vocabulary.literal.tolist()
    for token, token_id in model.ids.items():
        if not literal[token_id]:
            parts, steps = model.merge(token)
            if len(parts) > 1:
                unreachable.append(token)
            elif steps and max([step.rank for step in steps]) > steps[-1].rank:
                early.append(token)
    return unreachable, early


def _merges(engine: Engine, model: Bpe) -> Iterator[Problem]:
    unreachable, early = walk_merges(engine, model)
    if unreachable:
        example, failure = _text_that_misses(engine, model, unreachable)
        fate = "appears only when it is a whole piece" if model.takes_whole else "never appears"
        message = f"No merge leads to {quoted_list(unreachable)}. Such a token {fate}. {failure}".strip()
        yield Problem("unreachable_tokens", "error" if failure else "warning", message, example)
    if early:
        message = f"Ranked before one of their own parts: {quoted_list(early)}. That is unusual, but the engine copes."
        yield Problem("rank_before_parts", "remark", message, next(filter(None, map(decoded, early)), None))


def _text_that_misses(engine: Engine, model: Bpe, unreachable: list[bytes]) -> tuple[str | None, str]:
    """A text that holds an unreachable token and doesn't give it, and the engine's failure on it, if any."""
    example = None
    letters = [text for token in islice(model.ids, 300) if (text := decoded(token)) and text.isalpha()]
    other = "a" if "a" in letters or not letters else letters[0]
    for token in unreachable[:20]:
        if text := decoded(token):
            for candidate in (text + other, other + text, text * 2):
                try:
                    if model.ids[token] not in engine.encode(candidate, parse_special=False):
                        example = example or candidate
                except TokenprismError as error:
                    return candidate, str(error)
    return example, ""
