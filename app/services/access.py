"""Accounts, signing in, API tokens and the audit log."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import ip_address
from secrets import compare_digest, token_urlsafe
from threading import BoundedSemaphore
from typing import Annotated, Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from pydantic import AfterValidator, Field, StringConstraints

from app.errors import InvalidInput, NotFound
from app.frozen import Frozen
from app.services.naming import Name
from app.services.workspace import Workspace
from app.settings import Settings
from app.store.accounts import Account, Role, Token, TokenKind
from app.store.audit import AuditEntry
from app.store.schema import now

_hasher = PasswordHasher()
# Each hash takes 64 MB, and anyone may ask for one.
_hashing = BoundedSemaphore(2)
_ACCOUNT_NAME = re.compile(r"\w[\w.@+-]{0,99}")


def _account_name(text: str) -> str:
    if not _ACCOUNT_NAME.fullmatch(name := text.strip().lower()):
        raise ValueError("Use up to 100 letters, digits and . @ + - _, starting with a letter or digit")
    return name


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("Use no control characters")
    return text


AccountName = Annotated[str, AfterValidator(_account_name)]
Password = Annotated[str, StringConstraints(min_length=12, max_length=500)]
Typed = Annotated[str, StringConstraints(max_length=500)]
Words = Annotated[Name, AfterValidator(_printable)]


class NewAccount(Frozen):
    name: AccountName
    password: Password
    role: Role = "viewer"


class SetUp(Frozen):
    code: Typed
    name: AccountName
    password: Password


class SignIn(Frozen):
    name: Typed
    password: Typed


class AccountChange(Frozen):
    role: Role | None = None
    password: Password | None = None


class PasswordChange(Frozen):
    current: Typed
    password: Password


class NewToken(Frozen):
    name: Words
    kind: TokenKind = "quote"
    """`quote` can only quote. `full` can do whatever its owner can."""
    days: int | None = Field(default=None, ge=1, le=3650)
    """Without this it lasts until it is revoked."""


class IssuedToken(Token):
    secret: str
    """Send it as `Authorization: Bearer SECRET`. It is not shown again."""


class AuditQuery(Frozen):
    who: Words | None = None
    action: Words | None = None
    subject_id: Words | None = None
    before: int | None = Field(default=None, ge=1, lt=2**31)
    """An entry's id, to page back from."""
    limit: int = Field(default=100, ge=1, le=10_000)


@dataclass(frozen=True)
class Caller:
    label: str
    """As the audit log names them."""
    role: Role | Literal["quoter"]
    account: Account | None = None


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
    if token and (found := workspace.accounts.live_token(_digest(token))):
        role: Role | Literal["quoter"] = found.owner.role if found.kind == "full" else "quoter"
        return Caller(found.owner.name, role, found.owner)
    if not token and session and (account := workspace.accounts.of_session(_digest(session))):
        return Caller(account.name, account.role, account)
    return None if is_shared(workspace.settings) or workspace.accounts.exist() else LOCAL_USER


def set_up(workspace: Workspace, request: SetUp) -> Account:
    if not compare_digest(_digest(request.code), _digest(workspace.set_up_code)):
        raise InvalidInput("The set-up code is wrong.", "Use the link printed at the latest start.", field="code")
    return workspace.accounts.add(request.name, "administrator", _hash(request.password), must_be_first=True)


def sign_in(workspace: Workspace, request: SignIn, address: str) -> str:
    """The secret of a new session."""
    account = _check_password(workspace, request.name.strip().lower(), request.password, address)
    if account is None:
        raise InvalidInput("The name or the password is wrong.", "Try again, or ask an administrator.")
    return start_session(workspace, account, address)


def start_session(workspace: Workspace, account: Account, address: str) -> str:
    secret, expires_at = token_urlsafe(32), now() + timedelta(hours=workspace.settings.session_hours)
    workspace.accounts.start_session(account.id, _digest(secret), expires_at)
    workspace.audit.add("signed in", "account", account.id, account.name, f"from {address}", who=account.name)
    return secret


def sign_out(workspace: Workspace, session: str) -> None:
    workspace.accounts.end_session(_digest(session))


def list_accounts(workspace: Workspace) -> list[Account]:
    return workspace.accounts.all()


def add_account(workspace: Workspace, request: NewAccount) -> Account:
    return workspace.accounts.add(request.name, request.role, _hash(request.password))


def change_account(workspace: Workspace, id: str, change: AccountChange) -> Account:
    return workspace.accounts.change(id, change.role, change.password and _hash(change.password))


def delete_account(workspace: Workspace, id: str) -> None:
    workspace.accounts.delete(id)


def change_password(workspace: Workspace, caller: Caller, change: PasswordChange, address: str) -> Account:
    account = _account_of(caller)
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


def issue_token(workspace: Workspace, caller: Caller, request: NewToken) -> IssuedToken:
    secret = f"rc_{token_urlsafe(32)}"
    expires_at = now() + timedelta(days=request.days) if request.days else None
    token = workspace.accounts.add_token(_account_of(caller), request.name, request.kind, _digest(secret), expires_at)
    return IssuedToken(**dict(token), secret=secret)


def list_tokens(workspace: Workspace, caller: Caller) -> list[Token]:
    """One's own, or everyone's for an administrator."""
    tokens = workspace.accounts.tokens()
    return [each for each in tokens if caller.role == "administrator" or each.owner.id == _account_of(caller).id]


def revoke_token(workspace: Workspace, caller: Caller, id: str) -> None:
    if id not in {each.id for each in list_tokens(workspace, caller)}:
        raise NotFound(f"You have no token with the id '{id}'.", "It may have been revoked.")
    workspace.accounts.revoke_token(id)


def audit_log(workspace: Workspace, query: AuditQuery) -> list[AuditEntry]:
    equal = query.model_dump(exclude={"limit", "before"}, exclude_none=True)
    return workspace.audit.latest(query.limit, query.before, **equal)


def _account_of(caller: Caller) -> Account:
    if caller.account is None:
        raise InvalidInput("This server has no accounts yet.", "Add an administrator first.")
    return caller.account


def _check_password(workspace: Workspace, name: str, password: str, address: str) -> Account | None:
    found = workspace.accounts.named(name) if _ACCOUNT_NAME.fullmatch(name) else None
    # Counted against the stored hash, so that a new password also lifts the limit.
    guessed = found[1] if found else f"unknown {name}"
    workspace.attempts.begin(guessed, address)
    if found is None:
        # As slow as a real check, and not recorded: people type their password as their name.
        _hash(password)
        return None
    account, stored = found
    with suppress(VerifyMismatchError):
        with _hashing:
            _hasher.verify(stored, password)
        workspace.attempts.succeeded(guessed, address)
        return account
    workspace.audit.add("gave a wrong password", "account", account.id, account.name, f"from {address}")
    return None


def _hash(password: str) -> str:
    with _hashing:
        return _hasher.hash(password)


def _digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
