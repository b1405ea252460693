"""`rarm-bot ask`, run as an operator would."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from rarm.bot.config import read_config
from rarm.bot.operations.trial import Trial
from rarm.model import RarmError
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER, WEIGHTS, encoder_file
from support.in_process import run_command
from support.manual import write_manual
from support.running import COMMAND, irc_table, table, write_config


@pytest.fixture
def config(tmp_path):
    write_manual(tmp_path / "docs")
    (path := tmp_path / "bot.toml").write_text(
        f'[responder]\ndocs = "docs"\n{irc_table(1, "#help")}'
    )
    return path


def test_each_line_gets_one_row_with_no_database_and_no_heavy_library(config):
    lines = b"rarm: which cameras are supported?\r\n\nthanks\ncaf\xe9 \x0c\x1c?\nwhat can you do?"
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "ask", "--config", config]
    done = subprocess.run([*command, "--format", "jsonl"], input=lines, capture_output=True)
    first, *nothing, last = map(json.loads, done.stdout.splitlines())
    assert (first["answer"][:15], first["sure"]) == ("Lumen opens raw", True)
    assert first["source"] == "guide/raw files.rst: Supported cameras"
    assert [(row["answer"], row["sure"], row["source"]) for row in nothing] == [
        (None, False, None)
    ] * 3
    assert "!whom" in last["answer"]
    assert not list(config.parent.glob("*.db*"))
    assert not re.search(rb"\| +(torch|scipy|sklearn)\n", done.stderr)


def test_a_person_sees_the_source_and_the_runners_up(config):
    done = run_command("ask", "--config", config, "--channel", "#help", "install on windows")
    answer, source, runner_up, *_ = done.stdout.splitlines()
    assert ("setup.exe" in answer, "install.md: On Windows" in source) == (True, True)
    assert re.match(r" +\d+%  install.md: On Linux", runner_up)


def test_an_unknown_channel_is_refused(config):
    done = run_command("ask", "--config", config, "--channel", "#hepl", "hello")
    assert "--channel #hepl is not in the config (it has #help on test)" in done.stderr


def test_a_damaged_encoder_folder_is_refused_with_its_file_and_the_cure(tmp_path):
    folder = tmp_path / "encoder"
    shutil.copytree(encoder_file(DEFAULT_ENCODER, WEIGHTS).parent, folder)
    with (folder / WEIGHTS).open("r+b") as file:
        file.seek(-20_000_000, 2)
        file.write(bytes(10_000_000))
    config = read_config(write_config(tmp_path, table("[model]", encoder=str(folder))))
    with pytest.raises(RarmError, match=f"likely {folder / WEIGHTS} is damaged.*hf download"):
        Trial(config, None, None)
