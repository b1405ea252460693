"""Solanum's +z, which none of the test servers has."""

from support.running import irc_table, running, until, write_config
from support.scripted_irc import WELCOME, ScriptedIrc

SOLANUM = {
    "USER": [
        WELCOME[0],
        ":irc.test 005 rarm CHANMODES=eIbq,k,flj,imnpstzR EXTBAN=$,a :are on",
        WELCOME[1],
    ],
    "JOIN": [":rarm!r@h JOIN #help", ":irc.test 353 rarm = #help :@rarm @op ann bo[ cy +di"],
    "MODE #help b": [":irc.test 368 rarm #help :End"],
    "MODE #help q": [":irc.test 728 rarm #help q BO{!*@* op 1", ":irc.test 729 rarm #help q :End"],
    "MODE #help": [":irc.test 324 rarm #help +ntz"],
}


async def test_a_silenced_users_lines_are_not_heard(tmp_path):
    async def heard_after(modes):
        server.send(f":op!u@h MODE #help {modes}")
        bot.decided.clear()
        for nick in "ann", "bo[", "cy", "di", "op":
            server.send(f":{nick}!u@{nick}.example PRIVMSG #help :hello from {nick}")
        await bot.decision("hello from op")
        return [line.speaker for line in bot.decided if line.speaker != "rarm"]

    async with ScriptedIrc(SOLANUM) as server:
        config = write_config(tmp_path, irc_table(server.port, "#help"))
        async with running(config) as bot:
            await until(lambda: "MODE #help q" in server.received)
            assert await heard_after("+t") == ["ann", "cy", "di"]
            assert await heard_after("-q+b bo[!*@* *!*@cy.*") == ["ann", "bo[", "di"]
            assert await heard_after("+m") == ["di"]
            assert await heard_after("-m+q *!*@192.0.2.0/24") == ["di"]  # a cloak may hide it
            assert await heard_after("-o rarm") == ["ann", "bo[", "cy", "di"]


async def test_whoever_is_not_logged_in_is_silenced_by_r(tmp_path):
    script = SOLANUM | {
        "CAP LS": [":irc.test CAP * LS :account-tag"],
        "CAP REQ": [":irc.test CAP * ACK :account-tag"],
        "MODE #help": [":irc.test 324 rarm #help +ntzR"],
    }
    assert await first_heard(tmp_path, script, ":ann!u@h", "@account=cy :cy!u@h") == "cy"


async def test_oftc_lists_its_quiets_by_other_numerics(tmp_path):
    quiets = [":irc.test 344 rarm #help ann!*@* op 1", ":irc.test 345 rarm #help :End"]
    script = SOLANUM | {"MODE #help q": quiets}
    assert await first_heard(tmp_path, script, ":ann!u@h", ":cy!u@h") == "cy"


async def first_heard(folder, script, *senders):
    async with ScriptedIrc(script) as server:
        config = write_config(folder, irc_table(server.port, "#help"))
        async with running(config) as bot:
            await until(lambda: "MODE #help q" in server.received)
            server.send(":op!u@h PRIVMSG @#help :hello")  # as with opmod_send_statusmsg
            server.send(*(f"{sender} PRIVMSG #help :hello" for sender in senders))
            return (await bot.decision("hello")).speaker
