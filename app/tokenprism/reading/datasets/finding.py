"""One row of a data set, found again by its place."""

from tokenprism.errors import NotFoundError, TokenprismError
from tokenprism.phrases import clip
from tokenprism.reading.datasets.dataset import Dataset
from tokenprism.reading.datasets.records import Place
from tokenprism.reading.datasets.shards import Lines, Row, Shard


def row_at(dataset: Dataset, place: Place) -> Row:
    earlier = None
    for shard in (sized.shard for sized in dataset.shards()):
        if isinstance(shard, Lines):  # only the last one that starts at the line or before it need be parsed
            if shard.first_line > place.line:
                break
            earlier = shard
        elif found := _among(shard, place):
            return found
    if earlier and (found := _among(earlier, place)):
        return found
    raise NotFoundError(f"{clip(place.file, 200)} has no row at line {place.line:,}. It may have changed.")


def _among(shard: Shard, place: Place) -> Row | None:
    for row in shard.rows():
        if row[0] == place:
            if isinstance(row, Row):
                return row
            raise TokenprismError(row[1].reason)
    return None
