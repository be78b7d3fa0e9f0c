"""CSV and TSV as people save them, and Parquet."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import IO, Any, NamedTuple, TextIO

from tokenprism.errors import extra, library_errors
from tokenprism.limits import ROW_BYTES
from tokenprism.phrases import counted
from tokenprism.reading.datasets.choosing import KNOWN_FIELDS
from tokenprism.reading.datasets.records import Bad, BrokenFileError, Place, Record, stray_byte

_LINES_STUDIED, _LAST_HEADER_ROW = 200, 10
_LONGEST_NAME = 40


def _own_csv() -> Any:
    """Python's parser takes no cell over 128 KB, and that is set for a whole module. So we have a copy of our own."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    module.field_size_limit(ROW_BYTES)
    return module


_csv = _own_csv()


class _Cells(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None


class _Fit(NamedTuple):
    """How well a delimiter suits a file. Of two, the greater is the better, so the first figure counts most."""

    has_known_field: bool
    has_columns: bool
    share_of_rows: float  # that have as many cells as the header


class _Layout(NamedTuple):
    delimiter: str
    names: list[str]
    header_line: int  # 0 if there is no header
    is_spaced: bool  # a space follows each delimiter, and is no part of the next cell


def table_records(text: TextIO, file: str, usual_delimiter: str) -> Iterator[Record]:
    lines = iter(lambda: text.readline(ROW_BYTES), "")
    head = list(islice(lines, _LINES_STUDIED))
    tried = (_layout(head, delimiter) for delimiter in dict.fromkeys(usual_delimiter + ",;\t|"))
    _, (delimiter, names, header_line, is_spaced) = max(tried, key=lambda pair: pair[0])
    for line, cells, fault in _rows(chain(head, lines), delimiter, is_spaced):
        if line > header_line:
            if not fault and (len(cells) < len(names) or any(cells[len(names) :])):
                fault = f"It has {counted(len(cells), 'cell')}, and the header has {len(names):,}."
            if not fault and cells[: len(names)] == names:
                fault = "It repeats the header."
            joined = "".join(cells)
            value = Bad(fault) if fault else stray_byte(joined) or dict(zip(names, cells, strict=False))
            yield Record(Place(file, line), value, len(joined) + len(cells))


def _layout(head: list[str], delimiter: str) -> tuple[_Fit, _Layout]:
    """The header that this delimiter gives, and how well it fits the rows below."""
    rows = [row for row in _rows(head, delimiter, False) if not row.fault and not row.cells[0].startswith("sep=")]
    [(width, _)] = Counter(len(row.cells) for row in reversed(rows)).most_common(1) or [(0, 0)]
    first = rows[:_LAST_HEADER_ROW]
    named = [row for row in first if not KNOWN_FIELDS.isdisjoint(cell.strip(' "').lower() for cell in row.cells)]
    # A spreadsheet pads a title with empty cells, and pandas leaves only the first name out.
    full = [row for row in first if len(row.cells) == width and any(row.cells[1:] or row.cells)]
    if not (header := next(iter(full[:1] if full and full[0] in named else named or full), None)):
        return _Fit(False, False, 0), _Layout(delimiter, [], 0, False)
    names, below = [cell.strip(' "') for cell in header.cells], [row for row in rows if row.line > header.line]
    while not names[-1] and len(names) > 1:
        names.pop()
    fit = sum(len(names) <= len(row.cells) <= len(header.cells) for row in below) / len(below) if below else 1
    recurs = any(name and name == cell for row in below for name, cell in zip(names, row.cells, strict=False))
    is_header = bool(named) or not (recurs or any(map(_is_a_value, names)))
    first_use = {name: i for i, name in reversed(list(enumerate(names)))}
    names = [name if is_header and name and first_use[name] == i else f"column {i + 1}" for i, name in enumerate(names)]
    is_spaced = is_header and len(names) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    layout = _Layout(delimiter, names, header.line if is_header else 0, is_spaced)
    return _Fit(bool(named), len(names) > 1 and fit > 0.5, fit), layout


def _is_a_value(cell: str) -> bool:
    return len(cell) > _LONGEST_NAME or cell.isdecimal() or cell.endswith((".", "!", "?")) or cell.count(" ") > 2


def _rows(lines: Iterable[str], delimiter: str, is_spaced: bool) -> Iterator[_Cells]:
    """A quote that isn't closed would swallow the rows after it, so after one the reading starts again a line on."""
    source, again, taken, line = iter(lines), deque[str](), list[str](), 1

    def take() -> str:
        taken.append(again.popleft() if again else next(source))
        return taken[-1]

    while True:
        try:
            for cells in _csv.reader(iter(take, None), delimiter=delimiter, skipinitialspace=is_spaced, strict=True):
                if delimiter == "\t" and _are_rows_by_themselves(taken, len(cells)):
                    raise _csv.Error  # so the quotes that joined them are only text
                if any(cell.strip() for cell in cells):
                    yield _Cells(line, cells)
                line += len(taken)
                taken.clear()
            return
        except _csv.Error:
            if delimiter == "\t":  # where most writers quote nothing, so that a quote is only text
                yield _Cells(line, taken[0].rstrip("\r\n").split("\t"))
            else:
                yield _Cells(line, [], "A quote in it is not closed, or is followed by other text.")
            again.extendleft(reversed(taken[1:]))
            line += 1
            taken.clear()


def _are_rows_by_themselves(lines: list[str], width: int) -> bool:
    return len(lines) > 1 and width > 1 and all(line.count("\t") + 1 == width for line in lines)


def parquet_records(stream: IO[bytes], file: str, wanted: Collection[str] | None) -> Iterator[Record]:
    """`wanted` names the columns to read, in lower case. The others may hold pictures."""
    with extra("parquet", "Reading Parquet"):
        from pyarrow import parquet
    number = 0
    with library_errors("It can't be read as Parquet", BrokenFileError):
        table = parquet.ParquetFile(stream)
        columns = [name for name in table.schema_arrow.names if wanted is None or name.lower() in wanted]
        for batch in table.iter_batches(200, columns=columns):
            for row in batch.to_pylist():
                number += 1
                yield Record(Place(file, number), row, batch.nbytes // len(batch))
