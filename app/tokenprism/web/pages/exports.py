"""The Export menu: a page's comparison in forms that can be taken away."""

import json
from typing import Any, Literal
from urllib.parse import quote

from fastapi import Request, Response
from starlette.responses import PlainTextResponse, StreamingResponse

from tokenprism.analysis.column import Column
from tokenprism.analysis.comparison import Comparison, Mode
from tokenprism.core.vocabulary import IGNORED_LABEL, Kind, decoded
from tokenprism.errors import TokenprismError
from tokenprism.render.answers import parts_json
from tokenprism.render.documents import html_file
from tokenprism.render.snippets import curl_command, python_code
from tokenprism.render.spreadsheet import csv_file
from tokenprism.web.api.answers import detokenize_answer, json_response, tokenize_answer
from tokenprism.web.api.schemas import DetokenizeRequest, TokenizeRequest
from tokenprism.web.pages.asking import ask, chat_request
from tokenprism.web.pages.form import Form
from tokenprism.web.pages.live import WAIT, read_live
from tokenprism.web.requests import catalog_of, run
from tokenprism.web.routes import new_router

router = new_router(prefix="/live", include_in_schema=False)

Export = Literal["ids", "text", "curl", "python", "json", "csv", "html", "jsonl"]


@router.post("/{mode}/export")
async def export(request: Request, mode: Mode, to: Export, column: int = 0) -> Response:
    document, _, form = await read_live(request, mode)
    return await run(request, lambda: _export(request, form, document.text(), to, column), document.size)


def _export(request: Request, form: Form, document: str, to: Export, number: int) -> Response:
    view = ask(request, form, document, WAIT)
    columns = view.comparison.columns
    if not (working := [column for column in columns if column.tokenizer]):
        raise TokenprismError("No column has tokens to export.")
    if to in ("ids", "text"):
        return _one_column(view.comparison, columns[number % len(columns)], to)
    if to == "jsonl":
        figures = view.figures[number % len(columns)]
        if not figures.parts:
            raise TokenprismError(figures.why_no_parts or "There are no parts. Set a token limit.")
        return Response(b"".join(parts_json(figures.column.source, figures.parts)), media_type="application/jsonl")
    note = _left_out(columns, joins_rows=bool(view.comparison.row_names) and to != "html")
    if to == "csv":
        return _noted(StreamingResponse(csv_file(columns), media_type="text/csv"), note)
    if to == "html":
        return _noted(StreamingResponse(html_file(view, _settings(form)), media_type="application/octet-stream"), note)
    body = _api_body(request, form, document, working)
    if to != "json":
        url = str(request.url_for("detokenize" if form.mode == "decode" else "tokenize"))
        return _noted(PlainTextResponse(curl_command(url, body) if to == "curl" else python_code(url, body)), note)
    if form.mode == "decode":
        return _noted(json_response(detokenize_answer(catalog_of(request), DetokenizeRequest(**body))), note)
    return _noted(json_response(tokenize_answer(catalog_of(request), TokenizeRequest(**body))), note)


def _settings(form: Form) -> list[str]:
    """Those that change the tokens, for someone who has only the file."""
    settings = [f"Special-token strings are {'read as those tokens' if form.parse_special else 'plain text'}."]
    if form.mode == "text":
        settings.append(f"BOS and EOS are {'added' if form.bos_eos else 'not added'}.")
    return settings


def _noted(response: Response, note: str) -> Response:
    """The page shows this note once the export is copied or saved."""
    response.headers["Tokenprism-Note"] = quote(note)
    return response


def _left_out(columns: list[Column], joins_rows: bool) -> str:
    reasons = [f"{c.title}, which {'is still loading' if c.progress else 'failed'}" for c in columns if not c.tokenizer]
    reasons += ["the masked positions" for column in columns if column.places is not None]
    if joins_rows:
        reasons.append("where each row ends")
    return f"It leaves out {', and '.join(reasons)}." if reasons else ""


def _one_column(comparison: Comparison, column: Column, to: Export) -> Response:
    if not column.tokenizer:
        raise TokenprismError(f"{column.title} has no tokens to copy.")
    tokens = column.tokens
    framing = int((tokens.kinds == Kind.FRAMING).sum())
    if to == "ids":
        note = f"These are {len(tokens) - framing:,} of {len(tokens):,}: OpenAI doesn't publish its framing's IDs."
        left_out = note if framing else _left_out([column], joins_rows=bool(comparison.row_names))
        return _noted(PlainTextResponse(json.dumps(_real_ids(column))), left_out)
    if column.prompt:
        note = "It is only the text that was counted: OpenAI doesn't publish its framing."
        return _noted(PlainTextResponse(column.source), note if framing else "")
    if comparison.mode != "decode":
        return PlainTextResponse(column.source)
    note = "It leaves out the bytes that make no whole character." if decoded(comparison.decoded) is None else ""
    return _noted(PlainTextResponse(comparison.decoded.decode(errors="ignore")), note)


def _real_ids(column: Column) -> list[int]:
    ids, kinds = column.tokens.ids, column.tokens.kinds
    real: list[int] = ids[(kinds != Kind.FRAMING) & (ids != IGNORED_LABEL)].tolist()
    return real


def _api_body(request: Request, form: Form, document: str, columns: list[Column]) -> dict[str, Any]:
    """The request to the API that gives what the page shows."""
    if form.mode == "decode":
        return {"tokenizer": columns[0].name, "ids": _real_ids(columns[0])}
    body: dict[str, Any] = {"tokenizers": [column.name for column in columns], "parse_special": form.parse_special}
    if form.mode == "chat":
        return body | chat_request(request, document).model_dump(exclude_defaults=True, exclude={"waiting_templates"})
    return body | {"bos": form.bos_eos, "eos": form.bos_eos, "text": document}
