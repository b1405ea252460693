"""The store's tables. A change here needs a revision in migrations/."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from rarm.chat.message import Addressee, Change

LONG_ID = BigInteger().with_variant(Integer, "sqlite")
SHORT_SPEAKER = "length(speaker) < 256"  # PostgreSQL cannot index a long text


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


class Addressees(TypeDecorator[tuple[Addressee, ...]]):
    """A list of pairs, or null if there is none."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: tuple[Addressee, ...] | None, dialect: Dialect) -> Any:
        return value or None

    def process_result_value(self, value: Any, dialect: Dialect) -> tuple[Addressee, ...]:
        return tuple(Addressee(*pair) for pair in value or ())


def partial_index(name: str, *columns: Any, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


def index_unless_null(column: str) -> Index:
    return partial_index(f"messages_{column}", column, where=f"{column} IS NOT NULL")


class Base(DeclarativeBase):
    type_annotation_map = {datetime: UtcTime, str: SafeText}  # noqa: RUF012


class ChannelRow(Base):
    __tablename__ = "channels"
    __table_args__ = (UniqueConstraint("network", "name", name="channels_name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    network: Mapped[str]
    name: Mapped[str]
    alias: Mapped[str | None]
    private: Mapped[bool]  # true if it has never been public
    retention_days: Mapped[float]  # stored here, as several bots may share the database
    erasures: Mapped[int] = mapped_column(server_default="0")  # edits and redactions count too
    scrubbed: Mapped[int] = mapped_column(server_default="0")  # how many are gone from the files


class MessageRow(Base):
    """A message as it was heard, and then what the bot made of it."""

    __tablename__ = "messages"
    __table_args__ = (
        UniqueConstraint("channel_id", "event_id", name="messages_event"),
        Index("messages_window", "channel_id", "thread", "id"),
        Index("messages_order", "channel_id", "id"),
        Index("messages_time", "channel_id", "time"),
        partial_index("messages_undecided", "id", where="reason IS NULL"),
        partial_index("messages_unreviewed", "channel_id", "id", where="hindsight_basis IS NULL"),
        # The rest let an erasure find its rows.
        Index("messages_person", "person", "account"),
        partial_index("messages_account", "account", "person", where="account IS NOT NULL"),
        partial_index("messages_host", "host_hash", "person", where="host_hash IS NOT NULL"),
        partial_index("messages_speaker", text("lower(speaker)"), where=SHORT_SPEAKER),
        partial_index("messages_also_called", "id", where="also_called IS NOT NULL"),
        partial_index("messages_aside", "channel_id", "withdrawn", "id", where="aside"),
        index_unless_null("edit_id"),
        index_unless_null("quoted"),
        index_unless_null("question_id"),
        index_unless_null("called_person"),
        index_unless_null("addressee_person"),
        index_unless_null("hindsight_addressee_person"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(LONG_ID, primary_key=True)
    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id"))
    event_id: Mapped[str]
    edit_id: Mapped[str | None]
    edited: Mapped[datetime | None]  # when an edit had it judged again
    thread: Mapped[str | None]
    time: Mapped[datetime]
    person: Mapped[str]
    account: Mapped[str | None]
    host_hash: Mapped[str | None]  # on IRC, a keyed hash of the sender's user@host
    connection: Mapped[str | None]  # on IRC, a random id
    speaker: Mapped[str]
    text: Mapped[str]
    called_person: Mapped[str | None]
    called_name: Mapped[str | None]
    # The name and id of each further addressee, as in `ann, bob: ...`.
    also_called: Mapped[tuple[Addressee, ...]] = mapped_column(Addressees, nullable=True)
    quoted: Mapped[int | None] = mapped_column(BigInteger)  # the message a protocol reply is to
    automated: Mapped[bool]
    history: Mapped[bool]
    moderator: Mapped[bool]
    private: Mapped[bool] = mapped_column(server_default=false())  # the channel, at that time
    closed: Mapped[bool] = mapped_column(server_default=false())  # likewise
    withdrawn: Mapped[bool] = mapped_column(server_default=false())  # an erasure took its answer
    aside: Mapped[bool]  # a command or its output, which the models do not see
    command: Mapped[str | None]  # these two only until there is a decision
    argument: Mapped[str | None]

    addressee: Mapped[str | None]
    addressee_person: Mapped[str | None]
    basis: Mapped[str | None]
    confidence: Mapped[float | None]
    actionable: Mapped[bool] = mapped_column(default=False)
    reply_to: Mapped[int | None] = mapped_column(BigInteger)
    conversation: Mapped[int | None] = mapped_column(BigInteger)
    doubtful: Mapped[bool | None]
    second_opinion: Mapped[str | None]

    reason: Mapped[str | None]  # of the decision; null until there is one
    answer: Mapped[str | None]
    responder: Mapped[str | None]
    source: Mapped[str | None]
    score: Mapped[float | None]
    # The earlier message that the answer is for, as after a pick, a `^` or a `!name | nick`.
    question_id: Mapped[int | None] = mapped_column(BigInteger)
    disputed: Mapped[bool] = mapped_column(default=False)  # by `!notyou`
    wrong: Mapped[bool] = mapped_column(server_default=false())  # its answer was called wrong
    # Its asker turned down the answer or the offer, and has picked nothing since.
    rejected: Mapped[bool] = mapped_column(server_default=false())

    hindsight_addressee: Mapped[str | None]
    hindsight_addressee_person: Mapped[str | None]
    hindsight_basis: Mapped[str | None]
    hindsight_confidence: Mapped[float | None]
    hindsight_actionable: Mapped[bool] = mapped_column(default=False)
    hindsight_reply_to: Mapped[int | None] = mapped_column(BigInteger)
    hindsight_conversation: Mapped[int | None] = mapped_column(BigInteger)
    hindsight_doubtful: Mapped[bool | None]


class MembershipRow(Base):
    """A join, a departure, a rename, a kick or a ban."""

    __tablename__ = "movements"
    __table_args__ = (
        UniqueConstraint("channel_id", "event_id", name="movements_event"),
        Index("movements_time", "channel_id", "time"),
        Index("movements_person", "person"),
        partial_index("movements_other", "other_person", where="other_person IS NOT NULL"),
    )

    id: Mapped[int] = mapped_column(LONG_ID, primary_key=True)
    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id"))
    event_id: Mapped[str]
    time: Mapped[datetime]
    kind: Mapped[Change] = mapped_column(SafeText)
    person: Mapped[str | None]
    account: Mapped[str | None]
    host_hash: Mapped[str | None]
    connection: Mapped[str | None]
    name: Mapped[str]
    other_person: Mapped[str | None]
    other: Mapped[str | None]
    reason: Mapped[str | None]


EventTable = type[MessageRow | MembershipRow]


class ChoiceRow(Base):
    """What someone has asked for, under one of their ids. The ids are hashed."""

    __tablename__ = "choices"

    key: Mapped[str] = mapped_column(primary_key=True)
    opted_out: Mapped[bool] = mapped_column(default=False)
    borrowed: Mapped[bool] = mapped_column(server_default=false())  # until the nick is given up
    owner: Mapped[str | None]  # the hash of the account or user@host that can lift it
    exempt: Mapped[list[str] | None] = mapped_column(JSON)  # others who have opted in since
    chosen: Mapped[datetime | None]  # when they last opted in
    forgotten: Mapped[datetime | None]  # replayed lines from before this are not stored


class ErasureRow(Base):
    """An order to erase someone. It goes with the last of their rows."""

    __tablename__ = "erasures"

    id: Mapped[int] = mapped_column(primary_key=True)
    network: Mapped[str]
    people: Mapped[list[str]] = mapped_column(JSON)
    account: Mapped[str | None]
    # The host's hash and the connection that a row without an account must have. None for any.
    sources: Mapped[list[str] | None] = mapped_column(JSON)
    # Where someone else has had one of these ids: the first message that is this person's.
    shared_from: Mapped[int | None] = mapped_column(BigInteger)
    channels: Mapped[list[int]] = mapped_column(JSON)
    last_message: Mapped[int] = mapped_column(BigInteger)
    last_movement: Mapped[int] = mapped_column(BigInteger)


class HostKeyRow(Base):
    """The one random key with which this database hashes each user@host."""

    __tablename__ = "host_key"

    key: Mapped[str] = mapped_column(primary_key=True)


class ExportRow(Base):
    """Who exported what. It outlasts the file."""

    __tablename__ = "exports"

    id: Mapped[int] = mapped_column(primary_key=True)
    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id"))
    time: Mapped[datetime]
    by: Mapped[str]
    format: Mapped[str]
    since: Mapped[datetime | None]
    until: Mapped[datetime | None]
    file: Mapped[str | None]  # its path, until retention deletes it
    oldest: Mapped[datetime | None]  # the time of the first line in that file


class MuteRow(Base):
    """A standing order not to speak: in a channel, or to one person there."""

    __tablename__ = "restraints"

    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    person: Mapped[str] = mapped_column(primary_key=True)  # empty for everyone
    until: Mapped[datetime | None]


class LessonRow(Base):
    __tablename__ = "lessons"

    channel_id: Mapped[int] = mapped_column(ForeignKey("channels.id"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)  # the question's words
    question: Mapped[str]
    answer: Mapped[str]


class CursorRow(Base):
    """Where a network's stream resumes. It is saved in one transaction with the messages."""

    __tablename__ = "cursors"

    network: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[str]
