"""Labels that are stored without their text, and the scenes that are kept from training."""

import lzma
import tarfile

import pytest

from rarm.chat.logs import read_log
from rarm.chat.logs.scenes import read_scenes
from rarm.model.evaluation.scenes import DEV_SCENES
from rarm.model.training.corpus import SCENES, Corpus
from rarm.model.training.labelled_windows import LABELS, checksum, read_windows

FILLER = [f"<cy> remark {number}" for number in range(100)]
TALK = ["<Ann> is the printer down?", "<bob> yes", "<cy> lunch!", "<Ann> since when?", "<bob> yes"]
ADDRESSEES = {101: "-", 102: "ann", 104: "bob", 105: "dee"}


def log(rows):
    return "".join(f"2016-05-02T16:09:59  {row}\n" for row in rows)


def labelled_scenes(folder, rows):
    """Labels FILLER and TALK as a channel and a Gitter room, then reads the room as `rows`."""
    original = folder / "original.txt"
    original.write_text(log(FILLER + TALK))
    checksums = {message.line: checksum(message) for message in read_log(original)}
    window = "".join(f"{line} {checksums[line]} {to}\n" for line, to in ADDRESSEES.items())
    for name in "labels", "gitter":
        (folder / name).mkdir()
    (folder / "labels/all.txt").write_text(f"# 01/#a.txt\n{window}# gitter/a.log\n{window}")
    with tarfile.open(folder / "ubuntu-2013.tar.xz", "w:xz") as archive:
        archive.add(original, "ubuntu-2013/train/01/#a.txt")
    (folder / "gitter/a.log.xz").write_bytes(lzma.compress(log(rows).encode()))
    return Corpus(folder, folder).labelled_scenes(folder / "labels")


def test_a_window_becomes_a_scene_with_context(tmp_path, caplog):
    channel, room = labelled_scenes(tmp_path, FILLER + TALK)
    assert channel == room
    assert [message.line for message in room.messages] == list(range(11, 106))
    assert room.addressees == {101: None, 102: "ann", 104: "bob", 105: "dee"}
    assert {message.bot for message in room.messages} == {None}
    assert not caplog.text


@pytest.mark.parametrize("shift", [-97, -3, 3])
def test_labels_follow_their_lines(tmp_path, shift):
    spaced = [row.replace("the ", "the   ") for row in TALK]
    _, room = labelled_scenes(tmp_path, (FILLER * 2)[: 100 + shift] + spaced + FILLER)
    moved = {line - shift: to for line, to in room.addressees.items()}
    assert moved == {101: None, 102: "ann", 104: "bob", 105: "dee"}


def test_a_changed_line_loses_its_label_and_no_twin_gets_it(tmp_path, caplog):
    _, room = labelled_scenes(tmp_path, FILLER + TALK[:4] + ["<bob> no"])
    assert room.addressees == {101: None, 102: "ann", 104: "bob"}
    assert "only 7 of the 8 labelled lines" in caplog.text


def test_the_shipped_labels_are_whole():
    windows = [window for path in LABELS.glob("*.txt") for window in read_windows(path)]
    lines = {(window.log, label.line) for window in windows for label in window.labels}
    assert len(lines) == 12_439


def test_no_dev_scene_is_among_the_training_scenes():
    def texts(path):
        return {tuple(message.text for message in scene.messages) for scene in read_scenes(path)}

    dev = texts(DEV_SCENES)
    assert len(dev) == 70
    assert all(dev.isdisjoint(texts(path)) for path in SCENES.rglob("*.txt"))
