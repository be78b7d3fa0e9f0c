"""The makers' split patterns.

In all of them a space after other text begins a match, and nothing looks behind, so a text can be cut
there. In all but DeepSeek's, a run of letters or digits also ends at punctuation. See core/chunks.py.
"""

import re
from collections.abc import Iterable

from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_UPPER_NOT_HAN, _LOWER_NOT_HAN = (letters[:-1] + r"&&[^\p{Han}]]" for letters in (_UPPER, _LOWER))
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"

PATTERNS = {
    "gpt2": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "cl100k": (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
        r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "o200k": (
        rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
        rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"
    ),
    "llama3": rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}",
    "qwen": rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}",
    "tekken": (
        rf"{_LEAD}{_UPPER}*{_LOWER}+|{_LEAD}{_UPPER}+{_LOWER}*|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"
    ),
    "kimi": (
        rf"[\p{{Han}}]+|{_LEAD}{_UPPER_NOT_HAN}*{_LOWER_NOT_HAN}+{_CONTRACTION}?"
        rf"|{_LEAD}{_UPPER_NOT_HAN}+{_LOWER_NOT_HAN}*{_CONTRACTION}?"
        rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"
    ),
}

# tokenizer.json runs on Oniguruma, where {1,3}+ repeats and $ ends a line. These say the same without either.
ONIGURUMA = PATTERNS | {
    "gpt2": r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "cl100k": PATTERNS["cl100k"].replace("{1,3}+", "{1,3}").replace("$", r"\z"),
}

DEEPSEEK = (
    r"\p{N}{1,3}",
    "[一-龥぀-ゟ゠-ヿ]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
)


_ALIASES = {"r50k": "gpt2", "p50k": "gpt2", "llama4": "o200k", "o200k_harmony": "o200k", "qwen3": "qwen"}


def named_pattern(pattern: str) -> str:
    """A known pattern's name, or else the regular expression itself, out of any r"…" that it was pasted in."""
    pattern = re.sub(r"""(?s)\A\s*r("{3}|'{3}|"|')(.*)\1,?\s*\Z""", r"\2", pattern).strip("\r\n")
    name = pattern.strip().lower().removesuffix("_base")
    if (name := _ALIASES.get(name, name)) in PATTERNS:
        return name
    if re.fullmatch(r"[\w-]{3,}", name):
        raise TokenprismError(
            f"No pattern is named '{clip(name)}'. Give one of {', '.join(PATTERNS)}, or a regular expression."
        )
    return next((known for known, text in PATTERNS.items() if text == pattern), pattern)


def split_by(pattern: str) -> str:
    """As a step of an Outline."""
    name = next((name for name in PATTERNS if pattern in (PATTERNS[name], ONIGURUMA[name])), None)
    return f"text is split by the {name} pattern" if name else f"text is split by the pattern `{pattern}`"


def for_speed(pattern: str) -> str:
    """A maker's pattern, regrouped so that tiktoken matches the same pre-tokens a quarter faster.

    Its matcher backtracks through each alternative unless a whole group is free of look-ahead and possessive
    quantifiers. In these patterns nothing that follows a possessive one could match what it would give back.
    """
    if pattern not in PATTERNS.values():
        return pattern
    plain, ahead, rest = re.sub(r"(?<=[+*?}])(?<!\\p\{.\})\+", "", pattern).partition(r"|\s+(?!\S)")
    return f"(?:{plain}){ahead}{rest}"


def protecting(protected: Iterable[str], pattern: str) -> tuple[str, str]:
    """Two patterns to split by in turn, so each protected string is a pre-token. The leftmost, then longest, wins."""
    longest_first = sorted(protected, key=lambda token: (-len(token), token))
    choice = "|".join("".join(rf"\x{{{ord(char):X}}}" for char in token) for token in longest_first)
    return choice, rf"\A(?:{choice})\z|{pattern}"


def protected_by(patterns: tuple[str, ...]) -> list[str] | None:
    """The reverse of `protecting`, for a maker's pattern."""
    tokens = [
        "".join(chr(int(code, 16)) for code in re.findall(r"\\x\{([0-9A-F]{1,5})\}", escaped))
        for escaped in patterns[0].split("|")
    ]
    is_ours = all(tokens) and any(protecting(tokens, known) == patterns for known in ONIGURUMA.values())
    return tokens if is_ours else None
