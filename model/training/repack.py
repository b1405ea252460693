"""From each public source's own files to those that `Corpus` reads."""

import csv
import json
import lzma
import re
import shutil
import tarfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

UBUNTU_LOGS = "test/unit-test/test_lib/test_in_out/data/log"
ENGLISH_CHANNELS = Path(__file__).with_name("english-channels.txt")
DEV_DAYS = range(22, 26)
TEST_DAYS = range(26, 30)

GITTER_ROW = re.compile(r"\[(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)\] <([^>]+)>\s*(\S.*)")
GITTER_TIME = re.compile(r"\[(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)\]")
CUT_BEFORE = 30  # messages that go with each labelled one
CUT_AFTER = 20

DIALOGUES_PER_TOPIC = 200
TURNS = 10


def copy_file(name: str, checkout: Path, target: Path) -> None:
    shutil.copyfile(checkout / name, target)


def copy_replies(split: str, checkout: Path, target: Path) -> None:
    shutil.copytree(checkout / "data" / split, target)


def pack_channels(checkout: Path, target: Path) -> None:
    """The English channels' logs that are not empty, split by day."""
    english = ENGLISH_CHANNELS.read_text("utf-8").split()
    with tarfile.open(target, "w:xz") as archive:
        for day in sorted((checkout / UBUNTU_LOGS / "2013/01").iterdir()):
            folder = f"ubuntu-2013/{_split(int(day.name))}/2013/01/{day.name}"
            for log in sorted(day.iterdir()):
                if log.stem in english and log.stat().st_size:
                    archive.add(log, f"{folder}/{log.name}")


def _split(day: int) -> str:
    if day in DEV_DAYS:
        return "dev"
    return "test" if day in TEST_DAYS else "train"


def pack_room(log: str, labelled: str, checkout: Path, target: Path) -> None:
    """A Gitter room, less the stretches that people labelled, which are kept for measuring."""
    labelled_times = set(GITTER_TIME.findall(_text(checkout / labelled)))
    matches = map(GITTER_ROW.match, _text(checkout / log).split("\n"))
    messages = [match.groups() for match in matches if match]
    cut: set[int] = set()
    for index, (date, time, _, _) in enumerate(messages):
        if (date, time) in labelled_times:
            cut.update(range(index - CUT_BEFORE, index + CUT_AFTER + 1))
    rows = [
        f"{date}T{time}  <{_nick(speaker)}> {_one_line(text)}"
        for index, (date, time, speaker, text) in enumerate(messages)
        if index not in cut
    ]
    _pack_rows(rows, target)


def _nick(speaker: str) -> str:
    return re.sub(r"[^\w-]", "_", speaker).lstrip("_")


def pack_dialogues(checkout: Path, target: Path) -> None:
    """The first dialogues of each topic, so that no topic outweighs the rest."""
    rows: list[str] = []
    for topic in sorted((checkout / "corpus").iterdir()):
        rows += map(json.dumps, islice(_dialogues(topic), DIALOGUES_PER_TOPIC))
    _pack_rows(rows, target)


def _dialogues(topic: Path) -> Iterator[list[str]]:
    """Those that are complete, and that the corpus's authors did not reject."""
    for path in sorted(topic.glob("*.csv")):
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            rows = list(csv.DictReader(file))
        for row in rows:
            if row["AssignmentStatus"] == "Rejected":
                continue
            answers = [row.get(f"Answer.sentence{turn + 1}") or "" for turn in range(TURNS)]
            turns = list(map(_one_line, answers))
            if all(len(turn) > 2 for turn in turns):  # a skipped turn is `{}`
                yield turns


def pack_requests(checkout: Path, target: Path) -> None:
    splits = json.loads(_text(checkout / "data/data_full.json"))
    _pack_rows((request for split in splits.values() for request, _ in split), target)


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace")


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _pack_rows(rows: Iterable[str], target: Path) -> None:
    with lzma.open(target, "wt", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{row}\n" for row in rows)
