"""The form that sets up a model."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from app.data.columns import label_of
from app.data.filters import OPERATOR_WORDS
from app.errors import InvalidInput
from app.glm.proposal import GOAL_NAMES, Goal, possible_goals
from app.glm.spec import ModelSpec
from app.glm.terms.catalogue import AnyTermSpec
from app.glm.terms.main_effects import TERM_KINDS
from app.services import datasets, models, suggesting, versions
from app.services.naming import unused_name
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.web.dependencies import Open
from app.web.pages.forms import Form, condition_of, number_list, parse, rows_of
from app.web.pages.templating import fragment, go_to, page
from app.web.pages.waiting import panel, patiently

router = APIRouter(prefix="/models/new")

# What each choice in a term's menu stands for. The last that matches a term is the one shown.
TREATMENTS: dict[str, tuple[str, dict[str, Any]]] = {
    **{kind: (label, {"kind": kind}) for kind, label in TERM_KINDS.items()},
    "log": ("Line in its log", {"kind": "linear", "transform": "log"}),
    "credibility": ("Factor with credibility", {"kind": "factor", "credibility": "estimate"}),
}


@dataclass(frozen=True)
class TermRow:
    term: AnyTermSpec
    is_ticked: bool
    note: str = ""

    @property
    def treatment(self) -> str:
        return _treatment_of(self.term.model_dump())

    @property
    def cuts(self) -> str:
        return ", ".join(map(label_of, getattr(self.term, "cuts", None) or ()))


@router.get("")
def new_model(workspace: Open, dataset: str = "", goal: Goal | None = None, like: str = "") -> Response:
    """`like` is a model to start from. On its own dataset the fit is its next version, and on another a new model."""
    start = models.get_model(workspace, like).spec if like else None
    every = datasets.list_datasets(workspace)
    if not every:
        return RedirectResponse("/datasets")
    record = datasets.get_dataset(workspace, dataset or (start.dataset if start else every[0].id))
    is_moved = start is not None and start.dataset != record.id
    if start:
        own = {(each.name, each.type) for each in datasets.get_dataset(workspace, start.dataset).columns}
        every = [each for each in every if own <= {(column.name, column.type) for column in each.columns}]
        if record.id not in (each.id for each in every):
            cause = f"'{record.name}' lacks some columns of this model's dataset."
            raise InvalidInput(cause, "Start a new model on it.", field="dataset")
        if is_moved:
            taken = (each.name for each in models.list_models(workspace))
            start = start.replace(dataset=record.id, name=unused_name(models.get_model(workspace, like).name, taken))
    goals = possible_goals(record.roles)
    if goals and record.awaits_hold_out and not start:
        return RedirectResponse(f"/datasets/{record.id}/preview?before=fitting")
    goal = None if start else goal or _next_goal(workspace, record, goals)

    def render() -> Any:
        spec, rows, excluded = _starting_point(workspace, record, goal, start)
        context = {"treatments": TREATMENTS, "operators": OPERATOR_WORDS, "like": "" if is_moved else like}
        return fragment("models/form.html", dataset=record, spec=spec, rows=rows, excluded=excluded, **context)

    context: dict[str, Any] = {"goal": goal, "goals": goals, "goal_names": GOAL_NAMES, "start": start}
    context |= {"like": like, "is_moved": is_moved}
    offered = {each.id: each.name for each in every}
    return page("models/new.html", dataset=record, datasets=offered, form=panel(workspace, render), **context)


def _next_goal(workspace: Workspace, record: DatasetRecord, goals: list[Goal]) -> Goal | None:
    """Severity, once there is a frequency model that waits for one."""
    modelled = {model.spec.response for model in models.list_models(workspace, record.id)}
    is_waiting = record.roles.claim_count in modelled and record.roles.claim_amount not in modelled
    return "severity" if is_waiting and "severity" in goals else next(iter(goals), None)


def _starting_point(
    workspace: Workspace, record: DatasetRecord, goal: Goal | None, start: ModelSpec | None
) -> tuple[ModelSpec | None, list[TermRow], dict[str, str]]:
    if goal:
        proposal = models.propose_model(workspace, record.id, goal)
        offers = sorted(proposal.candidates, key=lambda each: not each.proposed)
        rows = [TermRow(each.term, each.proposed, each.reason) for each in offers]
        return proposal.spec, rows, proposal.excluded
    candidates, excluded = models.candidate_terms(workspace, record.id, start)
    rows = [TermRow(term, True) for term in (start.terms if start else ())]
    used = {row.term.title for row in rows}
    return (
        start,
        rows + [TermRow(each.term, False, each.reason) for each in candidates if each.term.title not in used],
        excluded,
    )


@router.post("")
def fit(workspace: Open, form: Form) -> Response:
    like, wants_suggestion = form.pop("like", None), form.pop("suggest", None)
    rows = {name: rows_of(form, name) for name in ("terms", "offsets", "filter")}
    rows["terms"] = {key: _term(row) for key, row in rows["terms"].items() if "use" in row}
    rows["filter"] = {key: condition_of(row) for key, row in rows["filter"].items() if "column" in row}
    rows["offsets"] = {key: row for key, row in rows["offsets"].items() if "column" in row}

    if wants_suggestion:
        rows["terms"] = {}
    if wants_suggestion or (isinstance(form.get("penalty"), dict) and "lambda" not in form["penalty"]):
        form["penalty"] = None

    def work() -> Response:
        try:
            spec: ModelSpec = parse(ModelSpec, form | {name: list(each.values()) for name, each in rows.items()})
            if wants_suggestion:
                return go_to(f"/models/{suggesting.suggest_model(workspace, spec).model.id}/reasons")
            record = versions.refit_model(workspace, like, spec) if like else models.create_model(workspace, spec)
        except InvalidInput as error:
            # The spec counts only the rows that are in use; the form counts them all.
            name, _, rest = (error.field or "").partition(".")
            if name in rows and rest:
                error.field = f"{name}.{list(rows[name])[int(rest.split('.')[0])]}"
            raise
        return go_to(f"/models/{record.id}/relativities")

    return patiently(workspace, work)


def _treatment_of(term: dict[str, Any]) -> str:
    if term.get("credibility") is not None:
        return "credibility"
    return next((key for key, (_, fields) in reversed(TREATMENTS.items()) if fields.items() <= term.items()), "")


def _term(row: dict[str, Any]) -> dict[str, Any]:
    """The row's term as it came, with its groups and the like, unless its treatment was changed."""
    term: dict[str, Any] = parse(dict[str, Any], row.get("spec", {}))
    treatment = str(row.get("treatment", ""))
    if treatment in TREATMENTS and treatment != _treatment_of(term):
        stays_factor = term.get("kind") == TREATMENTS[treatment][1]["kind"] == "factor"
        term = {
            **({"groups": term.get("groups", {})} if stays_factor else {}),
            "column": term.get("column"),
            "name": term.get("name"),
            "control": term.get("control", False),
            **TREATMENTS[treatment][1],
        }
    if term.get("kind") == "bands":
        term["cuts"] = number_list(str(row.get("cuts", ""))) or None
    return term | ({"base": row.get("base")} if "column" in term else {})
