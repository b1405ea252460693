"""What the bot makes of homeservers' addresses, and of bridges."""

import json

import pytest

from rarm.bot.networks.matrix.bridges import seems_bridged
from rarm.bot.networks.matrix.config import MatrixConfig
from rarm.bot.networks.matrix.discovery import delegated
from rarm.bot.networks.matrix.timeline import FILTER
from rarm.chat.errors import RarmError


def test_discovery_starts_at_the_user_ids_host():
    config = MatrixConfig(name="home", user_id="@rarm:example.org:8448", password_env="P")
    assert config.url == "https://example.org"


def test_a_password_is_never_delegated_to_plain_http():
    with pytest.raises(RarmError, match="not https"):
        delegated("https://example.org", {"m.homeserver": {"base_url": "http://example.org"}})


@pytest.mark.parametrize("well_known", [None, [], {"m.homeserver": {"base_url": 5}}])
def test_without_a_delegation_the_url_stays(well_known):
    assert delegated("https://example.org", well_known) == "https://example.org"


@pytest.mark.parametrize(
    ("person", "members", "bridged"),
    [
        ("@irc_libera_ann:x", [], True),
        ("@telegram_42:x", [], True),
        ("ann@@relay:x", [], True),
        ("@ann:x", ["@heisenbridge:x"], True),
        ("@ircfan:x", ["@telegram_42:x"], False),
    ],
)
def test_who_is_behind_an_unannounced_bridge(person, members, bridged):
    assert seems_bridged(person, members) == bridged


def test_no_filter_has_a_limit_of_zero():
    assert '"limit": 0' not in json.dumps(FILTER)
