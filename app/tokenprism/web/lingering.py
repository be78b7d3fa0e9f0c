"""Hear a client out after refusing it, so that the refusal reaches it.

A request is refused as soon as its headers show why, which may be megabytes before its body ends. Closing a connection
that still has bytes arriving resets it, and the answer is lost: urllib raises "Connection reset", and nginx says 502.
"""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

LINGER_SECONDS = 30


class Lingering:
    """Sends an early answer at once, but ends it only when the rest of the body has come and been dropped."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self.app(scope, receive, send)
        is_arriving, is_held_open = True, False

        async def received() -> Message:
            nonlocal is_arriving
            message = await receive()
            is_arriving = message.get("more_body", False)
            return message

        async def sent(message: Message) -> None:
            nonlocal is_held_open
            is_held_open = is_arriving and message["type"] == "http.response.body" and not message.get("more_body")
            await send({**message, "more_body": True} if is_held_open else message)

        await self.app(scope, received, sent)
        if is_held_open:
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    while is_arriving:
                        await received()
            await send({"type": "http.response.body"})
        return None
