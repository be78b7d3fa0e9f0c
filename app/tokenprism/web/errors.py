"""Errors as responses: JSON for programs, HTML for pages. None of them echoes the user's text."""

import re
from collections.abc import Sequence
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import Scope

from tokenprism import errors
from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip
from tokenprism.reading.id_list import NOT_IDS
from tokenprism.render.templating import templates
from tokenprism.web.pages.examples import EXAMPLES

_STATUS: dict[type[TokenprismError], int] = {
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.StalledError: 408,
    errors.NameTakenError: 409,
    errors.ForgottenError: 410,
    errors.TooLargeError: 413,
    errors.DownloadError: 502,
    errors.BusyError: 503,
    errors.StorageError: 503,
}
_HIGH, _LOW = rb"u[dD][89abAB]\w\w", rb"u[dD][c-fC-F]\w\w"  # the two halves of a pair, as JSON escapes them
_LONE_SURROGATE = re.compile(rb"\\(?:%b(?!\\%b)|(?<!%b\\)%b)" % (_HIGH, _LOW, _HIGH, _LOW))
_SURROGATE = (
    "It has a lone surrogate, half of a UTF-16 pair, which has no UTF-8 bytes. Remove it, or add its other half"
)


def status_of(error: TokenprismError) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)


def error_response(scope: Scope, error: TokenprismError, status: int | None = None) -> Response:
    status, headers = status or status_of(error), Headers(scope=scope)
    extra = {"Retry-After": "2"} if status == 503 else None
    if "hx-request" in headers:
        return HTMLResponse(templates.get_template("shared/_error.html").render(message=str(error)), status, extra)
    if headers.get("accept", "").startswith("text/html") and not re.search("/tokenize|/diff/|/report", scope["path"]):
        root = scope.get("root_path", "")
        page = templates.get_template("shared/error.html").render(message=str(error), root=root, examples=EXAMPLES)
        return HTMLResponse(page, status, extra)
    return JSONResponse({"detail": str(error)}, status, extra)


def invalid(problems: Sequence[Any], body: bytes = b"") -> TokenprismError:
    """Pydantic's findings in words, without the input that it attaches."""
    sentences = []
    for problem in problems[:3]:
        where = clip(".".join(str(part) for part in problem["loc"] if part not in ("body", "query", "path")))
        if problem["type"] == "json_invalid":
            reason = problem["ctx"]["error"]
            hint = _SURROGATE if _LONE_SURROGATE.search(body) else 'Send an object such as {"text": "Hi"}'
            sentences.append(f"The body is not valid JSON: {reason}. {hint}.")
        elif where.startswith("ids."):
            return TokenprismError(NOT_IDS)
        elif problem["type"] == "int_parsing":
            sentences.append(f"`{where}` must be a whole number.")
        elif problem["type"] == "extra_forbidden":
            sentences.append(f"`{where}` is not a field of this request; /docs lists them.")
        else:
            sentences.append(f"`{where}`: {problem['msg']}." if where else f"{problem['msg']}.")
    return TokenprismError(" ".join(sentences))
