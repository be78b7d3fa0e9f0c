"""What a comparison page asks for once it is open. Settings come in the query, and the document as a raw body."""

from typing import Annotated

from fastapi import Query, Request, Response

from tokenprism.analysis.comparison import Mode
from tokenprism.analysis.inspection import inspect
from tokenprism.catalog.picking import offers_for
from tokenprism.chat.templated.config import chat_config
from tokenprism.limits import TEXT_BYTES, check_size, utf8
from tokenprism.reading.pasted_chat import pasted_as_json
from tokenprism.reading.text_files import read_text
from tokenprism.web.api.answers import parser_of
from tokenprism.web.pages.asking import ask
from tokenprism.web.pages.chips import picker_context
from tokenprism.web.pages.form import Form, tokenizers_of
from tokenprism.web.pages.responses import fragment
from tokenprism.web.pages.text_sync import Document
from tokenprism.web.requests import Fields, catalog_of, query_of, run
from tokenprism.web.routes import new_router

router = new_router(prefix="/live", include_in_schema=False)

WAIT = 0.02  # seconds for a download, before its progress is shown


async def read_live(request: Request, mode: Mode) -> tuple[Document, Fields, Form]:
    body, fields = await request.body(), query_of(request)
    if mode != "chat":
        check_size(len(body), TEXT_BYTES, "The text")
    return Document(body, fields), fields, Form.read(fields, mode)


@router.post("/{mode}/comparison")
async def live_comparison(request: Request, mode: Mode) -> Response:
    document, fields, form = await read_live(request, mode)

    def work() -> Response:
        view = ask(request, form, document.text(), WAIT)
        picker = picker_context(catalog_of(request), form.tokenizers) if "chips" in fields else {}
        context = {"mode": mode, "view": view, "form": form, "only_rows": "rows" in fields, **picker}
        return fragment(request, "comparison/_live.html", 200, **context)

    return await run(request, work, document.size, form.tokenizers if mode == "text" else None)


@router.post("/{mode}/inspect")
async def live_inspect(request: Request, mode: Mode, column: int, index: int) -> Response:
    document, _, form = await read_live(request, mode)

    def work() -> Response:
        token = inspect(ask(request, form, document.text(), WAIT).comparison, column, index)
        return fragment(request, "comparison/_inspector.html", token=token, mode=mode)

    return await run(request, work, document.size)


@router.post("/file")
async def read_file(request: Request, encoding: str = "utf-8") -> Response:
    """A file's text, as UTF-8."""
    body = await request.body()
    return Response(await run(request, lambda: utf8(read_text(body, encoding), what="The file's text"), len(body)))


@router.post("/messages")
async def read_messages(request: Request) -> Response:
    body = await request.body()
    parser = parser_of(catalog_of(request), len(body))
    return Response(
        await run(request, lambda: parser.run(pasted_as_json, body), len(body)), media_type="application/json"
    )


@router.get("/offers")
def picker_offers(request: Request, typed: Annotated[str, Query(max_length=400)], shown: str = "") -> Response:
    """`shown` names the page's columns, with commas between."""
    found = offers_for(catalog_of(request), typed)
    return fragment(request, "comparison/_offers.html", found=found, shown=shown.split(",") if shown else [])


@router.get("/chips")
def chips(request: Request) -> Response:
    names = tokenizers_of(query_of(request))
    return fragment(request, "comparison/_chips.html", 200, **picker_context(catalog_of(request), names))


@router.get("/template")
def read_template(request: Request, name: str, tools: bool = False) -> dict[str, str | None]:
    return {"template": chat_config(catalog_of(request).load(name)).template(tools=tools)}
