"""The Jinja environment of the pages, the HTML export and notebook cells."""

import re
import zlib
from base64 import b64encode
from collections.abc import Iterable, Sequence

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from tokenprism import limits
from tokenprism.core.vocabulary import Kind, Vocabulary, spaced_hex
from tokenprism.paths import ASSETS
from tokenprism.phrases import counted
from tokenprism.render.excerpts import of_parting
from tokenprism.render.html import Extras, bytes_html, ids_html, segments_html
from tokenprism.render.numbers import money, percent_lost, percent_more, visible_percent
from tokenprism.render.rows import Row
from tokenprism.render.segments import Segment
from tokenprism.render.view import ComparisonView


def _prose(message: str) -> Markup:
    """A message, with what it quotes in `backticks` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<kbd>\1</kbd>", str(escape(message))))


def _glyphs(data: str | bytes, most: int = 200) -> Markup:
    return Markup(bytes_html(data.encode() if isinstance(data, str) else data, most))


def _tokens(ids: Sequence[int], vocabulary: Vocabulary, focus: int | None = None) -> Markup:
    return Markup(ids_html(vocabulary, ids, focus))


def _with_ids(segments: Iterable[Segment]) -> Markup:
    return Markup(segments_html(segments, Extras(ids=True, tips=True)))


def _packed(html: str) -> str:
    return b64encode(zlib.compress(html.encode(), 3)).decode()


def cells_html(view: ComparisonView, number: int, rows: list[Row], tips: bool = False, is_live: bool = True) -> Markup:
    """One column's cells, each with its count."""
    column = view.comparison.columns[number]
    if not column.tokenizer or not rows:
        return Markup("<div></div>" * len(rows))
    cells = [row.cells[number] for row in rows]
    extras = Extras(view.look.ids, tips, tab_stop=cells[0].tokens.start if is_live else None)
    return Markup(
        "".join(
            f'<div data-first="{cell.tokens.start}">'
            f"<p>{segments_html(segments, extras)}</p><small>{column.count_in(cell.tokens)}</small></div>"
            for cell, segments in zip(cells, view.segments(number, rows), strict=True)
        )
    )


templates = Environment(
    loader=FileSystemLoader(ASSETS / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "number": "{:,}".format,
    "percent": "{:.1%}".format,
    "visible_percent": visible_percent,
    "percent_lost": percent_lost,
    "percent_more": percent_more,
    "counted": counted,
    "money": money,
    "hex": spaced_hex,
    "glyphs": _glyphs,
    "prose": _prose,
    "tokens": _tokens,
    "packed": _packed,
    "with_ids": _with_ids,
}
templates.globals |= {"limits": limits, "Kind": Kind, "cells": cells_html, "excerpts_of_parting": of_parting}
