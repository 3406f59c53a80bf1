"""Storing datasets, and looking after them."""

from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Any

import pandas as pd
import pyarrow as pa

from app import footprints, memory
from app.admission import one_turn, reserve
from app.analyses.dataset.subject import Book
from app.data.dataset import Dataset
from app.data.preparation.history import History
from app.data.preparation.scoring import ScoringSteps
from app.data.profile import profile
from app.data.role_proposal import propose_roles
from app.data.roles import Roles, check_roles
from app.errors import Conflict, listed
from app.progress import report
from app.services.naming import unused_name
from app.services.workspace import Workspace
from app.store.datasets import DatasetRecord
from app.store.openings import Opening
from app.store.schema import new_id
from app.threads import in_parallel


def store_frame(
    workspace: Workspace,
    id: str,
    name: str,
    frame: pd.DataFrame,
    details: dict[str, Any],
    roles: Roles | None = None,
    history: History | None = None,
) -> DatasetRecord:
    """Roles are proposed unless given."""
    report(0.8, "Saving the table")
    folder = workspace.datasets.folder(id)
    dataset = Dataset.of(frame, id=id, split=details.get("split"))
    with folder.removed_on_failure():
        compact = dict(zip(dataset.types, in_parallel(dataset.compact, dataset.types), strict=True))
        tasks: list[Callable[[], Any]] = [
            lambda: folder.write_table(pd.DataFrame(compact, copy=False)),
            lambda: profile(dataset),
        ]
        content_hash, columns = in_parallel(lambda task: task(), tasks)
        # Arrow would keep the memory of the reading for itself, and the fit that comes next needs it.
        pa.default_memory_pool().release_unused()
        record = DatasetRecord(
            **{"roles_confirmed": False, **details},
            id=id,
            name=unused_name(name, (each.name for each in list_datasets(workspace))),
            created_at=datetime.now(UTC),
            rows=dataset.rows,
            content_hash=content_hash,
            columns=columns,
            roles=roles or propose_roles(dataset),
        )
        return workspace.datasets.add(record, history)


def list_datasets(workspace: Workspace) -> list[DatasetRecord]:
    return workspace.datasets.all()


def get_dataset(workspace: Workspace, id: str) -> DatasetRecord:
    return workspace.datasets.get(id)


def open_dataset(workspace: Workspace, id: str) -> Book:
    record = workspace.datasets.get(id)
    head = workspace.datasets.folder(id).read_head
    whole = tuple(record.uncapped.values())
    return Book(record.name, workspace.datasets.open(record), record.roles, record.columns, head, whole)


def steps_behind(workspace: Workspace, id: str, columns: Collection[str]) -> ScoringSteps:
    """The steps that make these columns of a dataset, for rows that are sent for scoring without them."""

    def find() -> ScoringSteps:
        steps = [done.step for done in workspace.datasets.history(id).steps]
        return ScoringSteps.behind(
            columns, steps, {column.name: column.type for column in get_dataset(workspace, id).columns}
        )

    return memory.remember(id, ("steps behind", tuple(columns)), find)


def list_openings(workspace: Workspace, id: str) -> list[Opening]:
    return workspace.openings.of_split(workspace.datasets.get(id).split_id)


@one_turn()
def export_dataset(workspace: Workspace, id: str) -> tuple[str, pd.DataFrame]:
    """Its name and all its rows. That lets the test rows out, so it is recorded as an opening."""
    record = workspace.datasets.get(id)
    reserve(footprints.of_table(record.rows, len(record.columns)), "Downloading this dataset")
    frame = workspace.datasets.open(record).frame()
    if record.split_id:
        workspace.openings.add(record.split_id, id, record.name, "Downloaded with all its rows")
    return record.name, frame


def confirm_roles(workspace: Workspace, id: str, roles: Roles) -> DatasetRecord:
    check_roles(roles, workspace.datasets.open(workspace.datasets.get(id)))
    return workspace.datasets.update(id, roles=roles.model_dump(), roles_confirmed=True)


def rename_dataset(workspace: Workspace, id: str, name: str) -> DatasetRecord:
    return workspace.datasets.update(id, name=name)


def copy_dataset(workspace: Workspace, id: str) -> DatasetRecord:
    source, copy_id = workspace.datasets.get(id), new_id()
    name = unused_name(f"{source.name} (copy)", (each.name for each in list_datasets(workspace)))
    folder = workspace.datasets.folder(copy_id)
    with folder.removed_on_failure():
        folder.copy_from(workspace.datasets.folder(id))
        copy = source.replace(id=copy_id, name=name, created_at=datetime.now(UTC))
        return workspace.datasets.add(copy, workspace.datasets.history(id))


def dependents_of_dataset(workspace: Workspace, id: str) -> list[str]:
    plans = [each for each in workspace.plans.all() if each.plan.book and each.plan.book.dataset == id]
    found = [f"the model '{model.name}' would be deleted" for model in workspace.models.latest(id)]
    found += [f"the challenger '{each.name}' would be deleted" for each in workspace.challengers.all(id)]
    return found + [f"the plan '{plan.name}' would still quote, but lose its book" for plan in plans]


def delete_dataset(workspace: Workspace, id: str, *, cascade: bool) -> None:
    record = workspace.datasets.get(id)
    if not cascade and (dependents := dependents_of_dataset(workspace, id)):
        raise Conflict(
            f"'{record.name}' is in use: {listed(dependents, 20)}.",
            "Delete those first, or repeat the request with cascade=true.",
        )
    workspace.datasets.delete(id)
