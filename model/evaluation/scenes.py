"""Scores scenes from the bot's point of view. docs/model-card.md defines the figures."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rarm.chat.calls import OPENING_CALL
from rarm.chat.errors import RarmError
from rarm.chat.logs.scenes import BOT, JudgedLine, Scene
from rarm.chat.message import Message
from rarm.chat.progress import track

from ..tracker import Tracker
from .figures import Outcome, caught_and_butt_in, rates

DEV_SCENES = Path(__file__).with_name("dev-scenes.txt")  # never trained on


def scene_figures(tracker: Tracker, scenes: Sequence[Scene]) -> list[dict[str, Any]]:
    """With the reader, and without it, as when the tracker is not told who the bot is."""
    return [
        {"system": "live", **score_scenes(judge(tracker, scenes))},
        {"system": "live, no reader", **score_scenes(judge(tracker, scenes, bot=None))},
    ]


def judge(tracker: Tracker, scenes: Sequence[Scene], bot: str | None = BOT) -> list[JudgedLine]:
    """The scenes' scored lines, each with its live verdict."""
    lines = []
    for scene in track(scenes, "Evaluating"):
        messages = [replace(message, bot=bot) for message in scene.messages]
        verdicts = tracker.observe_all("scene", messages)
        tracker.forget("scene")
        for count, (message, verdict) in enumerate(zip(messages, verdicts, strict=True), 1):
            if message.line in scene.addressees and not _needs_no_model(message):
                lines.append(JudgedLine(messages[:count], scene.addressees[message.line], verdict))
    if not lines:
        raise RarmError("the scenes hold only the bot's lines and calls to it: add some others")
    return lines


def score_scenes(lines: Sequence[JudgedLine]) -> dict[str, float]:
    taken = [(line.for_bot, line.taken) for line in lines if line.is_counted]
    caught, butt_in = caught_and_butt_in(taken)
    for_bot = sum(was for was, _ in taken)
    counts = {"lines": len(lines), "for_bot": for_bot, "not_for_bot": len(taken) - for_bot}
    outcomes = [
        Outcome.of_verdict({line.addressee} if line.addressee else set(), line.verdict)
        for line in lines
    ]
    return {**counts, "caught": caught, "butt_in": butt_in, **rates(outcomes)}


def _needs_no_model(message: Message) -> bool:
    """The bot's own lines, and plain calls to it."""
    call = OPENING_CALL.match(message.text)
    return message.speaker.casefold() == BOT or bool(call and call[1].casefold() == BOT)
