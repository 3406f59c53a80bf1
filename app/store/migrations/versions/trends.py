"""Trends."""

import sqlalchemy as sa
from alembic import op

revision = "trends"
down_revision = "challengers"


def upgrade() -> None:
    op.create_table(
        "trends",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("content", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_trends"),
    )
