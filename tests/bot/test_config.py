from pathlib import Path

import pytest

from rarm.bot.config import read_config
from rarm.model import RarmError

ROOT = Path(__file__).parents[2]
IRC = '[[irc]]\nname = "local"\nhost = "127.0.0.1"\n'


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "bot.toml").write_text(text, encoding=encoding)
    return read_config(path)


def test_the_shipped_config_stays_on_this_machine():
    config = read_config(ROOT / "bot.toml")
    assert [(irc.host, irc.start_server) for irc in config.irc] == [("127.0.0.1", True)]
    assert not config.matrix


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_defaults_and_paths_relative_to_the_file(tmp_path, encoding):
    (tmp_path / "faq.toml").touch()
    config = read(tmp_path, f'[responder]\nfaq = "faq.toml"\n{IRC}', encoding)
    assert config.store.url == f"sqlite:///{tmp_path}/rarm.db"
    assert config.responder.faq == tmp_path / "faq.toml"
    assert config.store.retention_days == 30
    assert (config.irc[0].tls, config.irc[0].address) == (True, ("127.0.0.1", 6697))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IRC + 'chanels = ["#a"]', "irc[1].chanels: unknown key: did you mean channels?"),
        (IRC + 'channels = "#a"', 'irc[1].channels: should be a list, like channels = ["..."]'),
        (IRC + 'channels = ["a"]', "irc[1].channels[1]: 'a' is not valid: write it like \"#help\""),
        (IRC + "port = 70000", "irc[1].port: should be less than or equal to 65535"),
        (IRC + 'password = "hunter2"', "irc[1].password: secrets stay out of this file"),
        (IRC + 'sasl = "plain"', "together with sasl_password_env"),
        (IRC + '[irc.channel."#a"]\nmode = "named"', 'channel."#a" is not joined'),
        (IRC + '[irc.channel."#a"]\nmod = 1', "did you mean mode?"),
        (IRC + IRC, 'two networks are called "local"'),
        (IRC.replace("[[irc]]", "[irc]"), "irc: write [[irc]], with double brackets"),
        ('[[irc]]\nname = "a"', "irc[1].host: missing: add this key"),
        ('[model]\ndevice = "gpu"', "model.device: should be 'auto', 'cpu' or 'cuda'"),
        ('[responder]\nfaq = "none.toml"', "none.toml does not exist"),
        ('[store]\nurl = "rarm.db"', "store.url: not a database URL"),
        ("[bot]\nprefix = !", "line 2"),
    ],
)
def test_a_mistake_gets_one_line_with_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(RarmError) as raised:
        read(tmp_path, text + "\n")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_secrets_come_from_the_environment_or_a_file(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("from a file\n")
    keys = 'password_file = "secret"\nsasl = "plain"\nsasl_password_env = "RARM_TEST"'
    [irc] = read(tmp_path, IRC + keys).irc
    assert irc.secret("password") == "from a file"
    with pytest.raises(RarmError, match="sasl_password_env: the variable RARM_TEST is empty"):
        irc.secret("sasl_password")
    monkeypatch.setenv("RARM_TEST", "from a variable")
    assert irc.secret("sasl_password") == "from a variable"
