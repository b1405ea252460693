"""Which verdicts were doubtful, and what a second opinion said."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("messages", sa.Column("doubtful", sa.Boolean))
    op.add_column("messages", sa.Column("hindsight_doubtful", sa.Boolean))
    op.add_column("messages", sa.Column("second_opinion", sa.Text))
