"""The command line, run as a user would."""

import asyncio
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.chat import chat, write_log
from support.in_process import run_command
from support.people import IrcPerson
from support.running import COMMAND, rarm_bot
from support.servers import free_port

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/samples"
FIELDS = ["line", "time", "speaker", "text", "addressee", "basis", "confidence", "actionable"]


def test_the_demo_plays_without_a_terminal(tmp_path):
    done = rarm_bot("demo", cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    lines = [line.strip() for line in done.stdout.splitlines()]
    follow_up = next(n for n, line in enumerate(lines) if "mention you on each line" in line)
    assert "→ rarm (inferred" in lines[follow_up]
    assert lines[follow_up + 1].startswith("<rarm> ada: ")
    assert not any("/nick newname" in line for line in lines)  # tom asks mira, not the bot
    assert any(line.startswith("<rarm> dev: Do you mean 1) ") for line in lines)
    assert lines[-1].startswith("<rarm> dev: how do I reset my password? ")
    assert not list(tmp_path.iterdir())


def test_annotate(tmp_path):
    log = write_log(tmp_path / "chat.txt", chat(30)[0])
    log.write_text("=== ann has joined #test\n" + log.read_text())
    done = run_command("annotate", log, "--live", "--no-veto", "--format", "jsonl")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [row["line"] for row in rows] == list(range(2, 32))
    assert list(rows[0]) == [
        *FIELDS,
        "reply_to",
        "conversation",
        "doubtful",
        "addressees",
        "unanswered",
    ]
    assert {row["basis"] for row in rows} == {"explicit", "inferred", "room"}


def test_annotate_takes_standard_input_and_folders(tmp_path):
    piped = rarm_bot(
        "annotate", "--format", "text", input=(SAMPLES / "irssi.log").read_text("utf-8")
    )
    assert "<ann → bob> every morning, a lot actually" in piped.stdout
    assert "spammer was kicked by ann" in piped.stdout
    folder = shutil.copytree(SAMPLES, tmp_path / "logs", ignore=shutil.ignore_patterns("found"))
    run_command("annotate", folder, "--output", tmp_path / "all.csv")
    again = run_command("annotate", tmp_path / "all.csv", "--pseudonymise").stdout.splitlines()
    assert [json.loads(row)["addressee"] for row in again[1::8]] == ["person1"] * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["--config", "bad.toml"],
            "store.retension_days: unknown key: did you mean retention_days?",
        ),
        (["export", "--config", "bot.toml", "--since", "soon"], "--since soon is no time"),
        (["export", "--config", "bot.toml", "--output", "rarm.db"], "is the bot's own file"),
        (["forget", "ann", "--config", "bot.toml"], "no message of ann is stored"),
        (["annotate", "bad.toml"], "not a chat log"),
        (["export", "--config", "bot.toml", "--format", "html"], None),
        (["--help"], None),
    ],
)
def test_mistakes_get_one_line_and_these_load_no_model(tmp_path, arguments, message):
    (tmp_path / "bad.toml").write_text("[store]\nretension_days = 3")
    (tmp_path / "bot.toml").touch()
    (tmp_path / "rarm.db").touch()
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    said = [line for line in done.stderr.splitlines() if not line.startswith("import time")]
    assert [message in line for line in said] == [True] * done.returncode, said
    assert done.returncode == bool(message)
    assert not re.search(r"\b(torch|onnxruntime)\b", done.stderr)


@pytest.mark.slow
def test_bench_times_each_path(tmp_path):
    done = rarm_bot("bench", write_log(tmp_path / "chat.txt", chat(60)[0]), "--device", "cpu")
    figures = json.loads(done.stdout)
    assert figures["messages"] == {"live": 40, "annotate": 60}
    assert 0 < figures["live_ms"]["tuned"]["median"] < figures["bert_base_ms"]


async def test_the_shipped_config_from_first_run_to_export(tmp_path):
    port, config = free_port(), tmp_path / "bot.toml"
    shipped = (ROOT / "bot.toml").read_text().replace("6667", str(port))
    config.write_text(shipped + "send_seconds = 0.1\n")  # paced, but without the long waits
    bot = await asyncio.create_subprocess_exec(*COMMAND, "--config", config, stderr=subprocess.PIPE)
    try:
        log = await asyncio.wait_for(bot.stderr.readuntil(b"joined #help"), 120)
        assert f"/connect 127.0.0.1 {port}" in log.decode()
        alice = await IrcPerson("alice", "#help").connect(port)
        await alice.say("rarm: are you a bot?")
        assert "I'm rarm-bot" in await alice.answer()
        await alice.close()
    finally:
        bot.send_signal(signal.SIGTERM)
        assert await bot.wait() == 0

    output = tmp_path / "out.jsonl"
    run_command("export", "--config", config, "--channel", "#help", "--output", output)
    rows = map(json.loads, output.read_text().splitlines())
    summary = [(row["speaker"], row["addressee"], row["decision"]) for row in rows]
    assert summary == [("alice", "rarm", "named"), ("rarm", "alice", "own")]
