"""Each line's own privacy, erasure in steps, and choices that belong to one person."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table, name in ("messages", "private"), ("messages", "withdrawn"), ("choices", "borrowed"):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    for name in "erasures", "scrubbed":
        op.add_column("channels", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    op.add_column("messages", sa.Column("edited", sa.DateTime))
    op.add_column("choices", sa.Column("chosen", sa.DateTime))
    op.execute(
        "UPDATE messages SET private = TRUE "
        "WHERE channel_id IN (SELECT id FROM channels WHERE private)"
    )
    op.execute("UPDATE channels SET erasures = 1")  # earlier edits and redactions left traces
    now = sa.bindparam("now", datetime.now(UTC).replace(tzinfo=None), sa.DateTime)
    opted_in = "UPDATE choices SET chosen = :now WHERE NOT opted_out AND forgotten IS NULL"
    op.execute(sa.text(opted_in).bindparams(now))
    with op.batch_alter_table("choices") as choices:
        choices.drop_column("account")
        choices.drop_column("scrubbed")

    op.create_table(
        "erasures",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("network", sa.Text, nullable=False),
        sa.Column("people", sa.JSON, nullable=False),
        sa.Column("account", sa.Text),
        sa.Column("channels", sa.JSON, nullable=False),
        sa.Column("last_message", sa.BigInteger, nullable=False),
        sa.Column("last_movement", sa.BigInteger, nullable=False),
    )
    op.create_index("messages_person", "messages", ["person", "account"])
    _index("messages_account", ["account", "person"], "account IS NOT NULL")
    _index("messages_speaker", [sa.text("lower(speaker)")], "length(speaker) < 256")
    _index("messages_aside", ["channel_id", "withdrawn", "id"], "aside")
    for column in (
        *("edit_id", "quoted", "called_person"),
        *("addressee_person", "hindsight_addressee_person"),
    ):
        _index(f"messages_{column}", [column], f"{column} IS NOT NULL")
    _index("movements_other", ["other_person"], "other_person IS NOT NULL")


def _index(name: str, columns: list[Any], where: str) -> None:
    table, only = name.partition("_")[0], sa.text(where)
    op.create_index(name, table, columns, sqlite_where=only, postgresql_where=only)
