"""The Text, Chat and Decode pages. Their live requests send settings in the query and the document as a raw body."""

import json
from contextlib import suppress
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from starlette.responses import PlainTextResponse, StreamingResponse

from tokenprism.chat.conversation import read_pasted
from tokenprism.chat.formats import chat_config
from tokenprism.core.errors import UserError
from tokenprism.core.limits import TEXT_BYTES, check_size, utf8
from tokenprism.core.text_files import ENCODINGS, read_text
from tokenprism.web import exports
from tokenprism.web.answers import detokenize_answer, json_response, tokenize_answer
from tokenprism.web.board import Board
from tokenprism.web.comparison import Comparison, compare_chat, compare_ids, compare_text
from tokenprism.web.errors import status_of
from tokenprism.web.examples import SAMPLES
from tokenprism.web.guards import check_may_write, is_from_another_site
from tokenprism.web.inspector import inspect
from tokenprism.web.line_ends import as_a_box_holds, line_ends_of, meant_text
from tokenprism.web.rendering import fragment, page
from tokenprism.web.requests import Fields, catalog_of, fields_of, parse_body, run, settings_of
from tokenprism.web.schemas import ChatRequest, DetokenizeRequest, TokenizeRequest
from tokenprism.web.state import Mode, State

router = APIRouter(include_in_schema=False)

# Seconds to wait for a download before showing its progress.
_WAIT_LIVE, _WAIT_PAGE = 0.02, 3.0


def _compare(request: Request, mode: Mode, document: str, state: State, wait: float | None) -> Comparison:
    catalog = catalog_of(request)
    if mode == "text":
        return compare_text(catalog, document, state, wait)
    if mode == "decode":
        return compare_ids(catalog, document, state, wait)
    return compare_chat(catalog, _chat_request(request, document), state, wait)


def _chat_request(request: Request, document: str) -> ChatRequest:
    asked = parse_body(document.encode(), ChatRequest)
    if asked.chat_templates:
        check_may_write(request.scope, settings_of(request))
    return asked


def comparison_page(request: Request, template: str, mode: Mode, fields: Fields, **context: Any) -> Response:
    """A whole page. Whatever goes wrong, the user's text comes back in its box."""
    document, board, error = fields.get("text", SAMPLES[mode]), None, None
    if "line_ends" in fields:
        original = ""
        with suppress(ValueError):
            original = str(json.loads(fields.get("original", '""'))).encode().decode()
        document = meant_text(document, fields["line_ends"], original)
    try:
        state = State.read(fields, mode)
        board = Board(_compare(request, mode, document, state, _WAIT_PAGE), state)
    except UserError as caught:
        error = caught
        state = State.read(Fields([*fields.multi_items(), ("add", "")]), mode)  # keeps the first tokenizers
    context |= {"mode": mode, "state": state, "board": board, "error": error, "entries": catalog_of(request).entries()}
    context |= {"document": (shown := as_a_box_holds(document)), "line_ends": line_ends_of(document)}
    context |= {"original": json.dumps(document, ensure_ascii=False) if shown != document else None}
    context |= {"encodings": ENCODINGS, "foreign": is_from_another_site(request.scope), "given": "text" in fields}
    return page(request, template, status_of(error) if error else 200, **context)


async def _whole_page(request: Request, mode: Mode) -> Response:
    encoded = await request.body() if request.method == "POST" else request.scope["query_string"]
    return await run(request, lambda: comparison_page(request, f"{mode}.html", mode, fields_of(encoded)), len(encoded))


@router.api_route("/", methods=["GET", "HEAD", "POST"])
async def text_page(request: Request) -> Response:
    return await _whole_page(request, "text")


@router.api_route("/chat", methods=["GET", "HEAD", "POST"])
async def chat_page(request: Request) -> Response:
    return await _whole_page(request, "chat")


@router.api_route("/decode", methods=["GET", "HEAD", "POST"])
async def decode_page(request: Request) -> Response:
    return await _whole_page(request, "decode")


