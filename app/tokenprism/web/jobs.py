"""Long work that is cancelled when its client leaves. It runs on a thread, and calls its watcher as it goes."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from tokenprism.errors import TokenprismError
from tokenprism.steps import Step, Watcher
from tokenprism.wanted import abandoned, check_wanted
from tokenprism.web.pages.responses import fragment
from tokenprism.web.requests import while_wanted

Result = TypeVar("Result")


async def run_job(request: Request, work: Callable[[Watcher], Result]) -> Result:
    """For the API, which waits for the answer."""
    return await while_wanted(request, lambda: work(lambda _: check_wanted()), request.app.state.lanes.jobs)


def streamed_job(request: Request, work: Callable[[Watcher], Response]) -> Response:
    """For a page. Lines of JSON: each step, and then the HTML of the result or of an error. See static/js/job.js."""
    loop, cancelled = asyncio.get_running_loop(), threading.Event()
    lines: asyncio.Queue[dict[str, object]] = asyncio.Queue()

    def watcher(step: Step | None) -> None:
        check_wanted()
        if step:
            loop.call_soon_threadsafe(lines.put_nowait, step._asdict())

    def last_line() -> str:
        abandoned.set(cancelled)
        try:
            check_wanted()
            response = work(watcher)
        except TokenprismError as error:
            response = fragment(request, "shared/_error.html", message=str(error))
        return json.dumps({"html": bytes(response.body).decode()}) + "\n"

    async def stream() -> AsyncIterator[str]:
        job = asyncio.ensure_future(to_thread.run_sync(last_line, limiter=request.app.state.lanes.jobs))
        job.add_done_callback(lambda _: lines.put_nowait({}))
        try:
            while line := await lines.get():
                yield json.dumps(line) + "\n"
            yield job.result()
        finally:
            cancelled.set()

    return StreamingResponse(stream(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})
