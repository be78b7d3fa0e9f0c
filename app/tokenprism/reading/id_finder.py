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

from tokenprism.reading.id_numbers import items_of, looks_like_numbers

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_BRACKETED = re.compile(
    rf"(?P<strings>\[\s*+(?:{_STRING}\s*+,?\s*+)++\]?)|\[(?P<square>[^\[\]]*+)\]|[({{](?P<round>[^()\[\]{{}}]*+)[)}}]"
)
_SCALAR = re.compile(r"\b(?:(?:np|numpy)\.u?int\d*+|tensor)\((-?\d++)(?:, *+\w++=[^()\[\]]*+)?\)")
_ARROW_LINE = re.compile(r"(?m)^[ \t]*+(\d++) -> ['\"].*+")  # llama.cpp's 9906 -> 'Hello'
_KEY = re.compile(r"""((?:[^\W\d]\w*+ ){0,2}[^\W\d]\w*+(?:\[\d++\])?)\\?["']?\s*+[:=]""")
_WRAPPERS = ("numpy", "dtype", "device", "Tensor", "data")  # keys inside a printed tensor, which label nothing
_A_SHAPE = re.compile(r"(?i)(?:shape|size)\W*\Z")
_NEXT_ROW = re.compile(r"(?:[\s,\[\]().]|tensor|array)*+")
_AFTER_A_ROW = re.compile(r"(?m)[ \t]*+(?:[,\])+]|$)")  # whereas words follow a log's [1234]
_BEFORE_NUMBERS = re.compile(r".*(?::(?!\S)|=|(?<!\d)\] |:\d++\] )")
_NOT_A_LINE = re.compile(r"```|#+ |\Z")
_LABEL_REACH = 200
_BLANK = "\0"


@dataclass(frozen=True)
class Listed:
    label: str  # empty if it has none
    start: int
    end: int
    body: str
    has_strings: bool = False  # as a tokenizer prints its pieces
    may_be_a_row: bool = False  # of a batch, however short it is
    name: str = ""  # which no other list in the paste has

    @property
    def is_lone_number(self) -> bool:
        """As in `[1234]` before a log line, or `count: 3`."""
        return not self.has_strings and len(self.body) < 40 and len(items_of(self.body)) < 2


def tidy(text: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return _SCALAR.sub(r"\1", text) if "(" in text else text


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


def _in_brackets(text: str) -> Iterator[Listed]:
    label, after = "", 0
    for match in _BRACKETED.finditer(text):
        body, start = _plain_signs(match[0][1:-1]), match.start()
        before = text[max(after, start - _LABEL_REACH) : start]
        is_short = len(body) < 40 and len(items_of(body)) < 2
        is_index = before[-1:].isalnum() and is_short
        is_an_aside = match["round"] and is_short and not body.endswith(",")  # (3), but not the tuple (3,)
        is_date = not looks_like_numbers(body) or (body[:1] == "0" and body[1:2].isdigit())
        has_strings = bool(match["strings"]) and not all(item.lstrip("-").isdecimal() for item in items_of(body[:200]))
        if is_index or is_an_aside or (is_date and not has_strings and body.strip()):
            continue
        if _A_SHAPE.search(before[-20:]) or (match["round"] == "" and not has_strings):
            continue
        may_be_a_row = bool(_AFTER_A_ROW.match(text, match.end()))
        begins_a_log_line = is_short and not may_be_a_row and before.endswith("\n")
        if begins_a_log_line or not (after and _NEXT_ROW.fullmatch(text, after, start)):
            keys = [key for key in _KEY.findall(before.rpartition("\n\n")[2]) if key not in (*_WRAPPERS, "shape")]
            label = keys[-1] if keys else ""
        is_unclosed = not match[0].endswith(("]", ")", "}"))
        body, after = match[0] if has_strings or is_unclosed else body, match.end()
        yield Listed(label, start, after, body, has_strings, may_be_a_row)


def _in_lines(text: str) -> Iterator[Listed]:
    """A list is the numbers after a line's label, with the unlabelled lines that follow."""
    lines: list[str] = []
    label, start, end, at = "", 0, 0, 0
    for line in _plain_signs(text.replace("\ufeff", " ")).split("\n"):
        line_start, at = at, at + len(line) + 1
        if _NOT_A_LINE.match(line.strip()):
            continue
        prefix = _BEFORE_NUMBERS.match(line, 0, _LABEL_REACH)
        skipped = max(prefix.end() if prefix else 0, line.rfind(_BLANK) + 1)
        numbers = line[skipped:]
        is_list = looks_like_numbers(numbers.replace("[", " ").replace("]", " "))
        # One word among the numbers, as a spreadsheet's #N/A, is a fault in the list and not its end.
        goes_on = bool(lines) and not skipped and (is_list or len(numbers[:_LABEL_REACH].split()) == 1)
        if lines and not goes_on:
            yield Listed(label, start, end, "\n".join(lines), may_be_a_row="[" in label)
            lines = []
        if is_list and not goes_on:
            keys = _KEY.findall(line[max(skipped - _LABEL_REACH, 0) : skipped].rpartition(_BLANK)[2])
            label, start = keys[-1] if keys else "", line_start + skipped
        if is_list or goes_on:
            lines.append(numbers)
            end = at - 1
    if lines:
        yield Listed(label, start, end, "\n".join(lines), may_be_a_row="[" in label)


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
