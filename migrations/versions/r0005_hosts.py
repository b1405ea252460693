"""Where each IRC line came from, so that a nick's next holder cannot choose for the last one."""

from secrets import token_hex

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for table in "messages", "movements":
        op.add_column(table, sa.Column("host_hash", sa.Text))
        op.add_column(table, sa.Column("connection", sa.Text))
    op.add_column("movements", sa.Column("account", sa.Text))
    op.add_column("choices", sa.Column("owner", sa.Text))
    op.add_column("choices", sa.Column("exempt", sa.JSON))
    op.add_column("erasures", sa.Column("sources", sa.JSON))
    op.add_column("erasures", sa.Column("shared_from", sa.BigInteger))
    keys = op.create_table("host_key", sa.Column("key", sa.Text, primary_key=True))
    op.bulk_insert(keys, [{"key": token_hex(32)}])
