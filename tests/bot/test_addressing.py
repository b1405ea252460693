import pytest

from rarm.bot.addressing import find_address


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("rarm: are you there?", "are you there?"),
        ("Hey Rarm, are you there?", "are you there?"),
        ("rarm are you there", "are you there"),
        ("hi rarm how do I log in", "how do I log in"),
        ("hello rarm!", "hello"),
    ],
)
def test_addresses(text, rest):
    assert find_address(text, {"rarm"}).rest == rest


@pytest.mark.parametrize(
    "text",
    ["rarm is a bot", "rarm can do that", "ok rarm is broken", "hi rarm.example.org", "hi all"],
)
def test_talk_about_someone(text):
    assert find_address(text, {"rarm"}) is None
