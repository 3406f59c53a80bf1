"""Jobs."""

import sqlalchemy as sa
from alembic import op

revision = "jobs"
down_revision = "trends"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("runner", sa.String, nullable=False),
        sa.Column("outcome", sa.String, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_index("ix_jobs_created_at", "jobs", ["created_at"])
