"""Reads the reply links of the disentanglement corpus, and the addressees that they imply."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..calls import NICK
from ..errors import RarmError
from ..message import Message
from .log import read_log

LINKS = ".annotation.txt"


@dataclass(frozen=True)
class LabelledLog:
    """A log and its labels, all keyed by line number. Names are in lower case."""

    messages: list[Message]
    parents: dict[int, set[int]]  # a line that opens a conversation is its own parent
    named: dict[int, list[str]]  # the earlier speakers whose names stand in the line
    leads: dict[int, str]  # the name that is the line's first word
    addressees: dict[int, set[str]]  # empty for nobody, and missing where unknown


def read_labelled_folder(folder: Path) -> list[LabelledLog]:
    if not (paths := sorted(folder.glob(f"*{LINKS}"))):
        raise RarmError(f"{folder} holds no NAME{LINKS} file: see docs/training.md for the format")
    return [read_labelled(path) for path in paths]


def read_labelled(links: Path) -> LabelledLog:
    stem = links.name.removesuffix(LINKS)
    raw = links.with_name(f"{stem}.raw.txt")
    plain = links.with_name(f"{stem}.ascii.txt")
    path = plain if plain.exists() and not raw.exists() else raw
    messages = read_log(path)
    parents = _read_parents(links)
    if max(parents, default=0) > len(path.read_bytes().splitlines()):
        raise RarmError(
            f"{links} links lines past the end of {path.name}: "
            "pair it with the log whose lines it counts"
        )
    log = LabelledLog(messages, parents, named={}, leads={}, addressees={})
    speakers: dict[int, str] = {}
    seen: set[str] = set()
    for message in messages:
        line = message.line
        speaker = message.speaker.lower()
        words = re.findall(NICK, message.text.lower())
        log.named[line] = [word for word in words if word in seen and word != speaker]
        if log.named[line] and log.named[line][0] == words[0]:
            log.leads[line] = words[0]
        if line in log.parents:
            answered = sorted(parent for parent in log.parents[line] if parent in speakers)
            others = {speakers[parent] for parent in answered} - {speaker}
            if others or not answered:
                log.addressees[line] = others
            elif answered[-1] in log.leads:  # it continues the speaker's own line
                log.addressees[line] = {log.leads[answered[-1]]}
            elif answered[-1] in log.addressees:
                log.addressees[line] = log.addressees[answered[-1]]
        speakers[line] = speaker
        seen.add(speaker)
    return log


def _read_parents(links: Path) -> dict[int, set[int]]:
    """Each row links two lines, in either order, and counts them from zero."""
    parents: dict[int, set[int]] = {}
    for ends in re.findall(r"^[ \t]*(\d+)[ \t]+(\d+)", links.read_text("utf-8-sig"), re.MULTILINE):
        parent, child = sorted(int(end) + 1 for end in ends)
        parents.setdefault(child, set()).add(parent)
    return parents
