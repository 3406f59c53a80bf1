"""Challengers."""

import sqlalchemy as sa
from alembic import op

revision = "challengers"
down_revision = "plans"


def upgrade() -> None:
    op.create_table(
        "challengers",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("dataset_id", sa.String, nullable=False),
        sa.Column("outline", sa.JSON, nullable=False),
        sa.Column("content", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_challengers"),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_challengers_dataset_id", ondelete="CASCADE"),
    )
    op.create_index("ix_challengers_dataset_id", "challengers", ["dataset_id"])
