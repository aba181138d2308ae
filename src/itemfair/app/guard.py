"""Letting in only the browser that holds the app's address."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from itemfair.app.uploads import MAX_BYTES, TOO_LARGE

_COOKIE = "itemfair"
_REFUSAL = "This is a private itemfair app. Open the address that `itemfair app` printed."
_HEADERS = {
    # Shiny evaluates the conditions of its panels, and styles elements in place.
    "content-security-policy": "default-src 'self'; script-src 'self' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """Trades a token in the address for a cookie, and asks for that cookie ever after.

    Browsers send a host's cookies to all its ports, so the cookie is confined to a random `root`
    path, under which the `app` must be mounted.
    """

    def __init__(self, app: ASGIApp, *, host: str, root: str) -> None:
        self._app, self._host, self._root = app, host, root
        self._cookie = secrets.token_urlsafe(32)
        self._is_single_use: dict[str, bool] = {}

    def new_address(self, *, single_use: bool) -> str:
        token = secrets.token_urlsafe(32)
        self._is_single_use[token] = single_use
        return f"http://{self._host}/?token={token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._own_answer(HTTPConnection(scope))
        if answer is not None and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, request: HTTPConnection) -> Response | None:
        """None for a request that may pass."""
        headers, own = request.headers, f"http://{self._host}"
        is_http = request.scope["type"] == "http"
        origin = headers.get("origin", own if is_http else None)
        if headers.get("host") != self._host or origin != own:
            return PlainTextResponse(_REFUSAL, 403)
        if is_http and self._spend(request.query_params.get("token", "")):
            welcome = RedirectResponse(f"{self._root}/", 303)
            welcome.set_cookie(
                _COOKIE, self._cookie, path=self._root, httponly=True, samesite="strict"
            )
            return welcome
        if not _same(request.cookies.get(_COOKIE, ""), self._cookie):
            return PlainTextResponse(_REFUSAL, 403)
        if int(headers.get("content-length", 0)) > MAX_BYTES:
            return PlainTextResponse(TOO_LARGE, 413)
        return None

    def _spend(self, token: str) -> bool:
        is_known = any(_same(token, known) for known in self._is_single_use)
        if is_known and self._is_single_use[token]:
            del self._is_single_use[token]
        return is_known


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
