from typing import Annotated

from fastapi import APIRouter, Query

from app.services import access
from app.services.access import AccountChange, AuditQuery, IssuedToken, NewAccount, NewToken, PasswordChange
from app.store.accounts import Account, Token
from app.store.audit import AuditEntry
from app.web.dependencies import Open
from app.web.guard import Address, Asking

router = APIRouter(tags=["Access"])


@router.get("/me")
def own_account(caller: Asking) -> Account | None:
    """Null on a server that needs no sign-in."""
    return caller.account


@router.put("/me/password")
def change_password(workspace: Open, caller: Asking, address: Address, change: PasswordChange) -> Account:
    """Ends the account's sessions. Its tokens stay."""
    return access.change_password(workspace, caller, change, address)


@router.get("/tokens")
def list_tokens(workspace: Open, caller: Asking) -> list[Token]:
    """Your own, or everyone's for an administrator."""
    return access.list_tokens(workspace, caller)


@router.post("/tokens", status_code=201)
def issue_token(workspace: Open, caller: Asking, request: NewToken) -> IssuedToken:
    return access.issue_token(workspace, caller, request)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(workspace: Open, caller: Asking, id: str) -> None:
    access.revoke_token(workspace, caller, id)


@router.get("/accounts")
def list_accounts(workspace: Open) -> list[Account]:
    return access.list_accounts(workspace)


@router.post("/accounts", status_code=201)
def add_account(workspace: Open, request: NewAccount) -> Account:
    """The first must be an administrator. From then on, every request needs a session or a token."""
    return access.add_account(workspace, request)


@router.patch("/accounts/{id}")
def change_account(workspace: Open, id: str, change: AccountChange) -> Account:
    return access.change_account(workspace, id, change)


@router.delete("/accounts/{id}", status_code=204)
def delete_account(workspace: Open, id: str) -> None:
    """With its sessions and tokens. Its work and its audit entries stay."""
    access.delete_account(workspace, id)


@router.get("/audit")
def audit_log(workspace: Open, query: Annotated[AuditQuery, Query()]) -> list[AuditEntry]:
    """Who did what, newest first."""
    return access.audit_log(workspace, query)
