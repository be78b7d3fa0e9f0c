"""A report's summary as plain text."""

from collections.abc import Callable, Iterator

from rich.cells import cell_len

from tokenprism.analysis.report.figures import Cell, ColumnFigures, ReportFigures
from tokenprism.phrases import clip, counted
from tokenprism.render.numbers import money, percent_lost
from tokenprism.render.report.words import by_reason, concerns, place_name

_MOST_GROUPS, _MOST_PLACES, _MOST_REASONS = 30, 6, 5


def report_lines(figures: ReportFigures) -> Iterator[str]:
    findings = figures.findings
    rows, files = counted(figures.summary.rows, "row"), counted(len(findings.files), "file")
    yield f"{rows} in {files}, read as {findings.read_as}."
    yield from findings.notes
    heads = [clip(column.name, 64) for column in figures.columns]
    lines = [[label, *(cell(c) if c.rows else "" for c in figures.columns)] for label, cell in _figures(findings.limit)]
    yield from ["", *_table([["", *heads], *(line for line in lines if any(line[1:]))])]
    if len(figures.group_names) > 1:
        names = figures.largest_groups(_MOST_GROUPS)
        yield from ["", f"Tokens, and times those of {clip(figures.baseline_title, 200)}:"]
        yield from _table(
            [["", *heads], *([clip(figures.short(name), 60), *map(_cell, figures.cells(name))] for name in names)]
        )
        if unlisted := len(figures.group_names) - len(names):
            yield f"and {unlisted:,} smaller ones"
    for column in figures.columns:
        yield from (line for note in column.notes for line in ("", f"{clip(column.title, 64)}: {note}"))
    for concern in concerns(figures):
        where = f" in {', '.join(clip(title, 64) for title in concern.titles)}" if concern.titles else ""
        yield from ["", f"{counted(concern.listing.count, 'row')} {concern.label}{where}. {concern.meaning}"]
        for reason, places in list(by_reason(concern.listing).items())[:_MOST_REASONS]:
            named = ", ".join(place_name(figures, place) for place in places[:_MOST_PLACES])
            line = f"  at {named}{', …' if len(places) > _MOST_PLACES else ''}"
            yield f"{line}: {clip(reason, 400)}" if reason else line


def _figures(limit: int | None) -> Iterator[tuple[str, Callable[[ColumnFigures], str]]]:
    """Each line's label, and how to write it for a column. A line that is empty throughout is left out."""
    yield "tokens", lambda c: f"{'about ' if c.tally.is_estimate else ''}{c.tokens:,}"
    yield "trained on", lambda c: "" if c.trained is None else f"{c.trained:,} ({c.share_trained:.0%})"
    yield "for each word", lambda c: f"{c.per_word:.2f}" if c.per_word else ""
    yield "for each byte", lambda c: f"{c.per_byte:.3f}" if c.per_byte else ""
    yield "text lost", lambda c: percent_lost(c.share_lost) if c.lost else ""
    yield "vocabulary used", lambda c: f"{c.share_used:.1%}"
    yield "cost", lambda c: "" if (cost := c.cost_of(c.tokens)) is None else f"${money(cost)}"
    yield "median row", lambda c: f"{c.percentiles[50]:,}"
    yield "90% are within", lambda c: f"{c.percentiles[90]:,}"
    yield "99% are within", lambda c: f"{c.percentiles[99]:,}"
    yield "longest row", lambda c: f"{c.longest:,}"
    yield "tokens past the limit", lambda c: f"{c.cut:,} ({c.share_cut:.1%})" if limit else ""


def _cell(cell: Cell) -> str:
    group = cell.group
    remarks = [
        f"{cell.times:.1f}x" if cell.times else "",
        f"{percent_lost(group.share_lost)} lost" if group.lost else "",
    ]
    remark = ", ".join(filter(None, [*remarks, f"{group.refused:,} refused" if group.refused else ""]))
    return f"{group.tokens:,}" + (f" ({remark})" if remark else "")


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "   ".join([label + " " * (widths[0] - cell_len(label)), *padded]).rstrip()
