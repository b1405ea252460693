"""What a language model is shown of a conversation: its last lines, with names replaced."""

import json
import re
from collections.abc import Mapping, Sequence

from rarm.chat.calls import NICK
from rarm.chat.message import Message

from ..export.pseudonyms import Pseudonyms
from ..export.transcript import FindNames
from ..values import ME

LINES = 8
OLDEST_SECONDS = 3600
CHARACTERS_AT_EACH_END = 300
AT_NAME = re.compile(rf"(?<!\w)@({NICK})")


def excerpt(
    messages: Sequence[Message],
    known: Mapping[str, str] | None = None,
    find_absent: FindNames | None = None,
) -> str:
    """As JSON, so that no text can pass for another line. The last message is the one in doubt.

    `known` gives the person behind each name that may stand in a text.
    """
    last = messages[-1]
    names = {**_names_in(messages), **(known or {}), last.bot or "": ME}
    pseudonyms = Pseudonyms(names, find_absent)
    lines = []
    for message in messages[-LINES:]:
        age = round((last.time - message.time).total_seconds())
        if age > OLDEST_SECONDS:
            continue
        person = message.person or names[message.speaker]
        speaker = message.speaker and pseudonyms.name(message.speaker, person)
        line = {"seconds_ago": age, "from": speaker}
        if message.addressee:
            line["to"] = pseudonyms.name(message.addressee, message.addressee_person)
        lines.append(line | {"text": _ends(pseudonyms.text(message.text))})
    return json.dumps({"bot": last.bot, "lines": lines}, ensure_ascii=False, indent=1)


def _names_in(messages: Sequence[Message]) -> dict[str, str]:
    names: dict[str, str] = {}
    for message in messages:
        names |= {name: name.casefold() for name in AT_NAME.findall(message.text)}
    for message in messages:
        if message.addressee:
            names[message.addressee] = message.addressee_person or message.addressee.casefold()
        names[message.speaker] = message.person or message.speaker.casefold()
    return names


def _ends(text: str) -> str:
    """A long answer often ends in the question that the next line answers."""
    if len(text) <= 2 * CHARACTERS_AT_EACH_END:
        return text
    return f"{text[:CHARACTERS_AT_EACH_END]} … {text[-CHARACTERS_AT_EACH_END:]}"
