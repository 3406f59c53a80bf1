"""The database's tables. A change here needs a migration."""

from datetime import UTC, datetime
from secrets import token_hex
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, Dialect, ForeignKey, MetaData, TypeDecorator, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


def new_id() -> str:
    return token_hex(6)


def now() -> datetime:
    return datetime.now(UTC)


class InUtc(TypeDecorator[datetime]):
    """Stored without a zone, since SQLite has none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, _: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, _: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    type_annotation_map = {datetime: InUtc}  # noqa: RUF012  SQLAlchemy's own setting
    # SQLite can only alter a constraint that has a name.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )


class DatasetRow(Base):
    __tablename__ = "datasets"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    rows: Mapped[int] = mapped_column(BigInteger)
    content_hash: Mapped[str]
    roles: Mapped[dict[str, Any]] = mapped_column(JSON)
    roles_confirmed: Mapped[bool]
    details: Mapped[dict[str, Any]] = mapped_column(JSON)
    history: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True, server_default="{}")
    draft: Mapped[list[Any]] = mapped_column(JSON, deferred=True, server_default="[]")
    """Steps set up on this dataset, which may not have been run."""


class OpeningRow(Base):
    __tablename__ = "openings"

    id: Mapped[int] = mapped_column(primary_key=True)
    split_id: Mapped[str] = mapped_column(index=True)
    opened_at: Mapped[datetime] = mapped_column(default=now)
    subject_id: Mapped[str]
    subject: Mapped[str]
    reason: Mapped[str]


class ModelRow(Base):
    """One version of a model. Its numbers never change."""

    __tablename__ = "models"
    __table_args__ = (UniqueConstraint("line", "version"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"), index=True)
    line: Mapped[str]
    """The id of the model's first version."""
    version: Mapped[int]
    parent_id: Mapped[str | None]
    undo_to: Mapped[str | None]
    changes: Mapped[list[str]] = mapped_column(JSON, server_default="[]")
    note: Mapped[str]
    outline: Mapped[dict[str, Any]] = mapped_column(JSON)
    """The spec, fit and notices: all that a list needs."""
    estimates: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True, deferred_group="numbers")
    covariance: Mapped[bytes] = mapped_column(deferred=True, deferred_group="numbers")
    """The lower triangle by rows, as little-endian float64."""


class ChallengerRow(Base):
    __tablename__ = "challengers"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id", ondelete="CASCADE"), index=True)
    outline: Mapped[dict[str, Any]] = mapped_column(JSON)
    content: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True)


class PlanRow(Base):
    """It refers to no other table, so that a filed plan still rates after its models and data are gone."""

    __tablename__ = "plans"
    __table_args__ = (UniqueConstraint("line", "version"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    line: Mapped[str]
    version: Mapped[int]
    revision: Mapped[int]
    locked_at: Mapped[datetime | None]
    content: Mapped[dict[str, Any]] = mapped_column(JSON, deferred=True)


class TrendRow(Base):
    """It holds its own series, so that it outlives its dataset."""

    __tablename__ = "trends"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    content: Mapped[dict[str, Any]] = mapped_column(JSON)


class JobRow(Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    runner: Mapped[str]
    """The process that runs it."""
    outcome: Mapped[str | None]
    """Once it has ended: the reply with its result or error, as JSON."""


class AccountRow(Base):
    __tablename__ = "accounts"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    password: Mapped[str]
    """Its Argon2 hash."""
    created_at: Mapped[datetime] = mapped_column(default=now)


class SessionRow(Base):
    __tablename__ = "sessions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[str] = mapped_column(ForeignKey("accounts.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]


class TokenRow(Base):
    __tablename__ = "tokens"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    kind: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    account_id: Mapped[str] = mapped_column(ForeignKey("accounts.id", ondelete="CASCADE"))
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]


class AuditRow(Base):
    """It refers to no other table, so that it outlives what it names."""

    __tablename__ = "audit"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    who: Mapped[str]
    action: Mapped[str]
    kind: Mapped[str]
    subject_id: Mapped[str]
    subject: Mapped[str]
    detail: Mapped[str]
