"""Datasets and models."""

import sqlalchemy as sa
from alembic import op

revision = "datasets_and_models"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("rows", sa.BigInteger, nullable=False),
        sa.Column("content_hash", sa.String, nullable=False),
        sa.Column("roles", sa.JSON, nullable=False),
        sa.Column("roles_confirmed", sa.Boolean, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("dataset_id", sa.String, nullable=False, index=True),
        sa.Column("line", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("parent_id", sa.String),
        sa.Column("note", sa.String, nullable=False),
        sa.Column("outline", sa.JSON, nullable=False),
        sa.Column("estimates", sa.JSON, nullable=False),
        sa.Column("covariance", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_models_dataset_id", ondelete="CASCADE"),
        sa.UniqueConstraint("line", "version", name="uq_models_line"),
    )
