"""Adding, changing and deleting accounts."""

import re
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from app.frozen import Frozen
from app.services.credentials import hash_of
from app.services.workspace import Workspace
from app.store.accounts import Account, Role

ACCOUNT_NAME = re.compile(r"\w[\w.@+-]{0,99}")


def _account_name(text: str) -> str:
    if not ACCOUNT_NAME.fullmatch(name := text.strip().lower()):
        raise ValueError("Use up to 100 letters, digits and . @ + - _, starting with a letter or digit")
    return name


AccountName = Annotated[str, AfterValidator(_account_name)]
Password = Annotated[str, StringConstraints(min_length=12, max_length=500)]


class NewAccount(Frozen):
    name: AccountName
    password: Password
    role: Role = "viewer"


class AccountChange(Frozen):
    role: Role | None = None
    password: Password | None = None


def list_accounts(workspace: Workspace) -> list[Account]:
    return workspace.accounts.all()


def add_account(workspace: Workspace, request: NewAccount) -> Account:
    return workspace.accounts.add(request.name, request.role, hash_of(request.password))


def change_account(workspace: Workspace, id: str, change: AccountChange) -> Account:
    return workspace.accounts.change(id, change.role, change.password and hash_of(change.password))


def delete_account(workspace: Workspace, id: str) -> None:
    workspace.accounts.delete(id)
