"""Solanum's +z, which none of the test servers has."""

from support.running import irc_table, running, until, write_config
from support.scripted_irc import WELCOME, ScriptedIrc

SOLANUM = {
    "USER": [WELCOME[0], ":irc.test 005 rarm CHANMODES=eIbq,k,flj,imnpstz :are on", WELCOME[1]],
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
