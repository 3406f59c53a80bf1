"""Who is asking: setting up, signing in and out, and one's own password."""

from dataclasses import dataclass
from datetime import timedelta
from ipaddress import ip_address
from secrets import compare_digest, token_urlsafe
from typing import Annotated, Literal

from pydantic import StringConstraints

from app.errors import InvalidInput
from app.frozen import Frozen
from app.services.accounts import (
    ACCOUNT_NAME,
    AccountChange,
    AccountName,
    NewAccount,
    Password,
    add_account,
    change_account,
)
from app.services.credentials import digest_of, hash_of, matches
from app.services.workspace import Workspace
from app.settings import Settings
from app.store.accounts import Account, Role
from app.store.schema import now

Typed = Annotated[str, StringConstraints(max_length=500)]


class SetUp(Frozen):
    code: Typed
    name: AccountName
    password: Password


class SignIn(Frozen):
    name: Typed
    password: Typed


class PasswordChange(Frozen):
    current: Typed
    password: Password


@dataclass(frozen=True)
class Caller:
    label: str
    """As the audit log names them."""
    role: Role | Literal["quoter"]
    account: Account | None = None

    def own_account(self) -> Account:
        if self.account is None:
            raise InvalidInput("This server has no accounts yet.", "Add an administrator first.")
        return self.account


LOCAL_USER = Caller("(local user)", "administrator")


def is_shared(settings: Settings) -> bool:
    """Whether other machines may reach the server, directly or through a proxy."""
    try:
        is_loopback = settings.host == "localhost" or ip_address(settings.host).is_loopback
    except ValueError:
        is_loopback = False
    return not is_loopback or bool(settings.allowed_hosts.strip())


def needs_set_up(workspace: Workspace) -> bool:
    return is_shared(workspace.settings) and not workspace.accounts.exist()


def identify(workspace: Workspace, token: str, session: str) -> Caller | None:
    if token and (found := workspace.accounts.live_token(digest_of(token))):
        role: Role | Literal["quoter"] = found.owner.role if found.kind == "full" else "quoter"
        return Caller(found.owner.name, role, found.owner)
    if not token and session and (account := workspace.accounts.of_session(digest_of(session))):
        return Caller(account.name, account.role, account)
    return None if is_shared(workspace.settings) or workspace.accounts.exist() else LOCAL_USER


def set_up(workspace: Workspace, request: SetUp) -> Account:
    if not compare_digest(digest_of(request.code), digest_of(workspace.set_up_code)):
        raise InvalidInput("The set-up code is wrong.", "Use the link printed at the latest start.", field="code")
    return workspace.accounts.add(request.name, "administrator", hash_of(request.password), must_be_first=True)


def sign_in(workspace: Workspace, request: SignIn, address: str) -> str:
    """The secret of a new session."""
    account = _check_password(workspace, request.name.strip().lower(), request.password, address)
    if account is None:
        raise InvalidInput("The name or the password is wrong.", "Try again, or ask an administrator.")
    return start_session(workspace, account, address)


def start_session(workspace: Workspace, account: Account, address: str) -> str:
    secret, expires_at = token_urlsafe(32), now() + timedelta(hours=workspace.settings.session_hours)
    workspace.accounts.start_session(account.id, digest_of(secret), expires_at)
    workspace.audit.add("signed in", "account", account.id, account.name, f"from {address}", who=account.name)
    return secret


def sign_out(workspace: Workspace, session: str) -> None:
    workspace.accounts.end_session(digest_of(session))


def change_password(workspace: Workspace, caller: Caller, change: PasswordChange, address: str) -> Account:
    account = caller.own_account()
    if not _check_password(workspace, account.name, change.current, address):
        raise InvalidInput("The current password is wrong.", "Try again, or ask an administrator.", field="current")
    return change_account(workspace, account.id, AccountChange(password=change.password))


def recover_administrator(workspace: Workspace, name: str) -> str:
    """Makes the account an administrator, creating it if need be, and returns its new password."""
    request = NewAccount(name=name, password=token_urlsafe(15), role="administrator")
    if found := workspace.accounts.named(request.name):
        change_account(workspace, found[0].id, AccountChange(role=request.role, password=request.password))
    else:
        add_account(workspace, request)
    return request.password


def _check_password(workspace: Workspace, name: str, password: str, address: str) -> Account | None:
    found = workspace.accounts.named(name) if ACCOUNT_NAME.fullmatch(name) else None
    # Counted against the stored hash, so that a new password also lifts the limit.
    guessed = found[1] if found else f"unknown {name}"
    workspace.attempts.begin(guessed, address)
    if found is None:
        # As slow as a real check, and not recorded: people type their password as their name.
        hash_of(password)
        return None
    account, stored = found
    if matches(stored, password):
        workspace.attempts.succeeded(guessed, address)
        return account
    workspace.audit.add("gave a wrong password", "account", account.id, account.name, f"from {address}")
    return None
