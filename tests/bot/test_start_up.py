"""Commands start quickly, because they import only what they use."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.running import COMMAND, rarm_bot

ROOT = Path(__file__).parents[2]
# Not pydantic, with which Typer reads the arguments.
THE_BOTS = {"aiohttp", "alembic", "fastapi", "irc", "jinja2", "nio", "sqlalchemy"}


def packages_imported(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", ["--help", "--version", "annotate --help"])
def test_help_and_version_load_nothing_slow(arguments):
    imported = packages_imported(*arguments.split())
    assert "typer" in imported
    assert imported & {*THE_BOTS, "asyncio", "filelock", "ijson", "numpy", "rich"} == set()


def test_annotate_loads_none_of_the_bots_libraries():
    imported = packages_imported("annotate", "--device", "cpu", ROOT / "tests/samples/irssi.log")
    assert "onnxruntime" in imported
    assert imported & {*THE_BOTS, "matplotlib", "torch", "transformers"} == set()


def test_version():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert rarm_bot("--version").stdout == f"rarm-bot {declared}\n"
