"""Stores what a network heard, within one transaction, and leaves out what must not be kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, or_, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from ..networks.events import Edited, Event, Heard, Moved, Redacted
from ..policy.privacy import PRIVACY_CHOICES, is_off_record, without_nolog
from ..values import ME, Channel, Command, Place, Post
from .choices import Choices, Identity
from .erasure import erase_person
from .records import UTTERANCE, channel_of
from .tables import ChannelRow, MessageRow, MovementRow


@dataclass
class Received:
    rewritten: set[int] = field(default_factory=set)  # channels whose stored messages changed
    off_record: list[Post] = field(default_factory=list)  # not kept
    newcomers: list[tuple[Channel, str]] = field(default_factory=list)
    forgot: bool = False


class Intake:
    def __init__(self, session: Session, network: str, retention_days: float) -> None:
        self.session, self.network, self.retention_days = session, network, retention_days
        self.received = Received()
        self._unwritten: list[dict[str, Any]] = []

    def take(self, events: Sequence[Event], commands: Mapping[str, Command]) -> Received:
        channels = self._channels(list(dict.fromkeys(event.place for event in events)))
        self.choices = Choices(self.session, self.network, map(_identity, events))
        for event in events:
            channel = channels[event.place.name]
            match event:
                case Heard():
                    self._hear(channel, event, commands.get(event.event_id))
                case Moved():
                    self._note(channel, event)
                case Edited() if self._keeps_private(event):
                    self._redact(channel, event.event_id, event.person)
                case Edited():
                    self._edit(channel, event)
                case Redacted():
                    self._redact(channel, event.event_id)
        self._write()
        return self.received

    def _hear(self, channel: Channel, heard: Heard, command: Command | None) -> None:
        if self.choices.forgotten_since(_identity(heard), heard.time):
            return
        choice = command.name if command and command.name in PRIVACY_CHOICES else None
        if choice:
            self._choose(choice, heard)
        said = {name: getattr(heard, name) for name in UTTERANCE}
        if choice or self._keeps_private(heard):
            said |= {"text": without_nolog(heard.text), "aside": bool(command)}
            self.received.off_record.append(Post(id=None, channel=channel, command=command, **said))
            return
        quoted = self._find(channel, heard.reply_to_event)
        if heard.person == ME and not quoted:
            return  # it answers a line that is not kept, and would give that away
        is_output = heard.person == ME and quoted is not None and quoted.aside
        said |= {"channel_id": channel.id, "quoted": quoted and quoted.id}
        said |= {"command": command and command.name, "argument": command and command.argument}
        self._unwritten.append(said | {"aside": bool(command) or is_output})

    def _choose(self, choice: str, heard: Heard) -> None:
        """These take effect here, so that they hold for the next line, whatever the gate says."""
        identity = _identity(heard)
        if choice == "optout":
            self.choices.opt_out(identity)
        elif choice == "optin" and not heard.history:
            self.choices.opt_in(identity)
        elif choice == "forget" and not heard.history:
            self._write()
            erased = erase_person(self.session, self.network, identity)
            self.choices.note_forgotten(identity, heard.time, bool(erased))
            self.received.rewritten |= erased
            self.received.forgot = True

    def _keeps_private(self, event: Heard | Edited) -> bool:
        if event.person == ME:
            return False
        return is_off_record(event.text) or self.choices.opted_out(_identity(event))

    def _note(self, channel: Channel, moved: Moved) -> None:
        identity, movement = _identity(moved), moved.movement
        if channel.private or self.choices.forgotten_since(identity, movement.time):
            return
        if self.choices.opted_out(identity) and movement.kind not in ("kick", "ban", "unban"):
            return
        if movement.kind == "join" and not moved.history and self._is_new(channel, identity):
            self.received.newcomers.append((channel, identity.person))
        row = vars(movement) | {"channel_id": channel.id, "event_id": moved.event_id}
        self._insert_once(MovementRow, [row])

    def _is_new(self, channel: Channel, identity: Identity) -> bool:
        known = select(MovementRow.id).filter_by(person=identity.person, channel_id=channel.id)
        return identity.person != ME and self.session.scalar(known.limit(1)) is None

    def _edit(self, channel: Channel, edit: Edited) -> None:
        own = update(MessageRow).filter_by(
            channel_id=channel.id, event_id=edit.event_id, person=edit.person
        )
        self._write()
        if (
            self.session.connection()
            .execute(own.values(text=edit.text, edit_id=edit.edit_id))
            .rowcount
        ):
            self.received.rewritten.add(channel.id)

    def _redact(self, channel: Channel, event_id: str, author: str | None = None) -> None:
        here, run = (
            delete(MessageRow).filter_by(channel_id=channel.id),
            self.session.connection().execute,
        )
        target = here.where(or_(MessageRow.event_id == event_id, MessageRow.edit_id == event_id))
        self._write()
        erased = run(
            (target.filter_by(person=author) if author else target).returning(MessageRow.id)
        )
        if ids := erased.scalars().all():
            run(
                here.filter_by(person=ME, aside=True).where(MessageRow.id > min(ids))
            )  # they may quote it
            self.received.rewritten.add(channel.id)

    def _find(self, channel: Channel, event_id: str | None) -> MessageRow | None:
        if not event_id:
            return None
        self._write()
        return self.session.scalar(
            select(MessageRow).filter_by(channel_id=channel.id, event_id=event_id)
        )

    def _write(self) -> None:
        if self._unwritten:
            self._insert_once(MessageRow, self._unwritten)
            self._unwritten = []

    def _insert_once(
        self, table: type[MessageRow | MovementRow], rows: list[dict[str, Any]]
    ) -> None:
        connection = self.session.connection()
        insert = (
            sqlite.insert(table)
            if connection.dialect.name == "sqlite"
            else postgresql.insert(table)
        )
        connection.execute(insert.on_conflict_do_nothing(), rows)

    def _channels(self, places: list[Place]) -> dict[str, Channel]:
        names = ChannelRow.name.in_([place.name for place in places])
        known = self.session.scalars(
            select(ChannelRow).filter_by(network=self.network).where(names)
        )
        channels = {channel.name: channel for channel in known}
        for place in places:
            if place.name not in channels:
                channels[place.name] = ChannelRow(
                    network=self.network, name=place.name, retention_days=self.retention_days
                )
                self.session.add(channels[place.name])
            channel = channels[place.name]
            channel.alias, channel.private = place.alias or channel.alias, place.private
        self.session.flush()
        return {name: channel_of(row) for name, row in channels.items()}


def _identity(event: Event) -> Identity:
    match event:
        case Heard():
            return Identity(event.person, event.nick, event.account)
        case Moved():
            return Identity(event.movement.person or "", event.nick, event.account)
    return Identity(event.person if isinstance(event, Edited) else "")
