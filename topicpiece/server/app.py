"""The web application: one page, its calls, and who may have them. It serves no file."""

from __future__ import annotations

import inspect
import logging
import re
import secrets
from collections.abc import Callable
from typing import Any, get_type_hints

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from topicpiece.pipeline.live import StaleError
from topicpiece.report.page import as_json, page_of, policy_of
from topicpiece.server.answers import Answers
from topicpiece.support.characters import harmless
from topicpiece.support.errors import InputError

log = logging.getLogger(__name__)

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # a tunnel may have another port
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = (
    "This address lacks the token of the running `topicpiece open`. Use the whole address that it "
    "printed. Each start has a new one."
)


class Guard:
    """It lets in only the user's own page. No cookie is set, since all ports would get it."""

    def __init__(self, framed: bool) -> None:
        self.token = secrets.token_urlsafe(24)
        # For starting a browser, whose command line other users can read. It works once.
        self.ticket: str | None = secrets.token_urlsafe(24)
        self._policy = policy_of("explorer", served=True)
        if not framed:
            self._policy += "; frame-ancestors 'none'"

    async def __call__(self, request: Request, answer: RequestResponseEndpoint) -> Response:
        response = self._turned_away(request) or await answer(request)
        response.headers.update(_HEADERS | {"Content-Security-Policy": self._policy})
        return response

    def _turned_away(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not _OWN_HOST.fullmatch(host):
            return PlainTextResponse("topicpiece answers only to 127.0.0.1 and localhost.", 403)
        if origin not in (None, f"http://{host}"):
            return PlainTextResponse("topicpiece answers only to its own page.", 403)
        sent = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = (sent or request.query_params.get("token", "")).encode()
        if self.ticket and secrets.compare_digest(given, self.ticket.encode()):
            self.ticket = None
            return RedirectResponse(f"/?token={self.token}", 303)
        if not secrets.compare_digest(given, self.token.encode()):
            return PlainTextResponse(_NO_TOKEN, 403)
        return None


def application(answers: Answers, guard: Guard) -> Starlette:
    def page(_: Request) -> Response:
        return _replied(lambda: HTMLResponse(page_of("explorer", answers.overview(), served=True)))

    async def call(request: Request) -> Response:
        try:
            given = await request.json()
        except (ValueError, RecursionError):
            return PlainTextResponse("The request is not JSON.", 400)
        method = getattr(answers, request.url.path.removeprefix("/api/"))

        def answered() -> Response:
            _check_arguments(method, given)
            return Response(as_json(method(**given)), media_type="application/json")

        return await run_in_threadpool(_replied, answered)

    calls = [Route(f"/api/{name}", call, methods=["POST"]) for name in answers.CALLS]
    return Starlette(
        routes=[Route("/", page), *calls], middleware=[Middleware(BaseHTTPMiddleware, guard)]
    )


def _replied(answer: Callable[[], Response]) -> Response:
    """A failure is a sentence for the page to show."""
    try:
        return answer()
    except StaleError as error:
        return PlainTextResponse(str(error), 409)
    except (InputError, OSError) as error:
        return PlainTextResponse(harmless(str(error)), 400)
    except Exception as error:  # the server goes on, and so does the page
        log.exception("A request of the page failed")
        return PlainTextResponse(harmless(f"That failed: {error!r}."), 500)


def _check_arguments(method: Callable[..., Any], given: Any) -> None:
    kinds = get_type_hints(method)
    names = inspect.signature(method).parameters.keys()
    fits = isinstance(given, dict) and given.keys() == names
    if not (fits and all(isinstance(given[name], kinds[name]) for name in names)):
        raise InputError(f"The call {method.__name__} takes {', '.join(names) or 'nothing'}.")
