"""Keeps the bot's lines from commanding another bot, or highlighting a crowd."""

import re
from collections.abc import Iterable

from rarm.chat.text import ZERO_WIDTH_SPACE

from ..values import ME
from .audience import Audience
from .events import Reply

LEAD = "→ "
INVISIBLE = r"[\s\x00-\x1f\xad\u200b-\u200f\u2060-\u2069\ufeff]"
COMMAND_CHARACTER = r"[!#$%&*+,\-./:;=?@\\^_`|~>§¡¿\uff01]"
BULLET = r"[-*] "
COMMAND = re.compile(rf"{INVISIBLE}*+(?!{BULLET}){COMMAND_CHARACTER}")
LINK = re.compile(r"(https?://\S+)")
MOST_NAMES = 1
MOST_NAMES_IN_LINKS = 2


def not_a_command(line: str) -> str:
    """The lead is visible, since a bot or a bridge may strip what is not."""
    return LEAD + line if COMMAND.match(line) else line


def as_written(line: str) -> str:
    """One of the bot's own lines, without what was added here."""
    return line.removeprefix(LEAD).replace(ZERO_WIDTH_SPACE, "")


def safe_name(reply: Reply, audience: Audience) -> str:
    """The name to call. Relayed and display names are free text, and must call nobody else."""
    own = audience.members.get(reply.person)
    others = (name for name in audience.members.values() if name != own)
    if own and " " not in own:
        return reply.speaker  # "ann_away" is a whole nick, though ann is there too
    return unhighlight(reply.speaker, others)


def safe_items(reply: Reply, audience: Audience) -> list[str]:
    """An answer may refer to one person. Beyond that, or for a bot, it highlights nobody."""
    members = audience.members.items()
    others = {person: name for person, name in members if person not in (reply.person, ME)}
    text = "\n".join(reply.items)
    # A broken link is useless, so links stay whole unless they are made of names.
    if len(_named(" ".join(LINK.findall(text)), others.values())) > MOST_NAMES_IN_LINKS:
        return [unhighlight(item, others.values()) for item in reply.items]
    names = _named(LINK.sub(" ", text), others.values())
    if len(names) <= MOST_NAMES:
        names = [name for person, name in others.items() if person in audience.bots]
    return [_unhighlight_around_links(item, names) for item in reply.items]


def unhighlight(text: str, names: Iterable[str]) -> str:
    """Put a zero-width space inside each name, so that its owner's client does not ring."""
    if not (found := _named(text, names)):
        return text
    start_of_name = rf"(?={'|'.join(map(_whole_word, found))})(.)"
    return re.sub(start_of_name, rf"\1{ZERO_WIDTH_SPACE}", text, flags=re.IGNORECASE)


def _unhighlight_around_links(text: str, names: list[str]) -> str:
    parts = LINK.split(text)
    parts[::2] = [unhighlight(part, names) for part in parts[::2]]
    return "".join(parts)


def _named(text: str, names: Iterable[str]) -> list[str]:
    folded = text.casefold()
    likely = (name for name in names if len(name) > 1 and name.casefold() in folded)
    return [name for name in likely if re.search(_whole_word(name), text, re.IGNORECASE)]


def _whole_word(name: str) -> str:
    return rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"
