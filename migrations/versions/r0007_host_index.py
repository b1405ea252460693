"""An index that finds who else has spoken from a user@host."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    known = sa.text("host_hash IS NOT NULL")
    columns = ["host_hash", "person"]
    op.create_index(
        "messages_host", "messages", columns, sqlite_where=known, postgresql_where=known
    )
