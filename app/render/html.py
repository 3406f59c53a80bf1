"""The templates, for the pages and for the report."""

from datetime import datetime

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app import __version__, resources
from app.errors import counted
from app.glm.families import FAMILIES
from app.render.tables import is_numeric, shown_columns, shown_rows
from app.result import show


def to_the_minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"


templates = Environment(
    loader=FileSystemLoader(resources.TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.globals.update(version=__version__, families=FAMILIES, zip=zip)
templates.filters.update(
    show=show, counted=counted, shown_columns=shown_columns, shown_rows=shown_rows, to_the_minute=to_the_minute
)
templates.tests.update(numeric=is_numeric)
templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
