from typing import Annotated

from fastapi import APIRouter, Query

from app.services import access, accounts, audit, tokens
from app.services.access import PasswordChange
from app.services.accounts import AccountChange, NewAccount
from app.services.audit import AuditQuery
from app.services.tokens import IssuedToken, NewToken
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
    return tokens.list_tokens(workspace, caller)


@router.post("/tokens", status_code=201)
def issue_token(workspace: Open, caller: Asking, request: NewToken) -> IssuedToken:
    return tokens.issue_token(workspace, caller, request)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(workspace: Open, caller: Asking, id: str) -> None:
    tokens.revoke_token(workspace, caller, id)


@router.get("/accounts")
def list_accounts(workspace: Open) -> list[Account]:
    return accounts.list_accounts(workspace)


@router.post("/accounts", status_code=201)
def add_account(workspace: Open, request: NewAccount) -> Account:
    """The first must be an administrator. From then on, every request needs a session or a token."""
    return accounts.add_account(workspace, request)


@router.patch("/accounts/{id}")
def change_account(workspace: Open, id: str, change: AccountChange) -> Account:
    return accounts.change_account(workspace, id, change)


@router.delete("/accounts/{id}", status_code=204)
def delete_account(workspace: Open, id: str) -> None:
    """With its sessions and tokens. Its work and its audit entries stay."""
    accounts.delete_account(workspace, id)


@router.get("/audit")
def audit_log(workspace: Open, query: Annotated[AuditQuery, Query()]) -> list[AuditEntry]:
    """Who did what, newest first."""
    return audit.audit_log(workspace, query)
