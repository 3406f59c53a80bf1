"""Preparation steps, and the record of when test rows were opened."""

import sqlalchemy as sa
from alembic import op

revision = "preparation"
down_revision = "datasets_and_models"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("history", sa.JSON, nullable=False, server_default="{}"))
    op.add_column("datasets", sa.Column("draft", sa.JSON, nullable=False, server_default="[]"))
    op.create_table(
        "openings",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("split_id", sa.String, nullable=False, index=True),
        sa.Column("opened_at", sa.DateTime, nullable=False),
        sa.Column("subject_id", sa.String, nullable=False),
        sa.Column("subject", sa.String, nullable=False),
        sa.Column("reason", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_openings"),
    )
