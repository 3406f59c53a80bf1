"""Rating plans."""

import sqlalchemy as sa
from alembic import op

revision = "plans"
down_revision = "model_versions"


def upgrade() -> None:
    op.create_table(
        "plans",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("line", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("locked_at", sa.DateTime),
        sa.Column("content", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_plans"),
        sa.UniqueConstraint("line", "version", name="uq_plans_line"),
    )
