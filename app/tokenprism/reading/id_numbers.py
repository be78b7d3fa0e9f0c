"""One list's items as numbers, whatever separates them."""

import re

import numpy as np

from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip

_SEPARATORS = str.maketrans(dict.fromkeys(",;|\"'\\[]", " "))
_ITEM = re.compile(r"[-+]?[0-9]{1,18}(?:\.0?)?")
_THOUSANDS = re.compile(r"(?<![-\d,])[1-9]\d{0,2},\d{3}(?!\d|,-?\d)")
_SPACED = re.compile(r"\b[1-9]\d{0,2}[ \xa0\u202f]\d{3}\b")
_SAMPLE = 200  # characters, which is enough to tell a list of numbers from a sentence


def items_of(text: str) -> list[str]:
    return text.translate(_SEPARATORS).split()


def looks_like_numbers(text: str) -> bool:
    """Whether most of its items are whole numbers. So `1, None` is a list with a fault, and `Llama 3` is none."""
    items = items_of(text.lstrip()[:_SAMPLE])
    are_numbers = [bool(_ITEM.fullmatch(item) or item.isdecimal()) for item in items]
    numbers, others = sum(are_numbers), are_numbers.count(False)
    return numbers > others or (0 < numbers == others and are_numbers[0])


def whole_numbers(text: str) -> Ints:
    if "..." in text or "…" in text:
        raise TokenprismError(
            "The list has a `...`, so a shortened print left IDs out. Print it whole, with `.tolist()`."
        )
    items = items_of(text)
    if len(items) > 2 and (grouped := _grouped(text)):
        raise TokenprismError(
            f"`{grouped}` could be one ID or two. Take out thousands separators, or use just one separator."
        )
    if _has_row_numbers(text):
        raise TokenprismError("The first column counts the rows, as a printed table's does. Paste the IDs alone.")
    for position, item in enumerate(items):
        if item.isdecimal() and item.isascii() and len(item) < 19 and (item[0] != "0" or item == "0"):
            continue
        if not _ITEM.fullmatch(item):
            raise TokenprismError(
                f"`{clip(item)}` at position {position} is not an ID. IDs are whole numbers of a few digits."
            )
        if re.match(r"[-+]?0\d", item):
            raise TokenprismError(f"`{item}` at position {position} starts with 0. Take out any thousands separators.")
        items[position] = item.partition(".")[0]
    if "[" in text or "]" in text:
        raise TokenprismError("The square brackets don't pair up, so the list may be cut short. Paste all of it.")
    return np.fromiter(map(int, items), np.int64, len(items))


def _has_row_numbers(text: str) -> bool:
    rows = [items_of(line) for line in text[:_SAMPLE].strip().split("\n")[:3]]
    return [row[0] for row in rows if len(row) == 2] in (["0", "1", "2"], ["1", "2", "3"])


def _grouped(text: str) -> str | None:
    """A number such as 18,630 or 18 630 in a list that another separator divides."""
    if (commas := _THOUSANDS.search(text)) and not re.search(r"\d,\d{1,2}\b|\d,\d{4}|\d{4},\d", text):
        return commas[0]
    cells = [cell.strip() for cell in re.split(r"[,;\t\n]", text)] if _SPACED.search(text) else []
    with_spaces = [cell for cell in cells if len(cell.split()) > 1]
    return with_spaces[0] if with_spaces and all(map(_SPACED.fullmatch, with_spaces)) else None
