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
from .loop import groups
from .segments import Embed, Segment, scene_segment

CHANNELS_AT_ONCE = 200
HELPER_CALLS = 3  # a helper has called this many people
ENGAGED_SECONDS = 180
WINDOW_LINES = 60
REGULAR = 4  # a regular speaker has this many of a window's last WINDOW_LINES
CHANNEL_BOT = re.compile(r"bot|^maaz$")
THE_BOT = re.compile(r"\b(?:the|this|that|our) bot\b", re.IGNORECASE)
# The ways to call the bot without punctuation, each with its weight.
BARE_CALLS = {"{bot} {text}{end}": 10, "{text} {bot}{end}": 6, "hey {bot} {text}{end}": 1}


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


def live_scores(segments: Sequence[Segment], models: Models) -> Iterator[list[Scores]]:
    """The scores of each segment's lines, as if it were a channel of its own."""
    for group in groups(segments, CHANNELS_AT_ONCE):
        channels = [NewLines(ChannelState(), s.lines, s.vectors.numpy()) for s in group]
        yield from score_live(models, channels)


def in_scenes(scenes: Sequence[Scene], embed: Embed, models: Models) -> list[Example]:
    """A line is engaged if the bot has spoken before it."""
    segments = [scene_segment(scene, embed) for scene in scenes]
    examples = []
    for segment, scores in zip(segments, live_scores(segments, models), strict=True):
        engaged = False
        for row, line in enumerate(segment.lines):
            if line.speaker == BOT:
                engaged = True
            elif not line.called and segment.targets[row].addressees:
                examples.append(_example(segment, row, scores[row], BOT, engaged))
    return examples


def in_log(log: Segment, models: Models) -> Iterator[Example]:
    """With each of the log's helpers as the bot."""
    called = defaultdict(set)
    for line in log.lines:
        if line.called:
            called[line.speaker].add(line.called)
    helpers = sorted(name for name, people in called.items() if len(people) >= HELPER_CALLS)
    return _with_each(helpers, log, models)


def in_window(window: Segment, models: Models) -> Iterator[Example]:
    """With each regular speaker of a short window as the bot, and each of the channel's bots."""
    counts = Counter(line.speaker for line in window.lines[-WINDOW_LINES:])
    speakers = [name for name, n in counts.items() if n >= REGULAR or CHANNEL_BOT.search(name)]
    return _with_each(speakers, window, models)


def _with_each(helpers: Sequence[str], log: Segment, models: Models) -> Iterator[Example]:
    """A line is engaged if it names nobody, and the helper has just called its speaker."""
    [scores] = live_scores([log], models)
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
        text = message.text
        to = scene.addressees.get(message.line, "")
        call = find_call(text, {BOT})
        if to == BOT and (call or not holds_name(text, BOT)) and draw.random() < 0.4:
            text = call.rest if call else text
            [form] = draw.choices(list(BARE_CALLS), list(BARE_CALLS.values()))
            bare = text.rstrip("?!.")
            text = form.format(bot=BOT, text=bare, end=text[len(bare) :])
        elif to != BOT and message.speaker != BOT:
            text = THE_BOT.sub(BOT, text)
        messages.append(replace(message, text=text))
    return replace(scene, messages=messages)


def _example(segment: Segment, row: int, scores: Scores, bot: str, engaged: bool) -> Example:
    line = replace(segment.lines[row], bot=bot)
    excerpt = excerpt_for(line, segment.lines[max(0, row - LOOK_BACK) : row], scores)
    return Example(line, scores, excerpt, bot in segment.targets[row].addressees, engaged)
