"""The application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from tokenprism.catalog.catalog import Catalog
from tokenprism.errors import TokenprismError
from tokenprism.limits import CORPUS_BYTES, MB, REPORT_FILES
from tokenprism.paths import ASSETS
from tokenprism.settings import Settings
from tokenprism.web.api import diffs, health, reports, tokens, vocabularies
from tokenprism.web.api import workshop as workshop_api
from tokenprism.web.errors import error_response, invalid
from tokenprism.web.guards import Guard
from tokenprism.web.lingering import Lingering
from tokenprism.web.pages import comparison, diff, exports, files, live, vocabulary, workshop
from tokenprism.web.requests import Lanes
from tokenprism.web.room import Room
from tokenprism.web.routes import REPORT_BODY

_IDLE_SECONDS = 600
_API = (tokens, diffs, reports, vocabularies, health, workshop_api)
_PAGES = (live, comparison, exports, files, vocabulary, diff, workshop)
ROUTERS = [module.router for module in (*_API, *_PAGES)]


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    catalog = Catalog(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.lanes, app.state.room, app.state.room_for_files = Lanes(), Room(48 * MB), Room(2 * REPORT_BODY.size)
        tidying = asyncio.create_task(_end_idle_processes(catalog))
        yield
        tidying.cancel()
        catalog.close()

    app = FastAPIOffline(
        title="Tokenprism",
        summary="Exactly how real tokenizers cut text: IDs, byte spans and every change made on the way.",
        version=version("tokenprism"),
        redoc_url=None,
        lifespan=lifespan,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        telemetry={"tracing": False, "metrics": False, "logs": False},  # a span would record the query's text
        form_limits={"max_part_size": 2 * CORPUS_BYTES, "max_files": REPORT_FILES},
    )
    app.state.settings, app.state.catalog = settings, catalog
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=ASSETS / "static"))
    for kind in (TokenprismError, RequestValidationError, HTTPException, ClientDisconnect, RecursionError):
        app.add_exception_handler(kind, _on_error)
    app.add_middleware(_CompressGets)
    app.add_middleware(Guard, settings=settings)
    app.add_middleware(Lingering)
    return app


async def _end_idle_processes(catalog: Catalog) -> None:
    """Which gives back the memory of the tokenizers that they had loaded."""
    while True:
        await asyncio.sleep(_IDLE_SECONDS / 10)
        await asyncio.to_thread(catalog.close, _IDLE_SECONDS)


async def _on_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors())
    if isinstance(error, RecursionError):
        error = TokenprismError("The input is nested too deeply.")
    if isinstance(error, HTTPException) and isinstance(error.__cause__, TokenprismError):
        error = error.__cause__  # raised by the route's guard while FastAPI read a form
    if isinstance(error, HTTPException):
        detail = "There is nothing at this address. /docs lists the API." if error.status_code == 404 else error.detail
        response = error_response(request.scope, TokenprismError(detail), error.status_code)
        response.headers.update(error.headers or {})
        return response
    return error_response(
        request.scope, error if isinstance(error, TokenprismError) else TokenprismError("The client left.")
    )


class _CompressGets:
    """Pages and their assets are compressed. Answers to POST are not: near at hand, that costs more than it saves."""

    def __init__(self, app: ASGIApp) -> None:
        self.plain, self.compressed = app, GZipMiddleware(app, compresslevel=5)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self.compressed if scope.get("method") == "GET" else self.plain)(scope, receive, send)
