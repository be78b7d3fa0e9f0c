"""Lay out boxes in a terminal's lines and columns, in colour or without."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, Self

from rich.cells import cell_len, chop_cells
from rich.color import ColorSystem
from rich.style import Style

from tokenprism.analysis.figures import Figures
from tokenprism.phrases import clip, counted
from tokenprism.render.boxes import (
    DIM,
    Box,
    box_of,
    padded,
)
from tokenprism.render.numbers import percent_lost
from tokenprism.render.rows import Row
from tokenprism.render.segments import Segment
from tokenprism.render.view import ComparisonView, Look

_BOLD = Style(bold=True)
_EDGE = "│"  # between tokens, where there is no colour to tell them apart
_GAP = "   "  # between columns
_LEAST_COLUMN_WIDTH = 24


@dataclass(frozen=True)
class Screen:
    width: int = 100
    has_colour: bool = False

    @classmethod
    def of_standard_output(cls) -> Self:
        # A notebook's output is no terminal, but shows colours.
        shows_colour = hasattr(sys.stdout, "pub_thread") or (sys.stdout is not None and sys.stdout.isatty())
        is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(shutil.get_terminal_size((cls.width, 0)).columns, shows_colour and is_wanted)

    def paint(self, text: str, style: Style) -> str:
        return style.render(text, color_system=ColorSystem.EIGHT_BIT if self.has_colour else None)


class _Line(NamedTuple):
    text: str
    width: int  # which the codes of its colours add nothing to
    is_above: bool = False  # it holds the characters that the hex below it makes


_BLANK = _Line("", 0)


def terminal_lines(view: ComparisonView, blocks: Iterable[list[Row]], screen: Screen) -> Iterator[str]:
    """The heads and then the rows. Columns that don't fit side by side are drawn one below another."""
    comparison, numbers = view.comparison, range(len(view.comparison.columns))
    gutter = len(f"{comparison.section_count} assistant") if comparison.chat else len(str(comparison.section_count))
    at_once = max((screen.width - gutter) // (_LEAST_COLUMN_WIDTH + len(_GAP)), 1)
    groups = [numbers[first : first + at_once] for first in range(0, len(numbers), at_once)]
    width = max((screen.width - gutter) // len(groups[0]) - len(_GAP), 8)

    def across(label: str, cells: list[list[_Line]]) -> Iterator[str]:
        label_line = 1 if any(lines[0].is_above for lines in cells) else 0
        level = [lines if lines[0].is_above else [_BLANK] * label_line + lines for lines in cells]
        for i, lines in enumerate(zip_longest(*level, fillvalue=_BLANK)):
            start = screen.paint(label[:gutter].rjust(gutter), DIM) if label and i == label_line else " " * gutter
            yield (start + "".join(_GAP + line.text + " " * (width - line.width) for line in lines)).rstrip(" ")

    blocks = blocks if len(groups) == 1 else list(blocks)
    for group in groups:
        if group is not groups[0]:
            yield ""
        yield from across("", [_head(view.figures[number], width, screen) for number in group])
        for rows in blocks:
            columns = [view.segments(number, rows) for number in group]
            for row, *cells in zip(rows, *columns, strict=True):
                label = "⋯" if row.part else comparison.label(row.section)
                yield from across(label, [_cell(segments, view.look, width, screen) or [_BLANK] for segments in cells])


def _head(figures: Figures, width: int, screen: Screen) -> list[_Line]:
    column = figures.column
    count = counted(figures.count, "token")
    if column.prompt and column.prompt.estimate:
        count += ", an estimate"
    if figures.lost:
        count += f", {percent_lost(figures.share_lost)} of the text lost"
    lines = chop_cells(f"{clip(column.title, 100)}: {count}", width)
    return [_Line(screen.paint(line, _BOLD), cell_len(line)) for line in lines]


def segment_lines(segments: Iterable[Segment], look: Look, width: int, screen: Screen) -> list[str]:
    return [line.text for line in _cell(segments, look, width, screen)]


def _cell(segments: Iterable[Segment], look: Look, width: int, screen: Screen) -> list[_Line]:
    edge = _EDGE
    if screen.has_colour:
        edge = " " if look.ids else ""  # or one ID would run into the next
    boxes = (box_of(segment, look) for segment in segments)
    lines = []
    for line in _wrapped(boxes, width, len(edge)):
        used = sum(box.width for box in line) + len(edge) * (len(line) - 1)
        blank_edge = " " * len(edge)
        if any(box.above for box in line):
            lines.append(_Line(blank_edge.join(padded(box.above, box.width) for box in line), used, is_above=True))
        lines.append(_Line(edge.join(screen.paint(padded(box.text, box.width), box.style) for box in line), used))
        if any(box.below for box in line):
            below = blank_edge.join(padded(box.below, box.width) for box in line)
            lines.append(_Line(screen.paint(below, DIM), used))
    return lines


def _wrapped(boxes: Iterable[Box], width: int, edge_width: int) -> Iterator[list[Box]]:
    line: list[Box] = []
    used = 0
    for box in boxes:
        if line and used + box.width > width:
            yield line
            line, used = [], 0
        if box.width > width:  # it takes lines of its own, and the last of them goes on as any other
            *full, rest = chop_cells(box.text, width)
            yield from ([Box(text, box.style)] for text in full)
            box = Box(rest, box.style, chop_cells(box.above or " ", width)[0].strip(), box.below, box.ends_line)
        line.append(box)
        used += box.width + edge_width
        if box.ends_line:
            yield line
            line, used = [], 0
    if line:
        yield line
