"""Channels, their messages, restraints and cursors."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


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
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("channel_id", sa.Integer, sa.ForeignKey("channels.id"), nullable=False),
        sa.Column("event_id", sa.Text, nullable=False),
        sa.Column("edit_id", sa.Text),
        sa.Column("thread", sa.Text),
        sa.Column("time", sa.DateTime, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("speaker", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("called_person", sa.Text),
        sa.Column("called_name", sa.Text),
        sa.Column("quoted", sa.BigInteger),
        sa.Column("automated", sa.Boolean, nullable=False),
        sa.Column("history", sa.Boolean, nullable=False),
        sa.Column("moderator", sa.Boolean, nullable=False),
        sa.Column("aside", sa.Boolean, nullable=False),
        sa.Column("addressee", sa.Text),
        sa.Column("addressee_person", sa.Text),
        sa.Column("basis", sa.Text),
        sa.Column("confidence", sa.Double),
        sa.Column("actionable", sa.Boolean, nullable=False),
        sa.Column("reply_to", sa.BigInteger),
        sa.Column("conversation", sa.BigInteger),
        sa.Column("reason", sa.Text),
        sa.Column("answer", sa.Text),
        sa.Column("disputed", sa.Boolean, nullable=False),
        sa.UniqueConstraint("channel_id", "event_id", name="messages_event"),
        sqlite_autoincrement=True,
    )
    op.create_index("messages_window", "messages", ["channel_id", "thread", "id"])
    op.create_index("messages_time", "messages", ["channel_id", "time"])
    undecided = sa.text("reason IS NULL")
    op.create_index(
        "messages_undecided", "messages", ["id"], sqlite_where=undecided, postgresql_where=undecided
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
