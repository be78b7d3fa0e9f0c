"""The start of a comparison, for a notebook or print(), where all of a long text would be too much."""

from dataclasses import dataclass

from tokenprism.phrases import counted
from tokenprism.render.rows import Row, rows_from
from tokenprism.render.view import ComparisonView

_MOST_TOKENS = 1_500  # over all columns
_MOST_ROWS = 40


@dataclass(frozen=True)
class Preview:
    rows: list[Row]
    left_out: str | None  # a sentence on the rest, if there is any


def preview(view: ComparisonView) -> Preview:
    comparison = view.comparison
    rows: list[Row] = []
    token_count = 0
    for row in rows_from(comparison, 0):
        if token_count >= _MOST_TOKENS or len(rows) >= _MOST_ROWS:
            rest = [
                f"{counted(len(column.tokens) - cell.tokens.start, 'token')} of {column.title}"
                for column, cell in zip(comparison.columns, row.cells, strict=True)
            ]
            where = comparison.place_name(row.start)
            sentence = f"This is the start. The counts cover everything. Not drawn, from {where}: {', '.join(rest)}."
            return Preview(view.visible(rows), sentence)
        rows.append(row)
        token_count += row.token_count
    return Preview(view.visible(rows), None)
