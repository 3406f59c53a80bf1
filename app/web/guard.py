"""Who may do what, decided for every request before it is routed and before its body is read."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Annotated
from urllib.parse import quote, unquote

from cachetools import TTLCache
from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.services import access
from app.services.access import Caller
from app.services.workspace import Workspace
from app.store.audit import actor
from app.web.problems import Problem, problem_with

COOKIE = "ratecraft_session"
current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)

_RANKS = ("anyone", "quoter", "viewer", "modeller", "administrator")
# The first match names the least role that may ask. Any other route is read by viewers and written by modellers.
_RULES = [
    (re.compile(pattern, re.DOTALL), role)
    for pattern, role in (
        (r"GET /api/v1/health|GET /static/.*|(GET|POST) /(sign-in|set-up)", "anyone"),
        (r"\S+ (/admin|/api/v1/accounts|/api/v1/audit).*", "administrator"),
        (r"POST /api/v1/plans/[^/]+/quote", "quoter"),
        (r"POST /api/v1/(models|challengers|plans)/[^/]+/(predict|score)|POST /plans/[^/]+/quote", "viewer"),
        (r"\S+ (/account|/api/v1/tokens|/api/v1/me)(/.*)?", "viewer"),
        (r"GET .*", "viewer"),
        (r".*", "modeller"),
    )
]
_CHANGES_ACCESS = re.compile(r"/(account|admin|set-up|api/v1/(accounts|tokens|me))")
_SUBJECT = re.compile(r"/(dataset|model|challenger|plan|trend)s/([0-9a-f]+)\b")


class Guard:
    def __init__(self, app: ASGIApp, workspace: Workspace, show: Callable[[Request, Problem], Response]) -> None:
        self.app, self.workspace, self._show = app, workspace, show
        # Spares a quote its query. Changes made here apply at once, and those from the command line when this expires.
        self._known: TTLCache[tuple[str, str], Caller] = TTLCache(1000, 2)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = Request(scope)
        method, path = "GET" if request.method == "HEAD" else request.method, scope["path"]
        needed = next(role for pattern, role in _RULES if pattern.fullmatch(f"{method} {path}"))
        caller = None
        if needed != "anyone":
            if (caller := await self._identify(request)) is None:
                return await _ask_to_sign_in(request)(scope, receive, send)
            if _RANKS.index(caller.role) < _RANKS.index(needed):
                return await self._show(request, _refusal(caller, needed))(scope, receive, send)

        async def watch(message: Message) -> None:
            if message["type"] == "http.response.start":
                if method != "GET" and _CHANGES_ACCESS.match(path):
                    self._known.clear()
                if request.method != "HEAD" and (file := Headers(scope=message).get("content-disposition")):
                    await run_in_threadpool(self._record_export, path, file)
            await send(message)

        with_caller, with_actor = current_caller.set(caller), actor.set(caller.label if caller else "(not signed in)")
        try:
            await self.app(scope, receive, watch)
        finally:
            current_caller.reset(with_caller)
            actor.reset(with_actor)

    async def _identify(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        secrets = token.strip() if scheme.lower() == "bearer" else "", request.cookies.get(COOKIE, "")
        caller = self._known.get(secrets)
        if caller is None and (caller := await run_in_threadpool(access.identify, self.workspace, *secrets)):
            self._known[secrets] = caller
        return caller

    def _record_export(self, path: str, disposition: str) -> None:
        kind, id = found.groups() if (found := _SUBJECT.search(path)) else ("file", "")
        self.workspace.audit.add("exported", kind, id, unquote(disposition.partition("''")[2]), quote(path))


def _ask_to_sign_in(request: Request) -> Response:
    is_page = request.method == "GET" and not request.url.path.startswith("/api/")
    if is_page and "hx-request" not in request.headers:
        wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
        return RedirectResponse(f"/sign-in?next={quote(wanted)}", 303)
    # A form is left as it is, so that what was typed can be sent again.
    remedy = "Sign in, in another tab to keep what you typed. Programs send 'Authorization: Bearer TOKEN'."
    reply = problem_with(401, "You are not signed in.", remedy).response()
    reply.headers["WWW-Authenticate"] = "Bearer"
    if is_page:
        reply.headers["HX-Refresh"] = "true"
    return reply


def _refusal(caller: Caller, needed: str) -> Problem:
    if caller.role == "quoter":
        return problem_with(403, "This token can only quote.", "Use a full token.")
    cause = f"This needs the role of {needed}, and yours is {caller.role}."
    return problem_with(403, cause, "Ask an administrator.")


async def _caller() -> Caller:
    caller = current_caller.get()
    assert caller is not None
    return caller


async def _address(request: Request) -> str:
    return request.client.host[:100] if request.client else "unknown"


Asking = Annotated[Caller, Depends(_caller)]
Address = Annotated[str, Depends(_address)]
