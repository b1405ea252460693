"""The store's tables. A change here needs a revision in migrations/."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from ..network import Place


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops offsets, so times are stored in UTC without one."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class SafeText(TypeDecorator[str]):
    """SQLite refuses lone surrogates, and PostgreSQL refuses NUL too."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "?")


class Base(DeclarativeBase):
    type_annotation_map = {datetime: UtcTime, str: SafeText}  # noqa: RUF012


class Channel(Base):
    __tablename__ = "channels"
    __table_args__ = (UniqueConstraint("network", "name", name="channels_name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    network: Mapped[str]
    name: Mapped[str]
    alias: Mapped[str | None]
    private: Mapped[bool]
    retention_days: Mapped[float]  # its own bot's, as several bots may share the database

    @property
    def place(self) -> Place:
        return Place(self.name, self.alias, self.private)


class Record(Base):
    """A message as it was heard, and then what the bot made of it."""

    __tablename__ = "messages"
    __table_args__ = (
        UniqueConstraint("channel_id", "event_id", name="messages_event"),
        Index("messages_window", "channel_id", "thread", "id"),
        Index("messages_time", "channel_id", "time"),
        Index(
            "messages_undecided",
            "id",
            sqlite_where=text("reason IS NULL"),
            postgresql_where=text("reason IS NULL"),
        ),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id"))
    channel: Mapped[Channel] = relationship(lazy="joined", innerjoin=True)
    event_id: Mapped[str]
    edit_id: Mapped[str | None]
    thread: Mapped[str | None]
    time: Mapped[datetime]
    person: Mapped[str]
    speaker: Mapped[str]
    text: Mapped[str]
    called_person: Mapped[str | None]
    called_name: Mapped[str | None]
    quoted: Mapped[int | None] = mapped_column(BigInteger)  # the message a protocol reply is to
    automated: Mapped[bool]
    history: Mapped[bool]
    moderator: Mapped[bool]
    aside: Mapped[bool]  # a command or its output, which the models do not see

    addressee: Mapped[str | None]
    addressee_person: Mapped[str | None]
    basis: Mapped[str | None]
    confidence: Mapped[float | None]
    actionable: Mapped[bool] = mapped_column(default=False)
    reply_to: Mapped[int | None] = mapped_column(BigInteger)
    conversation: Mapped[int | None] = mapped_column(BigInteger)

    reason: Mapped[str | None]  # of the decision; null until there is one
    answer: Mapped[str | None]
    disputed: Mapped[bool] = mapped_column(default=False)


class Restraint(Base):
    """A standing order not to speak: in a channel, or to one person there."""

    __tablename__ = "restraints"

    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    person: Mapped[str] = mapped_column(primary_key=True)  # empty for everyone
    until: Mapped[datetime | None]


class Cursor(Base):
    """Where a network's stream resumes. It is saved in one transaction with the messages."""

    __tablename__ = "cursors"

    network: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[str]
