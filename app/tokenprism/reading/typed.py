"""Vocabularies and lists of tokens as people save or type them."""

import ast
import re
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.formats.ranks.file import Ranked, numbered_lines
from tokenprism.phrases import clip

# `*+` gives nothing back, and a look ahead is bounded, so that no pattern reads a long line over and over.
_TYPED_LINE = re.compile(r"(.*?\S)(?:\s*+[:=,;]|\s)\s*+(0|[1-9][0-9]{0,17})\s*+[,;]?")
_IN_BRACES = re.compile(r"(?s)\A\s*+\{(.*\d\s*+,?\s*+)\}\s*+\Z")
_BETWEEN_PAIRS = re.compile(r"(?<=\d)\s*+[,;]\s*+(?=\S{1,100}?(?:\s*+[:=]|\s)\s*+\d)")
_MARKER = r"<[^<>\s]+>|\[[^\[\]\s\"',]+\]"
_SEVERAL_MARKERS = re.compile(rf"(?:(?:{_MARKER})[ \t,;]*){{2,}}")
_QUOTED = re.compile(r"""b?(?:".*"|'.*')""")


def read_typed_vocabulary(text: str) -> Ranked:
    """A dictionary such as {"a": 0}, or a token on each line, with or without its ID."""
    pairs = _with_ids(text)
    if not pairs or not all(token for token, _ in pairs):
        raise TokenprismError("The vocabulary is empty or has an empty token. Type one token on each line.")
    if any(rank is None for _, rank in pairs) and any(rank is not None for _, rank in pairs):
        raise TokenprismError(
            "Some tokens have an ID and some have none. Give one to all or to none, and quote a token with a space."
        )
    return [(_bytes(token), i if rank is None else rank) for i, (token, rank) in enumerate(pairs)]


def read_special_tokens(text: str) -> list[tuple[str, int | None]]:
    """Like a typed vocabulary, but only some of the tokens may have an ID, and spaces only separate them."""
    pairs = _with_ids("\n".join(line for _, line in numbered_lines(text)))
    if len(pairs) == 1 and _SEVERAL_MARKERS.fullmatch(text.strip()):
        return [(marker, None) for marker in re.findall(_MARKER, text)]
    return [(_text(token), rank) for token, rank in pairs]


def read_token_list(text: str) -> list[str]:
    """A JSON list, or a token on each line, exactly as it stands. Quotes are for one that has a line end or a quote."""
    if text.lstrip().startswith("[") and isinstance(listed := _literal(text), list) and listed:
        return [_text(str(token) if isinstance(token, int) else token) for token in listed]
    return [_text(_unquoted(line)) for line in re.split(r"\r\n?|\n", text.removeprefix("\ufeff")) if line]


def _with_ids(text: str) -> list[tuple[str | bytes, int | None]]:
    if isinstance(_literal(text), dict):
        # From the syntax, since a dict would hide a token that is listed twice.
        typed: Any = ast.parse(text.removeprefix("\ufeff").strip(), mode="eval").body
        pairs = [
            (ast.literal_eval(key), ast.literal_eval(value))
            for key, value in zip(typed.keys, typed.values, strict=True)
        ]
        if not all(isinstance(token, str | bytes) and type(rank) is int and rank >= 0 for token, rank in pairs):
            raise TokenprismError('A dictionary of tokens maps each string to a whole number from 0, as in {"a": 0}.')
        return pairs
    if re.match(r"""\s*\{\s*b?["'].*:""", text):
        raise TokenprismError("This starts like a dictionary, but isn't one. Look for a missing quote, comma or brace.")
    lines = [line for _, line in numbered_lines(_IN_BRACES.sub(r"\1", text))]
    if len(lines) == 1:  # a: 0, b: 1
        lines = _BETWEEN_PAIRS.split(lines[0])
    matches = [None if _QUOTED.fullmatch(line) else _TYPED_LINE.fullmatch(line) for line in lines]
    if not any(matches) and not any(line.startswith(("b'", 'b"')) for line in lines):
        return [(token, None) for token in read_token_list(text)]
    return [
        (_unquoted(m[1]), int(m[2])) if m else (_unquoted(line), None) for line, m in zip(lines, matches, strict=True)
    ]


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.removeprefix("\ufeff").strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _unquoted(token: str) -> str | bytes:
    value = _literal(token) if _QUOTED.fullmatch(token) else None
    return value if isinstance(value, str | bytes) else re.sub(r"\A`(.+)`\Z", r"\1", token)


def _text(token: Any) -> str:
    if not isinstance(token, str):
        raise TokenprismError(f"{clip(repr(token))} is not text, and here a token must be.")
    return _bytes(token).decode()


def _bytes(token: str | bytes) -> bytes:
    try:
        # JSON writes an emoji as a pair of surrogates, which Python's literals leave apart.
        return token if isinstance(token, bytes) else token.encode("utf-16", "surrogatepass").decode("utf-16").encode()
    except UnicodeError:
        raise TokenprismError(
            f"The token {clip(ascii(token))} has a lone surrogate, which has no UTF-8 bytes."
        ) from None
