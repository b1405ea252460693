"""What the bot takes for a line to it on IRC: replies, relays, forwards, bouncers and replays."""

import re

import pytest

from support.running import irc_table, running, stored, until, write_config
from support.scripted_irc import WELCOME, ScriptedIrc
from support.servers import InspIrcd

pytestmark = pytest.mark.server
QUESTION = "how do I reset my password?"
TAGS = "CAP REQ :message-tags echo-message", "CAP END"


class WithoutTags(InspIrcd):
    def prepare(self):
        super().prepare()
        self.config.write_text(re.sub(r'<module name="ircv3_\w+">', "", self.config.read_text()))


def msgid(line):
    return re.search(r"msgid=([^; ]+)", line)[1]


async def test_replies_address_an_author_and_answers_are_replies(
    tmp_path, inspircd, channel, enter
):
    alice, bob = [await enter(inspircd.port, nick, *TAGS) for nick in ("alice", "bob")]
    config = write_config(tmp_path, irc_table(inspircd.port, channel))
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN")
        asked = await bot.hears(alice, f"rarm: {QUESTION}")
        question = msgid(await alice.expect(":alice!", QUESTION))
        answer = await alice.expect(":rarm!", "reset link")
        assert f"+reply={question}" in answer
        assert f"+draft/reply={question}" in answer
        own = await bot.decision(answer.partition(f"{channel} :")[2])
        assert own.quoted == asked.id

        bob.send(f"@+reply={question} PRIVMSG {channel} :how do I delete my account?")
        aside = await bot.decision("how do I delete my account?")
        assert (aside.reason, aside.addressee, aside.quoted) == ("for_other", "alice", asked.id)
        bob.send(f"@+draft/reply={msgid(answer)} PRIVMSG {channel} :how do I change my username?")
        reply = await bot.decision("how do I change my username?")
        assert (reply.reason, reply.basis, reply.quoted) == ("named", "explicit", own.id)
        await bob.expect(":rarm!", "bob: how do I change my username?")
    assert [row["decision"] for row in stored(config)].count("own") == 2


@pytest.mark.parametrize(
    ("form", "keys"),
    [
        ("(una) {}", {}),
        ("[una] {}", {}),
        ("una: {}", {}),
        ("una says {}", {"relay_pattern": "(?P<name>.+?) says (?P<text>.+)"}),
    ],
)
async def test_a_relayed_speaker_asks_and_keeps_lines_out(
    tmp_path, ngircd, channel, enter, form, keys
):
    relay = await enter(ngircd.port, "relay")
    config = write_config(tmp_path, irc_table(ngircd.port, channel, relays=["relay"], **keys))
    async with running(config) as bot:
        await relay.expect(":rarm!", "JOIN")
        await relay.say(form.format(f"rarm: {QUESTION}"))
        await relay.expect(":rarm!", ":una: how do I reset my password?")
        await relay.say(form.format("[nolog] a secret"))
        await relay.say(form.format("!optout"))
        await relay.expect(":rarm!", ":una: ")
        await relay.say(form.format("another secret"))
        await relay.say(form.replace("una", "vic").format("still kept"))
        assert (await bot.decision("still kept")).speaker == "vic"
    assert "secret" not in str(stored(config))


async def test_a_channel_that_a_join_is_forwarded_to_is_ignored(tmp_path, inspircd, channel, enter):
    alice, overflow = await enter(inspircd.port, "alice"), f"#{channel}-overflow"
    alice.send(f"JOIN {overflow}")
    alice.send(f"MODE {channel} +lL 1 {overflow}")
    await alice.expect("MODE", "+lL")
    config = write_config(tmp_path, irc_table(inspircd.port, channel))
    async with running(config) as bot:
        await alice.expect(":rarm!", "JOIN", overflow)
        alice.send(f"PRIVMSG {overflow} :rarm: how do I delete my account?")
        network = bot.bot.networks[0]
        await until(lambda: any(words.startswith("470") for words in network.refusals))
        alice.send(f"MODE {channel} -l")
        await alice.expect(":rarm!", f"JOIN :{channel}")
        await bot.hears(alice, f"rarm: {QUESTION}")
        await alice.answer()
        assert network.refusals == []
    assert len(alice.heard_from()) == 1
    assert [row["decision"] for row in stored(config)] == ["named", "own"]


async def test_history_without_tags_or_a_batch_is_context(tmp_path, channel, enter):
    with WithoutTags() as server:
        alice = await enter(server.port, "alice")
        alice.send(f"MODE {channel} +H 20:1h")
        await alice.say("rarm: how do I delete my account?")
        async with running(write_config(tmp_path, irc_table(server.port, channel))) as bot:
            assert (await bot.decision("rarm: how do I delete my account?")).reason == "stale"
            assert (await bot.hears(alice, f"rarm: {QUESTION}")).reason == "named"


async def test_behind_a_bouncer_only_new_lines_from_people_are_answered(tmp_path):
    senders = (
        *("*status!znc@znc.in", "~status!status@znc.in", "BouncerServ!BouncerServ@BouncerServ"),
        *("NickServ!NickServ@services.", "alis!alis@services.libera.chat", "irc.test"),
    )
    attached = [
        *WELCOME,
        ":rarm!u@h JOIN #other",
        f":ann!u@h PRIVMSG #other :rarm: {QUESTION}",
        ":rarm!u@h JOIN #help",
        ":ann!u@h PRIVMSG rarm :[09:59:00] !help",
        ":***!znc@znc.in PRIVMSG #help :Buffer Playback...",
        ":ann!u@h PRIVMSG #help :[10:00:00] rarm: how do I delete my account?",
        ":ann!u@h PRIVMSG #help :[10:00:05] [nolog] a secret",
        ":***!znc@znc.in PRIVMSG #help :Playback Complete.",
        *(f":{sender} PRIVMSG rarm :{QUESTION}" for sender in senders),
        f":bob!u@h PRIVMSG #help :rarm: {QUESTION}",
    ]
    async with ScriptedIrc({"USER": attached}) as server:
        config = write_config(tmp_path, irc_table(server.port, "#help"))
        async with running(config) as bot:
            assert (await bot.decision("!help")).reason == "stale"
            assert (await bot.decision(f"rarm: {QUESTION}")).speaker == "bob"
            assert not any(record.text == QUESTION for record in bot.decided)
            await until(server.messages)
    assert server.messages() == [
        "PRIVMSG #help :bob: how do I reset my password? Use the reset link on the login page."
    ]
    assert sorted(row["decision"] for row in stored(config)) == ["named", "own", "stale"]
