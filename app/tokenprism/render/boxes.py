"""One segment as a terminal shows it. No control character of the text gets through."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.style import Style

from tokenprism.core.vocabulary import Kind
from tokenprism.render.glyphs import Glyph, Shape, glyphs, whole
from tokenprism.render.segments import COLOURS, Dropped, Edit, Limit, Part, Segment, TokenSegment
from tokenprism.render.view import Look

# Dark text on light fills, which reads the same in a light terminal and a dark one.
_FILLS = [Style.parse(f"color(16) on color({fill})") for fill in (153, 223, 158, 218, 189, 193)]
_SPECIAL = Style.parse("color(231) on color(238)")
_LOST = Style.parse("color(124) on color(224)")
_QUIET = Style.parse("color(16) on color(253)")
DIM = Style(dim=True)


@dataclass(frozen=True)
class Box:
    """A segment's text, with the character that it is part of above it and its ID below."""

    text: str
    style: Style
    above: str = ""
    below: str = ""
    ends_line: bool = False

    @property
    def width(self) -> int:
        return max(cell_len(self.text), cell_len(self.above), len(self.below), 1)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def box_of(segment: Segment, look: Look) -> Box:
    marks = look.whitespace
    if isinstance(segment, Limit):
        return Box(f"[{segment.label}]", _LOST)
    if isinstance(segment, Dropped):
        return Box(_dropped(segment, marks), DIM if segment.is_restored else _LOST)
    text, above = "##" if segment.continues else "", ""
    for part in segment.parts or [Part(segment.data)]:
        if isinstance(part, Part) and part.split and part.split.grapheme:
            above = padded(above, cell_len(text)) + _text(whole(part.split.grapheme), marks)
        text += _dropped(part, marks) if isinstance(part, Dropped) else _part(part, marks)
    if segment.kind is Kind.UNKNOWN:
        text = f"[unknown: {_text(glyphs(segment.data, 200), marks)}]"
    below = str(segment.id) if look.ids and segment.id is not None else ""
    return Box(segment.label or text, _style(segment), above, below, segment.ends_line)


def _style(token: TokenSegment) -> Style:
    if token.kind in (Kind.UNKNOWN, Kind.UNASSIGNED):
        return _LOST
    if token.kind in (Kind.SPECIAL, Kind.BOS, Kind.EOS):
        return _SPECIAL
    is_background = token.is_template if token.is_trained is None else not token.is_trained
    return _QUIET if is_background or token.is_shared or token.is_over_limit else _FILLS[token.index % COLOURS]


def _part(part: Part, marks: bool) -> str:
    """Changes are written as in `git diff --word-diff`."""
    text = _text(glyphs(part.data), marks)
    if part.edit is Edit.INSERTED:
        return f"{{+{text}+}}"
    return f"[-{_text(glyphs(part.replaces, 40), marks)}-]{{+{text}+}}" if part.edit else text


def _dropped(dropped: Dropped, marks: bool) -> str:
    text = _text(glyphs(dropped.data, 120), marks)
    return text if dropped.is_restored else f"[-{text}-]"


def _text(found: list[Glyph], marks: bool) -> str:
    return "".join(_glyph(glyph, marks) for glyph in found)


def _glyph(glyph: Glyph, marks: bool) -> str:
    match glyph.shape:
        case Shape.SPACES:
            return glyph.text.replace(" ", "·") if marks else glyph.text
        case Shape.TAB:
            return "→" if marks else " "
        case Shape.LINE_END:
            return "↵" if marks else " "
        case Shape.HEX | Shape.LABEL:
            return f"⟨{glyph.text}⟩"
    return glyph.text
