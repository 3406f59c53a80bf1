"""Running steps on a dataset: as a preview, to make a new dataset, or again on another extract."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

from pydantic import Field, model_validator

from app import footprints, memory
from app.admission import one_turn, reserve
from app.analyses.dataset.preview import PREVIEW_ROWS
from app.data.columns import level_key
from app.data.preparation.catalogue import STEP_KINDS, AnyStep
from app.data.preparation.history import DoneStep, History
from app.data.preparation.rows_shown import frame_as_table
from app.data.preparation.split import Split
from app.data.preparation.step import Stage, Step
from app.data.roles import Roles, check_roles
from app.errors import InvalidInput, NotFound, unknown_name
from app.frozen import Frozen
from app.progress import report
from app.result import Result
from app.services.datasets import store_frame
from app.services.naming import Name
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.schema import new_id
from app.store.single_claims import read_single_claims, write_single_claims

MOST_STEPS = 100


class Recipe(Frozen):
    steps: tuple[AnyStep, ...] = Field(max_length=MOST_STEPS)
    name: Name | None = None

    # A least length would also be reported whenever the only step is at fault.
    @model_validator(mode="after")
    def _has_a_step(self) -> Self:
        if not self.steps:
            raise InvalidInput("There are no steps to run.", "Add one.", field="steps")
        return self


class StepWanted(Frozen):
    kind: str
    after: tuple[AnyStep, ...] = Field(default=(), max_length=MOST_STEPS)
    """The steps that come before it."""
    dataset: str | None = None
    """The claims to join, or the table to look up."""
    column: str | None = None
    """The column whose levels to group."""


class Replay(Frozen):
    like: str
    """The id of the prepared dataset whose steps to run."""
    tables: dict[str, str] = Field(default_factory=dict)
    """For each claims dataset that those steps joined, by its id, the id of the one to join now."""
    name: Name | None = None


def stage_after(workspace: Workspace, id: str, steps: Sequence[Step] = ()) -> Stage:
    return _run(workspace, id, steps)[0]


@one_turn()
def suggest_step(workspace: Workspace, id: str, wanted: StepWanted) -> dict[str, Any]:
    """Likely settings. Those that are the actuary's to give, such as a rate of trend, are left out."""
    if wanted.kind not in STEP_KINDS:
        raise unknown_name("kind of step", wanted.kind, STEP_KINDS, "kind")
    step, stage = STEP_KINDS[wanted.kind], stage_after(workspace, id, wanted.after)
    other = _other(workspace, wanted.dataset) if wanted.dataset and "dataset" in step.model_fields else None
    values = {"kind": wanted.kind, "dataset": other and wanted.dataset} | step.suggest(stage, other)
    if wanted.column:
        stage.data.require(wanted.column, "column")
        values |= step.suggest_for_column(stage, wanted.column)
    return {name: value for name, value in values.items() if value is not None}


def preview_steps(workspace: Workspace, id: str, steps: Sequence[Step]) -> Result:
    """The last step's report, and the first rows that it leaves, with any new columns first."""
    before = stage_after(workspace, id, steps[:-1]).frame.columns
    stage, done = _run(workspace, id, steps)
    head = stage.frame.head(PREVIEW_ROWS)
    rows = frame_as_table("First rows after this step", head[sorted(head.columns, key=lambda name: name in before)])
    return done[-1].report.model_copy(update={"tables": {**done[-1].report.tables, "first_rows": rows}})


@one_turn()
def prepare(workspace: Workspace, id: str, recipe: Recipe, first_roles: Roles | None = None) -> DatasetRecord:
    source, earlier = workspace.datasets.get(id), workspace.datasets.history(id)
    stage, done = _run(workspace, id, recipe.steps, first_roles)
    history = History(
        steps=(*earlier.steps, *done), first_roles=earlier.first_roles if earlier.steps else first_roles or source.roles
    )
    new = new_id()
    details = {
        "source": id,
        "steps": [each.description for each in history.steps],
        "split": stage.split,
        "split_id": source.split_id or (new if stage.split else None),
        "uncapped": dict(stage.uncapped),
        "roles_confirmed": source.roles_confirmed and stage.roles == source.roles,
        "notices": [*source.notices, *(notice for each in done for notice in each.report.notices)],
    }
    name, folder = recipe.name or f"{source.name} prepared", workspace.datasets.folder(new)
    with folder.removed_on_failure():
        write_single_claims(folder, stage.claims)
        return store_frame(workspace, new, name, stage.frame, details, stage.roles, history)


def split_by_default(workspace: Workspace, id: str) -> DatasetRecord:
    """The guided flow's split."""
    name = Split.suggest(stage_after(workspace, id), None)["name"]
    return prepare(
        workspace, id, Recipe(steps=(Split(name=name),), name=f"{workspace.datasets.get(id).name[:190]}, split")
    )


