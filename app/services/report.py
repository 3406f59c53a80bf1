"""What a plan's report says, gathered from the analyses that its pages show."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from platform import python_version
from typing import Any

from app import __version__
from app.analyses.analysis import Analysis
from app.analyses.model.deviance import DEVIANCE
from app.analyses.model.diagnostics.collinearity import COLLINEARITY
from app.analyses.model.lift import LIFT
from app.analyses.model.overdispersion import OVERDISPERSION
from app.analyses.model.relativities import RELATIVITIES
from app.analyses.model.rows_used import ROWS_USED
from app.analyses.plan.rate_tables import RATE_TABLES
from app.analyses.plan.selections import selections
from app.analyses.plan.totals import TOTALS
from app.analyses.plan_comparison import charts as comparison_charts
from app.charts import preparation as preparation_charts
from app.charts.chart import Chart
from app.errors import InvalidInput, NotFound
from app.rating.manual import derivations
from app.rating.plan import Source
from app.result import Result, Table
from app.services.analyses import analyse
from app.services.models import open_model
from app.services.plan_comparison import CompareOptions, compare_plans
from app.services.plans import open_plan
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.models import ModelRecord
from app.store.openings import Opening
from app.store.plans import PlanRecord

_OF_A_MODEL = (ROWS_USED, RELATIVITIES, DEVIANCE, LIFT, OVERDISPERSION, COLLINEARITY)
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


@dataclass(frozen=True)
class Report:
    record: PlanRecord
    made_at: datetime
    totals: Exhibit
    datasets: list[DataPart]
    book_is_gone: bool
    models: list[ModelPart]
    tables: Exhibit
    derivations: list[str]
    selections: Table
    comparison: Exhibit
    software: dict[str, str]


def plan_report(workspace: Workspace, id: str) -> Report:
    record, subject = workspace.plans.get(id), open_plan(workspace, id)
    plan = record.plan
    derived = derivations(plan)
    models = [_model(workspace, source) for source in plan.sources]
    dataset_ids = [subject.book.columns.dataset] if subject.known_book else []
    dataset_ids += [part.record.spec.dataset for part in models if part.record]
    book_is_gone = plan.book is not None and subject.known_book is None
    if subject.known_book is None:
        why = "The plan's dataset has been deleted" if book_is_gone else "The plan has no dataset"
        totals = _absent(TOTALS.title, f"{why}, so its totals cannot be worked out.")
        comparison = _absent("Comparison", f"{why}, so it cannot be compared.")
    else:
        totals = _exhibit(subject, TOTALS)
        why = "The current plan has been deleted" if plan.current else "No current plan has been chosen"
        comparison = _comparison(workspace, id) if subject.current else _absent("Comparison", f"{why}.")
    return Report(
        record=record,
        made_at=datetime.now(UTC),
        totals=totals,
        datasets=[_data(workspace, each) for each in dict.fromkeys(dataset_ids)],
        book_is_gone=book_is_gone,
        models=models,
        tables=_exhibit(subject, RATE_TABLES),
        derivations=derived,
        selections=selections(plan),
        comparison=comparison,
        software={"Ratecraft": __version__, "Python": python_version()} | {name: version(name) for name in _LIBRARIES},
    )


def _absent(title: str, why: str) -> Exhibit:
    return Exhibit(title, Result(conclusion=why))


def _exhibit(subject: Any, analysis: Analysis[Any]) -> Exhibit:
    try:
        result = analyse(subject, analysis, analysis.options())
    except InvalidInput as error:
        return _absent(analysis.title, f"Not available. {error.cause}")
    return Exhibit(analysis.title, result, analysis.draw(result))


def _comparison(workspace: Workspace, id: str) -> Exhibit:
    try:
        result = compare_plans(workspace, id, CompareOptions())
    except InvalidInput as error:
        return _absent("Comparison", f"Not available. {error.cause}")
    return Exhibit("Comparison", result, comparison_charts.draw(result))


def _model(workspace: Workspace, source: Source) -> ModelPart:
    try:
        record, subject = workspace.models.get(source.model), open_model(workspace, source.model)
    except NotFound:
        return ModelPart(source, None, [])
    return ModelPart(source, record, [_exhibit(subject, each) for each in _OF_A_MODEL if each.applies(subject)])


def _data(workspace: Workspace, id: str) -> DataPart:
    record = workspace.datasets.get(id)
    steps = [
        Exhibit(done.description, done.report, preparation_charts.draw(done.report))
        for done in workspace.datasets.history(id).steps
    ]
    return DataPart(record, steps, workspace.openings.of_split(record.split_id))
