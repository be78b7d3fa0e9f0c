"""tiktoken's file format: a token in base64 and its rank, on each line."""

import binascii
import re
from base64 import b64encode
from collections.abc import Mapping

from tokenprism.errors import TokenprismError
from tokenprism.formats.format import WANTED
from tokenprism.phrases import clip

Ranked = list[tuple[bytes, int]]

_RANK_LINE = re.compile(r"""["']?([A-Za-z0-9+/]+={0,2}|=)["']?[ \t,;|\xa0]+["']?([0-9]{1,18})["']?[ \t,;]*""")
_PLAIN_WORD = re.compile(r"""["']?(?:[A-Z]?[a-z]+|[A-Z]+|[0-9]+)["']?[ \t,;|]""")
_MOST_TITLE_LINES = 4


def parse_ranks(data: bytes) -> dict[bytes, int]:
    """Read a clean file. Users' files are cleaned once, when they are stored."""
    words = data.split()
    return dict(zip(map(binascii.a2b_base64, words[::2]), map(int, words[1::2]), strict=True))


def write_ranks(ranks: Mapping[bytes, int]) -> bytes:
    return b"".join(b"%b %d\n" % (b64encode(token), ranks[token]) for token in sorted(ranks, key=ranks.__getitem__))


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that aren't blank, trimmed, each with its number from 1."""
    numbered = enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1)
    return [(number, stripped) for number, line in numbered if (stripped := line.strip(" \t"))]


def starts_like_ranks(text: str) -> bool:
    """Whether a token with its rank comes first, or after a title. `Anna,34` is valid base64, but is a name."""
    lines = [line for _, line in _entries(text[:4000])]
    are_words = all(_PLAIN_WORD.match(line) for line in lines if _rank_line(line))
    return any(map(_rank_line, lines[: _MOST_TITLE_LINES + 1])) and not are_words


def _entries(text: str) -> list[tuple[int, str]]:
    return [(number, line) for number, line in numbered_lines(text) if line.strip(",;") and not line.startswith("#")]


def read_rank_file(text: str) -> tuple[Ranked, list[str]]:
    """A file as people save it: the tokens with their ranks, and the title lines that were passed over."""
    ranked: Ranked = []
    titles: list[str] = []
    lines = _entries(text)
    for number, line in lines:
        if entry := _rank_line(line):
            ranked.append(entry)
        elif not ranked and len(titles) < _MOST_TITLE_LINES:
            titles.append(line)
        elif not ranked:
            break
        elif number == lines[-1][0] and re.fullmatch(r"[A-Za-z0-9+/=]+", line):
            raise TokenprismError(
                f"This rank file stops half way through line {number}: a truncated download. Download it again."
            )
        else:
            raise TokenprismError(
                f"Line {number} of this rank file, `{clip(line)}`, is not a token in base64 and its rank."
            )
    if not ranked:
        raise TokenprismError(
            f"This is text, but not a rank file, whose lines are like `SGk= 7`: base64 and a rank. {WANTED}"
        )
    counts_up = len(ranked) > 10 and ranked[-2][1] == len(ranked) - 2
    if counts_up and ranked[-1][1] < ranked[-2][1] and not text.endswith(("\n", "\r")):
        raise TokenprismError(
            "This rank file stops half way through its last rank: a truncated download. Download it again."
        )
    return ranked, titles


def _rank_line(line: str) -> tuple[bytes, int] | None:
    match = _RANK_LINE.fullmatch(line)
    try:
        return match and (binascii.a2b_base64(match[1].lstrip("="), strict_mode=True), int(match[2]))
    except binascii.Error:
        return None
