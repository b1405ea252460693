"""Turns busy #ubuntu into other kinds of channel: quiet ones, and ones without names."""

from dataclasses import replace
from random import Random

from rarm.chat.mentions import Mention

from .segments import Segment


def conversations(segment: Segment) -> list[list[int]]:
    """The rows of each conversation, among the lines whose parent is known."""
    members: dict[int, list[int]] = {}
    opener: dict[int, int] = {}
    for row, target in enumerate(segment.targets):
        if target.parents:
            parent = max(target.parents, key=target.parents.__getitem__)
            opener[row] = opener.get(parent, parent)
            members.setdefault(opener[row], []).append(row)
    return list(members.values())


def quieten(segment: Segment, draw: Random) -> Segment:
    """Lay the conversations end to end, with some overlap and some long silences."""
    threads = conversations(segment)
    draw.shuffle(threads)
    overlap = draw.random()
    pace = draw.choice([1, 1, 2, 4])
    seconds: dict[int, float] = {}
    start = 0.0
    for rows in threads:
        opened = segment.lines[rows[0]].seconds
        for row in rows:
            seconds[row] = start + pace * max(0, segment.lines[row].seconds - opened)
        length = seconds[rows[-1]] - start
        silence = 60 * round(draw.lognormvariate(2, 1.5))
        if draw.random() < overlap:
            start += 60 * (length * draw.random() // 60)  # times are in whole minutes
        else:
            start += length + silence
    quiet = segment.select(sorted(seconds, key=lambda row: (seconds[row], row)))
    times = sorted(seconds.values())
    lines = [replace(line, seconds=time) for line, time in zip(quiet.lines, times, strict=True)]
    return replace(quiet, lines=lines)


def hide_names(segment: Segment, share: float, draw: Random) -> tuple[Segment, list[bool]]:
    """Take the names out of a share of the lines that begin or end with one, and say which."""
    hidden = [
        max(line.mentions.values(), default=0) >= Mention.LAST_WORD and draw.random() < share
        for line in segment.lines
    ]
    lines = [
        replace(line, mentions={}) if hide or share == 1 else line
        for line, hide in zip(segment.lines, hidden, strict=True)
    ]
    return replace(segment, lines=lines), hidden
