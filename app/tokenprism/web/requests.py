"""Reading requests strictly, and keeping their work off the event loop."""

import asyncio
from collections.abc import Callable, Iterable
from threading import Event
from typing import TypeVar
from urllib.parse import parse_qsl

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request

from tokenprism.catalog.catalog import Catalog
from tokenprism.errors import TokenprismError
from tokenprism.limits import MB
from tokenprism.wanted import abandoned, check_wanted

Result = TypeVar("Result")
Fields = ImmutableMultiDict[str, str]

_QUICK = 4_000  # bytes that take less time to encode than to hand to a thread
_LONG, _HUGE = 200_000, 2 * MB


class Lanes:
    """Texts take turns with others of their size. That bounds memory, and leaves the shorter ones room."""

    def __init__(self) -> None:
        self.medium, self.long, self.huge = CapacityLimiter(3), CapacityLimiter(2), CapacityLimiter(2)
        self.jobs = CapacityLimiter(4)


def catalog_of(request: Request) -> Catalog:
    catalog: Catalog = request.app.state.catalog
    return catalog


def fields_of(encoded: bytes) -> Fields:
    """A query or a form. Starlette's own parser turns bytes that aren't UTF-8 into U+FFFD, which would be counted."""
    try:
        return Fields(parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=200))
    except UnicodeDecodeError:
        raise TokenprismError(
            "A field is not UTF-8, or has a lone surrogate. Percent-encode its UTF-8 bytes."
        ) from None
    except ValueError:
        raise TokenprismError("The request has over 200 fields. Percent-encode the text.") from None


async def encoded_fields(request: Request) -> bytes:
    """A page's form, which a link has in its query."""
    return await request.body() if request.method == "POST" else bytes(request.scope["query_string"])


def query_of(request: Request) -> Fields:
    return fields_of(request.scope["query_string"])


def names_in(lists: Iterable[str]) -> list[str]:
    """['a, b', 'c'] -> ['a', 'b', 'c']"""
    return [name.strip() for listed in lists for name in listed.split(",")]


async def run(request: Request, work: Callable[[], Result], size: int, uses: Iterable[str] | None = None) -> Result:
    """Do work on `size` bytes of input, on a thread unless it is sure to be quick.

    It is sure to be quick only if the input is short and the work needs nothing but tokenizers that are already
    loaded. `uses` names the tokenizers of such work. Leave it out if the work may also wait for a template or a file.
    """
    may_wait = uses is None or not all(map(catalog_of(request).is_ready, uses))
    if size < _QUICK and not may_wait:
        return work()
    lanes: Lanes = request.app.state.lanes
    if size > _LONG:
        return await while_wanted(request, work, lanes.huge if size > _HUGE else lanes.long)
    return await to_thread.run_sync(work, limiter=None if may_wait else lanes.medium)


async def while_wanted(request: Request, work: Callable[[], Result], limiter: CapacityLimiter) -> Result:
    """On a thread, which is told when the client leaves. The request's body must have been read."""
    has_left = Event()

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        has_left.set()

    def checked() -> Result:
        abandoned.set(has_left)  # in this call's own copy of the context
        check_wanted()
        return work()

    watching = asyncio.create_task(watch())
    try:
        return await to_thread.run_sync(checked, limiter=limiter)
    finally:
        watching.cancel()
