"""Keeps the bot's lines from commanding another bot, or highlighting a crowd."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from rarm.chat.text import ZERO_WIDTH_SPACE

from ..values import ME
from .audience import Audience
from .events import Reply
from .markdown import INLINE_CODE, LINK, Block, cut

LEAD = "→ "
INVISIBLE = r"[\s\x00-\x1f\xad\u200b-\u200f\u2060-\u2069\ufeff]"
COMMAND_CHARACTER = r"[!#$%&*+,\-./:;=?@\\^_`|~>§¡¿\uff01]"
BULLET = r"[-*] "
COMMAND = re.compile(rf"{INVISIBLE}*+(?!{BULLET}){COMMAND_CHARACTER}")
SHELL_START = re.compile(r"\s*+(?:\.\.?/|~/|\.?/?\w+/\w|#[ !]|\$ |--\w)")
LINKS = re.compile(f"({LINK})")
CODE = re.compile(f"({INLINE_CODE})")
MOST_NAMES = 1
MOST_NAMES_IN_LINKS = 2
MOST_NAMES_IN_CODE = 3
WOULD_CALL = "(The rest would highlight others here.)"


def not_a_command(line: str) -> str:
    """The lead is visible, since a bot or a bridge may strip what is not."""
    return LEAD + line if COMMAND.match(line) else line


def not_commands(lines: Sequence[str]) -> list[str]:
    """All get the lead if one needs it, so that they stay aligned."""
    lead = LEAD if any(map(COMMAND.match, lines)) else ""
    return [lead + line for line in lines]


def is_for_a_bot(code: str) -> bool:
    """Like `!kick`, and unlike `./configure`."""
    return bool(COMMAND.match(code)) and not SHELL_START.match(code)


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
    """The entries of a listing."""
    unhighlighted = _unhighlighter("\n".join(reply.items), reply, audience)
    return list(map(unhighlighted, reply.items))


def safe_blocks(blocks: Sequence[Block], reply: Reply, audience: Audience) -> list[Block]:
    """Code is never altered, as it will be pasted. If it would call others, it is left out."""
    blocks = _without_calling_code(blocks, reply, audience)
    prose = "\n".join(CODE.sub(" ", block.text) for block in blocks if not block.is_code)
    unhighlighted = _unhighlighter(prose, reply, audience)
    return [
        block if block.is_code else Block([_changed_outside(CODE, block.text, unhighlighted)])
        for block in blocks
    ]


def unhighlight(text: str, names: Iterable[str]) -> str:
    """Put a zero-width space inside each name, so that its owner's client does not ring."""
    if not (found := _named(text, names)):
        return text
    start_of_name = rf"(?={'|'.join(map(_whole_word, found))})(.)"
    return re.sub(start_of_name, rf"\1{ZERO_WIDTH_SPACE}", text, flags=re.IGNORECASE)


def _others(reply: Reply, audience: Audience) -> tuple[list[str], list[str]]:
    """The names of everyone else, and of the bots among them."""
    members = audience.members.items()
    others = {person: name for person, name in members if person not in (reply.person, ME)}
    bots = [name for person, name in others.items() if person in audience.bots]
    return list(others.values()), bots


def _without_calling_code(
    blocks: Sequence[Block], reply: Reply, audience: Audience
) -> Sequence[Block]:
    others, bots = _others(reply, audience)
    calls = tuple(f"{name.casefold()}{mark}" for name in bots for mark in ":,")
    named: set[str] = set()
    for index, block in enumerate(blocks):
        code = block.lines if block.is_code else CODE.findall(block.text)
        named.update(_named("\n".join(code), others))
        calls_a_bot = any(line.lstrip("`@ \t").casefold().startswith(calls) for line in code)
        if calls_a_bot or len(named) > MOST_NAMES_IN_CODE:
            return cut(blocks, index, WOULD_CALL)
    return blocks


def _unhighlighter(whole: str, reply: Reply, audience: Audience) -> Callable[[str], str]:
    """For the parts of a reply, which as a whole may refer to one person who is no bot."""
    others, bots = _others(reply, audience)
    # A broken link is useless, so links stay whole unless they are made of names.
    if len(_named(" ".join(LINKS.findall(whole)), others)) > MOST_NAMES_IN_LINKS:
        return partial(unhighlight, names=others)
    named = _named(LINKS.sub(" ", whole), others)
    names = named if len(named) > MOST_NAMES else bots
    return lambda text: _changed_outside(LINKS, text, partial(unhighlight, names=names))


def _changed_outside(pattern: re.Pattern[str], text: str, change: Callable[[str], str]) -> str:
    parts = pattern.split(text)  # the pattern is one group, so every other part is a match
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


def _named(text: str, names: Iterable[str]) -> list[str]:
    folded = text.casefold()
    likely = (name for name in names if len(name) > 1 and name.casefold() in folded)
    return [name for name in likely if re.search(_whole_word(name), text, re.IGNORECASE)]


def _whole_word(name: str) -> str:
    return rf"(?<![^\W_]){re.escape(name)}(?![^\W_])"
