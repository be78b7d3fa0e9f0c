"""Files' token counts as a table, and as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping

from tokenprism.phrases import clip
from tokenprism.render.numbers import money
from tokenprism.render.spreadsheet import as_text_cell


def count_table(files: Mapping[str, list[int]], totals: Mapping[str, int], price: float | None = None) -> Iterator[str]:
    """The paths come last, so that a long one pushes nothing aside. The share is of the first tokenizer's total."""
    first_total = max(next(iter(totals.values())), 1)
    rows = [[*(clip(name, 64) for name in totals), "share", "file"]]
    rows += (
        [*(f"{count:,}" for count in counts), f"{counts[0] / first_total:.1%}", clip(path, 4096)]
        for path, counts in files.items()
    )
    rows.append([*(f"{total:,}" for total in totals.values()), "", "total"])
    if price is not None:
        rows.append([*(f"${money(total * price / 1e6)}" for total in totals.values()), "", f"at ${price:g} a million"])
    widths = [max(len(row[i]) for row in rows) for i in range(len(totals) + 1)]
    for *cells, last in rows:
        yield "  ".join([*(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)), last])


def count_csv(files: Mapping[str, list[int]], names: list[str]) -> str:
    """With no total, so that a column can be summed."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(["path", *map(as_text_cell, names)])
    writer.writerows([as_text_cell(clip(path, 4096)), *counts] for path, counts in files.items())
    return buffer.getvalue()
