"""The Export menu: a page's comparison in forms that can be taken away."""

import json
from typing import Any, Literal
from urllib.parse import quote

from fastapi import Request, Response
from starlette.responses import PlainTextResponse, StreamingResponse

from tokenprism.analysis.column import Column
from tokenprism.analysis.comparison import Comparison, Mode
from tokenprism.analysis.decoding import assigned_ids
from tokenprism.core.vocabulary import IGNORED_LABEL, Kind, decoded
from tokenprism.errors import TokenprismError
from tokenprism.phrases import counted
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
    note = _left_out(view.comparison, columns, to)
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


def _left_out(comparison: Comparison, columns: list[Column], to: Export) -> str:
    reasons = [f"{c.title}, which {'is still loading' if c.progress else 'failed'}" for c in columns if not c.tokenizer]
    if comparison.mode == "decode" and to != "html":
        given, is_text = columns[0], to == "text"
        without_token = int(((given.tokens.kinds == Kind.UNASSIGNED) & (given.tokens.ids != IGNORED_LABEL)).sum())
        is_left_out = {
            "the masked positions": given.places is not None,
            f"{counted(without_token, 'ID')} with no token": without_token and to not in ("ids", "csv"),
            "the bytes that make no whole character": is_text and decoded(comparison.decoded) is None,
            "where each row ends": comparison.row_names and not is_text,
            "the labels": given.trained is not None and not is_text,
        }
        reasons += [what for what, applies in is_left_out.items() if applies]
    return f"It leaves out {', and '.join(reasons)}." if reasons else ""


def _one_column(comparison: Comparison, column: Column, to: Export) -> Response:
    if not column.tokenizer:
        raise TokenprismError(f"{column.title} has no tokens to copy.")
    tokens, left_out = column.tokens, _left_out(comparison, [column], to)
    framing = int((tokens.kinds == Kind.FRAMING).sum())
    if to == "ids":
        ids = tokens.ids[(tokens.kinds != Kind.FRAMING) & (tokens.ids != IGNORED_LABEL)]
        note = f"These are {len(tokens) - framing:,} of {len(tokens):,}: OpenAI doesn't publish its framing's IDs."
        return _noted(PlainTextResponse(json.dumps(ids.tolist())), note if framing else left_out)
    text = comparison.decoded.decode(errors="ignore") if comparison.mode == "decode" else column.source
    note = "It is only the text that was counted: OpenAI doesn't publish its framing."
    return _noted(PlainTextResponse(text), note if framing else left_out)


def _api_body(request: Request, form: Form, document: str, columns: list[Column]) -> dict[str, Any]:
    """The request to the API that gives what the page shows."""
    if form.mode == "decode":
        return {"tokenizer": columns[0].name, "ids": assigned_ids(columns[0].tokens).tolist()}
    body: dict[str, Any] = {"tokenizers": [column.name for column in columns], "parse_special": form.parse_special}
    if form.mode == "chat":
        return body | chat_request(request, document).model_dump(exclude_defaults=True, exclude={"waiting_templates"})
    return body | {"bos": form.bos_eos, "eos": form.bos_eos, "text": document}
