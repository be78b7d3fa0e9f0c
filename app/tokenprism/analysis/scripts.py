"""The script that each token is written in."""

from functools import cache

import numpy as np
import regex

from tokenprism.core.vocabulary import Ints, Kind, Vocabulary

_SCRIPTS = (
    "Latin Cyrillic Greek Arabic Hebrew Han Hiragana Katakana Hangul Thai Devanagari Bengali Tamil Telugu Kannada "
    "Malayalam Gujarati Gurmukhi Sinhala Myanmar Khmer Georgian Armenian Ethiopic"
)
SCRIPTS = [*_SCRIPTS.split(), "Other scripts", "Digits", "Symbols", "Whitespace"]
_SCRIPT = regex.compile("|".join(rf"(\p{{{name}}})" for name in _SCRIPTS.split()))
_LETTER = regex.compile(r"[\p{L}\p{M}]")


def scripts_of(vocabulary: Vocabulary) -> Ints:
    """For each text token, the index in SCRIPTS of its first letter's script; otherwise -1."""
    scripts = np.full(len(vocabulary.tokens), -1, np.int8)
    ids = np.flatnonzero(vocabulary.kinds == Kind.TEXT)
    scripts[ids] = [_script(vocabulary.tokens[i].decode()) for i in ids.tolist()]
    return scripts


def _script(text: str) -> int:
    if letter := _LETTER.search(text):
        return _script_of_letter(letter[0])
    return SCRIPTS.index("Whitespace" if text.isspace() else "Digits" if text.strip().isnumeric() else "Symbols")


@cache
def _script_of_letter(letter: str) -> int:
    match = _SCRIPT.match(letter)
    return match.lastindex - 1 if match and match.lastindex else SCRIPTS.index("Other scripts")
