"""Model-made labels of public chat, which are stored without its text.

In a file of labels, a row `# NAME` begins a window of that log. Each other row holds a line's
number, counted from 1, a checksum of its speaker and text, and its addressee.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from rarm.chat.logs.scenes import Scene
from rarm.chat.message import Message

LABELS = Path(__file__).with_name("labels")
NOBODY = "-"
CONTEXT = 90  # unlabelled messages before a window
SLACK = 5  # how many lines a message may move within its window


class Label(NamedTuple):
    line: int
    checksum: str
    addressee: str


@dataclass(frozen=True)
class Window:
    log: str
    labels: list[Label]


def checksum(message: Message) -> str:
    """White space does not count."""
    words = "".join(message.text.split())
    return f"{crc32(f'{message.speaker} {words}'.encode()):08x}"


def read_windows(path: Path) -> list[Window]:
    windows = []
    for row in path.read_text("utf-8").splitlines():
        if row.startswith("# "):
            windows.append(Window(row.removeprefix("# "), []))
        else:
            line, digest, addressee = row.split()
            windows[-1].labels.append(Label(int(line), digest, addressee))
    return windows


def scenes_of(messages: list[Message], windows: Iterable[Window]) -> Iterator[Scene]:
    """A scene for each window that is found in the log. Its lines may have moved."""
    lines = defaultdict(list)
    for message in messages:
        lines[checksum(message)].append(message.line)
    for window in windows:
        if addressees := _addressees(window.labels, lines):
            first = min(addressees)
            last = max(addressees)
            context = [message for message in messages if message.line < first]
            labelled = [message for message in messages if first <= message.line <= last]
            yield Scene(context[-CONTEXT:] + labelled, addressees)


def _addressees(labels: list[Label], lines: dict[str, list[int]]) -> dict[int, str | None]:
    """People repeat themselves, so a label goes only near where most of its window has moved."""
    shifts = Counter(line - label.line for label in labels for line in lines[label.checksum])
    if not shifts:
        return {}
    [(shift, _)] = shifts.most_common(1)
    pairs = [
        (abs(line - label.line - shift), line, label)
        for label in labels
        for line in lines[label.checksum]
    ]
    placed: dict[int, Label] = {}
    for distance, line, label in sorted(pairs):
        if distance <= SLACK and line not in placed and label not in placed.values():
            placed[line] = label
    return {
        line: None if label.addressee == NOBODY else label.addressee
        for line, label in sorted(placed.items())
    }
