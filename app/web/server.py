"""The web application."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from app import __version__
from app.services.workspace import Workspace
from app.settings import Settings
from app.store.faults import STORAGE_ERRORS
from app.web import assets
from app.web.api import routes as api
from app.web.guard import Guard
from app.web.pages import routes as pages
from app.web.pages.templating import page
from app.web.problems import HANDLED_ERRORS, Problem, problem_of
from app.web.security import SameSiteOnly, allowed_hosts


def create_app(settings: Settings) -> FastAPI:
    workspace = Workspace(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        workspace.close()

    app = FastAPI(
        title="Ratecraft",
        version=__version__,
        description=api.DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
        # Nothing about a request leaves this machine, whatever OTEL_* variables it has.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.workspace = workspace
    for router in (api.router, pages.router, assets.router):
        app.include_router(router)
    for kind in HANDLED_ERRORS:
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, workspace=workspace, show=_show)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts(settings), www_redirect=False)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=settings.max_request_bytes)
    app.add_middleware(SameSiteOnly)
    return app


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, STORAGE_ERRORS):
        # Left to the handler of last resort, these would also close the connection.
        logging.getLogger(__name__).error("Storage failed", exc_info=error)
    return _show(request, problem_of(error))


def _show(request: Request, problem: Problem) -> Response:
    is_navigation = request.headers.get("sec-fetch-mode") == "navigate" or "text/html" in request.headers.get(
        "accept", ""
    )
    if is_navigation and "hx-request" not in request.headers and not request.url.path.startswith(api.PREFIX):
        return page("problem.html", status_code=problem.status, problem=problem)
    return problem.response()
