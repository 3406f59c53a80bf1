"""A report as one HTML file that asks for nothing else."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from app import resources
from app.errors import counted
from app.render.tables import is_numeric, shown_columns, shown_rows
from app.result import show

MEDIA_TYPE = "text/html; charset=utf-8"

_templates = Environment(
    loader=FileSystemLoader(resources.TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.globals.update(zip=zip)
_templates.filters.update(show=show, counted=counted, shown_columns=shown_columns, shown_rows=shown_rows)
_templates.tests.update(numeric=is_numeric)


def report_as_html(report: object) -> str:
    return _templates.get_template("report/report.html").render(report=report, **_assets())


@cache
def _assets() -> dict[str, str]:
    from plotly.offline import get_plotlyjs

    def read(name: str) -> str:
        return (resources.STATIC / name).read_text(encoding="utf-8")

    def script(code: str) -> str:
        return f"data:text/javascript;charset=utf-8;base64,{b64encode(code.encode()).decode()}"

    # The paper stays white on a dark screen.
    styles = read("css/theme.css").replace("@media screen and (prefers-color-scheme: dark)", "@media not all")
    return {"theme": Markup(styles), "charts_js": script(read("js/charts.js")), "plotly_js": script(get_plotlyjs())}
