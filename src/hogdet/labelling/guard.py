"""Keeps other web sites, and other accounts on the computer, away from the local server."""

import hmac
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may change it. Another name is a site that made itself resolve to here.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_PROGRAM_FILE = re.compile(r"(/[\w-]+)+\.(js|css|svg)")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_SECRET_BYTES = 32


def token_for(folder: Path) -> str:
    """The same each time for this user and folder, so that an open tab outlasts a restart."""
    secret = secrets.token_bytes(_SECRET_BYTES)
    with suppress(OSError):  # With nowhere to keep it, a token lasts for one run.
        file = user_state_path("hogdet", appauthor=False, ensure_exists=True) / "label-secret"
        with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as opened:
            opened.write(secret[opened.tell() :])
            opened.seek(0)
            secret = opened.read(_SECRET_BYTES)
    return hmac.new(secret, os.fsencode(folder), "sha256").hexdigest()[:32]


class Guard:
    """`ticket` leads to the token once. It is for a command line, which all accounts can read."""

    def __init__(self, app: ASGIApp, token: str, ticket: str) -> None:
        self.app, self._token, self._tickets = app, token, [ticket]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self._answerer(scope)(scope, receive, send_guarded)

    def _answerer(self, scope: Scope) -> ASGIApp:
        path, given = scope["path"], QueryParams(scope["query_string"]).get("token", "").encode()
        if not _is_own(Headers(scope=scope), path):
            return PlainTextResponse("Only this page may ask.", 403)
        if hmac.compare_digest(given, self._token.encode()) or _PROGRAM_FILE.fullmatch(path):
            return self.app
        if self._tickets and hmac.compare_digest(given, self._tickets[0].encode()):
            self._tickets.clear()
            return RedirectResponse(f"/?token={self._token}")
        return PlainTextResponse("Open the whole address that `hogdet label` printed.", 403)


def _is_own(headers: Headers, path: str) -> bool:
    host = headers.get("host", "")
    # A link from elsewhere, such as a notebook, may open the page and nothing more.
    is_local = path == "/" or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    same_origin = headers.get("origin") in (None, f"http://{host}")
    return bool(_OWN_HOST.fullmatch(host)) and same_origin and is_local
