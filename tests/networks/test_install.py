"""The plain install of docs/install.md, made with pip and used outside the checkout."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import tomllib
import venv
import zipfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from support.chat import write_labelled
from support.matrix import PASSWORD

pytestmark = pytest.mark.server
ROOT = Path(__file__).parents[2]
QUESTION, ANSWER = "rarm: how do I talk to you?", "Name me once"


def run(*command, check=True, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def pip(environment, *arguments):
    return run(sys.executable, "-m", "pip", "--python", environment / "bin/python", *arguments)


def install(environment, *arguments):
    pip(environment, "install", "--no-compile", "-c", ROOT / "constraints.txt", *arguments)


@pytest.fixture(scope="module", autouse=True)
def outside_the_checkout(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))
        yield


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed or not."""
    copy = tmp_path_factory.mktemp("repository")
    for folder in "bot", "chat", "migrations", "model":
        shutil.copytree(ROOT / folder, copy / folder)
    for name in "pyproject.toml", "README.md", ".gitignore":
        shutil.copy(ROOT / name, copy)
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.org"
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]:
        run(*git, *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def environment(tmp_path_factory, repository):
    """Installed from a wheel."""
    folder = tmp_path_factory.mktemp("light")
    venv.create(folder, symlinks=True)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, repository)
    install(folder, *folder.glob("*.whl"))
    return folder


@pytest.fixture
def program(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return environment / "bin/rarm-bot"


@asynccontextmanager
async def first_run(program, *flags):
    run(program, "init", *flags)
    run(program, "check", "--config", "bot.toml")
    bot = await asyncio.create_subprocess_exec(program, "--config", "bot.toml")
    try:
        yield
    finally:
        bot.send_signal(signal.SIGTERM)
        assert await bot.wait() == 0


def test_it_is_small_and_complete(environment):
    assert int(run("du", "-sm", environment).stdout.split()[0]) < 450
    assert "No broken requirements" in pip(environment, "check").stdout


def test_the_wheel_has_every_file(environment, repository):
    tracked = run("git", "ls-files", "bot", "chat", "migrations", "model", cwd=repository).stdout
    [wheel] = environment.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if name.startswith("rarm/")}
    assert packed == {f"rarm/{name}" for name in tracked.splitlines()}


def test_no_requirement_admits_an_untested_major_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = project["dependencies"] + project["optional-dependencies"]["torch"]
    assert [line for line in required if "<" not in line] == []


async def test_from_a_wheel_in_an_encrypted_room(program, synapse, register, monkeypatch):
    account, alice = await register(synapse, "rarm"), await register(synapse, "alice")
    room = await alice.create_room(encrypted=True)
    monkeypatch.setenv("RARM_MATRIX_PASSWORD", PASSWORD)
    flags = "--network", synapse.url, "--nick", account.user_id, "--channel", room
    async with first_run(program, *flags):
        await alice.see_join(account)
        await alice.say(QUESTION)
        reply = await alice.next_reply()
    assert reply.decrypted
    assert ANSWER in reply.body


async def test_from_a_git_url_on_irc(program, environment, repository, ngircd, alice, channel):
    install(environment, "--no-deps", "--force-reinstall", f"git+{repository.as_uri()}")
    flags = "--network", f"irc://127.0.0.1:{ngircd.port}", "--channel", channel
    async with first_run(program, *flags):
        await alice.expect(":rarm!", "JOIN")
        await alice.say(QUESTION)
        assert ANSWER in await alice.answer()
    assert ANSWER in run(program, "export", "--config", "bot.toml", "--format", "html").stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --logs logs --output new", "train needs torch"),
        ("bench logs/0.raw.txt", "bench needs torch"),
        ("evaluate logs --plots new.png", "--plots needs matplotlib"),
        ("evaluate logs --preset paper --weights logs", "--preset paper needs torch"),
        ("evaluate logs --no-scan", "scans needs torch"),
        ("annotate logs/0.raw.txt --eager", "eager path needs torch"),
        ("annotate logs/0.raw.txt --device cuda", '"cuda" needs torch'),
        ("annotate logs/0.raw.txt --encoder logs", "the encoder logs needs torch"),
    ],
)
def test_what_needs_more_says_what_to_install(program, tmp_path, command, message):
    logs = write_labelled(tmp_path / "logs", 60)
    (logs / "config.json").write_text(json.dumps({"model_type": "mpnet"}))
    done = run(program, *command.split(), check=False)
    [line] = done.stderr.splitlines()
    assert message in line
    assert "pip install '.[torch]'" in line
    assert done.returncode == 1
    assert list(tmp_path.iterdir()) == [logs]


def test_a_card_without_torch_means_the_cpu_and_one_hint(program, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    logs = write_labelled(tmp_path / "logs", 60)
    done = run(program, "evaluate", logs)
    assert '"system": "live"' in done.stdout
    assert done.stderr.count("pip install '.[torch]'") == 1
    assert "GPU" not in run(program, "evaluate", logs, "--device", "cpu").stderr
