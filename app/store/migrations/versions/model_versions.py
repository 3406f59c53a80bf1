"""What each version of a model changed, and where its undo leads."""

import sqlalchemy as sa
from alembic import op

revision = "model_versions"
down_revision = "preparation"


def upgrade() -> None:
    op.add_column("models", sa.Column("changes", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("models", sa.Column("undo_to", sa.String))
