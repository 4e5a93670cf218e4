"""Who may use the server: whoever has its token, from its own page or from a program on this machine."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
"""Any other name may be a web site's own, pointed at this machine so that its pages can read the replies."""
SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; media-src 'self'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class AccessControl:
    """Middleware that refuses a request with a foreign Host or Origin, or without the token.

    The token may be in the address, in a bearer header, or in the cookie that a visit to the address sets. Browsers
    share cookies among ports, so the cookie is named after `port`, and two servers can be used at once.
    """

    def __init__(self, app: ASGIApp, *, token: str, port: int) -> None:
        self._app = app
        self._token = token
        self._cookie = f"kgtool-review-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SAFETY_HEADERS)
                if not refusal and "token" in request.query_params:
                    headers.append("Set-Cookie", f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        app = PlainTextResponse(refusal, status_code=403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        if host.partition(":")[0] not in LOOPBACK_NAMES:
            return "kgtool review answers only at 127.0.0.1 and localhost."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "kgtool review answers only its own page."
        offered = (
            request.query_params.get("token", ""),
            request.headers.get("authorization", "").removeprefix("Bearer "),
            request.cookies.get(self._cookie, ""),
        )
        if not any(secrets.compare_digest(token.encode(), self._token.encode()) for token in offered):
            return "Open the whole address that kgtool review printed, with its token."
        return None
