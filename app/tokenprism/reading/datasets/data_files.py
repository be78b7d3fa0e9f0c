"""One file of a data set, of whichever format, cut into shards."""

from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import IO, NamedTuple

from tokenprism.limits import MB, ROW_BYTES
from tokenprism.reading.datasets.json_files import SpreadJson, is_json_lines, records_of_lines
from tokenprism.reading.datasets.records import TOO_LONG, Bad, BrokenFileError, Place, Record, as_text, unpacked
from tokenprism.reading.datasets.shapes import Kind, Shape
from tokenprism.reading.datasets.shards import Lines, Reading, Records, Shard
from tokenprism.reading.datasets.tables import parquet_records, table_records
from tokenprism.reading.sources import Source, of_bytes

_JSON = ("jsonl", "ndjson", "json")
_DELIMITERS = {"csv": ",", "tsv": "\t", "tab": "\t"}
_RECORDS_STUDIED = 200
_RECORD_OVERHEAD = 50  # bytes, so that a shard of empty records has an end too


@dataclass(frozen=True)
class SizedShard:
    """A shard, with how much of the files it takes up, and how much it is unpacked."""

    shard: Shard
    packed: int
    size: int


class _Cut(NamedTuple):
    shard: Shard
    size: int
    next_line: int


def _extension(source: Source) -> str:
    return source.path.lower().removesuffix(".gz").rpartition(".")[2]


def holds_records(source: Source) -> bool:
    return _extension(source) in (*_JSON, *_DELIMITERS, "parquet")


def first_records(source: Source) -> list[Record]:
    """Raises BrokenFileError only if there are none."""
    records: list[Record] = []
    try:
        with _opened(source) as (_, stream), closing(_records(stream, source, wanted=None)) as found:
            records += islice(found, _RECORDS_STUDIED)
    except BrokenFileError:
        if not records:
            raise
    return records


@contextmanager
def _opened(source: Source) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The file itself, which tells how far the reading is, and its content."""
    try:
        with source.open() as raw, unpacked(raw) as stream:
            yield raw, stream
    except OSError as error:
        raise BrokenFileError(f"It can't be read: {error.strerror}.") from None


@contextmanager
def _content(open_file: Callable[[], AbstractContextManager[IO[bytes]]]) -> Iterator[IO[bytes]]:
    with open_file() as raw, unpacked(raw) as stream:
        yield stream


def as_a_text(source: Source) -> Source:
    """In a form that can be sent to another process."""
    if not source.on_disk:
        with source.open() as file:
            source = of_bytes(file.read(), source.path, source.encoding, source.is_from_folder)
    if source.path.lower().endswith(".gz"):
        return replace(source, open=partial(_content, source.open), size=MB)  # its size is not known
    return source


def _is_in_lines(stream: IO[bytes], source: Source) -> bool:
    if _extension(source) not in _JSON:
        return False
    with as_text(stream, source) as text:
        head = text.read(MB // 4)
    stream.seek(0)
    return is_json_lines(head)


def _records(stream: IO[bytes], source: Source, wanted: Collection[str] | None) -> Generator[Record, None, None]:
    if (extension := _extension(source)) == "parquet":
        yield from parquet_records(stream, source.path, wanted)
    elif _is_in_lines(stream, source):
        for lines, _, data in _blocks_of_lines(stream, source, MB // 16):
            yield from records_of_lines(data, source.path, lines.start)
    else:
        with as_text(stream, source) as text:
            if extension in _JSON:
                yield from SpreadJson(text, source.path)
            else:
                yield from table_records(text, source.path, _DELIMITERS[extension])


def _blocks_of_lines(stream: IO[bytes], source: Source, size: int) -> Iterator[tuple[range, int | None, bytes]]:
    """Whole lines as UTF-8, with their numbers, and their offset if the file has them just so."""
    head, line = stream.read(MB // 16), 1
    stream.seek(0)
    is_plain = source.encoding == "utf-8" and b"\0" not in head[:100] and (b"\n" in head or b"\r" not in head)
    with as_text(stream, source) as text:
        while True:
            start = stream.tell() if is_plain else None
            if is_plain:
                data = stream.read(size) + (rest := stream.readline(ROW_BYTES))
            else:
                lines = text.read(size) + text.readline(ROW_BYTES)
                data = rest = lines.replace("\r\n", "\n").replace("\r", "\n").encode(errors="surrogateescape")
            if not data:
                return
            if len(rest) >= ROW_BYTES:
                raise BrokenFileError(TOO_LONG)
            yield (numbers := range(line, line + data.count(b"\n"))), start, data
            line = numbers.stop


def shards_of(source: Source, reading: Reading) -> Iterator[SizedShard]:
    """If the file breaks off, its last row is a bad one that says so."""
    done, next_line = 0, 1
    try:
        with _opened(source) as (raw, stream):
            cut = _shards_of_lines if _is_in_lines(stream, source) else _shards_of_records
            # A worker can read only the file itself, and not a place within what it unpacks to.
            for made in cut(stream, source if stream is raw else replace(source, on_disk=None), reading):
                yield SizedShard(made.shard, max(raw.tell() - done, 0), made.size)
                done, next_line = max(raw.tell(), done), made.next_line
    except BrokenFileError as error:
        yield bad_shard(Place(source.path, next_line), Bad(f"{error} The rest of the file is not read."))


def _shards_of_lines(stream: IO[bytes], source: Source, reading: Reading) -> Iterator[_Cut]:
    for lines, start, data in _blocks_of_lines(stream, source, reading.shard_bytes):
        if source.on_disk and start is not None:
            yield _Cut(Lines(source, start, len(data), lines.start, reading), len(data), lines.stop)
        else:
            yield _Cut(Lines(of_bytes(data, source.path), 0, len(data), lines.start, reading), len(data), lines.stop)


def _shards_of_records(stream: IO[bytes], source: Source, reading: Reading) -> Iterator[_Cut]:
    names = *reading.shape.fields, *reading.shape.beside, reading.group_field or ""
    wanted = {*names, *(name.partition(".")[0] for name in names)}
    batch, size, error = list[Record](), 0, None
    try:
        for record in _records(stream, source, wanted):
            batch.append(record)
            if (size := size + record.size + _RECORD_OVERHEAD) >= reading.shard_bytes:
                yield _Cut(Records(batch, reading), size, record.place.line + 1)
                batch, size = [], 0
    except BrokenFileError as caught:
        error = caught
    if batch:
        yield _Cut(Records(batch, reading), size, batch[-1].place.line + 1)
    if error:
        raise error


def bad_shard(place: Place, bad: Bad) -> SizedShard:
    return SizedShard(Records([Record(place, bad)], Reading(Shape(Kind.TEXT), None, "")), 0, 0)
