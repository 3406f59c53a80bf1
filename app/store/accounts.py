"""Accounts, and the sessions and API tokens that stand for them. Only hashes are stored."""

from datetime import datetime
from threading import Lock
from typing import Literal

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from app.errors import Conflict
from app.frozen import Frozen
from app.store.database import Sessions, require
from app.store.schema import AccountRow, SessionRow, TokenRow, new_id, now

Role = Literal["administrator", "modeller", "viewer"]
TokenKind = Literal["quote", "full"]


class Account(Frozen):
    id: str
    name: str
    role: Role
    created_at: datetime


class Token(Frozen):
    id: str
    name: str
    kind: TokenKind
    owner: Account
    created_at: datetime
    expires_at: datetime | None


class AccountStore:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        # Two administrators who remove each other at once must not both succeed.
        self._changing = Lock()

    def exist(self) -> bool:
        with self._sessions() as session:
            return session.scalar(select(AccountRow.id).limit(1)) is not None

    def all(self) -> list[Account]:
        with self._sessions() as session:
            return [_account(row) for row in session.scalars(select(AccountRow).order_by(AccountRow.name))]

    def named(self, name: str) -> tuple[Account, str] | None:
        """With its password's hash."""
        with self._sessions() as session:
            row = session.scalar(select(AccountRow).where(AccountRow.name == name))
            return (_account(row), row.password) if row else None

    def add(self, name: str, role: Role, password_hash: str, *, must_be_first: bool = False) -> Account:
        with self._changing, self._sessions.begin() as session:
            if must_be_first and self.exist():
                raise Conflict("This link has been used.", "Sign in instead.")
            if self.named(name):
                raise Conflict(f"There is already an account named '{name}'.", "Choose another name.", field="name")
            session.add(row := AccountRow(id=new_id(), name=name, role=role, password=password_hash))
            _keep_an_administrator(session)
            return _account(row)

    def change(self, id: str, role: Role | None = None, password_hash: str | None = None) -> Account:
        """A new password ends the account's sessions."""
        with self._changing, self._sessions.begin() as session:
            row = require(session, AccountRow, id, "account")
            row.role, row.password = role or row.role, password_hash or row.password
            if password_hash:
                session.execute(delete(SessionRow).where(SessionRow.account_id == id))
            _keep_an_administrator(session)
            return _account(row)

    def delete(self, id: str) -> None:
        with self._changing, self._sessions.begin() as session:
            session.delete(require(session, AccountRow, id, "account"))
            _keep_an_administrator(session)

    def start_session(self, account_id: str, digest: str, expires_at: datetime) -> None:
        with self._sessions.begin() as session:
            session.execute(delete(SessionRow).where(SessionRow.expires_at <= now()))
            session.add(SessionRow(digest=digest, account_id=account_id, expires_at=expires_at))

    def end_session(self, digest: str) -> None:
        with self._sessions.begin() as session:
            session.execute(delete(SessionRow).where(SessionRow.digest == digest))

    def of_session(self, digest: str) -> Account | None:
        query = select(AccountRow).join(SessionRow).where(SessionRow.digest == digest, SessionRow.expires_at > now())
        with self._sessions() as session:
            return _account(row) if (row := session.scalar(query)) else None

    def add_token(self, owner: Account, name: str, kind: TokenKind, digest: str, expires_at: datetime | None) -> Token:
        row = TokenRow(id=new_id(), name=name, kind=kind, digest=digest, account_id=owner.id, expires_at=expires_at)
        with self._sessions.begin() as session:
            account = require(session, AccountRow, owner.id, "account")
            session.add(row)
        return _token(row, account)

    def tokens(self) -> list[Token]:
        query = select(TokenRow, AccountRow).join(AccountRow).order_by(TokenRow.created_at.desc())
        with self._sessions() as session:
            return [_token(*rows) for rows in session.execute(query)]

    def live_token(self, digest: str) -> Token | None:
        is_live = or_(TokenRow.expires_at.is_(None), TokenRow.expires_at > now())
        query = select(TokenRow, AccountRow).join(AccountRow).where(TokenRow.digest == digest, is_live)
        with self._sessions() as session:
            return _token(*rows) if (rows := session.execute(query).first()) else None

    def revoke_token(self, id: str) -> None:
        with self._sessions.begin() as session:
            session.delete(require(session, TokenRow, id, "token"))


def _keep_an_administrator(session: Session) -> None:
    if session.scalar(select(AccountRow.id).where(AccountRow.role == "administrator").limit(1)) is None:
        raise Conflict("That would leave the server without an administrator.", "Make someone an administrator first.")


def _account(row: AccountRow) -> Account:
    return Account(id=row.id, name=row.name, role=row.role, created_at=row.created_at)


def _token(row: TokenRow, owner: AccountRow) -> Token:
    return Token(
        id=row.id,
        name=row.name,
        kind=row.kind,
        owner=_account(owner),
        created_at=row.created_at,
        expires_at=row.expires_at,
    )
