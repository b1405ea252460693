"""Scores scenes from the bot's point of view. docs/model-card.md defines the figures."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rarm.chat.calls import OPENING_CALL
from rarm.chat.errors import RarmError
from rarm.chat.logs.scenes import BOT, Scene
from rarm.chat.message import Message
from rarm.chat.progress import track

from ..tracker import Tracker
from .figures import Outcome, caught_and_butt_in, rates

DEV_SCENES = Path(__file__).with_name("dev-scenes.txt")  # never trained on


def scene_figures(tracker: Tracker, scenes: Sequence[Scene]) -> list[dict[str, Any]]:
    """With the reader, and without it, as when the tracker is not told who the bot is."""
    systems = {"live": BOT, "live, no reader": None}
    return [{"system": name, **_figures(tracker, scenes, bot)} for name, bot in systems.items()]


def _figures(tracker: Tracker, scenes: Sequence[Scene], bot: str | None) -> dict[str, float]:
    outcomes, taken = [], []
    for scene in track(scenes, "Evaluating"):
        verdicts = tracker.observe_all("scene", [replace(m, bot=bot) for m in scene.messages])
        tracker.forget("scene")
        bot_spoke = False
        for message, verdict in zip(scene.messages, verdicts, strict=True):
            bot_spoke |= message.speaker.casefold() == BOT
            if message.line not in scene.addressees or _needs_no_model(message):
                continue
            to, guess = scene.addressees[message.line], verdict.addressee
            outcomes.append(Outcome.of({to} if to else set(), guess, verdict.actionable, 0))
            if to == BOT or bot_spoke:
                taken.append((to == BOT, verdict.actionable and (guess or "").casefold() == BOT))
    if not outcomes:
        raise RarmError("the scenes hold only the bot's lines and calls to it: add some others")
    caught, butt_in = caught_and_butt_in(taken)
    for_bot = sum(was for was, _ in taken)
    counts = {"lines": len(outcomes), "for_bot": for_bot, "not_for_bot": len(taken) - for_bot}
    return {**counts, "caught": caught, "butt_in": butt_in, **rates(outcomes)}


def _needs_no_model(message: Message) -> bool:
    opening = OPENING_CALL.match(message.text)
    return BOT in (message.speaker.casefold(), opening and opening[1].casefold())
