"""JSON bodies, whatever their Content-Type says, so that a bare `curl -d` works.

A parser holds the GIL while it makes an object of each value, so no call here is given millions of them.
"""

from typing import Annotated, TypeVar

import msgspec
import numpy as np
from anyio import to_thread
from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TokenprismError, TooLargeError
from tokenprism.limits import JSON_VALUES, TEXT_BYTES
from tokenprism.reading.id_list import NOT_IDS
from tokenprism.web.errors import invalid

Model = TypeVar("Model", bound=BaseModel)
_Id = Annotated[int, msgspec.Meta(gt=-(10**18), lt=10**18)]

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_SLICE = 250_000  # bytes
_MOST_PROBLEMS = 1_000


async def read_body(request: Request, model: type[Model]) -> tuple[Model, int]:
    """With its size."""
    body = await request.body()
    if len(body) < _SLICE:
        return parse_body(body, model), len(body)
    return await to_thread.run_sync(parse_body, body, model), len(body)


def parse_body(body: bytes, model: type[Model]) -> Model:
    check_values(body)
    try:
        return model.model_validate_json(body.removeprefix(_BYTE_ORDER_MARK), strict=True)
    except ValidationError as error:
        if error.error_count() > _MOST_PROBLEMS:
            raise TokenprismError(f"The request has {error.error_count():,} faults; /docs lists its fields.") from None
        raise invalid(error.errors(include_input=False), body) from None


def check_values(body: bytes) -> None:
    """Each value but the first follows a comma or a bracket that is in no string."""
    if len(body) < JSON_VALUES or sum(map(body.count, b",[{")) <= JSON_VALUES:
        return
    count, is_in_string, ends_in_escape = 0, False, False
    for at in range(0, len(body), _SLICE):
        part = body[at + ends_in_escape : at + _SLICE].replace(b"\\\\", b"")
        ends_in_escape, pieces = part.endswith(b"\\"), part.replace(b'\\"', b"").split(b'"')
        outside = b"".join(pieces[is_in_string::2])
        count += len(outside) - len(outside.translate(None, b",[{"))
        is_in_string ^= len(pieces) % 2 == 0
        if count > JSON_VALUES:
            raise TooLargeError(f"The request has over {JSON_VALUES:,} JSON values. Send less.")


def ids_apart(body: bytes) -> tuple[bytes, Ints | None]:
    """The body with an empty list for its list of `ids`, and those as an array. None if it has no such list."""
    try:
        listed = bytes(msgspec.json.decode(body.removeprefix(_BYTE_ORDER_MARK), type=_WithIds).ids)
    except (ValueError, RecursionError):
        return body, None  # the full parse says what is wrong
    if not listed.startswith(b"["):
        return body, None
    arrays: list[Ints] = []
    at, count = 1, 0
    while at < len(listed):
        end = comma if (comma := listed.find(b",", at + _SLICE)) > 0 else len(listed) - 1
        arrays.append(_numbers(listed[at:end], count))
        at, count = end + 1, count + len(arrays[-1])
        if count > TEXT_BYTES:
            raise TooLargeError(f"There are over {TEXT_BYTES:,} IDs. Send fewer.")
    return body.replace(listed, b"[]", 1), np.concatenate(arrays)


class _WithIds(msgspec.Struct):
    ids: msgspec.Raw


def _numbers(items: bytes, count_before: int) -> Ints:
    try:
        return np.array(msgspec.json.decode(b"[%b]" % items, type=list[_Id]), np.int64)
    except msgspec.DecodeError as error:
        place = str(error).rpartition("$[")[2].partition("]")[0]
        position = f" The one at position {count_before + int(place)} is not." if place.isdecimal() else ""
        raise TokenprismError(NOT_IDS + position) from None
