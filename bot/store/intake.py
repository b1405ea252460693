"""Stores what a network heard, within one transaction, and leaves out what must not be kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, or_, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from ..network import ME, Edited, Event, Happened, Heard, Place, Redacted
from ..privacy import PRIVACY_CHOICES, is_off_record, without_nolog
from .choices import Choices, Identity
from .erasure import erase_person
from .tables import UNSTORED, Channel, Movement, Record


@dataclass
class Received:
    rewritten: set[int] = field(default_factory=set)  # channels whose stored messages changed
    unstored: list[Record] = field(default_factory=list)  # off the record, but for the bot
    newcomers: list[tuple[Channel, str]] = field(default_factory=list)


class Intake:
    def __init__(self, session: Session, network: str, retention_days: float) -> None:
        self.session, self.network, self.retention_days = session, network, retention_days
        self.received = Received()
        self._unwritten: list[dict[str, Any]] = []

    def take(self, events: Sequence[Event], commands: Mapping[str, str]) -> Received:
        channels = self._channels(list(dict.fromkeys(event.place for event in events)))
        self.choices = Choices(self.session, self.network, map(_identity, events))
        for event in events:
            channel = channels[event.place.name]
            match event:
                case Heard():
                    self._hear(channel, event, commands.get(event.event_id))
                case Happened():
                    self._note(channel, event)
                case Edited() if self._keeps_private(event):
                    self._redact(channel, event.event_id, event.person)
                case Edited():
                    self._edit(channel, event)
                case Redacted():
                    self._redact(channel, event.event_id)
        self._write()
        return self.received

    def _hear(self, channel: Channel, heard: Heard, command: str | None) -> None:
        identity = _identity(heard)
        if self.choices.forgotten_since(identity, heard.time):
            return
        # These take effect here, so that they hold for the very next line, whatever the gate says.
        if command == "optout":
            self.choices.opt_out(identity)
        elif command == "optin" and not heard.history:
            self.choices.opt_in(identity)
        elif command == "forget" and not heard.history:
            self._write()
            erased = erase_person(self.session, self.network, identity)
            self.choices.note_forgotten(identity, heard.time, bool(erased))
            self.received.rewritten |= erased

        fields = _columns(heard, "reply_to_event") | {"channel_id": channel.id}
        if command in PRIVACY_CHOICES or self._keeps_private(heard):
            if command or heard.called_person == ME:
                fields |= {"text": without_nolog(heard.text), "aside": bool(command)}
                self.received.unstored.append(Record(id=UNSTORED, channel=channel, **fields))
            return
        quoted = self._find(channel, heard.reply_to_event)
        if heard.person == ME and not quoted:
            return  # it answers a line that is not kept, and would give that away
        is_output = heard.person == ME and quoted is not None and quoted.aside
        self._unwritten.append(
            fields | {"quoted": quoted and quoted.id, "aside": bool(command) or is_output}
        )

    def _keeps_private(self, event: Heard | Edited) -> bool:
        if event.person == ME:
            return False
        return is_off_record(event.text) or self.choices.opted_out(_identity(event))

    def _note(self, channel: Channel, happened: Happened) -> None:
        identity, by_moderator = _identity(happened), happened.kind in ("kick", "ban", "unban")
        if channel.private or self.choices.forgotten_since(identity, happened.time):
            return
        if self.choices.opted_out(identity) and not by_moderator:
            return
        if happened.kind == "join" and not happened.history and self._is_new(channel, identity):
            self.received.newcomers.append((channel, identity.person))
        fields = _columns(happened, "account", "history") | {"channel_id": channel.id}
        self._insert_once(Movement, [fields])

    def _is_new(self, channel: Channel, identity: Identity) -> bool:
        known = select(Movement.id).filter_by(person=identity.person, channel_id=channel.id)
        return identity.person != ME and self.session.scalar(known.limit(1)) is None

    def _edit(self, channel: Channel, edit: Edited) -> None:
        own = update(Record).filter_by(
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
            delete(Record).filter_by(channel_id=channel.id),
            self.session.connection().execute,
        )
        target = here.where(or_(Record.event_id == event_id, Record.edit_id == event_id))
        self._write()
        erased = run((target.filter_by(person=author) if author else target).returning(Record.id))
        if ids := erased.scalars().all():
            run(
                here.filter_by(person=ME, aside=True).where(Record.id > min(ids))
            )  # they may quote it
            self.received.rewritten.add(channel.id)

    def _find(self, channel: Channel, event_id: str | None) -> Record | None:
        if not event_id:
            return None
        self._write()
        return self.session.scalar(
            select(Record).filter_by(channel_id=channel.id, event_id=event_id)
        )

    def _write(self) -> None:
        if self._unwritten:
            self._insert_once(Record, self._unwritten)
            self._unwritten = []

    def _insert_once(self, table: type[Record | Movement], rows: list[dict[str, Any]]) -> None:
        connection = self.session.connection()
        insert = (
            sqlite.insert(table)
            if connection.dialect.name == "sqlite"
            else postgresql.insert(table)
        )
        connection.execute(insert.on_conflict_do_nothing(), rows)

    def _channels(self, places: list[Place]) -> dict[str, Channel]:
        names = Channel.name.in_([place.name for place in places])
        known = self.session.scalars(select(Channel).filter_by(network=self.network).where(names))
        channels = {channel.name: channel for channel in known}
        for place in places:
            if place.name not in channels:
                channels[place.name] = Channel(
                    network=self.network, name=place.name, retention_days=self.retention_days
                )
                self.session.add(channels[place.name])
            channel = channels[place.name]
            channel.alias, channel.private = place.alias or channel.alias, place.private
        self.session.flush()
        return channels


def _identity(event: Event) -> Identity:
    if isinstance(event, Heard | Happened):
        return Identity(event.person or "", event.nick, event.account)
    return Identity(event.person if isinstance(event, Edited) else "")


def _columns(event: Heard | Happened, *left_out: str) -> dict[str, Any]:
    return {
        key: value for key, value in vars(event).items() if key not in ("place", "nick", *left_out)
    }
