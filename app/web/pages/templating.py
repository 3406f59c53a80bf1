"""Templates, and the replies that pages give."""

from typing import Any

from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from app import __version__, resources
from app.errors import counted
from app.glm.families import FAMILIES
from app.render.tables import is_numeric, shown_columns, shown_rows
from app.result import show
from app.web.assets import asset_url

_templates = Environment(
    loader=FileSystemLoader(resources.TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(asset_url=asset_url, version=__version__, families=FAMILIES, zip=zip)
_templates.filters.update(show=show, counted=counted, shown_columns=shown_columns, shown_rows=shown_rows)
_templates.tests.update(numeric=is_numeric)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def fragment(template: str, /, **context: Any) -> Markup:
    return Markup(_templates.get_template(template).render(context))


def page(template: str, /, *, status_code: int = 200, **context: Any) -> HTMLResponse:
    return HTMLResponse(fragment(template, **context), status_code)


def go_to(url: str) -> Response:
    """The reply to a form that has done its work."""
    return Response(status_code=204, headers={"HX-Redirect": url})


def swap_to(url: str) -> Response:
    """Likewise, without loading the scripts again or losing the place on the page."""
    return Response(status_code=204, headers={"HX-Location": url})
