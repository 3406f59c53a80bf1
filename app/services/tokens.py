"""API tokens, with which programs sign in."""

from datetime import timedelta
from secrets import token_urlsafe

from pydantic import Field

from app.errors import NotFound
from app.frozen import Frozen
from app.services.access import Caller
from app.services.credentials import digest_of
from app.services.naming import PrintableName
from app.services.workspace import Workspace
from app.store.accounts import Token, TokenKind
from app.store.schema import now


class NewToken(Frozen):
    name: PrintableName
    kind: TokenKind = "quote"
    """`quote` can only quote. `full` can do whatever its owner can."""
    days: int | None = Field(default=None, ge=1, le=3650)
    """Without this it lasts until it is revoked."""


class IssuedToken(Token):
    secret: str
    """Send it as `Authorization: Bearer SECRET`. It is not shown again."""


def issue_token(workspace: Workspace, caller: Caller, request: NewToken) -> IssuedToken:
    secret = f"rc_{token_urlsafe(32)}"
    expires_at = now() + timedelta(days=request.days) if request.days else None
    token = workspace.accounts.add_token(
        caller.own_account(), request.name, request.kind, digest_of(secret), expires_at
    )
    return IssuedToken(**dict(token), secret=secret)


def list_tokens(workspace: Workspace, caller: Caller) -> list[Token]:
    """One's own, or everyone's for an administrator."""
    tokens = workspace.accounts.tokens()
    return [each for each in tokens if caller.role == "administrator" or each.owner.id == caller.own_account().id]


def revoke_token(workspace: Workspace, caller: Caller, id: str) -> None:
    if id not in {each.id for each in list_tokens(workspace, caller)}:
        raise NotFound(f"You have no token with the id '{id}'.", "It may have been revoked.")
    workspace.accounts.revoke_token(id)
