"""Whom a message calls besides its first addressee."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("messages", sa.Column("also_called", sa.JSON))
    shared = sa.text("also_called IS NOT NULL")
    op.create_index(
        "messages_also_called", "messages", ["id"], sqlite_where=shared, postgresql_where=shared
    )
