"""Mistakes in a `train` command are refused at once."""

import re
import subprocess
import sys

import pytest

from support.running import COMMAND


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--preset paper --output new --run w2w-5 --run w2w5", "no run called w2w5"),
        ("--preset paper --output old", "is a file"),
        ("--weights old --output new", "old"),
    ],
)
def test_a_slip_is_refused_before_torch_is_imported(tmp_path, flags, message):
    (tmp_path / "old").touch()
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "--data", "data"]
    done = subprocess.run([*command, *flags.split()], capture_output=True, text=True, cwd=tmp_path)
    assert re.search(f"^rarm-bot: .*{message}", done.stderr, re.MULTILINE)
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
