"""Reads scenes: short exchanges with the bot, in which each line has its addressee."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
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
        """Whether it counts in the figures. Others' lines do only once the bot has spoken."""
        return self.for_bot or any(message.speaker.casefold() == BOT for message in self.messages)


def read_scenes(path: Path) -> list[Scene]:
    try:
        with open_text(path) as file:
            scenes = [_checked(scene) for scene in _scenes(rows(file)) if scene.messages]
    except RarmError as error:
        raise RarmError(f"{path}: {error}") from None
    if not scenes:
        raise RarmError(f"{path} holds no scene: see docs/training.md for the format")
    return scenes


def _scenes(rows: Iterable[str]) -> Iterator[Scene]:
    scene = Scene([], {})
    for line, row in enumerate(rows, 1):
        if row.lstrip().startswith("#"):
            yield scene
            scene = Scene([], {})
        elif row.strip():
            gap, speaker, text, to = _fields(line, row)
            time = (scene.messages[-1].time if scene.messages else START) + gap
            message = Message(line=line, time=time, speaker=speaker, text=text, bot=BOT)
            scene.messages.append(message)
            if to != UNCLEAR:
                scene.addressees[line] = None if to == NOBODY else to
    yield scene


def _fields(line: int, row: str) -> tuple[timedelta, str, str, str]:
    """A nick can hold a bar too, so only one between spaces counts."""
    with suppress(ValueError):
        gap, speaker, *text, to = map(str.strip, row.replace("\t", " ").split(SEPARATOR))
        if 0 <= float(gap) <= LONGEST_GAP and speaker and text and to:
            return timedelta(seconds=float(gap)), speaker, SEPARATOR.join(text), to.casefold()
    raise RarmError(
        f"line {line} is no row of a scene: write `seconds | speaker | text | addressee`, "
        "with a space on each side of each bar"
    )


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
