"""Stores what a network heard, within one transaction, and leaves out what must not be kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from ..networks.events import Edited, Event, Heard, MembershipChanged, Redacted, Upgraded
from ..policy.privacy import PRIVACY_CHOICES, is_off_record, without_nolog
from ..policy.reasons import SPOKEN, Reason
from ..values import ME, Channel, Command, Place, Post
from .choices import Choices
from .erasure import erase_some, order_erasure
from .identity import Identities, Identity
from .names import remember_names
from .records import UTTERANCE, channel_of
from .tables import ChannelRow, EventTable, MembershipRow, MessageRow
from .withdrawal import delete_messages, withdraw_quotations

EDIT_REOPENS = timedelta(minutes=5)


@dataclass
class Received:
    off_record: list[Post] = field(default_factory=list)  # to be answered, though not stored
    newcomers: list[tuple[Channel, str]] = field(default_factory=list)


class Intake:
    def __init__(self, session: Session, network: str, retention_days: float) -> None:
        self.session = session
        self.network = network
        self.retention_days = retention_days
        self.received = Received()
        self.identities = Identities(session, network)
        self._unwritten: list[dict[str, Any]] = []
        # Who has said `!forget` and nothing since, and whether that erasure is complete.
        self._forgotten: dict[Identity, bool] = {}
        self._erasing = False

    def take(self, events: Sequence[Event], commands: Mapping[str, Command]) -> Received:
        for event in events:
            if isinstance(event, Upgraded):
                self._carry_over(event)
        channels = self._channels(list(dict.fromkeys(event.place for event in events)))
        people = [*map(self.identities.of, events), *map(self.identities.former, events)]
        self.choices = Choices(self.session, self.network, people)
        for event in events:
            channel = channels[event.place]
            match event:
                case Heard():
                    self._add_message(channel, event, commands.get(event.event_id))
                case MembershipChanged():
                    self._add_membership(channel, event)
                case Edited(event_id, edit) if self._keeps_private(edit, self.identities.of(edit)):
                    self._redact(channel, event_id, edit.person)
                case Edited(event_id, edit):
                    self._edit(channel, event_id, edit, commands.get(edit.event_id))
                case Redacted():
                    self._redact(channel, event.event_id)
        self._flush()
        if self._erasing:
            erase_some(self.session)  # for most people, one step is all
        return self.received

    def _add_message(self, channel: Channel, heard: Heard, command: Command | None) -> None:
        identity = self.identities.of(heard)
        if self.choices.forgotten_since(identity, heard.time):
            return
        choice = command.name if command and command.name in PRIVACY_CHOICES else None
        complete = self._choose(choice, heard, identity) if choice else True
        self.choices.follow_nick(identity)
        said = {name: getattr(heard, name) for name in UTTERANCE}
        if choice or self._keeps_private(heard, identity):
            said["text"] = without_nolog(heard.text)
            said["is_command"] = bool(command)
            said["partial"] = not complete
            self.received.off_record.append(Post(id=None, channel=channel, command=command, **said))
            return
        quoted = self._find(channel, heard.reply_to_event)
        if heard.person == ME and (not quoted or quoted.withdrawn):
            return  # it would give away a line that is not kept
        answered = quoted if heard.person == ME else None
        said |= {"channel_id": channel.id, "quoted": quoted and quoted.id}
        said |= _command_columns(command) | _source_columns(identity)
        # A network cannot always tell whom a reply is to, as when they came through a relay.
        if quoted and not heard.called_person and quoted.person not in (ME, heard.person):
            said |= {"called_person": quoted.person, "called_name": quoted.speaker}
        said["aside"] = answered.aside if answered else bool(command)
        said["private"] = channel.private or bool(answered and answered.private)
        self._unwritten.append(said)
        self._forgotten.pop(identity, None)

    def _choose(self, choice: str, heard: Heard, identity: Identity) -> bool:
        """Carry out a privacy command now, so that it holds for the next line in any case.

        False if something was spared that may be someone else's.
        """
        if choice == "optout":
            self._flush()
            self.choices.opt_out(identity, heard.time, heard.others)
            remember_names(self.session, self.network, [heard.speaker, heard.person])
        elif choice == "optin" and not heard.history:
            return self.choices.opt_in(identity, heard.time, heard.others)
        elif choice == "forget" and not heard.history:
            self.choices.note_forgotten(identity, heard.time)
            if identity not in self._forgotten:
                self._flush()
                complete = order_erasure(self.session, self.network, identity, heard.others)
                self._forgotten[identity] = complete
                self._erasing = True
            return self._forgotten[identity]
        return True

    def _keeps_private(self, heard: Heard, identity: Identity) -> bool:
        if heard.person == ME:
            return False
        return is_off_record(heard.text) or self.choices.keeps_out(identity, heard.time)

    def _add_membership(self, channel: Channel, moved: MembershipChanged) -> None:
        identity = self.identities.of(moved)
        membership = moved.membership
        self.choices.follow_nick(identity, self.identities.former(moved))
        kept_out = self.choices.keeps_out(identity, membership.time)
        if moved.vacated:
            self.choices.vacate(moved.vacated)
        if channel.private or self.choices.forgotten_since(identity, membership.time):
            return
        if kept_out and membership.kind not in ("kick", "ban", "unban"):
            return
        if membership.kind == "join" and not moved.history and self._is_new(channel, identity):
            self.received.newcomers.append((channel, identity.person))
        row = vars(membership) | {"channel_id": channel.id, "event_id": moved.event_id}
        self._insert_once(MembershipRow, [row | _source_columns(identity)])

    def _is_new(self, channel: Channel, identity: Identity) -> bool:
        known = select(MembershipRow.id).filter_by(person=identity.person, channel_id=channel.id)
        return identity.person != ME and self.session.scalar(known.limit(1)) is None

    def _edit(self, channel: Channel, event_id: str, edit: Heard, command: Command | None) -> None:
        line = self._find(channel, event_id)
        if not line or line.person != edit.person or line.edit_id == edit.event_id:
            return
        withdraw_quotations(self.session, line)
        new: dict[str, Any] = {"text": edit.text, "edit_id": edit.event_id}
        if _gets_another_chance(line, edit):
            if command and command.name in PRIVACY_CHOICES:
                command = None
            new |= _command_columns(command) | {"aside": bool(command), "withdrawn": False}
            new["reason"] = None
            if line.reason:
                new["edited"] = edit.time
            if edit.called_person or not line.quoted:  # an edit does not repeat a reply's target
                new |= {"called_person": edit.called_person, "called_name": edit.called_name}
                new["also_called"] = edit.also_called
        self.session.connection().execute(update(MessageRow).filter_by(id=line.id).values(new))

    def _carry_over(self, upgrade: Upgraded) -> None:
        ours = select(ChannelRow).filter_by(network=self.network)
        former = self.session.scalar(ours.filter_by(name=upgrade.former_name))
        if former and not self.session.scalar(ours.filter_by(name=upgrade.place.name)):
            former.name = upgrade.place.name

    def _redact(self, channel: Channel, event_id: str, author: str | None = None) -> None:
        here = MessageRow.channel_id + 0 == channel.id  # keeps SQLite on the index of edits
        edited = select(MessageRow).where(MessageRow.edit_id == event_id, here)
        line = self._find(channel, event_id) or self.session.scalar(edited)
        if line and author in (None, line.person):
            withdraw_quotations(self.session, line)
            delete_messages(self.session, [line.id])

    def _find(self, channel: Channel, event_id: str | None) -> MessageRow | None:
        if not event_id:
            return None
        self._flush()
        query = select(MessageRow).filter_by(channel_id=channel.id, event_id=event_id)
        return self.session.scalar(query.execution_options(populate_existing=True))

    def _flush(self) -> None:
        """Messages are inserted together, as late as possible: before anything reads them."""
        if self._unwritten:
            self._insert_once(MessageRow, self._unwritten)
            self._unwritten = []

    def _insert_once(self, table: EventTable, rows: list[dict[str, Any]]) -> None:
        connection = self.session.connection()
        insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
        connection.execute(insert(table).on_conflict_do_nothing(), rows)

    def _channels(self, places: list[Place]) -> dict[Place, Channel]:
        names = [place.name for place in places]
        known = select(ChannelRow).filter_by(network=self.network).where(ChannelRow.name.in_(names))
        channels = {channel.name: channel for channel in self.session.scalars(known)}
        for place in places:
            if place.name not in channels:
                channels[place.name] = ChannelRow(
                    network=self.network,
                    name=place.name,
                    private=True,
                    retention_days=self.retention_days,
                    erasures=0,
                )
                self.session.add(channels[place.name])
            channel = channels[place.name]
            channel.alias = place.alias or channel.alias
            channel.private = channel.private and place.private
        self.session.flush()
        return {p: replace(channel_of(channels[p.name]), private=p.private) for p in places}


def _source_columns(identity: Identity) -> dict[str, Any]:
    return {
        "account": identity.account,
        "host_hash": identity.host_hash,
        "connection": identity.connection,
    }


def _command_columns(command: Command | None) -> dict[str, Any]:
    return {"command": command and command.name, "argument": command and command.argument}


def _gets_another_chance(line: MessageRow, edit: Heard) -> bool:
    """A recent line that has had no answer is judged again."""
    recent = not (line.history or edit.history) and edit.time - line.time < EDIT_REOPENS
    return recent and line.person != ME and (not line.reason or Reason[line.reason] not in SPOKEN)
