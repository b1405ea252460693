import pytest

from rarm.model import RarmError
from rarm.model.logs import read_log

LOG = "[23:59] <ann> café?\n=== bob has joined #test\n[00:01]  * bob nods\n"


def read(tmp_path, data, name="2020-05-01.txt"):
    (path := tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return [(m.line, f"{m.time:%F %T}", m.speaker, m.text) for m in read_log(path)]


@pytest.mark.parametrize(
    "data",
    [
        LOG,
        LOG.replace("\n", "\r\n"),
        LOG.replace("\n", "\r"),
        LOG.replace("<ann>", "<@ann>"),
        LOG.encode("latin-1"),
        LOG.encode("utf-8-sig"),
        LOG.encode("utf-16"),
    ],
)
def test_messages_actions_and_midnight(tmp_path, data):
    assert read(tmp_path, data) == [
        (1, "2020-05-01 23:59:00", "ann", "café?"),
        (3, "2020-05-02 00:01:00", "bob", "nods"),
    ]


def test_lines_with_a_channel_and_a_date(tmp_path):
    line = "rust 2018-05-29 [21:20:37] <ann>\t hello \n"
    assert read(tmp_path, line) == [(1, "2018-05-29 21:20:37", "ann", "hello")]


def test_a_twelve_hour_clock(tmp_path):
    times = [row[1] for row in read(tmp_path, "[12:59] <ann> a\n[01:00] <ann> b\n")]
    assert times == ["2020-05-01 12:59:00", "2020-05-01 13:00:00"]


def test_only_a_line_feed_ends_a_line(tmp_path):
    rows = read(tmp_path, "[10:00] <ann> a\x0cb\x1cc\u2028d\n[10:00] <ann> e\n")
    assert [(row[0], row[3]) for row in rows] == [(1, "a\x0cb\x1cc\u2028d"), (2, "e")]


def test_unreadable_lines_are_reported(tmp_path, caplog):
    assert len(read(tmp_path, LOG + "what is this\n")) == 2
    assert "skipped 1 unreadable lines, from line 4" in caplog.text


def test_other_files_are_refused(tmp_path):
    with pytest.raises(RarmError, match="not a chat log"):
        read(tmp_path, "name,age\nann,3\n")
    with pytest.raises(RarmError, match="cannot read"):
        read_log(tmp_path / "missing.txt")
