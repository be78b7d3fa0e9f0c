"""A shard is a few megabytes of a data set, which any process can turn into rows."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from unicodedata import normalize

from tokenprism.errors import TokenprismError
from tokenprism.limits import MB
from tokenprism.phrases import clip
from tokenprism.reading.datasets.json_files import records_of_lines
from tokenprism.reading.datasets.records import Bad, Place, Record
from tokenprism.reading.datasets.shapes import Sample, Shape, field_of, lowered
from tokenprism.reading.sources import Source

SHARD_BYTES = 4 * MB
BY_FILE, BY_FOLDER = "file", "folder"
_NO_VALUE = "(none)"
_LONGEST_GROUP = 200


class Row(NamedTuple):
    place: Place
    group: str
    samples: tuple[Sample, ...]  # two for a chosen and rejected pair


class Shard(ABC):
    @abstractmethod
    def rows(self) -> Iterator[Row | tuple[Place, Bad]]: ...


@dataclass(frozen=True)
class Reading:
    """How the records of one file become rows."""

    shape: Shape
    group_field: str | None  # in lower case
    group: str  # of every row, if there is no such field

    @property
    def shard_bytes(self) -> int:
        return SHARD_BYTES // self.shape.effort

    def rows(self, records: Iterable[Record]) -> Iterator[Row | tuple[Place, Bad]]:
        for place, value, _ in records:
            if isinstance(value, Bad):
                yield place, value
                continue
            try:
                yield Row(place, self._group_of(value), self.shape.samples(value))
            except TokenprismError as error:
                yield place, Bad(str(error))

    def _group_of(self, value: Any) -> str:
        if self.group_field is None:
            return self.group
        if (item := field_of(lowered(value), self.group_field)) is None:
            return _NO_VALUE
        text = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, default=str)
        return clip(normalize("NFKC", text[: 2 * _LONGEST_GROUP]).strip(), _LONGEST_GROUP) or _NO_VALUE


def group_of_path(path: str, group_by: str | None) -> str:
    if group_by == BY_FOLDER:
        return clip(str(PurePosixPath(path).parent), 4096)
    return clip(path, 4096) if group_by in (None, BY_FILE) else _NO_VALUE


@dataclass(frozen=True)
class Records(Shard):
    records: list[Record]
    reading: Reading

    def rows(self) -> Iterator[Row | tuple[Place, Bad]]:
        return self.reading.rows(self.records)


@dataclass(frozen=True)
class Lines(Shard):
    """Whole lines of JSON Lines. They are parsed by the process that gets them, which is most of the reading."""

    source: Source  # of only these lines, unless it is on disk
    start: int
    size: int
    first_line: int
    reading: Reading

    def rows(self) -> Iterator[Row | tuple[Place, Bad]]:
        try:
            with self.source.open() as file:
                file.seek(self.start)
                data = file.read(self.size)
        except OSError as error:
            raise TokenprismError(f"A worker can't read {clip(self.source.path, 200)}: {error.strerror}.") from None
        return self.reading.rows(records_of_lines(data, self.source.path, self.first_line))


@dataclass(frozen=True)
class Texts(Shard):
    """Text files, each of which is one row."""

    sources: list[Source]
    group_by: str | None

    def rows(self) -> Iterator[Row | tuple[Place, Bad]]:
        for source in self.sources:
            place, kept, size = Place(source.path, 1), [], 0
            try:
                for block in source.blocks():
                    size += len(block)
                    if size <= SHARD_BYTES:
                        kept.append(block)
            except TokenprismError as error:
                yield place, Bad(str(error))
                continue
            sample = "".join(kept) if size <= SHARD_BYTES else source
            yield Row(place, group_of_path(source.path, self.group_by), (sample,))
