"""Any analysis from a catalogue as a page: its tab, the controls for its options, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin
from urllib.parse import urlencode

from markupsafe import Markup

from app.analyses.analysis import Analysis
from app.errors import RatecraftError
from app.frozen import Frozen
from app.services.analyses import Subject, analyse
from app.services.workspace import Workspace
from app.web.pages.forms import parse
from app.web.pages.templating import fragment
from app.web.pages.waiting import panel


@dataclass(frozen=True)
class Tab:
    title: str
    url: str
    is_current: bool


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    value: str
    choices: dict[str, str] | None
    description: str
    placeholder: str


@dataclass(frozen=True)
class AnalysisView:
    siblings: list[Tab]
    """The other analyses that share its tab."""
    controls: list[Control]
    panel: Markup


def tabs_under(url: str, titles: Mapping[str, str], current: object) -> list[Tab]:
    """`titles` are by the last word of each page's address."""
    return [Tab(title, f"{url}/{name}", name == current) for name, title in titles.items()]


def tabs_of[S: Subject](
    catalogue: Sequence[Analysis[S]], subject: S, url: str, current: Analysis[S] | None
) -> list[Tab]:
    first_of: dict[str, Analysis[S]] = {}
    for analysis in catalogue:
        if analysis.applies(subject):
            first_of.setdefault(analysis.group or analysis.title, analysis)
    chosen = current and (current.group or current.title)
    # A group keeps its place, whichever of its analyses apply.
    titles = dict.fromkeys(analysis.group or analysis.title for analysis in catalogue)
    return [Tab(title, f"{url}/{first_of[title].name}", title == chosen) for title in titles if title in first_of]


def view_of[S: Subject](
    workspace: Workspace,
    catalogue: Sequence[Analysis[S]],
    analysis: Analysis[S],
    subject: S,
    url: str,
    query: Mapping[str, str],
    template: str = "parts/result.html",
    **context: Any,
) -> AnalysisView:
    """`url` is the subject's page, such as /models/ID. Its REST routes are the same under /api/v1."""
    fields = [field.alias or name for name, field in analysis.options.model_fields.items()]
    given = {name: value for name, value in query.items() if value and name in fields}

    def render() -> Markup:
        result = analyse(subject, analysis, parse(analysis.options, given))
        download = f"/api/v1{url}/{analysis.name}?{urlencode(given)}{'&' if given else ''}"
        return fragment(template, result=result, charts=analysis.draw(result), download=download, url=url, **context)

    siblings = [
        Tab(each.title, f"{url}/{each.name}", each is analysis)
        for each in catalogue
        if analysis.group and each.group == analysis.group and each.applies(subject)
    ]
    return AnalysisView(siblings, controls_of(analysis.options, subject, given), panel(workspace, render))


def controls_of(options: type[Frozen], subject: Subject, given: Mapping[str, str]) -> list[Control]:
    controls = []
    for name, field in options.model_fields.items():
        name, extra = field.alias or name, field.json_schema_extra
        choices: dict[str, str] | None = None
        if isinstance(extra, dict):
            try:
                choices = ({"": str(extra["x-empty"])} if extra["x-empty"] else {}) | subject.choices(
                    str(extra["x-choices"])
                )
            except RatecraftError:
                choices = {}
        elif get_origin(field.annotation) is Literal:
            choices = {str(value): _in_words(str(value)) for value in get_args(field.annotation)}
        elif field.annotation is bool:
            choices = {"true": "Yes", "false": "No"}
        default = "" if field.default is None or field.is_required() else str(field.default)
        if choices is None or len(choices) > 1:
            value = given.get(name, default.lower() if field.annotation is bool else default)
            placeholder = "Automatic" if field.default is None else "Optional" * (not default)
            controls.append(Control(name, field.title or name, value, choices, field.description or "", placeholder))
    return controls


def _in_words(value: str) -> str:
    return {"aic": "AIC", "bic": "BIC", "k_means": "K-means"}.get(value) or value.replace("_", " ").capitalize()
