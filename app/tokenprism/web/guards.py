"""What every request passes first, the check of its host name, and the rule on who may write."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tokenprism.errors import ForbiddenError
from tokenprism.phrases import clip
from tokenprism.settings import Settings
from tokenprism.web.errors import error_response

_FORWARDED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")

_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_DOCS_POLICY = b"default-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"  # for Swagger UI
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


def is_from_another_site(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none") or headers.get("origin") == "null"
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def is_trusted(scope: Scope) -> bool:
    """Whether this visitor may write: the person at this machine, or anyone under --allow-writes."""
    settings: Settings = scope["app"].state.settings
    headers = Headers(scope=scope)
    # A proxy that adds no header still tends to speak HTTP/1.0, which no browser does.
    proxied = scope["http_version"] == "1.0" or any(name in headers for name in _FORWARDED)
    return settings.allow_writes or (settings.is_local and not proxied and not settings.root_path)


def check_may_write(scope: Scope) -> None:
    if is_from_another_site(scope):
        raise ForbiddenError("A request from another site can't change tokenizers or run a pattern or template.")
    if not is_trusted(scope):
        raise ForbiddenError(
            "Only the person at this server's machine may add, train or delete tokenizers, or run a pattern or "
            "template. Run Tokenprism yourself, or start this one with --allow-writes."
        )


class Guard:
    """Refuses other host names, and puts the security headers on every answer."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, host = scope["path"].removeprefix(scope.get("root_path", "")), Headers(scope=scope).get("host", "")

        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = b"content-security-policy", _DOCS_POLICY if path == "/docs" else _POLICY
                message["headers"] = [*message["headers"], *_HEADERS, policy]
            await send(message)

        if path == "/healthz" or self._answers_to(host):
            return await self.app(scope, receive, secured)
        refusal = ForbiddenError(f"This server doesn't answer to '{clip(host)}'. Add the name to --allowed-hosts.")
        return await error_response(scope, refusal)(scope, receive, secured)

    def _answers_to(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        return name in self.settings.allowed_hosts or "*" in self.settings.allowed_hosts
