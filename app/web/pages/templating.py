"""Templates, and the replies that pages give."""

from typing import Any

from fastapi import Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from app.render.html import templates
from app.web.assets import asset_url

templates.globals.update(asset_url=asset_url)


def fragment(template: str, /, **context: Any) -> Markup:
    return Markup(templates.get_template(template).render(context))


def page(template: str, /, *, status_code: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(fragment(template, **context), status_code)


def go_to(url: str) -> Response:
    """The reply to a form that has done its work."""
    return Response(status_code=204, headers={"HX-Redirect": url})


def swap_to(url: str) -> Response:
    """Likewise, without loading the scripts again or losing the place on the page."""
    return Response(status_code=204, headers={"HX-Location": url})


def reload() -> Response:
    """Likewise, where the user stays on the page."""
    return Response(status_code=204, headers={"HX-Refresh": "true"})
