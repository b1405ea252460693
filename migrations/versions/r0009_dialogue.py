"""Which question an answer was for, and what its asker made of it."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("messages", sa.Column("question_id", sa.BigInteger))
    for name in "wrong", "rejected":
        flag = sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        op.add_column("messages", flag)
    known = sa.text("question_id IS NOT NULL")
    op.create_index(
        "messages_question_id",
        "messages",
        ["question_id"],
        sqlite_where=known,
        postgresql_where=known,
    )
