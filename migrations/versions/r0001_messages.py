"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

LONG_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "channels",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("network", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("alias", sa.Text),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("retention_days", sa.Double, nullable=False),
        sa.UniqueConstraint("network", "name", name="channels_name"),
    )
    op.create_table(
        "messages",
        sa.Column("id", LONG_ID, primary_key=True),
        sa.Column("channel_id", sa.Integer, sa.ForeignKey("channels.id"), nullable=False),
        sa.Column("event_id", sa.Text, nullable=False),
        sa.Column("edit_id", sa.Text),
        sa.Column("thread", sa.Text),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("account", sa.Text),
        sa.Column("speaker", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("called_person", sa.Text),
        sa.Column("called_name", sa.Text),
        sa.Column("quoted", sa.BigInteger),
        sa.Column("automated", sa.Boolean, nullable=False),
        sa.Column("history", sa.Boolean, nullable=False),
        sa.Column("moderator", sa.Boolean, nullable=False),
        sa.Column("aside", sa.Boolean, nullable=False),
        *_verdict(""),
        sa.Column("reason", sa.Text),
        sa.Column("answer", sa.Text),
        sa.Column("responder", sa.Text),
        sa.Column("disputed", sa.Boolean, nullable=False),
        *_verdict("hindsight_"),
        sa.UniqueConstraint("channel_id", "event_id", name="messages_event"),
        sqlite_autoincrement=True,
    )
    op.create_index("messages_window", "messages", ["channel_id", "thread", "id"])
    op.create_index("messages_time", "messages", ["channel_id", "time"])
    op.create_index("messages_order", "messages", ["channel_id", "id"])
    _index_of_nulls("messages_undecided", "reason", ["id"])
    _index_of_nulls("messages_unreviewed", "hindsight_basis", ["channel_id", "id"])
    op.create_table(
        "movements",
        sa.Column("id", LONG_ID, primary_key=True),
        sa.Column("channel_id", sa.Integer, sa.ForeignKey("channels.id"), nullable=False),
        sa.Column("event_id", sa.Text, nullable=False),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("person", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("other_person", sa.Text),
        sa.Column("other", sa.Text),
        sa.Column("reason", sa.Text),
        sa.UniqueConstraint("channel_id", "event_id", name="movements_event"),
    )
    op.create_index("movements_time", "movements", ["channel_id", "time"])
    op.create_index("movements_person", "movements", ["person"])
    op.create_table(
        "choices",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("opted_out", sa.Boolean, nullable=False),
        sa.Column("account", sa.Text),
        sa.Column("forgotten", sa.DateTime),
        sa.Column("scrubbed", sa.Boolean, nullable=False),
    )
    op.create_table(
        "exports",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("channel_id", sa.Integer, sa.ForeignKey("channels.id"), nullable=False),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("by", sa.Text, nullable=False),
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("since", sa.DateTime),
        sa.Column("until", sa.DateTime),
        sa.Column("file", sa.Text),
        sa.Column("oldest", sa.DateTime),
    )
    op.create_table(
        "restraints",
        sa.Column("channel_id", sa.Integer, sa.ForeignKey("channels.id"), primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("person", sa.Text, primary_key=True),
        sa.Column("until", sa.DateTime),
    )
    op.create_table(
        "cursors",
        sa.Column("network", sa.Text, primary_key=True),
        sa.Column("position", sa.Text, nullable=False),
    )


def _verdict(prefix: str) -> list[sa.Column[Any]]:
    return [
        sa.Column(f"{prefix}addressee", sa.Text),
        sa.Column(f"{prefix}addressee_person", sa.Text),
        sa.Column(f"{prefix}basis", sa.Text),
        sa.Column(f"{prefix}confidence", sa.Double),
        sa.Column(f"{prefix}actionable", sa.Boolean, nullable=False),
        sa.Column(f"{prefix}reply_to", sa.BigInteger),
        sa.Column(f"{prefix}conversation", sa.BigInteger),
    ]


def _index_of_nulls(name: str, column: str, order: list[str]) -> None:
    where = sa.text(f"{column} IS NULL")
    op.create_index(name, "messages", order, sqlite_where=where, postgresql_where=where)
