"""Fetching the public data, from tiny repositories that are laid out like the real ones."""

import json
import subprocess
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from rarm.bot.cli import app
from rarm.model import RarmError
from rarm.model.training import sources
from rarm.model.training.corpus import Corpus
from rarm.model.training.repack import UBUNTU_LOGS

LOG = "[10:00] <ann> is the printer down?\n[10:01] <bob> ann: yes\n"
ROOM = [f"[2016-05-02 16:{minute:02}:00] <ann> line {minute}\r\n" for minute in range(60)]
UNTIDY = [
    "[2016-05-02 17:00:00] <_bob.b~1>  a   naïve\tquestion \r\n",
    "the rest of a pasted trace\r\n",
    "[2016-05-02 17:01:00] <ann> \r\n",
]
LABELLED = "-----\r\n7 [2016-05-02T16:32:00] <ann> line 32\r\n[2016-05-02 16:37:00] <ann> line 37"
SMALL_TALK = 'Best Generated Conversation\n"User 1: hi\nUser 2: hey\nUser 1: tea?\nUser 2: yes"\n'
TURNS = [f"turn {number}" for number in range(1, 11)]


def batch(*rows):
    header = ["AssignmentStatus", *(f"Answer.sentence{number}" for number in range(1, 11))]
    return "".join(",".join(row) + "\n" for row in [header, *rows])


REPOSITORIES = {
    "jkkummerfeld/irc-disentanglement": {
        f"data/{split}/day.{kind}.txt": text
        for split in sources.SPLITS
        for kind, text in {"raw": LOG, "annotation": "0 1 -\n", "tok": "unused"}.items()
    },
    "prasadtalasila/IRCLogParser": {
        f"{UBUNTU_LOGS}/2013/01/{day}/{channel}.txt": text
        for day in (21, 22, 25, 26, 29, 30)
        for channel, text in {"#bzr": LOG, "#ubuntu-de": LOG, "#maas": ""}.items()
    },
    "LiveChat2021/LiveChat": {
        path: text
        for room, labelled in sources.LABELLED_STRETCHES.items()
        for path, text in [
            (sources.ROOM_LOG.format(room), "".join(ROOM + UNTIDY)),
            (labelled, LABELLED),
        ]
    },
    "google-research-datasets/Synthetic-Persona-Chat": {
        f"data/{name}": SMALL_TALK for name in sources.PERSONA_FILES
    },
    "jfainberg/self_dialogue_corpus": {
        "corpus/films/a.csv": batch(*[["Approved", *TURNS]] * 201),
        "corpus/music/a.csv": batch(["Rejected", *TURNS], ["Approved", *TURNS[:9], "{}"]),
        "corpus/music/b.csv": batch(["Submitted", *reversed(TURNS)]),
    },
    "clinc/oos-eval": {
        "data/data_full.json": json.dumps({"val": [["wake me", "a"]], "train": [["sing", "b"]]})
    },
}


def git(folder, *arguments):
    author = "-c", "user.name=Ann", "-c", "user.email=ann@example.org"
    return subprocess.check_output(["git", "-C", folder, *author, *arguments], text=True).strip()


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """Each repository has moved on since the commit that is pinned."""
    root = tmp_path_factory.mktemp("a mirror")
    pinned = []
    for source in sources.SOURCES:
        folder = root / source.repository
        for name, text in REPOSITORIES[source.repository].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode())
        git(folder, "init")
        git(folder, "config", "uploadpack.allowFilter", "true")
        git(folder, "add", ".")
        git(folder, "commit", "-m", "Add the data")
        pinned.append(replace(source, commit=git(folder, "rev-parse", "HEAD")))
        git(folder, "rm", "-r", ".")
        git(folder, "commit", "-m", "Remove the data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "SOURCES", pinned)
        yield root


def fetch(folder, mirror):
    arguments = ["fetch-data", str(folder), "--mirror", str(mirror)]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0


@pytest.fixture(scope="module")
def corpus(mirror, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "new"
    fetch(folder, mirror.as_uri())
    return Corpus(folder, tmp_path_factory.mktemp("work"))


def test_training_reads_what_was_fetched(corpus):
    for split in sources.SPLITS:
        [log] = corpus.replies(split)
        assert log.addressees == {2: {"ann"}}
    assert not list(corpus.folder.rglob("*.tok.txt"))
    assert corpus.small_talk("dev") == corpus.small_talk("test") == [["hi", "hey", "tea?", "yes"]]
    assert corpus.self_dialogues() == [TURNS] * 200 + [TURNS[::-1]]
    assert corpus.requests() == ["wake me", "sing"]


@pytest.mark.parametrize(
    ("split", "days"), [("train", [21, 30]), ("dev", [22, 25]), ("test", [26, 29])]
)
def test_english_channels_are_split_by_day(corpus, split, days):
    found = [path.parts[-2:] for path in corpus.channel_days(split)]
    assert found == [(str(day), "#bzr.txt") for day in days]


def test_gitter_rooms_lose_their_labelled_stretches(corpus):
    kept = [("ann", f"line {number}") for number in (0, 1, 58, 59)]
    rooms = [[(message.speaker, message.text) for message in room] for room in corpus.gitter()]
    assert rooms == [[*kept, ("bob_b_1", "a naïve question")]] * 3


def test_a_failed_source_is_named_and_then_fetched_alone(mirror, tmp_path, monkeypatch):
    first, *others = sources.SOURCES
    with monkeypatch.context() as patch:
        patch.setattr(sources, "SOURCES", [replace(first, commit="1" * 40), *others])
        with pytest.raises(RarmError, match=r"irc-disentanglement at 1111(?s:.*)again"):
            fetch(tmp_path, mirror)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")}
    assert len(before) == 8
    with pytest.raises(RarmError, match="run `rarm-bot fetch-data"):
        Corpus(tmp_path, tmp_path).replies("train")

    monkeypatch.chdir(mirror.parent)
    fetch(tmp_path, mirror.name)
    assert Corpus(tmp_path, tmp_path).replies("train")
    assert {path: path.stat().st_mtime_ns for path in before} == before
    fetch(tmp_path, tmp_path / "no mirror is needed now")


def test_git_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RarmError, match="needs git"):
        fetch(tmp_path, tmp_path)
