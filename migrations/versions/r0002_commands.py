"""A waiting command is kept as it was parsed."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("messages", sa.Column("command", sa.Text))
    op.add_column("messages", sa.Column("argument", sa.Text))
