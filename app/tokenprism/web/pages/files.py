"""The Files page. The browser holds the files, and sends them for each count. What was found is kept a while."""

import json
import secrets
from dataclasses import replace
from typing import Annotated, Any, Literal

import msgspec
from fastapi import Depends, Form, Request, Response

from tokenprism.analysis.report.figures import ReportFigures, Viewpoint
from tokenprism.analysis.report.running import Findings
from tokenprism.core.cache import ByteCache
from tokenprism.errors import ForgottenError, TokenprismError, library_errors
from tokenprism.library.reports import Report
from tokenprism.limits import MB, TEXT_BYTES, check_size, utf8
from tokenprism.paths import ASSETS
from tokenprism.reading.conversation import Conversation
from tokenprism.reading.datasets.choosing import AmbiguousError
from tokenprism.reading.datasets.dataset import Dataset
from tokenprism.reading.datasets.finding import row_at
from tokenprism.reading.datasets.records import Place
from tokenprism.reading.datasets.shapes import Completion, Labelled, Sample
from tokenprism.reading.folder_walk import not_ignored
from tokenprism.reading.sources import Source, of_bytes
from tokenprism.reading.text_files import ENCODINGS
from tokenprism.render.links import page_link
from tokenprism.render.report.exports import report_context
from tokenprism.steps import Watcher, ignore
from tokenprism.web.api.reports import ReportForm
from tokenprism.web.jobs import run_job, streamed_job
from tokenprism.web.pages.chips import picker_context
from tokenprism.web.pages.form import number_in, tokenizers_of
from tokenprism.web.pages.responses import fragment, page
from tokenprism.web.requests import Fields, catalog_of, query_of, run
from tokenprism.web.routes import new_router, takes_files

router = new_router(include_in_schema=False)

Posted = Annotated[ReportForm, Depends()]

_SAMPLE = ASSETS / "static" / "languages.jsonl"
_TYPES = {"json": "application/json", "csv": "text/csv", "svg": "image/svg+xml", "html": "application/octet-stream"}
# By a random key, so that a new price or an export counts nothing again.
_kept: ByteCache[Findings] = ByteCache(64 * MB)


def _dataset(form: ReportForm) -> Dataset:
    if sources := [source for source in form.sources() if source.size or source.path != "file"]:
        return form.dataset(sources)
    return replace(form, group_by=form.group_by or "language").dataset([of_bytes(_SAMPLE.read_bytes(), _SAMPLE.name)])


def _counted(form: ReportForm, fields: Fields, watcher: Watcher) -> dict[str, Any]:
    """What files/_result.html needs: a report, a question or an error."""
    try:
        findings = form.findings(_dataset(form), watcher)
    except TokenprismError as error:
        choices = error.choices if isinstance(error, AmbiguousError) else None
        return {"form": form, "message": str(error), "choices": choices}
    _kept.put(key := secrets.token_urlsafe(), findings, findings.memory)
    return {"form": form, "key": key, **report_context(_figures(findings, fields))}


def _figures(findings: Findings, fields: Fields) -> ReportFigures:
    prices = {each.name: number_in(fields, f"price:{each.name}") for each in findings.tokenizers}
    given = {name: price for name, price in prices.items() if price is not None}
    return ReportFigures(findings, Viewpoint(fields.get("baseline", ""), given))


def _whole_page(form: ReportForm, watcher: Watcher) -> Response:
    request = form.request
    context = _counted(form, query_of(request), watcher) | picker_context(catalog_of(request), form.tokenizers or [])
    return page(request, "files/page.html", encodings=ENCODINGS, is_sample=not form.file, **context)


@router.api_route("/files", methods=["GET", "HEAD"])
async def files_page(request: Request) -> Response:
    fields = query_of(request)
    form = ReportForm(request, None, tokenizers_of(fields) or [""], int(number_in(fields, "limit") or 0) or None)
    return await run(request, lambda: _whole_page(form, ignore), 0)


@router.post("/files")
@takes_files
async def files_posted(form: Posted) -> Response:
    """Without JavaScript."""
    return await run_job(form.request, lambda watcher: _whole_page(form, watcher))


@router.post("/live/report")
@takes_files
async def live_report(form: Posted) -> Response:
    request = form.request
    return streamed_job(
        request, lambda watch: fragment(request, "files/_result.html", **_counted(form, query_of(request), watch))
    )


@router.get("/live/report/{key}")
def kept_report(request: Request, key: str, to: Literal["page", "json", "csv", "svg", "html"] = "page") -> Response:
    if (findings := _kept.get(key)) is None:
        raise ForgottenError("Count the files again.")
    report = Report(_figures(findings, query_of(request)))
    if to == "page":
        return fragment(request, "files/_report.html", **report_context(report.figures))
    writers = {
        "json": lambda: json.dumps(report.to_dict()),
        "csv": report.to_csv,
        "svg": report.to_svg,
        "html": report.to_html,
    }
    return Response(
        writers[to](), media_type=_TYPES[to], headers={"Content-Disposition": f'attachment; filename="report.{to}"'}
    )


@router.post("/live/row")
@takes_files
async def row_link(form: Posted, line: Annotated[int, Form()], item: Annotated[int, Form()] = 0) -> dict[str, str]:
    """The address at which one row of one file opens."""

    def work(_: Watcher) -> dict[str, str]:
        dataset = _dataset(form)
        sample = max(
            row_at(dataset, Place(dataset.paths[0], line, item)).samples, key=lambda each: len(_document(each)[1])
        )
        (path, text), settings = _document(sample), {"tokenizers": form.names, "limit": form.limit or ""}
        utf8(text, what="To be opened, this row")
        return {"link": page_link(path, text, **settings, trained="on" if path == "chat" else "off")}

    return await run_job(form.request, work)


def _document(sample: Sample) -> tuple[str, str]:
    """The page for a sample, and what goes in its box."""
    match sample:
        case Conversation():
            chat = {"messages": [message.raw for message in sample.messages], "add_generation_prompt": False}
            options = {"tools": sample.tools, "chat_template_kwargs": sample.variables}
            return "chat", json.dumps(
                chat | {name: value for name, value in options.items() if value}, ensure_ascii=False
            )
        case Labelled():
            labels = {} if sample.labels is None else {"labels": sample.labels.tolist()}
            return "decode", json.dumps({"input_ids": sample.ids.tolist()} | labels)
        case Source():
            check_size(sample.size, 2 * TEXT_BYTES, "To be opened, this file")
            return "", sample.text()
    return "", sample.text if isinstance(sample, Completion) else sample


class _Listed(msgspec.Struct):
    paths: list[str]
    ignore_files: dict[str, str]


@router.post("/live/unignored")
async def unignored(request: Request) -> Response:
    """Which of a folder's files to send. A visitor's patterns may be slow ones, so they run in the sandbox."""
    body = await request.body()

    def work() -> Response:
        with library_errors("The list of files can't be read"):
            listed = msgspec.json.decode(body, type=_Listed)
        paths = catalog_of(request).jobs.run(not_ignored, listed.paths, listed.ignore_files)
        return Response(msgspec.json.encode(paths), media_type="application/json")

    return await run(request, work, len(body))
