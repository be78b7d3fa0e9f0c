"""Find every list in a pasted log, printout or file, each with its label.

    [12:00:01] {'input_ids': tensor([[1, 2], [3, 4]]), 'mask': [1, 1]}
    labels[0]: 5 6 7

has the lists input_ids[0], input_ids[1], mask and labels[0]. Lists in brackets are found first and blanked out, and
then the lines of numbers in what is left. Nothing here reads a character more than a few times.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from tokenprism.reading.id_numbers import items_of, looks_like_numbers

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_INSIDE = r"[^()\[\]{}]*+"  # no bracket, so that of nested lists the innermost are found
_BRACKETED = re.compile(
    rf"(?P<strings>\[\s*+(?:{_STRING}\s*+,?\s*+)++\]?)|\[{_INSIDE}\]|(?P<round>[({{]{_INSIDE}[)}}])"
)
_SCALAR = re.compile(r"\b(?:(?:np|numpy)\.u?int\d*+|tensor)\((-?\d++)(?:, *+\w++=[^()\[\]]*+)?\)")
# An item of a server's list of tokens, such as {"id": 7, "text": "a"}. A row with a list of IDs is no token.
_PLAIN_PART = rf"""(?!["']\w*(?:ids|tokens)["']:){_STRING}|[^{{}}\[\]"'\\]++"""
_PIECE_AS_BYTES = r'"piece":\s*+\[[\d,\s]*+\]'  # llama.cpp's, where a piece isn't UTF-8
_TOKEN_OBJECT = re.compile(
    rf"""([\[,]\s*+)\{{\s*+["']id["']:\s*+(\d++),(?:{_PIECE_AS_BYTES}|{_PLAIN_PART}){{1,60}}+\}}"""
)
_ARROW_LINE = re.compile(r"(?m)^[ \t]*+(\d++) -> ['\"].*+")  # llama.cpp's 9906 -> 'Hello'
# `step=7` and `train.py:12` have their values already, so they label no list.
_KEY = re.compile(r"""((?:[^\W\d]\w*+ ){0,2}[^\W\d]\w*+(?:\[\d++\])?)\\?["']?\s*+[:=](?! *+\d)""")
_WRAPPERS = ("numpy", "dtype", "device", "Tensor", "data", "shape")  # keys inside a printed tensor, which label nothing
_A_SHAPE = re.compile(r"(?i)(?:shape|size)\W*\Z")
_NEXT_ROW = re.compile(r"(?:[\s,\[\]().]|tensor|array)*+")
_AFTER_A_ROW = re.compile(r"(?m)[ \t]*+(?:[,\])+]|$)")  # whereas words follow a log's [1234]
_BEFORE_NUMBERS = re.compile(r".*(?::(?!\S)|=|(?<!\d)\] |:\d++\] )")
_NOT_A_LINE = re.compile(r"```|#+ |\Z")
_LABEL_REACH = 200
_BLANK = "\0"


class ListKind(Enum):
    NUMBERS = auto()
    TUPLE = auto()  # of numbers, in round brackets
    PIECES = auto()  # strings, as a tokenizer prints them


@dataclass(frozen=True)
class Listed:
    label: str  # empty if it has none
    start: int
    end: int
    body: str
    kind: ListKind = ListKind.NUMBERS
    is_stray: bool = False  # a lone number that is likely no list at all, as in `[1234] done` or `count: 3`
    name: str = ""  # which no other list in the paste has

    @property
    def has_strings(self) -> bool:
        return self.kind is ListKind.PIECES


class _Line(NamedTuple):
    prefix: str  # a label, or whatever a log puts first
    rest: str
    end: int


def tidy(text: str) -> str:
    """With plain line ends, and with `7` for `np.int64(7)`, `tensor(7)` or a list's `{"id": 7, "text": "a"}`."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = _SCALAR.sub(r"\1", text) if "(" in text else text
    return _TOKEN_OBJECT.sub(r"\1\2", text) if "{" in text else text


def find_lists(text: str) -> list[Listed]:
    """In the order in which they stand in a tidied text."""
    if arrows := list(_ARROW_LINE.finditer(text)):
        return [Listed("", arrows[0].start(), arrows[-1].end(), " ".join(line[1] for line in arrows), name="list 1")]
    bracketed, rest, at = list(_in_brackets(text)), list[str](), 0
    for listed in bracketed:
        rest += text[at : listed.start], _BLANK * (listed.end - listed.start)
        at = listed.end
    return _named(sorted([*bracketed, *_in_lines("".join(rest) + text[at:])], key=lambda listed: listed.start))


def _plain_signs(numbers: str) -> str:
    return numbers.replace("\u2212", "-").replace("\uff0c", ",").replace("\ufeff", "")


def _is_short(body: str) -> bool:
    """Whether it has one item or none."""
    return len(body) < 40 and len(items_of(body)) < 2


def _last_key(text: str) -> str:
    return next((key for key in reversed(_KEY.findall(text)) if key not in _WRAPPERS), "")


def _in_brackets(text: str) -> Iterator[Listed]:
    """A list that follows another with nothing but brackets between is the next row, and has the same label."""
    label, last_end = "", 0
    for match in _BRACKETED.finditer(text):
        start, end = match.span()
        before, body = text[max(last_end, start - _LABEL_REACH) : start], _plain_signs(match[0][1:-1])
        if not (kind := _kind_of(match, before, body)):
            continue
        is_stray = kind is not ListKind.PIECES and _is_short(body) and not _AFTER_A_ROW.match(text, end)
        begins_a_log_line = is_stray and before.endswith("\n")
        if begins_a_log_line or not (last_end and _NEXT_ROW.fullmatch(text, last_end, start)):
            label = _last_key(before.rpartition("\n\n")[2])
        is_whole_list_of_numbers = kind is not ListKind.PIECES and match[0].endswith(("]", ")", "}"))
        yield Listed(label, start, end, body if is_whole_list_of_numbers else match[0], kind, is_stray)
        last_end = end


def _kind_of(match: re.Match[str], before: str, body: str) -> ListKind | None:
    """None for brackets that hold no list."""
    is_short = _is_short(body)
    is_an_index = is_short and before[-1:].isalnum()  # labels[0]
    is_an_aside = is_short and match["round"] and not body.endswith(",")  # (3), but not the tuple (3,)
    if is_an_index or is_an_aside or _A_SHAPE.search(before[-20:]):
        return None
    if match["strings"] and not all(item.lstrip("-").isdecimal() for item in items_of(body[:200])):
        return ListKind.PIECES
    is_a_date = body[:1] == "0" and body[1:2].isdigit()  # [02 Jan 2025]
    if is_a_date or (body.strip() and not looks_like_numbers(body)):
        return None
    return ListKind.TUPLE if match["round"] else ListKind.NUMBERS


def _in_lines(text: str) -> Iterator[Listed]:
    for run in _runs(_lines(text)):
        first, body = run[0], "\n".join(line.rest for line in run)
        label = _last_key(first.prefix[-_LABEL_REACH:].rpartition(_BLANK)[2])
        is_stray = _is_short(body) and "[" not in label  # whereas `ids[1]: 7` is a row
        yield Listed(label, first.end - len(first.rest), run[-1].end, body, is_stray=is_stray)


def _lines(text: str) -> Iterator[_Line]:
    """Without blank lines, titles and code fences."""
    end = -1
    for line in _plain_signs(text.replace("\ufeff", " ")).split("\n"):
        end += len(line) + 1
        if not _NOT_A_LINE.match(line.strip()):
            prefix = _BEFORE_NUMBERS.match(line, 0, _LABEL_REACH)
            cut = max(prefix.end() if prefix else 0, line.rfind(_BLANK) + 1)
            yield _Line(line[:cut], line[cut:], end)


def _runs(lines: Iterator[_Line]) -> Iterator[list[_Line]]:
    """Each line of numbers, with the unlabelled ones that follow it."""
    run: list[_Line] = []
    for line in lines:
        # One word among the numbers, as a spreadsheet's #N/A, is a fault in the list and not its end.
        if run and not line.prefix and (len(line.rest[:_LABEL_REACH].split()) == 1 or looks_like_numbers(line.rest)):
            run.append(line)
            continue
        if run:
            yield run
        run = [line] if looks_like_numbers(line.rest) else []
    if run:
        yield run


def _named(lists: list[Listed]) -> list[Listed]:
    totals, seen = Counter(listed.label for listed in lists), Counter[str]()
    named = []
    for listed in lists:
        label, row = listed.label, seen[listed.label]
        seen[label] += 1
        if not label:
            name = f"list {row + 1}"
        elif totals[label] > 1:
            name = f"{label}[{row}]"
        else:
            name = label
        named.append(replace(listed, name=name))
    return named
