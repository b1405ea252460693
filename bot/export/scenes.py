"""Writes the bot's exchanges as scenes, for an operator to correct and train on."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TextIO

from rarm.chat.logs.scenes import BOT, LONGEST_GAP, NOBODY, SEPARATOR, UNCLEAR
from rarm.chat.text import ZERO_WIDTH_SPACE

from ..values import ME
from .transcript import Said, Transcript
from .wording import printable

LEAD_IN = 3  # lines before one that is from or for the bot
AFTERMATH = 6  # lines after it
LONGEST = 60
PAUSE_SECONDS = 1800
LONE_BAR = re.compile(r"(?<!\S)\|(?!\S)")


def write_scenes(transcript: Transcript, file: TextIO) -> None:
    for section in transcript.sections:
        chat = (s for s in section.messages() if not s.is_command and _field(s.row["text"]))
        for scene in _exchanges(chat):
            file.write(f"# {_field(section.title)}, {scene[0].row['time'][:16]}\n")
            file.writelines(SEPARATOR.join(row) + "\n" for row in _rows(scene))
            file.write("\n")


def _exchanges(chat: Iterable[Said]) -> Iterator[list[Said]]:
    before: deque[Said] = deque(maxlen=LEAD_IN)
    scene: list[Said] = []
    uninvolved = 0
    for said in chat:
        paused = bool(scene) and _seconds(scene[-1], said) > PAUSE_SECONDS
        if scene and (paused or uninvolved >= AFTERMATH or len(scene) >= LONGEST):
            yield scene
            scene = []
        involved = said.from_bot or said.to == ME or said.row.get("disputed")
        uninvolved = 0 if involved else uninvolved + 1
        if involved or scene:
            scene += [*before, said]
            before.clear()
        else:
            before.append(said)
    if scene:
        yield scene


def _rows(scene: Sequence[Said]) -> Iterator[tuple[str, str, str, str]]:
    names = {said.person: _name(said) for said in scene} | {ME: BOT}
    mine = {s.row["speaker"] for s in scene if s.from_bot}
    mine |= {s.row["addressee"] for s in scene if s.to == ME}
    # People leave out the rest of a display name like "helper (bot run by ann)".
    spellings = sorted({*mine, *(name.partition(" (")[0] for name in mine)}, key=len, reverse=True)
    my_name = re.compile(rf"(?i)(?<!\w)(?:{'|'.join(map(re.escape, spellings or [BOT]))})(?!\w)")
    for earlier, said in zip([scene[0], *scene], scene, strict=False):
        if said.not_meant or (said.row["basis"] and not said.to):
            to = NOBODY
        else:
            to = names.get(said.to or "", UNCLEAR)
        text = _field(my_name.sub(BOT, said.row["text"]))
        yield str(_seconds(earlier, said)), names[said.person], text, to


def _name(said: Said) -> str:
    name = _field(said.row["speaker"])
    return f"{name}_" if name.casefold() in (BOT, NOBODY, UNCLEAR, "") else name


def _field(text: str) -> str:
    one_line = " ".join(printable(text).replace(ZERO_WIDTH_SPACE, "").split())
    return LONE_BAR.sub("¦", one_line)


def _seconds(earlier: Said, later: Said) -> int:
    start, end = (datetime.fromisoformat(said.row["time"]) for said in (earlier, later))
    return min(max(0, round((end - start).total_seconds())), LONGEST_GAP)
