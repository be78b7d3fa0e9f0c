"""A result as JSON, written straight from its arrays, a slice at a time.

Each token's JSON is made once, with two blank fields for its span. A slice's are joined, and numpy writes
all the numbers into the blanks at once, which is four times as fast as formatting them one by one.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from tokenprism.core.changes import Cause, ChangeKind, Changes
from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import Ints, Kind, Vocabulary, decoded

LARGEST_OFFSET = 99_999_999  # a blank has room for eight digits
_SLICE = 8_192  # items; short enough that other requests get the GIL in between
_TIDY_BELOW = 4_000  # items; a longer list keeps its padding, which JSON takes as whitespace
_PAD = b"\t"  # never inside a JSON string
_SPAN = b',"start":' + _PAD * 8 + b',"end":' + _PAD * 8 + b"}"
_BLANKS = np.array([[-24], [-9]])  # where the two are, from a record's end


_SORTS = list(product(ChangeKind, Cause, (False, True)))  # of change: the last says whether it is undone


def _four_digits(pad: bytes) -> Ints:
    return np.frombuffer(b"".join((b"%d" % number).rjust(4, pad) for number in range(10_000)), "<u4").astype("<u8")


_SHORT = _four_digits(_PAD)
_HIGH = np.append(np.frombuffer(_PAD * 4, "<u4"), _SHORT[1:])
_LOW = np.append(_SHORT, _four_digits(b"0")) << np.uint64(32)  # from 10,000 on, with leading zeros


def _digits(numbers: Ints) -> Ints:
    """Each number, below 100 million, as the eight characters of one 64-bit word, padded on the left."""
    high = numbers // 10_000
    words: Ints = _HIGH.take(high) | _LOW.take(np.minimum(numbers, numbers - 10_000 * (high - 1)))
    return words


def _with_spans(records: list[bytes], sizes: Ints, starts: Ints, ends: Ints, *, first: bool, tidy: bool) -> bytes:
    joined = bytearray().join(records)
    words = np.ndarray(len(joined) - 7, "<u8", joined, strides=1)  # the eight bytes that start at each offset
    words[sizes.cumsum() + _BLANKS] = _digits(np.array((starts, ends)))
    text = memoryview(joined.translate(None, _PAD) if tidy else joined)
    return bytes(text[1:] if first else text)  # each record starts with a comma, which the first must not


def _record(fields: Mapping[str, object]) -> bytes:
    return b"," + msgspec.json.encode(fields)[:-1] + _SPAN


def token_fields(vocabulary: Vocabulary, token_id: int, kind: Kind | None = None) -> dict[str, object]:
    """All that the API says of a token but its span."""
    kind = Kind(vocabulary.kinds[token_id]) if kind is None else kind
    data = vocabulary.tokens[token_id] if kind < Kind.UNKNOWN else b""
    fields: dict[str, object] = {"id": None if kind is Kind.FRAMING else token_id}
    fields |= {"hex": data.hex(), "text": decoded(data), "kind": kind.label}
    return fields | {"continues": True} if data and vocabulary.continues[token_id] else fields


class _Records:
    """A vocabulary's records, each made when its token is first sent."""

    def __init__(self, size: int) -> None:
        self.items, self.sizes = np.empty(size, object), np.zeros(size, np.int32)

    def of(self, vocabulary: Vocabulary, ids: Ints, kinds: Ints) -> tuple[list[bytes], Ints]:
        if not (sizes := self.sizes.take(ids)).all():
            for token_id in set(ids[sizes == 0].tolist()):
                self.items[token_id] = record = _record(token_fields(vocabulary, token_id))
                self.sizes[token_id] = len(record)
            sizes = self.sizes.take(ids)
        records = self.items.take(ids)
        if kinds.max() > Kind.SPECIAL.value:  # these kinds depend on the token's place, not on its ID
            for kind in set(kinds[kinds > Kind.SPECIAL.value].tolist()):
                for token_id in set(ids[kinds == kind].tolist()):
                    places = (kinds == kind) & (ids == token_id)
                    record = _record(token_fields(vocabulary, token_id, Kind(kind)))
                    records[places], sizes[places] = record, len(record)
        return records.tolist(), sizes


_records: WeakKeyDictionary[Vocabulary, _Records] = WeakKeyDictionary()


def result_json(head: Mapping[str, object], vocabulary: Vocabulary, result: Tokenization) -> Iterator[bytes]:
    """The object `head`, with `changes` and `tokens` added."""
    yield msgspec.json.encode(head)[:-1] + b',"changes":['
    if len(result.changes):
        yield from _changes_json(result)
    yield b'],"tokens":['
    yield from tokens_json(vocabulary, result)
    yield b"]}"


def ids_json(head: Mapping[str, object], ids: Ints) -> Iterator[bytes]:
    """The object `head`, with `ids` added."""
    yield msgspec.json.encode(head)[:-1] + b',"ids":['
    for at in range(0, len(ids), 16 * _SLICE):
        words = _digits(ids[at : at + 16 * _SLICE].astype(np.int32))
        words.view(np.uint8)[0 if at else 8 :: 8] = ord(",")  # an ID has at most seven digits
        yield words.tobytes().translate(None, _PAD)
    yield b"]}"


def tokens_json(vocabulary: Vocabulary, result: Tokenization) -> Iterator[bytes]:
    """The items of the list of tokens."""
    if (known := _records.get(vocabulary)) is None:
        known = _records[vocabulary] = _Records(len(vocabulary.tokens))
    for at in range(0, len(result), _SLICE):
        part = slice(at, at + _SLICE)
        records, sizes = known.of(vocabulary, result.ids[part], result.kinds[part])
        yield _with_spans(
            records, sizes, result.starts[part], result.ends[part], first=not at, tidy=len(result) < _TIDY_BELOW
        )


def _changes_json(result: Tokenization) -> Iterator[bytes]:
    @lru_cache(4096)
    def record(sort: int, new: bytes) -> bytes:
        kind, cause, undone = _SORTS[sort]
        return _record({"kind": kind.name.lower(), "cause": cause.name.lower(), "hex": new.hex(), "undone": undone})

    offset, tidy = 0, len(result.changes) < _TIDY_BELOW
    for at in range(0, len(result.changes), _SLICE):
        part = result.changes[at : at + _SLICE]
        sorts, ends = _sorts_of(part), offset + part["size"].cumsum()
        # Most changes put in no bytes, as when BERT drops each space. Only the others are made one by one.
        without_bytes, has_bytes = np.empty(len(_SORTS), object), part["size"] > 0
        for sort in np.flatnonzero(np.bincount(sorts)).tolist():
            without_bytes[sort] = record(sort, b"")
        spans = map(slice, (ends - part["size"])[has_bytes].tolist(), ends[has_bytes].tolist())
        new = map(result.new_bytes.__getitem__, spans)
        records, offset = without_bytes.take(sorts), ends[-1]
        records[has_bytes] = np.fromiter(map(record, sorts[has_bytes].tolist(), new), object)
        sizes = np.fromiter(map(len, listed := records.tolist()), np.int32, len(part))
        yield _with_spans(listed, sizes, part["start"], part["end"], first=not at, tidy=tidy)


def _sorts_of(changes: Changes) -> Ints:
    """Each change's index in _SORTS."""
    indexes = changes["kind"] - 1, changes["cause"] - 1, changes["undone"]
    return np.ravel_multi_index(indexes, (len(ChangeKind), len(Cause), 2))
