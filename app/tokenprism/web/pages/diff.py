"""The Diff page, in its two forms: two tokenizers, and two prompts."""

import json
from functools import partial
from typing import Any

from fastapi import Request, Response

from tokenprism.analysis.prompts import Parting
from tokenprism.errors import TokenprismError, naming
from tokenprism.library.diffs import Prompt, parting_of
from tokenprism.library.tokenizer import Tokenizer
from tokenprism.limits import utf8
from tokenprism.phrases import counted
from tokenprism.reading.conversation import conversation
from tokenprism.reading.pasted_chat import read_pasted
from tokenprism.steps import Watcher
from tokenprism.web.api.diffs import TokenizersRequest, diff_named
from tokenprism.web.bodies import check_values
from tokenprism.web.jobs import run_job, streamed_job
from tokenprism.web.pages.chips import picker_context
from tokenprism.web.pages.form import tokenizers_of
from tokenprism.web.pages.line_ends import meant_text
from tokenprism.web.pages.responses import fragment, page
from tokenprism.web.requests import Fields, catalog_of, encoded_fields, fields_of, run
from tokenprism.web.routes import new_router

router = new_router(include_in_schema=False)

_TOKENIZERS = {"a": "mistral-v1", "b": "mistral-v1-legacy", "text": ""}
_TURNS = [{"role": "system", "content": "You answer in one word."}, {"role": "user", "content": "Is the tide in?"}]
_MORE_TURNS = [*_TURNS, {"role": "assistant", "content": "Yes."}, {"role": "user", "content": "And at noon?"}]
_PROMPTS = {
    "text": {"a": "Is the tide in?\nThe answer is ", "b": "Is the tide in?\nThe answer is yes"},
    "chat": {side: json.dumps(turns).replace("}, ", "},\n ") for side, turns in (("a", _TURNS), ("b", _MORE_TURNS))},
}


def _texts(request: Request, fields: Fields, samples: dict[str, str]) -> dict[str, str]:
    """A form that the browser sends by itself has CRLF for each line end."""
    is_exact = request.method != "POST" or "exact" in fields
    given = {name: fields.get(name, sample) for name, sample in samples.items()}
    return given if is_exact else {name: meant_text(text, "lf", "") for name, text in given.items()}


@router.api_route("/diff", methods=["GET", "HEAD", "POST"])
async def diff_page(request: Request) -> Response:
    """A link opens at once, and its script asks for the diff. Without JavaScript, the form is posted here."""
    encoded = await encoded_fields(request)

    def work(watcher: Watcher | None) -> Response:
        catalog, asked = catalog_of(request), _texts(request, fields_of(encoded), _TOKENIZERS)
        context: dict[str, Any] = {"asked": asked, "entries": catalog.entries()}
        try:
            asked |= {side: catalog.resolve(asked[side]).name for side in "ab"}
            context["view"] = watcher and diff_named(request, TokenizersRequest(**asked), watcher).view
        except TokenprismError as error:
            context["message"] = str(error)
        return page(request, "diff/tokenizers.html", **context)

    if request.method == "POST":
        return await run_job(request, work)
    return await run(request, partial(work, None), len(encoded))


@router.post("/live/diff")
async def live_diff(request: Request) -> Response:
    encoded = await request.body()

    def work(watcher: Watcher) -> Response:
        asked = TokenizersRequest(**_texts(request, fields_of(encoded), _TOKENIZERS))
        return fragment(request, "diff/_tokenizers.html", view=diff_named(request, asked, watcher).view)

    return streamed_job(request, work)


@router.api_route("/prompts", methods=["GET", "HEAD", "POST"])
async def prompts_page(request: Request) -> Response:
    encoded = await encoded_fields(request)

    def work() -> Response:
        fields = fields_of(encoded)
        kind = "chat" if fields.get("kind") == "chat" else "text"
        is_sample = kind == "chat" and not {"tokenizers", "form"} & fields.keys()
        names = ["llama3", "tekken"] if is_sample else tokenizers_of(fields)
        texts = _texts(request, fields, _PROMPTS[kind])
        context = _partings(request, texts, kind == "chat", names)
        if "exact" in fields:
            return fragment(request, "diff/_prompts.html", **context)
        context |= picker_context(catalog_of(request), names)
        return page(request, "diff/prompts.html", kind=kind, texts=texts, **context)

    return await run(request, work, len(encoded))


def _partings(request: Request, texts: dict[str, str], are_chats: bool, names: list[str]) -> dict[str, Any]:
    """A tokenizer that fails says why, and stops no other."""
    partings, errors = list[Parting](), []
    try:
        a, a_reading = _prompt(texts["a"], are_chats, "first")
        b, b_reading = _prompt(texts["b"], are_chats, "second")
    except TokenprismError as error:
        return {"partings": [], "errors": [str(error)]}
    for name in names:
        try:
            partings.append(parting_of(Tokenizer(catalog_of(request).load(name)), a, b))
        except TokenprismError as error:
            errors.append(str(error))
    return {"partings": partings, "errors": errors, "readings": [a_reading, b_reading] if are_chats else []}


def _prompt(text: str, is_chat: bool, which: str) -> tuple[Prompt, str]:
    """And for a chat, what was read of it."""
    with naming(f"The {which} prompt"):
        data = utf8(text)
        if not is_chat:
            return text, ""
        check_values(data)
        request, uncounted = read_pasted(text)
        size = f"{counted(len(request['messages']), 'message')} and {counted(len(request['tools']), 'tool')}"
        return conversation(**request), " ".join([f"The {which} is read as {size}.", *uncounted])