def replay(workspace: Workspace, id: str, request: Replay) -> DatasetRecord:
    history = workspace.datasets.history(request.like)
    if not history.steps:
        raise InvalidInput("That dataset was not prepared, so it has no steps to run.", "Choose another.", field="like")
    steps = []
    for done in history.steps:
        old = done.step.period_table()
        if old and old not in request.tables:
            raise InvalidInput(
                f"The step “{done.description}” joined the dataset {old}, which belongs to the earlier extract.",
                "Say which dataset takes its place.",
                field=f"tables.{old}",
            )
        steps.append(done.step.replace(dataset=request.tables[old]) if old else done.step)
    check_roles(history.first_roles, workspace.datasets.open(workspace.datasets.get(id)))
    return prepare(workspace, id, Recipe(steps=tuple(steps), name=request.name), history.first_roles)


def history_of(workspace: Workspace, id: str) -> History:
    return workspace.datasets.history(id)


def draft_of(workspace: Workspace, id: str) -> list[AnyStep]:
    """The steps that the user has set up on a dataset's Prepare page."""
    return workspace.datasets.draft(id)


def save_draft(workspace: Workspace, id: str, steps: Sequence[AnyStep]) -> None:
    if len(steps) > MOST_STEPS:
        raise InvalidInput(f"One preparation has at most {MOST_STEPS} steps.", "Save these, and go on from the result.")
    workspace.datasets.update(id, draft=[step.model_dump(mode="json") for step in steps])


def hand_over_drafts(workspace: Workspace, old: str, new: str) -> None:
    """Before `new` replaces `old`: it takes that one's draft, and its place in every step that joins or looks it up."""
    save_draft(workspace, new, draft_of(workspace, old))
    for record in workspace.datasets.all():
        steps = draft_of(workspace, record.id)
        moved = [step.replace(dataset=new) if getattr(step, "dataset", None) == old else step for step in steps]
        if moved != steps:
            save_draft(workspace, record.id, moved)


def drafted_sources(workspace: Workspace, id: str) -> list[DatasetRecord]:
    """The datasets that this one comes from which have steps set up, the nearest first."""
    records = {each.id: each for each in workspace.datasets.all()}
    record, found = records.get(id), []
    while record and (record := records.get(record.source or "")):
        found.append(record)
    return [each for each in found if draft_of(workspace, each.id)]


def likely_claims(workspace: Workspace, id: str) -> str | None:
    """The only file that may hold its claims. One that another dataset joins belongs to that extract."""
    policies, records = workspace.datasets.get(id), workspace.datasets.all()
    taken = {step.period_table() for each in records if each.id != id for step in draft_of(workspace, each.id)}
    found = [each.id for each in records if each.id not in (id, *taken) and _may_be_claims_of(each, policies)]
    return found[0] if len(found) == 1 else None


def likely_policies(workspace: Workspace, claims: DatasetRecord) -> list[DatasetRecord]:
    """The newest datasets that lack claims, and whose claims these may be."""
    lacking = (each for each in workspace.datasets.all() if not (each.roles.claim_count or each.roles.claim_amount))
    return [each for each in lacking if _may_be_claims_of(claims, each)][:3]


def _may_be_claims_of(claims: DatasetRecord, policies: DatasetRecord) -> bool:
    if claims.source or claims.roles.exposure or not claims.roles.claim_amount:
        return False
    ours, theirs = ({level_key(column.name) for column in each.columns} for each in (claims, policies))
    return bool(ours & theirs or (claims.roles.policy_id and policies.roles.policy_id))


@one_turn()
def _run(
    workspace: Workspace, id: str, steps: Sequence[Step], roles: Roles | None = None
) -> tuple[Stage, list[DoneStep]]:
    stage, done = _stored(workspace, id), []
    stage = replace(stage, roles=roles or stage.roles)
    so_far: tuple[object, ...] = (stage.roles,)
    for index, step in enumerate(steps):
        report(0.8 * index / len(steps), step.title)
        so_far += (step.model_dump_json(),)
        try:
            outcome = memory.remember(id, ("step", so_far), partial(step.apply, stage, partial(_other, workspace)))
        except InvalidInput as error:
            field = ".".join(filter(None, ("steps", str(index), error.field)))
            cause = f"Step {index + 1}: {error.cause}" if len(steps) > 1 else error.cause
            raise InvalidInput(cause, error.remedy, field=field) from None
        stage, settled = outcome.stage, outcome.settled or step
        done.append(
            DoneStep.model_validate({"step": settled, "description": settled.describe(), "report": outcome.report})
        )
    return stage, done


def _other(workspace: Workspace, id: str) -> Stage:
    try:
        return _stored(workspace, id)
    except NotFound as error:
        raise InvalidInput(error.cause, "Choose another dataset.", field="dataset") from None


def _stored(workspace: Workspace, id: str) -> Stage:
    record = workspace.datasets.get(id)
    reserve(footprints.of_table(record.rows, len(record.columns)), "Preparing this dataset")
    claims = memory.remember(id, "single claims", lambda: read_single_claims(workspace.datasets.folder(id)))
    return Stage(workspace.datasets.open(record).frame(), record.roles, record.split, record.uncapped, claims)
