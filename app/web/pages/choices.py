"""Stored objects as the options of a list: what to show for each id."""

from app.services import datasets, plans
from app.services.workspace import Workspace


def dataset_choices(workspace: Workspace, but: str = "") -> dict[str, str]:
    return {each.id: each.name for each in datasets.list_datasets(workspace) if each.id != but}


def plan_choices(workspace: Workspace, but: str = "") -> dict[str, str]:
    return {each.id: plans.label_of(each) for each in plans.list_plans(workspace) if each.id != but}
