"""Batches for RARM's live preset: real windows, with some lines swapped for noise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from ..features.cues import Cues, word_shares
from ..features.lines import Line
from ..features.slots import SpeakerSlots
from ..features.window import Window
from ..rarm.cells import KINDS, NOISE
from ..rarm.live import BAG_OF_WORDS, OUT_OF_DOMAIN, TOKENS, Queries
from .augment import hide_names, quieten
from .loop import concatenated
from .segments import Segment

LINES = 96
WINDOWS = 8
QUERY_SHARE = 0.5  # of the lines that have an addressee
QUIET_SHARE = 0.15  # of the windows
NAMELESS_SHARE = 0.15
SHORTEST_NOISE = 6  # words; shorter small talk fits any conversation
WORLDS = {"technical": 0.78, "small talk": 0.1, "scenes": 0.12}  # shares of the windows


class LinePool:
    """Lines to plant, drawn by length so that length gives nothing away."""

    def __init__(self, segments: Sequence[Segment], only_openers: bool = False) -> None:
        self.by_length: dict[int, list[tuple[Line, Tensor]]] = defaultdict(list)
        for segment in segments:
            for row, line in enumerate(segment.lines):
                opens = segment.targets[row].parents.get(row, 0) > 0.7
                if len(line.words) >= SHORTEST_NOISE and (opens or not only_openers):
                    self.by_length[len(line.words) // 4].append((line, segment.vectors[row]))

    def like(self, line: Line, draw: Random) -> tuple[Line, Tensor]:
        wanted = len(line.words) // 4
        nearest = min(self.by_length, key=lambda length: abs(length - wanted))
        return draw.choice(self.by_length[nearest])


class NoiseBatch(NamedTuple):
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
        technical = LinePool(channels)
        openers = LinePool(channels, only_openers=True)
        talk = [LinePool(source) for source in small_talk]
        loose = [LinePool([lines]) for lines in loose_lines]
        # The pools for each world and kind of noise. One that is listed twice is twice as likely.
        self.sources = {
            ("technical", "in-domain"): [technical, technical, openers, openers, openers],
            ("technical", "out-of-domain"): talk + loose,
            ("small talk", "in-domain"): talk,
            ("small talk", "out-of-domain"): [technical, openers],
            ("scenes", "in-domain"): [LinePool(scenes)],
        }

    def draw_batch(self, draw: Random, rarity: Tensor) -> NoiseBatch:
        batches = []
        for _ in range(WINDOWS):
            [world] = draw.choices(list(WORLDS), [WORLDS[w] * bool(self.worlds[w]) for w in WORLDS])
            window = self._draw_window(world, draw)
            addressees, planted = self._plant_noise(window, world, draw)
            batches.append(_queries(window, addressees, planted, rarity))
        return concatenated(batches)

    def _draw_window(self, world: str, draw: Random) -> Segment:
        segments = self.worlds[world]
        [segment] = draw.choices(segments, [len(segment.lines) for segment in segments])
        if world == "small talk" or draw.random() < QUIET_SHARE:
            quiet = quieten(segment, draw)
            segment = quiet if len(quiet.lines) >= TOKENS else segment
        start = draw.randint(0, max(0, len(segment.lines) - LINES))
        window = segment.select(range(start, min(start + LINES, len(segment.lines))))
        if draw.random() < NAMELESS_SHARE:
            window, _ = hide_names(window, 1, draw)
        return window

    def _plant_noise(
        self, window: Segment, world: str, draw: Random
    ) -> tuple[dict[int, str], dict[int, int]]:
        """Picks the queries, hides their names, and swaps some of them for noise, in place.

        Gives each query's addressee, and the class of each that was swapped, by row.
        """
        addressees = {}
        planted = {}
        for row, (line, target) in enumerate(zip(window.lines, window.targets, strict=True)):
            addressee = max(target.addressees, key=target.addressees.__getitem__, default=None)
            # Lines that were written without a name are the ones that RARM meets.
            if not addressee or draw.random() > QUERY_SHARE * (0.4 if line.mentions else 1):
                continue
            addressees[row] = addressee
            [kind] = draw.choices(list(KINDS), list(KINDS.values()))
            pools = [pool for pool in self.sources.get((world, kind), ()) if pool.by_length]
            if pools and len(line.words) >= SHORTEST_NOISE:
                noise, vector = draw.choice(pools).like(line, draw)
                window.vectors[row] = vector
                line = replace(noise, speaker=line.speaker, seconds=line.seconds)
                planted[row] = NOISE if kind == "in-domain" else OUT_OF_DOMAIN
            window.lines[row] = replace(line, mentions={})
        return addressees, planted


def _queries(
    segment: Segment, addressees: dict[int, str], planted: dict[int, int], rarity: Tensor
) -> NoiseBatch:
    """The queries whose addressee wrote a line of their context, noise or not."""
    slotted = SpeakerSlots().assign(segment.lines, segment.vectors.numpy())
    window = Window.of(slotted.arrays, rarity.device)
    cues = Cues(window, len(segment.lines), word_shares(window.words, rarity))
    wanted = torch.zeros_like(window.slot, dtype=torch.bool)
    classes = []
    for row, addressee in addressees.items():
        valid = cues.shortlist.valid[0, row, :TOKENS]
        context = cues.shortlist.rows[0, row, :TOKENS][valid].tolist()
        speakers = [segment.lines[earlier].speaker for earlier in context]
        if addressee in speakers[1:]:
            wanted[0, row] = True
            classes.append(planted.get(row, speakers.index(addressee, 1)))
    words = window.words[wanted] % BAG_OF_WORDS
    queries = Queries(*(field[wanted[0]] for field in Queries.of(cues)))
    return NoiseBatch(queries, words.new_tensor(classes), words)
