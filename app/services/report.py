"""What a plan's report says, gathered from the analyses that its pages show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from platform import python_version
from typing import Any, get_args

from app import __version__
from app.analyses.analysis import Analysis
from app.analyses.model.deviance import DEVIANCE
from app.analyses.model.diagnostics.collinearity import COLLINEARITY
from app.analyses.model.lift import LIFT
from app.analyses.model.overdispersion import OVERDISPERSION
from app.analyses.model.relativities import RELATIVITIES
from app.analyses.model.rows_used import ROWS_USED
from app.analyses.plan.rate_tables import RATE_TABLES, spreads
from app.analyses.plan.selections import selections
from app.analyses.plan.totals import TOTALS
from app.analyses.plan_comparison import charts as comparison_charts
from app.charts import preparation as preparation_charts
from app.charts.chart import Chart
from app.errors import InvalidInput, NotFound
from app.rating.derived import derivations
from app.rating.on_book import PlanOnBook
from app.rating.plan import Source
from app.result import Result, Table
from app.services.analyses import analyse
from app.services.models import open_model
from app.services.plan_comparison import CompareOptions, Section, accuracy_alone, compare_plans
from app.services.plans import open_plan
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.models import ModelRecord
from app.store.openings import Opening
from app.store.plans import PlanRecord

_OF_A_MODEL = (ROWS_USED, RELATIVITIES, DEVIANCE, LIFT, OVERDISPERSION, COLLINEARITY)
_MAIN_FACTORS = 4
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "statsmodels", "pyarrow", "plotly")


@dataclass(frozen=True)
class Exhibit:
    title: str
    result: Result
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True)
class DataPart:
    record: DatasetRecord
    steps: list[Exhibit]
    openings: list[Opening]


@dataclass(frozen=True)
class ModelPart:
    source: Source
    record: ModelRecord | None
    """None if it has been deleted."""
    exhibits: list[Exhibit]
    """Only for the appendix."""


@dataclass(frozen=True)
class Report:
    record: PlanRecord
    made_at: datetime
    current: str | None
    """The name of the current plan."""
    totals: Exhibit
    accuracy: Exhibit
    dislocation: Exhibit
    capping: Exhibit
    factors: Exhibit
    tables: Exhibit
    main_tables: Exhibit
    selections: Table
    datasets: list[DataPart]
    book_is_gone: bool
    models: list[ModelPart]
    derivations: list[str]
    software: dict[str, str]
    has_appendix: bool


def plan_report(workspace: Workspace, id: str, *, with_appendix: bool = False) -> Report:
    record, subject = workspace.plans.get(id), open_plan(workspace, id)
    plan = record.plan
    derived = derivations(plan.tariff.needed_columns, plan.preparation)
    models = [_model(workspace, source, _OF_A_MODEL * with_appendix) for source in plan.sources]
    dataset_ids = [subject.book.columns.dataset] if subject.known_book else []
    dataset_ids += [part.record.spec.dataset for part in models if part.record]
    book_is_gone = plan.book is not None and subject.known_book is None
    no_book = "The plan's dataset has been deleted" if book_is_gone else "The plan has no dataset"
    tables = _exhibit(subject, RATE_TABLES)
    return Report(
        record=record,
        made_at=datetime.now(UTC),
        current=subject.current.name if subject.current else None,
        totals=_exhibit(subject, TOTALS)
        if subject.known_book
        else _absent(TOTALS.title, f"{no_book}, so its totals cannot be worked out."),
        **{section: _comparison(workspace, subject, section, no_book) for section in get_args(Section)},
        tables=tables,
        main_tables=_main_tables(tables),
        selections=selections(plan),
        datasets=[_data(workspace, each) for each in dict.fromkeys(dataset_ids)],
        book_is_gone=book_is_gone,
        models=models,
        derivations=derived,
        software={"Ratecraft": __version__, "Python": python_version()} | {name: version(name) for name in _LIBRARIES},
        has_appendix=with_appendix,
    )


def _absent(title: str, why: str) -> Exhibit:
    return Exhibit(title, Result(conclusion=why))


def _exhibit(subject: Any, analysis: Analysis[Any]) -> Exhibit:
    try:
        result = analyse(subject, analysis, analysis.options())
    except InvalidInput as error:
        return _absent(analysis.title, f"Not available. {error.cause}")
    return Exhibit(analysis.title, result, analysis.draw(result))


def _comparison(workspace: Workspace, subject: PlanOnBook, section: Section, no_book: str) -> Exhibit:
    if subject.known_book is None:
        return _absent(section, f"{no_book}, so it cannot be judged or compared.")
    if not subject.current and section != "accuracy":
        why = "Its current plan has been deleted" if subject.plan.current else "No current plan has been chosen"
        return _absent(section, f"{why}, so there is no comparison.")
    try:
        result = (
            compare_plans(workspace, subject.id, CompareOptions(), [section])
            if subject.current
            else accuracy_alone(workspace, subject.id)
        )
    except InvalidInput as error:
        return _absent(section, f"Not available. {error.cause}")
    return Exhibit(section, result, comparison_charts.draw(result))


def _main_tables(tables: Exhibit) -> Exhibit:
    """A line on every table, and the charts of those that spread rates most."""
    if not tables.result.tables:
        return tables
    listing, charts = spreads(tables.result), {chart.title: chart for chart in tables.charts}
    main = [charts[name] for name in listing.values("table")[:_MAIN_FACTORS]]
    return Exhibit(tables.title, Result(conclusion=tables.result.conclusion, tables={"spreads": listing}), main)


def _model(workspace: Workspace, source: Source, analyses: Sequence[Analysis[Any]]) -> ModelPart:
    try:
        record, subject = workspace.models.get(source.model), open_model(workspace, source.model)
    except NotFound:
        return ModelPart(source, None, [])
    return ModelPart(source, record, [_exhibit(subject, each) for each in analyses if each.applies(subject)])


def _data(workspace: Workspace, id: str) -> DataPart:
    record = workspace.datasets.get(id)
    steps = [
        Exhibit(done.description, done.report, preparation_charts.draw(done.report))
        for done in workspace.datasets.history(id).steps
    ]
    return DataPart(record, steps, workspace.openings.of_split(record.split_id))