async def _live(request: Request, mode: Mode) -> tuple[str, Fields, State]:
    body, fields = await request.body(), fields_of(request.scope["query_string"])
    if mode != "chat":
        check_size(len(body), TEXT_BYTES, "The text")
    try:
        return body.decode(), fields, State.read(fields, mode)
    except UnicodeDecodeError:
        raise UserError("The body is not UTF-8.") from None


@router.post("/live/{mode}/board")
async def live_board(request: Request, mode: Mode) -> Response:
    document, fields, state = await _live(request, mode)

    def work() -> Response:
        board = Board(_compare(request, mode, document, state, _WAIT_LIVE), state)
        entries = catalog_of(request).entries() if "chips" in fields else None
        return fragment(
            request, "_live.html", mode=mode, board=board, state=state, entries=entries, only_rows="rows" in fields
        )

    return await run(request, work, len(document), state.tokenizers if mode == "text" else None)


@router.post("/live/{mode}/inspect")
async def live_inspect(request: Request, mode: Mode, column: int, index: int) -> Response:
    document, _, state = await _live(request, mode)

    def work() -> Response:
        token = inspect(_compare(request, mode, document, state, _WAIT_LIVE), state, column, index)
        return fragment(request, "_inspector.html", token=token, mode=mode)

    return await run(request, work, len(document))


Export = Literal["ids", "text", "curl", "python", "json", "csv", "html"]


@router.post("/live/{mode}/export")
async def export(request: Request, mode: Mode, to: Export, column: int = 0) -> Response:
    document, _, state = await _live(request, mode)
    return await run(request, lambda: _export(request, mode, document, state, to, column), len(document))


def _export(request: Request, mode: Mode, document: str, state: State, to: Export, column: int) -> Response:
    comparison = _compare(request, mode, document, state, _WAIT_LIVE)
    working = [found for found in comparison.columns if found.tokenizer]
    if not working:
        raise UserError("No column has tokens to export.")
    match to:
        case "ids":
            return PlainTextResponse(exports.ids_text(comparison.columns[column % len(comparison.columns)]))
        case "text":
            return PlainTextResponse(comparison.text or "")
        case "csv":
            return StreamingResponse(exports.csv_file(comparison), media_type="text/csv")
        case "html":
            return StreamingResponse(exports.html_file(Board(comparison, state)), media_type="application/octet-stream")
    names, catalog = [found.name for found in working], catalog_of(request)
    body: dict[str, Any] = {"tokenizers": names, "parse_special": state.parse_special}
    if mode == "decode":
        body = {"tokenizer": names[0], "ids": working[0].tokens.ids.tolist()}
    elif mode == "chat":
        body |= _chat_request(request, document).model_dump(exclude_defaults=True)
    else:
        body |= {"bos": state.bos_eos, "eos": state.bos_eos, "text": document}
    if to != "json":
        url = str(request.url_for("detokenize" if mode == "decode" else "tokenize"))
        return PlainTextResponse((exports.curl_command if to == "curl" else exports.python_code)(url, body))
    if mode == "decode":
        return json_response(detokenize_answer(catalog, DetokenizeRequest(**body)))
    return json_response(tokenize_answer(catalog, TokenizeRequest(**body)))


@router.post("/live/file")
async def read_file(request: Request, encoding: str = "utf-8") -> Response:
    """A file's text, as UTF-8."""
    body = await request.body()
    return Response(await run(request, lambda: utf8(read_text(body, encoding), what="The file's text"), len(body)))


@router.post("/live/messages")
async def read_messages(request: Request) -> Response:
    body = await request.body()
    chat, uncounted = await run(request, lambda: read_pasted(read_text(body, what="The pasted text")), len(body))
    return Response(json.dumps({"chat": chat, "uncounted": uncounted}), media_type="application/json")


@router.get("/live/template")
def read_template(request: Request, name: str, tools: bool = False) -> dict[str, str | None]:
    catalog = catalog_of(request)
    return {"template": chat_config(catalog, catalog.load(name)).template(tools=tools)}
