"""Which lines a channel keeps from some of its members, or from those who come later."""

from supybot.irclib import Irc
from supybot.ircmsgs import IrcMsg

CLOSING = frozenset("spik")  # secret, private, invite-only and keyed


def is_closed(irc: Irc, channel: str) -> bool:
    state = irc.state.channels.get(channel)
    return state is None or not CLOSING.isdisjoint(state.modes)


def is_for_operators(irc: Irc, msg: IrcMsg) -> bool:
    """It was sent to @#channel, or +z may have passed it on from someone who is silenced."""
    state = irc.state.channels.get(msg.channel)
    if state is None or msg.args[0] != msg.channel:
        return True
    if "z" not in state.modes or not state.isOp(irc.nick):
        return False
    # Servers with no list of quiets use +z for TLS. Limnoria does not follow that list.
    has_quiets = "q" in irc.state.supported.get("chanmodes", "").partition(",")[0]
    return has_quiets and not state.isVoicePlus(msg.nick or irc.nick)
