"""Serves the page: lets in one browser, routes each address, and keeps the user's place."""

import re
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brain_graph.app.ui import (
    actions,
    decisions,
    forgetting,
    people,
    records,
    screens,
    searching,
    sources,
    today,
)
from brain_graph.app.ui.drawing import Page, address, draw
from brain_graph.app.ui.labels import Labels
from brain_graph.app.ui.runs import Runs
from brain_graph.app.ui.views import Action, Asked, Done, GoTo, Screen, View, Visit
from brain_graph.brain import Brain
from brain_graph.errors import BrainError, NotFoundError
from brain_graph.kinds.linked.home import vault_language
from brain_graph.language.languages import Language, language_of
from brain_graph.limits import MAX_TEXT_BYTES
from brain_graph.services import Services

_SCREENS: dict[str, Screen] = {
    "/": today.today,
    "/brief": today.brief_list,
    "/agenda": today.agenda,
    "/noticed": records.noticed,
    "/profile": screens.profile,
    "/threads": screens.threads,
    "/thread": screens.thread,
    "/search": searching.search,
    "/preview": searching.preview,
    "/decisions": decisions.timeline,
    "/run": decisions.progress,
    "/people": people.people,
    "/records": records.records,
    "/usage": screens.usage,
    "/source": sources.source,
    "/correct": records.correction,
    "/forget": forgetting.what_would_go,
}
_ACTIONS: dict[str, Action] = {
    "/dismiss": actions.dismiss,
    "/bring-back": actions.bring_back,
    "/supersede": actions.supersede,
    "/tick": actions.tick,
    "/tick-note": actions.tick_note,
    "/correct": actions.correct,
    "/end": actions.end,
    "/restore": actions.restore,
    "/confirm": actions.confirm,
    "/reject": actions.reject,
    "/debate": decisions.debate,
    "/review": decisions.review,
    "/forget": forgetting.forget,
}
_UNDOABLE, _ENOUGH_TEXTS = 50, 20

