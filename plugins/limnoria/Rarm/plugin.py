import re
from collections import defaultdict, deque
from typing import Any
from zlib import crc32

from supybot import callbacks, conf, ircdb, ircmsgs, ircutils
from supybot.commands import optional, wrap
from supybot.irclib import Irc
from supybot.ircmsgs import IrcMsg

from .service import Service
from .text import GREETINGS, is_off_record, not_a_command, plain
from .visibility import is_closed, is_for_operators

GUESSED = "rarmGuessed"
USAGE = re.compile(r"\(\x02.{0,500}\x02\) -- ")
NICK = re.compile(r"[\w\[\]\\`^{}|-]+")
WHOM_MOST = 10
SNIPPET_CHARACTERS = 28


class Rarm(callbacks.Plugin):  # type: ignore[misc]
    """Counts a line as addressed to the bot when it is meant for the bot, named or not."""

    # Factoids may answer a guessed line. The plugins that complain about one come too late.
    callAfter = "Karma", "Factoids", "MoobotFactoids", "Infobot"
    callBefore = ("Dunno",)

    def __init__(self, irc: Irc) -> None:
        super().__init__(irc)
        self._service = Service()
        self._recent: dict[str, deque[dict[str, Any]]] = defaultdict(
            lambda: deque(maxlen=WHOM_MOST + 1)
        )

    def inFilter(self, irc: Irc, msg: IrcMsg) -> IrcMsg:
        if msg.command not in ("PRIVMSG", "NOTICE") or not msg.channel:
            return msg
        if is_for_operators(irc, msg):
            return msg
        action = ircmsgs.isAction(msg)
        sent = ircmsgs.unAction(msg) if action else msg.args[1]
        text = plain(sent)
        enabled = self.registryValue("enabled", msg.channel, irc.network)
        if not enabled or not text or sent.startswith("\x01") or is_off_record(text):
            return msg
        own = msg.tagged("emulatedEcho") or ircutils.strEqual(msg.nick, irc.nick)
        live = msg.command == "PRIVMSG" and not (
            own or action or {"batch", "bot", "draft/bot"} & set(msg.server_tags)
        )
        addressed = live and callbacks.addressed(irc, msg)
        key = _key(irc, msg)
        message = {
            "channel": key,
            "speaker": irc.nick if own else msg.nick or msg.prefix,
            "text": text,
            "bot": irc.nick,
            "members": _members_named(irc, msg, text),
            "patience": 0.8 * self.registryValue("timeout") if live else 0,
        }
        if verdict := self._service.observe(message | {"mentions": [irc.nick] * bool(addressed)}):
            self._recent[key].append(verdict | {"closed": is_closed(irc, msg.channel)})
            msg.tag("rarmLine", verdict["line"])
            for_me = verdict["actionable"] and ircutils.strEqual(verdict["addressee"], irc.nick)
            if for_me and live and not addressed:
                return _promoted(irc, msg, text) or msg
        return msg

    def doJoin(self, irc: Irc, msg: IrcMsg) -> None:
        """A newcomer must not be shown what was said behind closed doors."""
        recent = self._recent[_key(irc, msg)]
        closed = is_closed(irc, msg.channel)
        kept = [verdict for verdict in recent if not (closed or verdict["closed"])]
        recent.clear()
        recent.extend(kept)

    def outFilter(self, irc: Irc, msg: IrcMsg) -> IrcMsg | None:
        """A guess that goes wrong gets silence, not an error or a command's usage."""
        if not (question := msg.tagged("inReplyTo")) or not question.tagged(GUESSED):
            return msg
        usage = USAGE.search(msg.args[-1]) and not question.addressed.lower().startswith("help")
        return None if usage or question.tagged("isError") else msg

    def invalidCommand(self, irc: Irc, msg: IrcMsg, tokens: list[str]) -> None:
        if msg.tagged(GUESSED):
            irc.noReply()

    @wrap(["public", optional("positiveInt", 4), optional("something")])  # type: ignore[untyped-decorator]
    def whom(self, irc: Irc, msg: IrcMsg, args: list[str], count: int, nick: str | None) -> None:
        """[<number>] [<nick>]

        Shows who the last few messages here were for.
        """
        earlier = (v for v in self._recent[_key(irc, msg)] if v["line"] != msg.tagged("rarmLine"))
        chosen = [v for v in earlier if not nick or ircutils.strEqual(v["speaker"], nick)]
        names = {*irc.state.channels[msg.channel].users, *(v["speaker"] for v in chosen)}
        text = plain(" | ".join(map(_describe, chosen[-count:]))) or "I have no verdicts here."
        for name in names:  # a zero-width space keeps their clients from ringing
            text = re.sub(f"(?i)(?={re.escape(name)})(.)", "\\1\u200b", text)
        irc.reply(not_a_command(text))


def _key(irc: Irc, msg: IrcMsg) -> str:
    return f"{irc.network}/{irc.nick}/{ircutils.toLower(msg.channel)}"


def _members_named(irc: Irc, msg: IrcMsg, text: str) -> list[str]:
    """The service needs no more of the roster than this."""
    channel = irc.state.channels.get(msg.channel)
    return [word for word in NICK.findall(text) if channel and word in channel.users]


def _promoted(irc: Irc, msg: IrcMsg, text: str) -> IrcMsg | None:
    """The line as addressed, but from a stranger, so that it has none of its sender's rights."""
    stranger = f"{msg.nick}!guess@{crc32(msg.host.encode()):x}.invalid"
    # Nor may someone who is ignored, or barred from a command, gain by passing for a stranger.
    barred = any(map(ircdb.isAntiCapability, _capabilities(msg.prefix)))
    if barred or ircdb.checkIgnored(msg.prefix, msg.channel) or _capabilities(stranger):
        return None
    promoted = IrcMsg(prefix=stranger, msg=msg)
    promoted.channel, promoted.server_tags = msg.channel, dict(msg.server_tags)
    promoted.server_tags.pop("account", None)
    if (
        irc.getCallback("Owner").commands.len(promoted)
        >= conf.supybot.abuse.flood.command.maximum()
    ):
        return None  # chatter must not earn a punishment for flooding
    nick = re.escape(irc.nick)
    call = rf"(?ia)^(?:{GREETINGS}[,!]? )?@?{nick}\b[:,?!]*|[, ] ?{nick}[?!. ]{{0,9}}$"
    promoted.tag("addressed", re.sub(call, "", text).strip())
    promoted.tag(GUESSED)
    return promoted


def _capabilities(hostmask: str) -> set[str]:
    try:
        return set(ircdb.users.getUser(hostmask).capabilities)
    except KeyError:
        return set()


def _describe(verdict: dict[str, Any]) -> str:
    text, to = verdict["text"], verdict["addressee"] or "nobody"
    snippet = text if len(text) <= SNIPPET_CHARACTERS else f"{text[: SNIPPET_CHARACTERS - 1]}…"
    return (
        f'{verdict["speaker"]} → {to} ({verdict["basis"]}, {verdict["confidence"]:.0%}) "{snippet}"'
    )
