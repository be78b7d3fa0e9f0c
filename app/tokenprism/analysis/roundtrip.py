"""Why decode(encode(text)) is or isn't the text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np

from tokenprism.core.changes import Cause
from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import Ints, Kind, Spacing, Vocabulary, decoded

PLACES = 8  # linked for each cause

_SENTENCES = {
    Cause.LEADING_SPACE: "A leading space is inserted, so that the first word looks like any other.",
    Cause.SPACE_AFTER_SPECIAL: "A space is inserted after a special token, as if a new text began there.",
    Cause.WORD_SPACE: "A space is inserted to mark where a word starts or ends.",
    Cause.NORMALIZATION: "Normalization rewrites or removes a character before the model sees it.",
    Cause.LOWERCASE: "Lower-casing replaces a capital letter.",
    Cause.WHITESPACE: "Whitespace is collapsed: it only parts words, and its kind and amount are not kept.",
    Cause.SPACE_MARKER: "A typed ▁ is this vocabulary's own sign for a space, so it becomes one.",
    Cause.SWALLOWED: "An added token swallows the whitespace beside it.",
    Cause.MISSING_BYTE: "A byte that the vocabulary lacks is dropped, with no warning from the library.",
    Cause.UNKNOWN_TOKEN: "An unknown token stands for text that the vocabulary can't spell.",
    Cause.SKIPPED: "Text that the pattern doesn't match, or that has no token, is skipped.",
    Cause.RESPELLED: "This string shares its ID with a token that has other bytes.",
}
_RESTORED = "A single space between words is dropped."


@dataclass(frozen=True)
class Effect:
    """All the changes with one cause."""

    sentence: str
    undone: bool
    count: int
    places: list[tuple[int, int]]


def effects(vocabulary: Vocabulary, source: bytes, tokens: Tokenization, decode: Callable[[Ints], str]) -> list[Effect]:
    """What is lost or gained, then what decoding undoes. The round trip is exact if all are undone."""
    found = [*_of_changes(tokens), *_of_decoder(vocabulary, source, tokens)]
    if vocabulary.spacing is Spacing.UNKNOWN:
        found = _by_decoding(vocabulary, source, tokens, decode, found)
    return sorted(found, key=lambda effect: effect.undone)


def _effect(sentence: str, undone: bool, starts: Ints, ends: Ints) -> Effect:
    return Effect(
        sentence, undone, len(starts), list(zip(starts[:PLACES].tolist(), ends[:PLACES].tolist(), strict=True))
    )


def _of_changes(tokens: Tokenization) -> Iterator[Effect]:
    if not len(changes := tokens.changes):
        return
    groups = changes["cause"] * 2 + changes["undone"]  # one number for each pair of the two
    for group in np.flatnonzero(np.bincount(groups)).tolist():
        cause, undone = Cause(group // 2), bool(group % 2)
        sentence = _RESTORED if undone and cause is Cause.WHITESPACE else _SENTENCES[cause]
        members = np.flatnonzero(groups == group)
        yield _effect(sentence, undone, changes["start"][members], changes["end"][members[:PLACES]])


def _of_decoder(vocabulary: Vocabulary, source: bytes, tokens: Tokenization) -> Iterator[Effect]:
    if not len(tokens) or not source:
        return
    if vocabulary.spacing is Spacing.STRIPS_FIRST:
        inserted = (tokens.changes["cause"][:4] == Cause.LEADING_SPACE).any()
        if vocabulary.tokens[tokens.ids[0]].startswith(b" ") and not inserted:
            start = int(tokens.starts[0])
            yield Effect("Decoding strips a leading space, and this one was your own.", False, 1, [(start, start + 1)])
    elif vocabulary.spacing is Spacing.JOINS_WORDS:
        starts = tokens.starts[1:][~vocabulary.continues[tokens.ids[1:]]]
        gained = starts[np.frombuffer(source, np.uint8)[starts - 1] > ord(" ")]
        if len(gained):
            yield _effect(
                "Decoding puts a space between words that had none, as around punctuation.", False, gained, gained
            )


def _by_decoding(
    vocabulary: Vocabulary, source: bytes, tokens: Tokenization, decode: Callable[[Ints], str], found: list[Effect]
) -> list[Effect]:
    """With a decoder that we don't know, its real answer overrules what the changes suggest."""
    if decoded(vocabulary.join(tokens.ids)) is None:
        return found
    text = decode(tokens.ids).encode()
    if text == source:
        return [Effect(effect.sentence, True, effect.count, effect.places) for effect in found]
    if all(effect.undone for effect in found):
        at = len(commonprefix([text, source]))
        return [*found, Effect("This tokenizer's decoder rewrites the text, first here.", False, 1, [(at, at)])]
    return found


def doubled(tokens: Tokenization) -> list[str]:
    """Which of BOS and EOS is both in the text and added by request."""
    own = tokens.own
    if not own:
        return []
    ends = [("BOS", own[0], tokens.ids[: own.start]), ("EOS", own[-1], tokens.ids[own.stop :])]
    return [name for name, typed, added in ends if tokens.kinds[typed] == Kind.SPECIAL and tokens.ids[typed] in added]
