"""`rarm-bot init`, with flags and at a terminal."""

import os
import pty
import subprocess
import tomllib

import pytest

from rarm.bot.config import read_config
from rarm.bot.config.draft import Draft
from rarm.bot.schema.settings import ChannelConfig
from support.in_process import run_command
from support.manual import write_manual
from support.running import COMMAND, rarm_bot

IRC = ["--network", "irc.example.org", "--channel", "#help"]
MATRIX = ["--network", "https://matrix.example.org/", "--channel", "#help:example.org"]


def init(*arguments, cwd):
    return run_command("init", *arguments, cwd=cwd)


def typed(*answers, cwd, run=run_command):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode())
    with os.fdopen(keyboard), os.fdopen(terminal) as stdin:
        return run("init", cwd=cwd, stdin=stdin)


def test_flags_give_a_config_that_answers(tmp_path):
    docs = write_manual(tmp_path / 'my "döcs"')
    flags = *IRC, "--channel", '#a"b\\,#help', "--nick", "lumen", "--docs", docs.name
    done = rarm_bot("init", "my bot", *flags, cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert done.stdout.splitlines()[-2:] == [
        f"    {' '.join(COMMAND)} check --config 'my bot/bot.toml'",
        f"    {' '.join(COMMAND)} --config 'my bot/bot.toml'",
    ]
    config = read_config(path := tmp_path / "my bot/bot.toml")
    assert (config.irc[0].nick, config.irc[0].channels) == ("lumen", ["#help", '#a"b\\'])
    assert ChannelConfig().over(config.bot).mode == "named"
    asked = "where can I paste my logs?\nhow do I install it on windows?"
    answers = run_command("ask", "--config", path, input=asked).stdout
    assert "paste site" not in answers  # the FAQ's examples are only comments
    assert "setup.exe" in answers


@pytest.mark.parametrize(
    ("network", "address", "tls", "mode"),
    [
        ("irc.example.org", ("irc.example.org", 6697), True, "named"),
        ("irc.example.org:7000", ("irc.example.org", 7000), True, "named"),
        ("irc.example.org:6667", ("irc.example.org", 6667), False, "named"),
        ("irc://irc.example.org/", ("irc.example.org", 6667), False, "named"),
        ("irc://irc.example.org:6697", ("irc.example.org", 6697), True, "named"),
        ("ircs://[::1]:6667", ("::1", 6667), True, "named"),
        ("Local", ("127.0.0.1", 6667), False, "inferred"),
        ("local", ("127.0.0.1", 6667), False, "inferred"),
    ],
)
def test_ways_to_name_an_irc_server(tmp_path, network, address, tls, mode):
    (draft := Draft(tmp_path)).set_network(network)
    (tmp_path / "faq.toml").touch()
    (tmp_path / "bot.toml").write_text(draft.as_toml())
    config = read_config(tmp_path / "bot.toml")
    assert (config.irc[0].address, config.irc[0].tls, config.bot.mode) == (address, tls, mode)


def test_a_terminal_is_asked_until_the_answers_will_do(tmp_path):
    answers = "a b", "irc.example.org", "", "help", "#help #dev", "nowhere", ""
    done = typed(*answers, cwd=tmp_path, run=rarm_bot)
    assert "'help' is not valid" in done.stdout
    assert "nowhere is no folder" in done.stdout
    config = read_config(tmp_path / "bot.toml")
    assert (config.irc[0].nick, config.irc[0].channels) == ("rarm", ["#help", "#dev"])
    assert config.responder.docs is None


def test_the_docs_may_be_a_site(tmp_path):
    asked = typed("irc.example.org", "", "#help", "http://127.0.0.1:1/manual/", cwd=tmp_path)
    assert "The address of your docs site" in asked.stdout
    assert read_config(tmp_path / "bot.toml").responder.docs == "http://127.0.0.1:1/manual/"


@pytest.mark.parametrize("answer", ["my docs", "'my docs' ", '"my docs"', r"my\ docs"])
def test_a_folder_may_be_typed_as_for_a_shell(tmp_path, answer):
    docs = write_manual(tmp_path / "my docs")
    typed("irc.example.org", "", "'#help'", answer, cwd=tmp_path)
    assert read_config(tmp_path / "bot.toml").responder.docs.samefile(docs)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    init("~/mybot", *IRC, cwd=tmp_path)
    assert (tmp_path / "home/mybot/bot.toml").is_file()


@pytest.mark.parametrize("name", ["new.toml", "notes"])
def test_a_file_is_no_folder(tmp_path, name):
    (notes := tmp_path / "notes").touch()
    assert f"{name} names a file" in init(name, *IRC, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == [notes]


def test_matrix_at_a_terminal(tmp_path):
    done = typed(MATRIX[1], "mybot", "@mybot:example.org", MATRIX[3], "", cwd=tmp_path)
    [table] = read_config(tmp_path / "bot.toml").matrix
    assert (table.homeserver, table.user_id) == ("https://matrix.example.org", "@mybot:example.org")
    assert f"export {table.password_env}=" in done.stdout


def test_giving_up_at_a_terminal_writes_nothing(tmp_path):
    assert typed("irc.example.org", "\x04", cwd=tmp_path).returncode
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "init needs --network"),
        (IRC[:2], "init needs --channel"),
        (MATRIX, "init needs --nick"),
        ([*MATRIX, "--nick", "mybot"], "--nick: 'mybot' is not valid: write it like \"@rarm:"),
        ([*IRC, "--nick", "9lives"], "--nick: '9lives' is not valid"),
        ([*IRC, "--nick", "my.bot"], "with a letter first"),
        ([*IRC, "--channel", "help"], "--channel: 'help' is not valid"),
        ([*IRC, "--channel", "#caf\udce9"], "cannot be shown"),
        ([*IRC, "--docs", "ftp://example.org"], "--docs: it is not a site's address"),
        ([*IRC, "--docs", "nowhere"], "--docs: nowhere is no folder"),
        ([*IRC, "--docs", "~nowhere"], "--docs: ~nowhere is no folder"),
        (["--network", "irc.example.org:99999"], "is no network"),
        (["--network", "irc.example.org:0"], "the port should be"),
        (["--network", "xmpp://example.org"], "is no network"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, flags, message):
    done = init("new", *flags, cwd=tmp_path)
    assert [message in line for line in done.stderr.splitlines()] == [True], done.stderr
    assert done.returncode == 1
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (faq := tmp_path / "faq.toml").write_text("mine")
    assert "Kept faq.toml" in init(*IRC, cwd=tmp_path).stdout
    again = init("--network", "local", "--channel", "#other", cwd=tmp_path)
    assert "bot.toml exists already" in again.stderr
    assert tomllib.loads((tmp_path / "bot.toml").read_text())["irc"][0]["channels"] == ["#help"]
    assert faq.read_text() == "mine"


@pytest.mark.parametrize("flag", ["--network", "--nick"])
def test_a_user_id_is_enough_for_matrix(tmp_path, flag):
    assert init(tmp_path, flag, "@mybot:example.org", *MATRIX[2:], cwd=tmp_path).returncode == 0
    [table] = read_config(tmp_path / "bot.toml").matrix
    assert (table.url, table.user_id) == ("https://example.org", "@mybot:example.org")
