"""Finds the commands among what a network heard. The store keeps them as parsed."""

from collections.abc import Iterable

from rarm.chat.calls import without_call

from ..networks.events import Edited, Event, Heard
from ..policy.privacy import without_nolog
from ..values import ME, Command
from .table import TABLE


def find_commands(events: Iterable[Event], prefix: str) -> dict[str, Command]:
    """By the id of the event that holds each."""
    commands = {}
    for event in events:
        heard = event.edit if isinstance(event, Edited) else event
        if isinstance(heard, Heard) and heard.person != ME and (command := _parse(heard, prefix)):
            commands[heard.event_id] = command
    return commands


def _parse(heard: Heard, prefix: str) -> Command | None:
    text = without_nolog(heard.text)
    if not text.startswith(prefix) and heard.called_person == ME:
        text = without_nolog(without_call(text, heard.called_name or ""))
    if not text.startswith(prefix):
        return None
    name, _, argument = text.removeprefix(prefix).partition(" ")
    command = Command(name.lower(), argument.strip())
    if not (entry := TABLE.get(command.name)):
        return None
    return command if not entry.arguments or command.argument.lower() in entry.arguments else None
