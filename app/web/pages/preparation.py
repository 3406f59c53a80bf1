"""The Prepare page: a dataset's draft of steps on the left, and the chosen step's form and preview."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Response
from markupsafe import Markup

from app.charts.preparation import draw
from app.data.filters import OPERATOR_WORDS
from app.data.preparation.catalogue import STEP_KINDS, AnyStep
from app.data.preparation.step import Stage
from app.errors import InvalidInput, NotFound
from app.result import Notice, show
from app.services import datasets, preparation
from app.services.preparation import Recipe, Replay, StepWanted
from app.services.workspace import Workspace
from app.web.dependencies import Open
from app.web.pages.choices import dataset_choices
from app.web.pages.datasets import dataset_frame
from app.web.pages.forms import Form, condition_of, parse, with_lists
from app.web.pages.templating import fragment, go_to, page
from app.web.pages.waiting import panel, patiently

router = APIRouter(prefix="/datasets/{id}")


@dataclass(frozen=True)
class StepForm:
    values: dict[str, Any]
    stage: Stage
    """Before the step."""
    other: Stage | None
    other_notices: list[Notice]
    """From reading the other dataset, whose own page the user may never have seen."""
    datasets: dict[str, str]
    url: str

    def text(self, name: str) -> str:
        value: Any = self.values
        for part in name.split("."):
            is_listed = isinstance(value, list | tuple) and int(part) < len(value)
            value = value[int(part)] if is_listed else value.get(part) if isinstance(value, dict) else None
        return show(value, "text") if isinstance(value, float) else "" if value is None else str(value)

    def columns(self, *types: str) -> list[str]:
        return _columns(self.stage, types)

    def other_columns(self, *types: str) -> list[str]:
        return _columns(self.other, types) if self.other else []


def _columns(stage: Stage, types: tuple[str, ...]) -> list[str]:
    return [name for name, found in stage.data.types.items() if not types or found in types]


@router.get("/prepare")
def prepare_page(
    workspace: Open, id: str, step: int | None = None, add: str = "", dataset: str | None = None, column: str = ""
) -> Response:
    """`step` is the place of a step in the draft; `add` is the kind of a new one."""
    frame, steps = dataset_frame(workspace, id, "prepare"), preparation.draft_of(workspace, id)
    place = len(steps) if add in STEP_KINDS else len(steps) - 1 if step is None else max(0, min(step, len(steps) - 1))
    kind = add if add in STEP_KINDS else steps[place].kind if steps else None
    names = dataset_choices(workspace, but=id)

    def render() -> Markup:
        assert kind
        is_new = place == len(steps)
        likely = preparation.likely_claims(workspace, id) if is_new and kind == "join_claims" else None
        form = _step_form(workspace, id, steps, place, kind, likely if dataset is None else dataset, column, names)
        editor = fragment(
            "datasets/step.html",
            form=form,
            step=STEP_KINDS[kind],
            kind=kind,
            id=id,
            place=place,
            is_new=is_new,
            operators=OPERATOR_WORDS,
        )
        if is_new or dataset is not None or column:
            return editor
        try:
            result = preparation.preview_steps(workspace, id, steps[: place + 1])
        except InvalidInput as error:
            return editor + fragment("parts/refusal.html", error=error)
        return editor + fragment("parts/result.html", result=result, charts=draw(result), download=None, url="")

    context: dict[str, Any] = {"steps": steps, "place": place, "adding": add, "kinds": STEP_KINDS}
    return page("datasets/prepare.html", **frame, **context, title="Prepare", editor=kind and panel(workspace, render))


def _step_form(
    workspace: Workspace,
    id: str,
    steps: list[AnyStep],
    place: int,
    kind: str,
    chosen: str | None,
    column: str,
    names: dict[str, str],
) -> StepForm:
    step_type, stage = STEP_KINDS[kind], preparation.stage_after(workspace, id, steps[:place])
    existing = steps[place] if place < len(steps) else None
    other_id = getattr(existing, "dataset", None) if chosen is None else chosen
    other = preparation.stage_after(workspace, other_id) if other_id in names else None
    notices = datasets.get_dataset(workspace, str(other_id)).notices if other else []
    if existing and chosen is None:
        values = existing.model_dump(mode="json")
    else:
        fields = step_type.model_fields.items()
        values = {
            name: field.get_default(call_default_factory=True) for name, field in fields if not field.is_required()
        }
        wanted = StepWanted(kind=kind, after=tuple(steps[:place]), dataset=other_id if other else None, column=column)
        values |= preparation.suggest_step(workspace, id, wanted)
    url = f"/datasets/{id}/prepare?{f'step={place}' if existing else f'add={kind}'}"
    return StepForm(values, stage, other, notices, names, url)


@router.post("/prepare/steps/{place}")
def set_step(workspace: Open, id: str, place: int, form: Form) -> Response:
    given = with_lists(form)
    if isinstance(given.get("conditions"), list):
        given["conditions"] = [condition_of(row) for row in given["conditions"] if "column" in row]
    steps = preparation.draft_of(workspace, id)
    place = max(0, min(place, len(steps)))

    def work() -> Response:
        try:
            steps[place : place + 1] = [parse(STEP_KINDS.get(str(given.get("kind")), AnyStep), given)]
            preparation.preview_steps(workspace, id, steps[: place + 1])
        except InvalidInput as error:
            error.field = (error.field or "").removeprefix(f"steps.{place}.")
            raise
        preparation.save_draft(workspace, id, steps)
        return go_to(f"/datasets/{id}/prepare?step={place}")

    return patiently(workspace, work)


@router.post("/prepare/steps/{place}/{change}")
def rearrange(workspace: Open, id: str, place: int, change: str) -> Response:
    steps = preparation.draft_of(workspace, id)
    if not 0 <= place < len(steps) or change not in ("remove", "earlier"):
        raise NotFound("There is no such step.", "Reload the page.")
    step = steps.pop(place)
    if change == "earlier":
        steps.insert(max(place - 1, 0), step)
    preparation.save_draft(workspace, id, steps)
    return go_to(f"/datasets/{id}/prepare?step={max(place - 1, 0)}")


@router.post("/prepare")
def save(workspace: Open, id: str, form: Form) -> Response:
    recipe: Recipe = parse(Recipe, {**form, "steps": preparation.draft_of(workspace, id)})
    return patiently(workspace, lambda: go_to(f"/datasets/{preparation.prepare(workspace, id, recipe).id}/preview"))


@router.get("/history")
def history_page(workspace: Open, id: str) -> Response:
    frame, history = dataset_frame(workspace, id, "history"), preparation.history_of(workspace, id)
    others = dataset_choices(workspace, but=id)
    openings = datasets.list_openings(workspace, id)
    frame["drafted"] = preparation.drafted_sources(workspace, id)
    return page(
        "datasets/history.html", **frame, title="History", history=history, others=others, openings=openings, draw=draw
    )


@router.post("/replay")
def replay(workspace: Open, id: str, form: Form) -> Response:
    extract = str(form.pop("extract", ""))
    request: Replay = parse(Replay, {**form, "like": id})
    return patiently(
        workspace, lambda: go_to(f"/datasets/{preparation.replay(workspace, extract, request).id}/history")
    )
