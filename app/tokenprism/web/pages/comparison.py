"""The Text, Chat and Decode pages, whole."""

import json
from contextlib import suppress
from typing import Any

from fastapi import Request, Response

from tokenprism.analysis.comparison import Mode
from tokenprism.errors import TokenprismError
from tokenprism.reading.text_files import ENCODINGS
from tokenprism.web.errors import status_of
from tokenprism.web.guards import is_from_another_site
from tokenprism.web.pages.asking import ask
from tokenprism.web.pages.chips import picker_context
from tokenprism.web.pages.examples import SAMPLES
from tokenprism.web.pages.form import Form
from tokenprism.web.pages.line_ends import as_a_box_holds, line_ends_of, meant_text
from tokenprism.web.pages.responses import page
from tokenprism.web.requests import Fields, catalog_of, encoded_fields, fields_of, run
from tokenprism.web.routes import new_router

router = new_router(include_in_schema=False)

_WAIT = 3.0  # seconds for a download, before its progress is shown


def comparison_page(request: Request, template: str, mode: Mode, fields: Fields, **context: Any) -> Response:
    """A whole page. Whatever goes wrong, the user's text comes back in its box."""
    document, view, error = _document(fields, mode), None, None
    try:
        form = Form.read(fields, mode)
        view = ask(request, form, document, _WAIT)
    except TokenprismError as caught:
        error = caught
        # With `add`, too many tokenizers are no error: the first ones are kept.
        form = Form.read(Fields([*fields.multi_items(), ("add", "")]), mode)
    in_the_box = as_a_box_holds(document)
    context |= {
        "mode": mode,
        "form": form,
        "view": view,
        "error": error,
        "entries": catalog_of(request).entries(),
        "document": in_the_box,
        "original": json.dumps(document, ensure_ascii=False) if in_the_box != document else None,
        "line_ends": line_ends_of(document),
        "encodings": ENCODINGS,
        "foreign": is_from_another_site(request.scope),
        "given": "text" in fields,
    }
    context |= picker_context(catalog_of(request), form.tokenizers)
    return page(request, template, status_of(error) if error else 200, **context)


def _document(fields: Fields, mode: Mode) -> str:
    document = fields.get("text", SAMPLES[mode])
    if "line_ends" not in fields:
        return document
    original = ""
    with suppress(ValueError):  # not JSON, or with a lone surrogate
        original = str(json.loads(fields.get("original", '""'))).encode().decode()
    return meant_text(document, fields["line_ends"], original)


async def _whole_page(request: Request, mode: Mode) -> Response:
    encoded = await encoded_fields(request)
    return await run(
        request, lambda: comparison_page(request, f"{mode}/page.html", mode, fields_of(encoded)), len(encoded)
    )


@router.api_route("/", methods=["GET", "HEAD", "POST"])
async def text_page(request: Request) -> Response:
    return await _whole_page(request, "text")


@router.api_route("/chat", methods=["GET", "HEAD", "POST"])
async def chat_page(request: Request) -> Response:
    return await _whole_page(request, "chat")


@router.api_route("/decode", methods=["GET", "HEAD", "POST"])
async def decode_page(request: Request) -> Response:
    return await _whole_page(request, "decode")
