"""A text file's bytes as text. Nothing is guessed, because a wrong guess is wrong tokens."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import webencodings

from tokenprism.errors import TokenprismError
from tokenprism.limits import utf8
from tokenprism.phrases import clip

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
ENCODINGS = {
    "windows-1252": "Western (Windows-1252, Latin-1)",
    "windows-1250": "Central European (Windows-1250)",
    "windows-1251": "Cyrillic (Windows-1251)",
    "windows-1253": "Greek (Windows-1253)",
    "windows-1254": "Turkish (Windows-1254)",
    "windows-1255": "Hebrew (Windows-1255)",
    "windows-1256": "Arabic (Windows-1256)",
    "macintosh": "Mac Roman",
    "shift_jis": "Japanese (Shift JIS)",
    "euc-jp": "Japanese (EUC-JP)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5": "Traditional Chinese (Big5)",
    "euc-kr": "Korean (EUC-KR)",
    "utf-16le": "UTF-16 LE, with no mark",
    "utf-16be": "UTF-16 BE, with no mark",
    "utf-8": "UTF-8",
}


class EncodingError(TokenprismError):
    """A file is not in the encoding that was tried."""


def read_text(data: bytes, encoding: str = "utf-8", what: str = "The file") -> str:
    """A byte-order mark overrules `encoding`, and is not part of the text."""
    return "".join(read_blocks([data], encoding, what))


def read_blocks(blocks: Iterable[bytes], encoding: str = "utf-8", what: str = "The file") -> Iterator[str]:
    """The same for a file that is read a block at a time."""
    decoder, size = webencodings.IncrementalDecoder(known_encoding(encoding), errors="strict"), 0
    try:
        for block in blocks:
            size += len(block)
            yield decoder.decode(block)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        offset = size - len(error.object) + error.start
        raise EncodingError(
            f"{what} is not valid {error.encoding.upper() if 'utf' in error.encoding else encoding}: the byte "
            f"{error.object[error.start]:02X} at offset {offset:,} doesn't fit. "
            "It is in another encoding, is cut short, or is not text."
        ) from None


@cache
def known_encoding(label: str) -> str:
    """'Latin-1' and 'cp1252' -> 'windows-1252'"""
    found = webencodings.lookup(label) or webencodings.lookup(label.replace("-", ""))
    if found is None or found.name in ("replacement", "x-user-defined"):
        raise TokenprismError(f"'{clip(label)}' is not one of the encodings offered: {', '.join(ENCODINGS)}.")
    return str(found.name)


def codec_of(label: str) -> str:
    """Python's name for it."""
    return (webencodings.lookup(known_encoding(label)) or webencodings.UTF8).codec_info.name


def without_half_pairs(json_text: str, value: Any, what: str) -> Any:
    """Half of a UTF-16 pair is valid JSON, but is no text."""
    if _SURROGATE_ESCAPE.search(json_text):
        utf8(json.dumps(value, ensure_ascii=False), None, what)
    return value
