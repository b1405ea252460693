"""Reads scenes: short exchanges with the bot, in which each line has its addressee."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ..errors import RarmError
from ..message import Message, Verdict
from .files import open_text, rows

BOT = "rarm"
NOBODY = "nobody"
UNCLEAR = "?"
SEPARATOR = " | "
START = datetime(2020, 1, 1, 12, tzinfo=UTC)
LONGEST_GAP = 365 * 24 * 3600


@dataclass(frozen=True)
class Scene:
    messages: list[Message]
    addressees: dict[int, str | None]  # by line, case-folded; None is nobody; missing if unclear


@dataclass(frozen=True)
class JudgedLine:
    """A labelled line, which is the last of `messages`, and the verdict on it."""

    messages: list[Message]
    addressee: str | None
    verdict: Verdict

    @property
    def for_bot(self) -> bool:
        return self.addressee == BOT

    @property
    def taken(self) -> bool:
        return self.verdict.actionable and (self.verdict.addressee or "").casefold() == BOT

    @property
    def is_counted(self) -> bool:
        """Towards caught and butt-in. Others' lines count only once the bot has spoken."""
        return self.for_bot or any(message.speaker.casefold() == BOT for message in self.messages)


def read_scenes(path: Path) -> list[Scene]:
    try:
        with open_text(path) as file:
            scenes = [scene for scene in _scenes(enumerate(rows(file), 1)) if scene.messages]
    except RarmError as error:
        raise RarmError(f"{path}: {error}") from None
    if not scenes:
        raise RarmError(f"{path} holds no scene: see docs/training.md for the format")
    return scenes


def _scenes(numbered: Iterator[tuple[int, str]]) -> Iterator[Scene]:
    scene = Scene([], {})
    time = START
    for line, row in numbered:
        if row.lstrip().startswith("#"):
            yield _checked(scene)
            scene = Scene([], {})
            time = START
        elif row.strip():
            seconds, speaker, text, to = _fields(line, row)
            time += timedelta(seconds=seconds)
            scene.messages.append(
                Message(line=line, time=time, speaker=speaker, text=text, bot=BOT)
            )
            if to != UNCLEAR:
                scene.addressees[line] = None if to == NOBODY else to
    yield _checked(scene)


def _fields(line: int, row: str) -> tuple[float, str, str, str]:
    """A nick can hold a bar too, so only one between spaces counts."""
    try:
        gap, speaker, *text, to = (
            field.strip() for field in row.replace("\t", " ").split(SEPARATOR)
        )
        seconds = float(gap)
    except ValueError:
        seconds = math.nan
    if not (0 <= seconds <= LONGEST_GAP and speaker and text and to):
        raise RarmError(
            f"line {line} is no row of a scene: write `seconds | speaker | text | addressee`, "
            "with a space on each side of each bar"
        )
    return seconds, speaker, SEPARATOR.join(text), to.casefold()


def _checked(scene: Scene) -> Scene:
    """A misspelt addressee would silently count as someone other than the bot."""
    speakers = {BOT, *(message.speaker.casefold() for message in scene.messages)}
    for message in scene.messages:
        to = scene.addressees.get(message.line)
        if to and to not in speakers and to not in message.text.casefold():
            raise RarmError(
                f'line {message.line}: "{to}" is not in the scene: '
                f"give a speaker, {BOT}, {NOBODY} or {UNCLEAR}"
            )
    return scene
