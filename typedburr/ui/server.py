"""Serves the page and the answers to its questions. It only reads."""

import json
from secrets import compare_digest

from starlette.applications import Starlette
from starlette.datastructures import Headers, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from typedburr.errors import TypedBurrError
from typedburr.storage.records import to_json
from typedburr.tracking.archive import Archive
from typedburr.tracking.place import Place
from typedburr.ui.page import render
from typedburr.ui.questions import BadQuestion, NotRecorded, Questions

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def application(place: Place) -> Starlette:
    page, questions = render(), Questions(Archive(place))

    def answer(request: Request) -> Response:
        try:
            about = json.loads(request.query_params.get("about", "{}"))
        except (ValueError, RecursionError):
            return _refusal("What is asked about is not JSON.", 400)
        try:
            found = questions.answer(request.path_params["question"], about)
        except TypedBurrError as error:
            return _refusal(str(error), 503)
        except BadQuestion as error:
            return _refusal(str(error), 404 if isinstance(error, NotRecorded) else 400)
        return Response(to_json(found), headers=_HEADERS, media_type="application/json")

    home = Route("/", lambda _: HTMLResponse(page, headers=_HEADERS))
    return Starlette(routes=[home, Route("/api/{question}", answer)])


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    """For loopback. The token keeps out other users, and ``Host`` sites that rebind their name."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        host, _, port = Headers(scope=scope).get("host", "").partition(":")
        given = QueryParams(scope["query_string"]).get("token", "")
        respond = app
        if host.lower() not in ("127.0.0.1", "localhost") or not (port or "80").isdecimal():
            respond = _refusal("This server answers only as 127.0.0.1 or localhost.", 403)
        elif not compare_digest(given.encode(errors="replace"), token.encode()):
            respond = _refusal("Open the address that `typedburr ui` printed, with its token.", 403)
        await respond(scope, receive, send)

    return guard


def _refusal(reason: str, status: int) -> Response:
    return PlainTextResponse(reason.encode(errors="replace"), status, _HEADERS)
