"""Some files as a data set: how each is read, and the shards that they make.

The start of each file is studied first, so that a question about it is asked before any counting.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip, counted
from tokenprism.reading.datasets.choosing import AmbiguousError, choices_in, left_out, shape_of
from tokenprism.reading.datasets.data_files import (
    SizedShard,
    as_a_text,
    bad_shard,
    first_records,
    holds_records,
    shards_of,
)
from tokenprism.reading.datasets.records import Bad, BrokenFileError, Place
from tokenprism.reading.datasets.shapes import Kind, Shape, field_of, flattened, lowered
from tokenprism.reading.datasets.shards import BY_FILE, BY_FOLDER, SHARD_BYTES, Reading, Texts, group_of_path
from tokenprism.reading.sources import Skipped, Source

_AS_A_REPOSITORY = "Most of these files are text, so JSON and CSV files count as text too. Name a field to read rows."
_MOST_TEXT_FILES = 2_000  # in one shard


@dataclass(frozen=True)
class Choices:
    """What the user says about reading the files."""

    field: str | None = None
    group_by: str | None = None
    as_text: bool = False  # every file is one row, whatever its extension


class Dataset:
    def __init__(self, sources: list[Source], choices: Choices, unread: Sequence[Skipped] = ()) -> None:
        """`unread` are the files of a folder that can't be opened."""
        self._unread = unread
        self._choices, self._group_by = choices, choices.group_by and choices.group_by.strip().lower()
        self._is_repository = not (choices.field or choices.as_text) and _is_a_repository(sources)
        self.fields: dict[str, None] = {}  # that could be chosen as the text
        self.group_fields: dict[str, None] = {}
        self._left_out: dict[str, None] = {}
        self._readings: dict[str, Reading | Bad] = {}
        self._sources = sources
        for source in sources:
            is_text = choices.as_text or (self._is_repository and source.is_from_folder)
            if holds_records(source) and not is_text:
                self._readings[source.path] = self._study(source)
        self.is_grouped_by_field = any(
            isinstance(each, Reading) and each.group_field for each in self._readings.values()
        )
        may_have_rows = self.fields or len(self._readings) < len(sources)  # or else that is the error to give
        if self._group_by not in (None, "", BY_FILE, BY_FOLDER) and not self.is_grouped_by_field and may_have_rows:
            offered = ", ".join(map(clip, [BY_FILE, BY_FOLDER, *islice(self.group_fields, 20)]))
            raise TokenprismError(
                f"The first rows have no field `{clip(self._group_by or '')}`. Group by one of: {offered}."
            )

    @property
    def effort(self) -> int:
        """1 unless it may hold chats."""
        return max((each.shape.effort for each in self._readings.values() if isinstance(each, Reading)), default=1)

    @property
    def notes(self) -> list[str]:
        notes = [_AS_A_REPOSITORY] if self._is_repository else []
        if named := ", ".join(f"`{clip(name)}`" for name in islice(self._left_out, 8)):
            notes.append(f"The text in {named} is not counted.")
        return notes

    @property
    def paths(self) -> list[str]:
        return [source.path for source in self._sources]

    @property
    def text_files(self) -> set[str]:
        return {*self.paths, *(path for path, _ in self._unread)} - self._readings.keys()

    @property
    def size(self) -> int:
        return sum(source.size for source in self._sources)

    @property
    def is_packed(self) -> bool:
        return any(source.path.lower().endswith((".gz", ".parquet")) for source in self._sources)

    @property
    def read_as(self) -> str:
        """'chats from `messages`', or with several kinds of file, each kind and its number."""
        readings = (self._readings.get(source.path) for source in self._sources)
        kinds = Counter(
            str(each.shape) if each else "one text for each file" for each in readings if not isinstance(each, Bad)
        )
        if len(kinds) > 1:
            return "; ".join(f"{kind} ({counted(count, 'file')})" for kind, count in kinds.items())
        return next(iter(kinds), "")

    def _study(self, source: Source) -> Reading | Bad:
        try:
            records = first_records(source)
        except BrokenFileError as error:
            return Bad(str(error))
        values = [record.value for record in records if not isinstance(record.value, Bad)]
        self.fields |= dict.fromkeys(shape.choice for shape in choices_in(values))
        self.group_fields |= dict.fromkeys(_group_fields(values))
        try:
            shape = shape_of(values, self._choices.field, source.path) if values else Shape(Kind.TEXT)
        except AmbiguousError:
            if source.is_from_folder and len(records) == 1:
                return Bad("It holds no rows.")  # a config, most likely
            raise
        self._left_out |= dict.fromkeys(left_out(shape, values))
        has_field = self._group_by and any(field_of(lowered(value), self._group_by) is not None for value in values)
        return Reading(shape, self._group_by if has_field else None, group_of_path(source.path, self._group_by or None))

    def shards(self) -> Iterator[SizedShard]:
        """In the order of the files. They are the same however many workers there are."""
        yield from (bad_shard(Place(path, 1), Bad(reason)) for path, reason in self._unread)
        texts: list[Source] = []
        size = 0
        for source in (*self._sources, None):
            reading = source and self._readings.get(source.path)
            if texts and (source is None or reading or size >= SHARD_BYTES or len(texts) >= _MOST_TEXT_FILES):
                yield SizedShard(Texts(texts, self._group_by or None), size, size)
                texts, size = [], 0
            if source and isinstance(reading, Bad):
                yield bad_shard(Place(source.path, 1), reading)
            elif source and isinstance(reading, Reading):
                yield from shards_of(source, reading)
            elif source:
                texts.append(as_a_text(source))
                size += source.size


def _is_a_repository(sources: list[Source]) -> bool:
    """There, a JSON or CSV file is one more text. A data set's folder has few other files, and small ones."""
    others = [source for source in sources if not holds_records(source)]
    is_mostly_text = 2 * len(others) > len(sources) and 10 * sum(s.size for s in others) > sum(s.size for s in sources)
    return is_mostly_text and len(others) < len(sources) and any(source.is_from_folder for source in sources)


def _group_fields(values: list[Any]) -> Iterator[str]:
    for name, item in (pair for value in values[:20] for pair in flattened(value).items()):
        if isinstance(item, int) or (isinstance(item, str) and len(item) < 60):
            yield name
