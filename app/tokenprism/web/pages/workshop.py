"""The Workshop page. Its forms answer with a report, and with the tokenizers to compare below it."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from fastapi import Depends, File, Form, Request, Response, UploadFile

from tokenprism.errors import TokenprismError
from tokenprism.formats.format import NewToken
from tokenprism.formats.patterns import PATTERNS
from tokenprism.limits import CORPUS_BYTES, check_size
from tokenprism.phrases import clip
from tokenprism.reading.text_files import read_text
from tokenprism.reading.typed import read_special_tokens, read_token_list, read_typed_vocabulary
from tokenprism.steps import Watcher
from tokenprism.web.api.workshop import UploadForm, workshop_of
from tokenprism.web.jobs import streamed_job
from tokenprism.web.pages.comparison import comparison_page
from tokenprism.web.pages.line_ends import meant_text
from tokenprism.web.pages.responses import fragment
from tokenprism.web.requests import catalog_of, query_of
from tokenprism.web.routes import CORPUS_BODY, new_router, writes
from tokenprism.workshop.workshop import Stored

router = new_router(prefix="/workshop", include_in_schema=False)

Text = Annotated[str, Form()]
Texts = Annotated[list[str], Form(default_factory=list)]

_READERS: dict[str, Callable[[str], Sequence[tuple[str | bytes, int | None]]]] = {
    "vocabulary": read_typed_vocabulary,
    "special": read_special_tokens,
    "protected": lambda text: [(token, None) for token in dict.fromkeys(read_token_list(text))],
}


def _report(request: Request, stored: Stored, compare: list[str], **context: Any) -> Response:
    entries, compare = catalog_of(request).entries(), [*compare, stored.entry.name]
    return fragment(
        request,
        "workshop/_report.html",
        stored=stored,
        problems=stored.problems,
        compare=compare,
        entries=entries,
        **context,
    )


@router.get("")
def workshop_page(request: Request) -> Response:
    return comparison_page(request, "workshop/page.html", "text", query_of(request), patterns=PATTERNS)


@router.post("/bring")
@writes()
def bring(
    request: Request, form: Annotated[UploadForm, Depends()], action: Text = "check", name: Text = "", beside: Text = ""
) -> Response:
    if action == "check":
        return fragment(request, "workshop/_report.html", problems=form.check())
    if action == "transformers":
        return _report(request, form.add("", reading="transformers"), [beside] if beside else [], beside=beside)
    stored = form.add(name.strip(), repair=action == "repair")
    return _report(request, stored, [], repaired=action == "repair", form_id="hub-form" if form.hub else "bring-form")


@router.post("/check")
@writes()
def check_stored(request: Request, base: Text) -> Response:
    return _report(request, workshop_of(request).check_stored(base), [], checked=True)


@router.get("/own")
def own_tokenizers(request: Request) -> Response:
    return fragment(request, "workshop/_own.html", entries=catalog_of(request).entries())


@router.post("/preview")
def preview(request: Request, field: Literal["vocabulary", "special", "protected"], text: Text = "") -> Response:
    """How a typed list of tokens is read."""
    try:
        return fragment(request, "workshop/_preview.html", tokens=_READERS[field](text) if text else [])
    except TokenprismError as error:
        return fragment(request, "workshop/_preview.html", message=str(error))


@router.post("/repair")
@writes()
def repair(request: Request, base: Text) -> Response:
    workshop = workshop_of(request)
    return _report(request, workshop.repair(base, workshop.free_name(f"{base[:50]}-repaired")), [base], repaired=True)


@router.post("/extend")
@writes()
def extend(
    request: Request, base: Text, content: Texts, special: Texts, normalized: Texts, name: Text = ""
) -> Response:
    """Each ticked box sends the number of its row."""
    workshop = workshop_of(request)
    tokens = [NewToken(text, str(i) in special, str(i) in normalized) for i, text in enumerate(content) if text]
    stored = workshop.extend(base, name.strip() or workshop.free_name(f"{base[:50]}-extended"), tokens)
    return _report(request, stored, [base], tried=" ".join(token.content for token in tokens))


@router.post("/train")
@writes(CORPUS_BODY)
async def train(
    request: Request,
    vocab_size: Annotated[int, Form()],
    files: Annotated[list[UploadFile], File(default_factory=list)],
    corpus: Text = "",
    protected: Text = "",
    pattern: Text = "llama3",
    encoding: Text = "utf-8",
    name: Text = "",
    beside: Text = "",
) -> Response:
    uploads = [(clip(file.filename), await file.read()) for file in files if file.filename]
    check_size(sum(len(data) for _, data in uploads), CORPUS_BYTES, "The corpus")
    workshop = workshop_of(request)

    def work(watcher: Watcher) -> Response:
        texts = [meant_text(corpus, "lf", ""), *(read_text(data, encoding, what) for what, data in uploads)]
        # With `beside`, this is the unprotected twin of that tokenizer.
        tokens = [] if beside else read_token_list(protected)
        if beside:
            chosen = workshop.free_name(f"{beside[:50]}-unprotected")
        else:
            chosen = name.strip() or workshop.free_name("trained")
        stored = workshop.train(chosen, "\n".join(filter(None, texts)), vocab_size, pattern, tokens, watcher)
        return _report(request, stored, [beside] if beside else [], trained=not beside, protected=tokens)

    return streamed_job(request, work)


@router.post("/delete")
@writes()
def delete(request: Request, name: Text) -> Response:
    catalog_of(request).store.delete(name)
    return fragment(request, "workshop/_report.html", deleted=name, entries=catalog_of(request).entries())
