"""Batches and loss for RARM's live preset: real windows, with some lines swapped for noise."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random

import torch
from torch import Tensor

from ..features.cues import Cues, word_shares
from ..features.lines import Line, describe
from ..features.slots import SpeakerSlots
from ..features.window import Window
from ..rarm.cells import KINDS, NOISE
from ..rarm.live import BAG_OF_WORDS, OTHER_WORLD, TOKENS, LiveRarm, Queries
from .augment import hide_names, quieten
from .segments import Embed, Segment, Target

LINES = 96
WINDOWS = 8
QUERY_SHARE = 0.5  # of the lines that have an addressee
SHORTEST_NOISE = 6  # words; shorter small talk fits any conversation
WORLDS = {"technical": 0.78, "small talk": 0.1, "scenes": 0.12}  # shares of the windows


class LinePool:
    """Lines to plant, drawn by length so that length gives nothing away."""

    def __init__(self, lines: Iterable[tuple[Line, Tensor]]) -> None:
        self.by_length: dict[int, list[tuple[Line, Tensor]]] = defaultdict(list)
        for line, vector in lines:
            if len(line.words) >= SHORTEST_NOISE:
                self.by_length[len(line.words) // 4].append((line, vector))

    def like(self, line: Line, draw: Random) -> tuple[Line, Tensor]:
        wanted = len(line.words) // 4
        nearest = min(self.by_length, key=lambda length: abs(length - wanted))
        return draw.choice(self.by_length[nearest])


@dataclass(frozen=True)
class NoiseBatch:
    queries: Queries
    classes: Tensor
    words: Tensor


class NoiseData:
    """Small talk is noise in a channel, and a channel's lines are noise in small talk.

    Scenes are about anything, so only other scenes' lines are noise in them.
    """

    def __init__(
        self,
        channels: Sequence[Segment],
        small_talk: Sequence[Sequence[Segment]],  # by source
        loose_lines: Sequence[Segment],  # more small talk, which is no conversation
        scenes: Sequence[Segment],
    ) -> None:
        worlds = channels, [segment for source in small_talk for segment in source], scenes
        self.worlds = {
            name: [segment for segment in segments if len(segment.lines) >= TOKENS]
            for name, segments in zip(WORLDS, worlds, strict=True)
        }
        technical, openers = _pool(channels), _pool(channels, openers=True)
        talk = [_pool(source) for source in small_talk]
        self.sources = {
            ("technical", "in-domain"): [technical, technical, openers, openers, openers],
            ("technical", "out-of-domain"): [*talk, *(_pool([lines]) for lines in loose_lines)],
            ("small talk", "in-domain"): talk,
            ("small talk", "out-of-domain"): [technical, openers],
            ("scenes", "in-domain"): [_pool(scenes)],
        }

    def draw_batch(self, draw: Random, rarity: Tensor) -> NoiseBatch:
        batches = [self._draw_window(draw, rarity) for _ in range(WINDOWS)]
        queries = Queries(*map(torch.cat, zip(*(batch.queries for batch in batches), strict=True)))
        classes = torch.cat([batch.classes for batch in batches])
        return NoiseBatch(queries, classes, torch.cat([batch.words for batch in batches]))

    def _draw_window(self, draw: Random, rarity: Tensor) -> NoiseBatch:
        [world] = draw.choices(list(WORLDS), [WORLDS[w] * bool(self.worlds[w]) for w in WORLDS])
        segments = self.worlds[world]
        segment = draw.choices(segments, [len(segment.lines) for segment in segments])[0]
        if world == "small talk" or draw.random() < 0.15:
            quiet = quieten(segment, draw)
            segment = quiet if len(quiet.lines) >= TOKENS else segment
        start = draw.randint(0, max(0, len(segment.lines) - LINES))
        segment = segment.select(range(start, min(start + LINES, len(segment.lines))))
        if draw.random() < 0.15:
            segment = hide_names(segment, 1, draw)[0]

        planted, addressees = {}, {}
        for row, (line, target) in enumerate(zip(segment.lines, segment.targets, strict=True)):
            addressee = max(target.addressees, key=target.addressees.__getitem__, default=None)
            # Lines that were written without a name are the ones that RARM meets.
            if not addressee or draw.random() > QUERY_SHARE * (0.4 if line.mentions else 1):
                continue
            addressees[row] = addressee
            [kind] = draw.choices(list(KINDS), list(KINDS.values()))
            kind = kind if len(line.words) >= SHORTEST_NOISE else "clean"
            if pools := [pool for pool in self.sources.get((world, kind), ()) if pool.by_length]:
                noise, segment.vectors[row] = draw.choice(pools).like(line, draw)
                line = replace(noise, speaker=line.speaker, seconds=line.seconds)
                planted[row] = NOISE if kind == "in-domain" else OTHER_WORLD
            segment.lines[row] = replace(line, mentions={})
        return _queries(segment, addressees, planted, rarity)


def small_talk_segments(dialogues: Sequence[list[str]], embed: Embed) -> list[Segment]:
    """Eight dialogues to a channel, in which each turn calls nobody and answers the one before."""
    segments = []
    for first in range(0, len(dialogues), 8):
        lines: list[Line] = []
        targets = []
        for number, turns in enumerate(dialogues[first : first + 8]):
            names = f"a{number}", f"b{number}"
            for turn, text in enumerate(turns):
                partner = names[1 - turn % 2] if turn else None
                targets.append(Target({len(lines) - bool(turn): 1.0}, {partner: 1.0}))
                lines.append(
                    Line(names[turn % 2], 60 * (len(lines) // 3), {}, *describe(text), text)
                )
        segments.append(Segment(lines, embed([line.normalised for line in lines]), targets))
    return segments


def rarm_loss(model: LiveRarm, batch: NoiseBatch) -> Tensor:
    return model.recogniser.loss(model(batch.queries), batch.classes, batch.words)


def _pool(segments: Sequence[Segment], openers: bool = False) -> LinePool:
    return LinePool(
        (line, segment.vectors[row])
        for segment in segments
        for row, (line, target) in enumerate(zip(segment.lines, segment.targets, strict=True))
        if not openers or target.parents.get(row, 0) > 0.7
    )


def _queries(
    segment: Segment, addressees: dict[int, str], planted: dict[int, int], rarity: Tensor
) -> NoiseBatch:
    """The queries whose addressee wrote a line of their context, noise or not."""
    window = Window.of(
        SpeakerSlots().assign(segment.lines, segment.vectors.numpy()).arrays, rarity.device
    )
    cues = Cues(window, len(segment.lines), word_shares(window.words, rarity))
    wanted = torch.zeros_like(window.slot, dtype=torch.bool)
    classes = []
    for row, addressee in addressees.items():
        context = cues.shortlist.rows[0, row, :TOKENS][
            cues.shortlist.valid[0, row, :TOKENS]
        ].tolist()
        speakers = [segment.lines[earlier].speaker for earlier in context]
        if addressee in speakers[1:]:
            wanted[0, row] = True
            classes.append(planted.get(row, speakers.index(addressee, 1)))
    words = window.words[wanted] % BAG_OF_WORDS
    queries = Queries(*(field[wanted[0]] for field in Queries.of(cues)))
    return NoiseBatch(queries, words.new_tensor(classes), words)
