"""What a route declares of itself, and the checks that follow before its body is read.

    @router.post("/train")
    @writes(CORPUS_BODY)
    def train(...): ...

A route that declares nothing only reads, and takes a text.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from tokenprism.errors import StalledError, TooLargeError
from tokenprism.limits import CORPUS_BYTES, FILE_BYTES, MB, REPORT_BYTES, TEXT_BYTES
from tokenprism.web.guards import check_may_write
from tokenprism.web.room import Room
from tokenprism.web.uploads import InMemoryRequest

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Result = TypeVar("Result")

SILENT_SECONDS = 15  # that a client may go without sending any of its body
_LEAST_BYTES_A_SECOND = 50_000


@dataclass(frozen=True)
class BodyLimit:
    size: int
    holds: str

    def check(self, size: int) -> None:
        if size > self.size:
            raise TooLargeError(f"The request is too large: the limit is {self.holds}. Send less.")


# A body may be larger than what it carries: JSON writes a control character in six bytes, and most scripts in three.
TEXT_BODY = BodyLimit(6 * TEXT_BYTES + MB, f"{TEXT_BYTES // MB} MB of text")
FILE_BODY = BodyLimit(FILE_BYTES + 8 * MB, f"a file of {FILE_BYTES // MB} MB")
CORPUS_BODY = BodyLimit(3 * CORPUS_BYTES + MB, f"a corpus of {CORPUS_BYTES // MB} MB")

REPORT_BODY = BodyLimit(REPORT_BYTES + 8 * MB, f"{REPORT_BYTES // MB} MB of files. `tokenprism report` takes any size")

_writers: dict[Callable[..., Any], BodyLimit] = {}
_takers_of_files: set[Callable[..., Any]] = set()
_own_parsers: set[Callable[..., Any]] = set()


def writes(limit: BodyLimit = FILE_BODY) -> Callable[[Endpoint], Endpoint]:
    """Declare that a route changes tokenizers, or runs a visitor's file or pattern."""

    def declare(endpoint: Endpoint) -> Endpoint:
        _writers[endpoint] = limit
        return endpoint

    return declare


def takes_files(endpoint: Endpoint) -> Endpoint:
    """Declare that a route reads a data set. Those share a room of their own, so that they keep no text waiting."""
    _takers_of_files.add(endpoint)
    return endpoint


def parses_for_itself(endpoint: Endpoint) -> Endpoint:
    """Declare that a route takes the bare request and gives a whole response, so that it can skip FastAPI's work."""
    _own_parsers.add(endpoint)
    return endpoint


class GuardedRoute(APIRoute):
    @property
    def writes(self) -> bool:
        return self.endpoint in _writers

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        state, takes_files = scope["app"].state, self.endpoint in _takers_of_files
        room: Room = state.room_for_files if takes_files else state.room
        limit = REPORT_BODY if takes_files else _writers.get(self.endpoint, TEXT_BODY)
        received, held, is_whole, started = 0, 0, False, time.monotonic()

        async def counted() -> Message:
            nonlocal received, held, is_whole
            if is_whole:  # all that is left to hear is that the client has gone
                return await receive()
            due = started + SILENT_SECONDS + received / _LEAST_BYTES_A_SECOND
            message = await _within(min(SILENT_SECONDS, due - time.monotonic()), receive())
            received, is_whole = received + len(message.get("body", b"")), not message.get("more_body")
            limit.check(received)
            held = held if self.writes else room.grow(held, received)
            return message

        async def sent(message: Message) -> None:
            # A client that stops reading would hold its room and its answer for ever.
            await (_within(4 * SILENT_SECONDS, send(message)) if message.get("more_body") else send(message))

        if self.writes:
            check_may_write(scope)
        limit.check(declared := int(Headers(scope=scope).get("content-length", 0)))
        room.check(0, 0 if self.writes else declared)
        try:
            await super().handle(scope, counted, sent)
        finally:
            room.free(held)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        if self.endpoint in _own_parsers:
            return self.endpoint
        handle = super().get_route_handler()

        async def in_memory(request: Request) -> Response:
            return await handle(InMemoryRequest(request.scope, request.receive))

        return in_memory


async def _within(seconds: float, step: Awaitable[Result]) -> Result:
    try:
        async with asyncio.timeout(seconds):
            return await step
    except TimeoutError:
        raise StalledError("The request stopped coming, or came too slowly. Send it again.") from None


def new_router(**options: Any) -> APIRouter:
    return APIRouter(route_class=GuardedRoute, **options)
