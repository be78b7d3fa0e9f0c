"""Segments as HTML. Written by hand, not in Jinja, because it runs for each token at each keystroke."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape

from tokenprism.core.vocabulary import Kind, Vocabulary, spaced_hex
from tokenprism.render.glyphs import Glyph, Shape, glyphs, whole
from tokenprism.render.segments import COLOURS, Direction, Dropped, Edit, Limit, Part, Segment, TokenSegment

_LONG = 15  # bytes that may not fit a narrow column
_CACHED_BYTES = 32
_KIND_CLASS = {Kind.SPECIAL: " special", Kind.BOS: " special", Kind.EOS: " special", Kind.UNKNOWN: " unknown"}
_KIND_CLASS |= {Kind.FRAMING: " framing", Kind.UNASSIGNED: " absent"}
_DIRECTION_MARK = {Direction.LEFT_TO_RIGHT: "&lrm;", Direction.RIGHT_TO_LEFT: "&rlm;"}
_GLYPH = {
    Shape.TEXT: "{}",
    Shape.SPACES: "<i>{}</i>",
    Shape.TAB: '<i class="tab">{}</i>',
    Shape.LINE_END: '<i class="lf">{}</i>',
    Shape.HEX: "<code>{}</code>",
    Shape.LABEL: "<abbr>{}</abbr>",
}


@dataclass(frozen=True)
class Extras:
    """What each token carries beside its text."""

    ids: bool = False  # written under it
    tips: bool = False  # its ID, bytes and span on hover, where there is no inspector
    tab_stop: int | None = None  # the one token that Tab stops at; the arrow keys reach the rest. None in a file.


def segments_html(segments: Iterable[Segment], extras: Extras) -> str:
    html: list[str] = []
    for segment in segments:
        if isinstance(segment, TokenSegment):
            html += _token(segment, extras), "<br>" if segment.ends_line else "<wbr>"
        elif isinstance(segment, Limit):
            html.append(f'<em class="limit">{segment.label}</em>')
        else:
            html.append(_dropped(segment))
    return "".join(html)


def ids_html(vocabulary: Vocabulary, ids: Sequence[int], focus: int | None = None) -> str:
    """A few tokens on their own, outside any column."""
    html = []
    for i, token_id in enumerate(ids):
        classes = f"token c{i % COLOURS}{_KIND_CLASS.get(Kind(vocabulary.kinds[token_id]), '')}"
        if i == focus:
            classes += " chosen"
        if vocabulary.continues[token_id]:
            classes += " continues"
        html.append(f'<span class="{classes}">{bytes_html(vocabulary.tokens[token_id])}</span>')
    return "<wbr>".join(html)


def bytes_html(data: bytes, most: int = 1000) -> str:
    return _short_bytes_html(data) if len(data) <= min(most, _CACHED_BYTES) else _glyphs(glyphs(data, most))


@lru_cache(20_000)
def _short_bytes_html(data: bytes) -> str:
    return _glyphs(glyphs(data))


def _glyphs(found: list[Glyph]) -> str:
    return "".join(
        f'<abbr title="{meaning}">{text}</abbr>' if meaning else _GLYPH[shape].format(escape(text))
        for shape, text, meaning in found
    )


def _token(token: TokenSegment, extras: Extras) -> str:
    inner, classes, mark = _inside(token), _classes(token), ""
    if not token.parts:
        inner = _with_joiners(token, inner)
    # A token that is drawn as a box has no direction of its own, so a mark on each side gives it one.
    if token.direction and (extras.ids or token.parts or _is_long(token)):
        mark = _DIRECTION_MARK.get(token.direction, "")
        if token.direction is Direction.RIGHT_TO_LEFT:
            classes += " rtl"
    shown_id = "" if token.id is None else token.id
    if extras.ids:
        inner = f"<bdi>{inner}</bdi><small>{shown_id}</small>"
    if extras.tips:
        return f'{mark}<span class="{classes}" data-id="{shown_id}" title="{_tip(token)}">{inner}</span>{mark}'
    if extras.tab_stop is None:
        return f'{mark}<span class="{classes}" data-id="{shown_id}">{inner}</span>{mark}'
    start, end = token.positions
    tab = 0 if token.index == extras.tab_stop else -1
    attributes = f'class="{classes}" data-id="{shown_id}" data-s="{start}" data-e="{end}" tabindex="{tab}"'
    return f"{mark}<span {attributes}>{inner}</span>{mark}"


def _is_long(token: TokenSegment) -> bool:
    return len(token.data) > _LONG and token.kind <= Kind.SPECIAL


def _classes(token: TokenSegment) -> str:
    classes = f"c{token.index % COLOURS}{_KIND_CLASS.get(token.kind, '')}"
    if token.continues:
        classes += " continues"
    if _is_long(token) and token.direction is not Direction.RIGHT_TO_LEFT:
        classes += " long"
    if token.is_trained is not None:
        classes += " trained" if token.is_trained else " untrained"
    elif token.is_template:
        classes += " template"
    if token.is_shared:
        classes += " same"
    if token.is_flagged:
        classes += " flagged"
    if token.is_over_limit:
        classes += " over"
    return classes


def _inside(token: TokenSegment) -> str:
    if token.parts:
        return "".join(_dropped(part) if isinstance(part, Dropped) else _part(part) for part in token.parts)
    if token.kind is Kind.UNKNOWN:
        return f"<s>{bytes_html(token.data, 200)}</s><abbr>unknown</abbr>"
    return token.label or bytes_html(token.data)


def _part(part: Part) -> str:
    html = bytes_html(part.data)
    match part.edit:
        case Edit.INSERTED:
            html = f'<ins title="Inserted by the tokenizer">{html}</ins>'
        case Edit.MADE_A_SPACE:
            html = f'<del title="Replaced by a space">{bytes_html(part.replaces, 40)}</del><mark>{html}</mark>'
        case Edit.REPLACED:
            old = part.replaces[:40].decode(errors="ignore")
            shown = " ".join(char if char.isprintable() else f"U+{ord(char):04X}" for char in old)
            html = f'<mark title="Replaces {escape(shown)}">{html}</mark>'
    if not (split := part.split):
        return html
    classes = "part" + (" first" if split.is_first else "") + (" last" if split.is_last else "")
    above = f"<sup>{_glyphs(whole(split.grapheme))}</sup>" if split.grapheme else ""
    return f'<b class="{classes}">{above}{html}</b>'


def _dropped(dropped: Dropped) -> str:
    html = bytes_html(dropped.data, 120)
    return f'<del class="restored">{html}</del>' if dropped.is_restored else f'<del title="Dropped">{html}</del>'


def _with_joiners(token: TokenSegment, html: str) -> str:
    """So that it keeps the letter forms that its neighbours give it. No browser joins boxes, nor Firefox at a <wbr>."""
    return ("&zwj;" if token.joins_previous else "") + html + ("&zwj;" if token.joins_next else "")


def _tip(token: TokenSegment) -> str:
    lines = ["No published ID" if token.id is None else f"ID {token.id}"]
    if token.data:
        what = "Lost bytes" if token.kind is Kind.UNKNOWN else "Bytes"
        lines.append(f"{what} {spaced_hex(token.data[:32])}" + (" …" if len(token.data) > 32 else ""))
    return "&#10;".join([*lines, "Span {:,}–{:,}".format(*token.span)])
