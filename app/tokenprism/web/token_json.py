"""A result as JSON, written straight from its arrays, a slice at a time."""

from collections.abc import Iterator, Mapping
from functools import cache
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from tokenprism.core.changes import Cause, ChangeKind
from tokenprism.core.tokenization import Tokenization
from tokenprism.core.vocabulary import Ints, Kind, Vocabulary, decoded

_SLICE = 16_384  # items; short enough that other requests get the GIL in between


def token_fields(vocabulary: Vocabulary, token_id: int, kind: Kind | None = None) -> dict[str, object]:
    """All that the API says of a token but its span."""
    kind = Kind(vocabulary.kinds[token_id]) if kind is None else kind
    data = vocabulary.tokens[token_id] if kind < Kind.UNKNOWN else b""
    fields: dict[str, object] = {"id": None if kind is Kind.FRAMING else token_id}
    fields |= {"hex": data.hex(), "text": decoded(data), "kind": kind.label}
    return fields | {"continues": True} if data and vocabulary.continues[token_id] else fields


def _template(vocabulary: Vocabulary, token_id: int, kind: Kind | None = None) -> bytes:
    first, rest = msgspec.json.encode(token_fields(vocabulary, token_id, kind)).split(b",", 1)
    return first + b',"start":%d,"end":%d,' + rest.replace(b"%", b"%%")


class _Templates:
    """Each token's JSON with holes for its span, made when the token is first sent."""

    def __init__(self, size: int) -> None:
        self.items = np.empty(size, object)
        self.made = np.zeros(size, np.bool_)

    def of(self, vocabulary: Vocabulary, ids: Ints, kinds: Ints) -> list[bytes]:
        for token_id in set(ids[~self.made.take(ids)].tolist()):
            self.items[token_id] = _template(vocabulary, token_id)
            self.made[token_id] = True
        templates: list[bytes] = self.items.take(ids).tolist()
        for i in np.flatnonzero(kinds > Kind.SPECIAL).tolist():  # kinds that depend on the place, not the ID
            templates[i] = _template(vocabulary, int(ids[i]), Kind(kinds[i]))
        return templates


_templates: WeakKeyDictionary[Vocabulary, _Templates] = WeakKeyDictionary()


def result_json(head: Mapping[str, object], vocabulary: Vocabulary, result: Tokenization) -> Iterator[bytes]:
    """The object `head`, with `changes` and `tokens` added."""
    yield msgspec.json.encode(head)[:-1] + b',"changes":['
    yield from _changes_json(result)
    yield b'],"tokens":['
    yield from tokens_json(vocabulary, result)
    yield b"]}"


def ids_json(head: Mapping[str, object], ids: Ints) -> Iterator[bytes]:
    """The object `head`, with `ids` added."""
    yield msgspec.json.encode(head)[:-1] + b',"ids":['
    for at in range(0, len(ids), 8 * _SLICE):
        yield b"," * bool(at) + msgspec.json.encode(ids[at : at + 8 * _SLICE].tolist())[1:-1]
    yield b"]}"


def tokens_json(vocabulary: Vocabulary, result: Tokenization) -> Iterator[bytes]:
    """The items of the list of tokens."""
    if vocabulary not in _templates:
        _templates[vocabulary] = _Templates(len(vocabulary.tokens))
    for at in range(0, len(result), _SLICE):
        part = slice(at, at + _SLICE)
        templates = _templates[vocabulary].of(vocabulary, result.ids[part], result.kinds[part])
        spans = np.empty(2 * len(templates), np.int32)
        spans[::2], spans[1::2] = result.starts[part], result.ends[part]
        yield b",".join([b"", *templates] if at else templates) % tuple(spans.tolist())


@cache
def _change_template(kind: int, cause: int, undone: bool) -> bytes:
    words = ChangeKind(kind).name.lower(), Cause(cause).name.lower(), str(undone).lower()
    return ('{"kind":"%s","start":%%d,"end":%%d,"hex":"%%b","cause":"%s","undone":%s}' % words).encode()  # noqa: UP031


def _changes_json(result: Tokenization) -> Iterator[bytes]:
    digits, offset = result.new_bytes.hex().encode(), 0
    for at in range(0, len(result.changes), _SLICE // 2):
        items = [b""] if at else []
        for start, end, _, size, kind, cause, undone in result.changes[at : at + _SLICE // 2].tolist():
            items.append(_change_template(kind, cause, undone) % (start, end, digits[offset : offset + 2 * size]))
            offset += 2 * size
        yield b",".join(items)