# Any port, so that an SSH tunnel works.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    # With no-referrer, a browser would send our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def build_app(brain: Brain, token: str, name: str) -> ASGIApp:
    """The page for one memory, which it calls `name`. Each request must carry `token`."""
    site = _Site(brain, token, name)
    every = _ACTIONS | {"/undo": site.undo, "/accept": site.accept}
    routes = [
        *(Route(path, site.showing(screen)) for path, screen in _SCREENS.items()),
        *(Route(path, site.doing(act), methods=["POST"]) for path, act in every.items()),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    failures = dict.fromkeys((BrainError, HTTPException, Exception), site.failure)
    return _Guard(Starlette(routes=routes, exception_handlers=failures), token)


class _Site:
    def __init__(self, brain: Brain, token: str, name: str) -> None:
        self._brain = brain
        self._token = token
        self._name = name
        self._runs = Runs()
        # What the latest actions did and the place on their screen, by a key in its address.
        self._done: dict[str, tuple[Done, str]] = {}
        self._voted: Language | None = None
        self._say = self._visit({}).say

    def showing(self, screen: Screen) -> Callable[[Request], Response]:
        def show(request: Request) -> Response:
            result = screen(visit := self._visit(_asked(request)))
            return (
                self._go(result) if isinstance(result, GoTo) else self._draw(request, result, visit)
            )

        return show

    def doing(self, action: Action) -> Callable[[Request], Awaitable[Response]]:
        async def do(request: Request) -> Response:
            body = b""
            async for chunk in request.stream():
                if len(body := body + chunk) > 3 * MAX_TEXT_BYTES:
                    raise HTTPException(413, "The text is over the limit of 1 MB")
            form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
            return await run_in_threadpool(self._do, action, _asked(request) | form)

        return do

    def undo(self, visit: Visit) -> Done:
        if not (undo := self._taken(visit).undo):
            raise NotFoundError(visit.say("That can no longer be undone."))
        undo()
        return Done(visit.say("Undone."))

    def accept(self, visit: Visit) -> Done:
        if not (offer := self._taken(visit).offer):
            raise NotFoundError(visit.say("That has been answered already."))
        return offer[1]()

    def failure(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            status, message = error.status_code, error.detail
        elif isinstance(error, BrainError):
            status, message = 404 if isinstance(error, NotFoundError) else 400, str(error)
        else:
            status, message = 500, self._say("The terminal of brain ui shows what went wrong.")
        view = View("error", {"message": message, "status": status})
        return self._draw(request, view, None, status)

    def _taken(self, visit: Visit) -> Done:
        return self._done.pop(visit.id, (Done(), ""))[0]

    def _do(self, action: Action, asked: Asked) -> Response:
        path, _, query = asked.get("back", "").partition("?")
        place = asked.get("place", "")
        back = GoTo(path, dict(parse_qsl(query)), place) if path in _SCREENS else None
        try:
            done = action(self._visit(asked))
        except BrainError as error:
            # A form's own page still has what was typed, one step back.
            if back is None or action in (actions.correct, decisions.debate):
                raise
            done = Done(str(error), has_failed=True)
        if action is forgetting.forget:
            self._done.clear()
            self._runs.clear()
        to, key = done.to or back or GoTo("/"), secrets.token_hex(6)
        if done.notice:
            self._done = dict([*self._done.items(), (key, (done, to.anchor))][-_UNDOABLE:])
            to = GoTo(to.path, {**to.query, "done": key}, to.anchor)
        response = self._go(to)
        # A browser may show a page from before the action on Back, unless a cookie has changed.
        response.set_cookie("brain-changed", secrets.token_hex(4), httponly=True, samesite="strict")
        return response

    def _visit(self, asked: Asked) -> Visit:
        services = self._brain._fresh()
        self._say = Labels(self._language(services), services.core.clock.zone)
        return Visit(self._brain, services, asked, self._say, self._runs)

    def _language(self, services: Services) -> Language:
        """Return the vault's language, or until that is settled the one most texts are in."""
        if known := vault_language(services.core) or self._voted:
            return known
        index = services.core.search.index
        texts = [*index.using(index.catalog.sample), *(f.text for f in services.profile.log.all())]
        korean = sum(language_of(text) == "ko" for text in texts)
        voted: Language = "ko" if texts and 2 * korean >= len(texts) else "en"
        self._voted = voted if len(texts) >= _ENOUGH_TEXTS else None
        return voted

    def _draw(
        self, request: Request, view: View, visit: Visit | None, status: int = 200
    ) -> Response:
        key, say = request.query_params.get("done", ""), visit.say if visit else self._say
        page = Page(request.url.path, _asked(request), self._token, say, visit)
        done, place = self._done.get(key, (None, ""))
        html = draw(page, view, memory_name=self._name, done=done, done_key=key, done_place=place)
        return HTMLResponse(html.encode(errors="replace"), status)

    def _go(self, to: GoTo) -> Response:
        url = address(to.path, **{**to.query, "token": self._token})
        return RedirectResponse(url + f"#{to.anchor}" * bool(to.anchor), 303)


def _asked(request: Request) -> dict[str, str]:
    given = request.query_params.items()
    return {key: value for key, value in given if value and key not in ("token", "done")}


class _Guard:
    """Lets in only the browser that was given the printed address.

    The token is in every address and not in a cookie, which other local ports would be sent.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reason = self._why_not(Request(scope)) if scope["type"] == "http" else None
        app = PlainTextResponse(reason, 403) if reason else self._app
        await app(scope, receive, with_headers)

    def _why_not(self, request: Request) -> str | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return "This page answers only as 127.0.0.1 or localhost."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "This page takes no requests from other sites."
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "Open the whole address that `brain ui` printed. Its token is new at each start."
        return None
