"""What members choose can neither start a command nor highlight a crowd."""

from dataclasses import replace

import pytest

from rarm.bot.networks.audience import Audience
from rarm.bot.networks.events import Reply
from rarm.bot.networks.irc.outbox import lines_of
from rarm.bot.networks.matrix.content import write_content
from rarm.bot.values import Place

NICKS = "ann", "ann_away", "bob", "pip", "otherbot"
AUDIENCE = Audience(members={f"@{nick}": nick for nick in NICKS}, bots={"@otherbot"})


def reply(*items, speaker="ann", person="@ann", private=False):
    place = Place("#help", private=private)
    return Reply(
        place=place, event_id="1", thread=None, person=person, speaker=speaker, items=items
    )


def everywhere(reply):
    return lines_of(reply, AUDIENCE) + write_content(reply, AUDIENCE)["body"].splitlines()


@pytest.mark.parametrize("start", [*"!.@`~$%&+-/\\?,;:^=>|", "\u200b!", " !", "\u202e!"])
@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("listing", [False, True])
def test_no_line_starts_a_command(start, private, listing):
    order = f"{start}kick"
    items = " ".join([order] * 200), order, f"x\n{order}"
    relayed = reply(*items, speaker=order, person="far@relay", private=private)
    lines = everywhere(replace(relayed, listing=listing))
    assert len(lines) > (5 if listing else 1)
    assert all(line.startswith(("→ ", "x", "(The rest")) for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        "Run pip install rarm, ann.",
        "Ask bob, or see https://example.org/pip/otherbot",
        "- first",
        "[AI] Perhaps.",
    ],
)
def test_an_ordinary_answer_is_untouched(text):
    assert everywhere(reply(text)) == [f"ann: {text}", text]


@pytest.mark.parametrize(
    "text", ["bob pip", "b\x02ob, BOB,pip", "otherbot: quit", "https://x/bob/pip/otherbot"]
)
def test_no_crowd_and_no_bot_is_called(text):
    for line in everywhere(reply(text)):
        assert not any(nick in line.lower() for nick in ("bob", "pip", "otherbot"))


def test_only_a_member_is_called_by_a_members_nick():
    relayed = reply("Hi.", speaker="otherbot", person="otherbot@relay")
    assert everywhere(relayed) == ["o\u200btherbot: Hi."] * 2
    assert everywhere(reply("Hi.", speaker="ann_away", person="@ann_away"))[0] == "ann_away: Hi."
