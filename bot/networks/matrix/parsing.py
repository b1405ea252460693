"""Turns a room's events into what the bot hears."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from rarm.bot.policy.privacy import without_nolog
from rarm.bot.values import Place
from rarm.chat.calls import all_called, find_call
from rarm.chat.logs.matrix_calls import marked_addressees, with_plain_name
from rarm.chat.logs.matrix_events import Content, at, membership_change, read_content, text_at
from rarm.chat.message import Addressee, Change, MembershipEvent
from rarm.chat.relays import relayed

from ..events import Edited, Event, Heard, MembershipChanged, Redacted
from .clock import milliseconds, time_of
from .config import MatrixConfig
from .rooms import Room


@dataclass(frozen=True)
class MessageParser:
    config: MatrixConfig
    room: Room
    authors: Mapping[str, str]  # the senders of earlier events, where they are known

    def hear(self, event: Any, history: bool) -> Event | None:
        if not text_at(event, "sender") or not text_at(event, "event_id"):
            return None
        place = self.room.place_at(milliseconds(event))
        history = history or self.room.is_history(milliseconds(event))
        if change := membership_change(event):
            return self._moved(event, place, change, history)
        if at(event, "type") == "m.room.redaction":
            target = text_at(event, "redacts") or text_at(event, "content", "redacts")
            return Redacted(place, target) if target else None
        content = read_content(at(event, "content"))
        if at(event, "type") == "m.room.message" and content and content.text:
            return self._message(event, place, content, history)
        return None

    def _message(self, event: Any, place: Place, content: Content, history: bool) -> Heard | Edited:
        room = self.room
        sender = event["sender"]
        me = self.room.state.own_user_id
        person = room.person(sender)
        speaker = room.name(sender)
        is_relay = sender in self.config.relays
        if is_relay and (passed_on := relayed(content.text, self.config.relay_pattern)):
            speaker = passed_on.name
            content = replace(content, text=passed_on.text)
            person = f"{speaker.casefold().lstrip('@')}@{sender}"
        room.note_sender(sender, is_bot=is_relay or content.notice)
        text = content.text
        if sender != me:
            text = with_plain_name(content, me, room.name(me), room.my_name)
        called = me if place.private and sender != me else self._called(sender, content, text)
        heard = Heard(
            place=place,
            event_id=event["event_id"],
            time=time_of(event),
            person=person,
            speaker=speaker,
            text=text,
            called_person=called and room.person(called),
            called_name=called and (room.my_name if called == me else room.name(called)),
            also_called=self._also_called(content, text, but={sender, called}) if called else (),
            reply_to_event=content.reply_to,
            thread=content.thread,
            automated=content.notice,
            history=history,
            moderator=room.is_moderator(sender) and not is_relay,
        )
        return Edited(content.replaces, heard) if content.replaces else heard

    def _called(self, sender: str, content: Content, text: str) -> str | None:
        room = self.room
        me = self.room.state.own_user_id
        replied_to = self.authors.get(content.reply_to or "")
        if replied_to in self.config.relays:
            replied_to = None  # the store knows who really spoke
        if sender == me:
            return next(iter(content.mentions), replied_to)
        if replied_to == me and (others := [p.user for p in content.pills if p.user != me]):
            replied_to = others[0]  # it shows them the bot's answer
        if me in content.mentions:
            content = replace(content, mentions=[me, *content.mentions])
        marked = list(marked_addressees(content, replied_to, room.name))
        if text.startswith(f"{room.my_name} ") and replied_to != me:
            marked = [user for user in marked if user != me]  # the reader tells a call from talk
        names = room.users_by_name()
        call = find_call(without_nolog(text), names, room.my_name.casefold())
        typed = names.get(call.name, []) if call else []
        # Pills and replies say exactly who is meant, so they settle a name that two people share.
        meant = {*marked, *(pill.user for pill in content.pills)}
        candidates = [
            *(u for u in typed if u in meant),
            *(typed if len(typed) == 1 else []),
            *marked,
        ]
        return next((user for user in candidates if user != sender), None)

    def _also_called(self, content: Content, text: str, but: set[str]) -> tuple[Addressee, ...]:
        """Of those who share a name, only one who is also marked."""
        room = self.room
        marked = {*content.mentions, *(pill.user for pill in content.pills)}
        names = room.users_by_name()
        called = []
        for name in all_called(without_nolog(text), names):
            called += [user for user in names[name] if user in marked or len(names[name]) == 1]
        others = (user for user in dict.fromkeys(called) if user not in but)
        return tuple(Addressee(room.name(user), room.person(user)) for user in others)

    def _moved(self, event: Any, place: Place, kind: Change, history: bool) -> MembershipChanged:
        room = self.room
        user = event["state_key"]
        sender = event["sender"]
        before = text_at(event, "unsigned", "prev_content", "displayname")
        after = text_at(event, "content", "displayname")
        renamed = kind == "rename"
        moderated = user != sender
        membership = MembershipEvent(
            time=time_of(event),
            kind=kind,
            person=room.person(user),
            name=(after if kind == "join" else before) or user,
            other_person=room.person(sender) if moderated else None,
            other=(after or user) if renamed else room.name(sender) if moderated else None,
            reason=text_at(event, "content", "reason"),
        )
        return MembershipChanged(
            place=place, event_id=event["event_id"], membership=membership, history=history
        )
