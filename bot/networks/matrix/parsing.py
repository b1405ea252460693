"""Turns a room's events into what the bot hears."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rarm.bot.policy.privacy import without_nolog
from rarm.bot.values import Place
from rarm.chat.calls import all_called, find_call
from rarm.chat.logs.matrix_calls import marked_addressees, with_plain_name
from rarm.chat.logs.matrix_events import Content, RoomEvent, text_at
from rarm.chat.message import Addressee, MembershipEvent
from rarm.chat.relays import relayed

from ..events import Edited, Event, Heard, MembershipChanged, Redacted
from .clock import time_of
from .config import MatrixConfig
from .rooms import Room


@dataclass(frozen=True)
class MessageParser:
    config: MatrixConfig
    room: Room
    authors: Mapping[str, str]  # the senders of earlier events, where they are known

    def hear(self, event: RoomEvent, history: bool) -> Event | None:
        if not event.sender or not event.id:
            return None
        place = self.room.place_at(event.milliseconds)
        history = history or self.room.is_history(event.milliseconds)
        if membership := self._membership(event):
            return MembershipChanged(
                place=place, event_id=event.id, membership=membership, history=history
            )
        if event.redacts:
            return Redacted(place, event.redacts)
        content = event.message
        if not content or not content.text:
            return None
        heard = self._message(event, content, place, history)
        return Edited(content.replaces, heard) if content.replaces else heard

    def _message(self, event: RoomEvent, content: Content, place: Place, history: bool) -> Heard:
        room = self.room
        sender = event.sender
        person = room.person(sender)
        speaker = room.name(sender)
        is_relay = sender in self.config.relays
        if is_relay and (passed_on := relayed(content.text, self.config.relay_pattern)):
            speaker = passed_on.name
            content = replace(content, text=passed_on.text)
            person = f"{speaker.casefold().lstrip('@')}@{sender}"
        room.note_sender(sender, is_bot=is_relay or content.notice)
        text = content.text
        if sender == room.me:
            called = next(iter(content.mentions), self._replied_to(content))
        else:
            text = with_plain_name(content, room.me, room.name(room.me), room.my_name)
            called = room.me if place.private else self._called(sender, content, text)
        return Heard(
            place=place,
            event_id=event.id,
            time=time_of(event),
            person=person,
            speaker=speaker,
            text=text,
            called_person=called and room.person(called),
            called_name=called and (room.my_name if called == room.me else room.name(called)),
            also_called=self._also_called(content, text, but={sender, called}) if called else (),
            reply_to_event=content.reply_to,
            thread=content.thread,
            automated=content.notice,
            history=history,
            moderator=room.is_moderator(sender) and not is_relay,
        )

    def _replied_to(self, content: Content) -> str | None:
        """None for a relay, as only the store knows who really spoke."""
        author = self.authors.get(content.reply_to or "")
        return None if author in self.config.relays else author

    def _called(self, sender: str, content: Content, text: str) -> str | None:
        room = self.room
        me = room.me
        replied_to = self._replied_to(content)
        if replied_to == me:  # with a pill for someone else, it shows them the bot's answer
            replied_to = next((pill.user for pill in content.pills if pill.user != me), me)
        if me in content.mentions:
            content = replace(content, mentions=[me, *content.mentions])
        marked = list(marked_addressees(content, replied_to, room.name))
        if text.startswith(f"{room.my_name} ") and replied_to != me:
            marked = [user for user in marked if user != me]  # the models judge if it is a call
        names = room.users_by_name()
        call = find_call(without_nolog(text), names, room.my_name.casefold())
        typed = names.get(call.name, []) if call else []
        if len(typed) > 1:  # pills and replies settle a name that two people share
            meant = {*marked, *(pill.user for pill in content.pills)}
            typed = [user for user in typed if user in meant]
        return next((user for user in typed + marked if user != sender), None)

    def _also_called(self, content: Content, text: str, but: set[str]) -> tuple[Addressee, ...]:
        """A name that two people share calls only the one who has a pill or a mention."""
        room = self.room
        marked = content.marked
        names = room.users_by_name()
        called = []
        for name in all_called(without_nolog(text), names):
            called += [user for user in names[name] if user in marked or len(names[name]) == 1]
        others = (user for user in dict.fromkeys(called) if user not in but)
        return tuple(Addressee(room.name(user), room.person(user)) for user in others)

    def _membership(self, event: RoomEvent) -> MembershipEvent | None:
        kind = event.membership_change
        user = event.state_key
        if not kind or not user:
            return None
        old_name = text_at(event.prev_content, "displayname") or user
        new_name = text_at(event.content, "displayname") or user
        moderated = user != event.sender
        moderator = self.room.name(event.sender) if moderated else None
        return MembershipEvent(
            time=time_of(event),
            kind=kind,
            person=self.room.person(user),
            name=new_name if kind == "join" else old_name,
            other_person=self.room.person(event.sender) if moderated else None,
            other=new_name if kind == "rename" else moderator,
            reason=text_at(event.content, "reason"),
        )
