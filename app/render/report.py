"""A report as one HTML file that asks for nothing else."""

from base64 import b64encode
from functools import cache

from markupsafe import Markup
lazy from plotly.offline import get_plotlyjs

from app import resources
from app.render.html import templates

MEDIA_TYPE = "text/html; charset=utf-8"


def report_as_html(report: object) -> str:
    return templates.get_template("report/report.html").render(report=report, **_assets())


@cache
def _assets() -> dict[str, str]:
    def read(name: str) -> str:
        return (resources.STATIC / name).read_text(encoding="utf-8")

    def script(code: str) -> str:
        return f"data:text/javascript;charset=utf-8;base64,{b64encode(code.encode()).decode()}"

    # The paper stays white on a dark screen.
    styles = read("css/theme.css").replace("@media screen and (prefers-color-scheme: dark)", "@media not all")
    return {"theme": Markup(styles), "charts_js": script(read("js/charts.js")), "plotly_js": script(get_plotlyjs())}
