"""Lines as the bot meets them: in scenes, and in real logs with each helper as the bot."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from rarm.chat.calls import find_call
from rarm.chat.logs.scenes import BOT, Scene
from rarm.chat.mentions import Mention, holds_name

from ..features.excerpts import LOOK_BACK, Excerpt, names_the_bot
from ..features.lines import Line
from ..reader_stage import excerpt_for
from ..runtime.interface import Models
from ..scores import ChannelState, NewLines, Scores, score_live
from .segments import Segment

HELPER_CALLS = 3  # a helper has called this many people
ENGAGED_SECONDS = 180
WINDOW_LINES, REGULAR = 60, 4  # a regular speaker has that many of a window's last lines
CHANNEL_BOT = re.compile(r"bot|^maaz$")
THE_BOT = re.compile(r"\b(?:the|this|that|our) bot\b", re.IGNORECASE)
NAMINGS = {"{bot} {text}{end}": 10, "{text} {bot}{end}": 6, "hey {bot} {text}{end}": 1}


@dataclass(frozen=True)
class Example:
    """A labelled line that does not call anyone, with someone as its `bot`."""

    line: Line
    scores: Scores
    excerpt: Excerpt | None  # none if the reader would not see it
    for_bot: bool
    engaged: bool  # it is likely to be mistaken for the bot's

    @property
    def named(self) -> bool:
        return names_the_bot(self.line)


def in_scenes(scenes: Sequence[Segment], models: Models) -> list[Example]:
    """Engaged are the lines after the bot's first."""
    channels = [NewLines(ChannelState(), scene.lines, scene.vectors.numpy()) for scene in scenes]
    parts = (score_live(models, channels[n : n + 200]) for n in range(0, len(channels), 200))
    return [
        _example(scene, row, scores[row], BOT, any(x.speaker == BOT for x in scene.lines[:row]))
        for scene, scores in zip(scenes, (s for part in parts for s in part), strict=True)
        for row, line in enumerate(scene.lines)
        if line.speaker != BOT and not line.called and scene.targets[row].addressees
    ]


def in_log(log: Segment, models: Models) -> Iterator[Example]:
    """With each of the log's helpers as the bot."""
    called: dict[str, set[str | None]] = defaultdict(set)
    for line in log.lines:
        called[line.speaker] |= {line.called} - {None}
    helpers = sorted(name for name, people in called.items() if len(people) >= HELPER_CALLS)
    return _with_each(helpers, log, models)


def in_window(window: Segment, models: Models) -> Iterator[Example]:
    """With each regular speaker of a short window as the bot, and each of the channel's bots."""
    counts = Counter(line.speaker for line in window.lines[-WINDOW_LINES:])
    speakers = [name for name, n in counts.items() if n >= REGULAR or CHANNEL_BOT.search(name)]
    return _with_each(speakers, window, models)


def _with_each(helpers: Sequence[str], log: Segment, models: Models) -> Iterator[Example]:
    """Engaged are the lines of those whom the helper has just called."""
    [scores] = score_live(models, [NewLines(ChannelState(), log.lines, log.vectors.numpy())])
    last_call: dict[tuple[str, str], float] = {}
    for row, line in enumerate(log.lines):
        if not line.called and log.targets[row].addressees and not line.text.startswith("!"):
            for helper in (name for name in helpers if name != line.speaker):
                since = line.seconds - last_call.get((helper, line.speaker), -1e18)
                engaged = since <= ENGAGED_SECONDS and not line.mentions
                example = _example(log, row, scores[row], helper, engaged)
                if example.excerpt or engaged:
                    yield example
        for name, how in line.mentions.items():
            if how >= Mention.FIRST_WORD:
                last_call[line.speaker, name] = line.seconds


def with_bare_names(scene: Scene, draw: Random) -> Scene:
    """The scene with calls that have no punctuation, and with "the bot" spoken of by name."""
    messages = []
    for message in scene.messages:
        text, to = message.text, scene.addressees.get(message.line, "")
        call = find_call(text, {BOT})
        if to == BOT and (call or not holds_name(text, BOT)) and draw.random() < 0.4:
            text = call.rest if call else text
            [naming] = draw.choices(list(NAMINGS), list(NAMINGS.values()))
            bare = text.rstrip("?!.")
            text = naming.format(bot=BOT, text=bare, end=text[len(bare) :])
        elif to != BOT and message.speaker != BOT:
            text = THE_BOT.sub(BOT, text)
        messages.append(replace(message, text=text))
    return replace(scene, messages=messages)


def _example(segment: Segment, row: int, scores: Scores, bot: str, engaged: bool) -> Example:
    line = replace(segment.lines[row], bot=bot)
    excerpt = excerpt_for(line, segment.lines[max(0, row - LOOK_BACK) : row], scores)
    return Example(line, scores, excerpt, bot in segment.targets[row].addressees, engaged)
