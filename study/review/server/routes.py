"""The web application: which address gives what, and how a failure is told."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from kgtool_support.errors import KgtoolError, notices
from study.review.page_data import PAGE_FOLDER, page_html
from study.review.server.access import AccessControl
from study.review.server.api import Api
from study.review.server.downloads import exported
from study.review.server.messages import (
    CropsRequest,
    CursorRequest,
    EditRequest,
    ExampleRequest,
    ExportRequest,
    GridEditRequest,
    GridRequest,
    Known,
    Message,
    ReasonsRequest,
    SearchRequest,
)
from study.review.server.searching import Searching

Parsed = TypeVar("Parsed", bound=BaseModel)

MAX_BODY_BYTES = 4 << 20
"""Enough to mark 20,000 segments as reviewed in one edit."""
THREADS_FOR_EACH_ADDRESS = 32
STATIC_TYPES = {".js": "text/javascript", ".css": "text/css"}
"""They are given here because Windows takes types from its registry, where JavaScript may be plain text."""


def application(api: Api, searching: Searching, *, token: str, port: int) -> Starlette:
    """Return the application that serves the page, the run's own media, and the page's requests."""
    return Starlette(
        routes=[
            Route("/", partial(_page, api)),
            Route("/media/{position:int}", partial(_media, api)),
            *_static_routes(),
            _action("recording", Message, api.recording),
            _action("poll", Known, api.poll),
            _action("edit", EditRequest, api.edit),
            _action("edit-grid", GridEditRequest, api.edit_grid),
            _action("grid", GridRequest, api.grid),
            _action("crops", CropsRequest, api.crops),
            _action("example", ExampleRequest, api.example),
            _action("search", SearchRequest, lambda request: searching.matches(request.text)),
            _action("cursor", CursorRequest, api.cursor),
            _action("reasons", ReasonsRequest, api.reasons),
            _action("worth-checking", Message, api.worth_checking),
            _action("copy", Message, api.copy),
            _action("export", ExportRequest, partial(_export, api)),
        ],
        middleware=[Middleware(AccessControl, token=token, port=port)],
        exception_handlers={KgtoolError: _refused, OSError: _refused, ValidationError: _malformed, Exception: _failed},
        max_body_size=MAX_BODY_BYTES,
    )


def _action(name: str, message: type[Parsed], answer: Callable[[Parsed], Any]) -> Route:
    """Return a route that parses a message, and answers it in a thread. Any answer but a `Response` is JSON."""
    threads = anyio.CapacityLimiter(THREADS_FOR_EACH_ADDRESS)  # So that tabs waiting for news never hold up an edit.

    async def endpoint(request: Request) -> Response:
        parsed = message.model_validate_json(await request.body())
        reply = await anyio.to_thread.run_sync(answer, parsed, limiter=threads)
        return reply if isinstance(reply, Response) else JSONResponse(reply)

    return Route(f"/api/{name}", endpoint, methods=["POST"])


def _static_routes() -> list[Route]:
    """Return a route for each script and style sheet, so that no part of an address is ever used as a path."""
    files = [file for file in PAGE_FOLDER.rglob("*") if file.suffix in STATIC_TYPES]
    return [Route(f"/page/{file.relative_to(PAGE_FOLDER).as_posix()}", partial(_static, file)) for file in files]


def _static(file: Path, _: Request) -> Response:
    return Response(file.read_bytes(), media_type=STATIC_TYPES[file.suffix])


def _page(api: Api, _: Request) -> Response:
    return HTMLResponse(page_html("review.html", run=api.review.run, coder=api.review.coder, overview=api.overview()))


def _media(api: Api, request: Request) -> Response:
    return FileResponse(api.media_file(request.path_params["position"]))


def _export(api: Api, request: ExportRequest) -> Response:
    name, content = exported(api.review, request.kind)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")


def _refused(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), status_code=400)


def _malformed(_: Request, __: Exception) -> Response:
    return PlainTextResponse("kgtool did not understand the request. Reload the page.", status_code=422)


def _failed(request: Request, error: Exception) -> Response:
    notices.error("The review's server failed at %s: %r", request.scope["path"], error)
    return PlainTextResponse("kgtool failed. Its terminal says why.", status_code=500)
