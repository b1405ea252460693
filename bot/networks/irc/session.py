"""One connection's conversation with its server. It has no socket and no clock of its own."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from rarm.bot.backoff import back_off
from rarm.model import RarmError

from ..events import Event
from .clock import Clock
from .config import IrcConfig
from .connection import Line
from .hearing import Hearing
from .login import Login
from .movements import movements
from .roster import Roster

logger = logging.getLogger(__name__)

LOGIN_SECONDS = 60
REGAIN_SECONDS = 60
SETTLED_SECONDS = 300  # a stay this long resets a channel's back-off
JOINS_AT_ONCE = 4
JOIN_REFUSALS = {
    *("nosuchchannel", "toomanychannels", "unavailresource", "channelisfull", "inviteonlychan"),
    *("bannedfromchan", "badchannelkey", "nochanmodes"),
}


@dataclass
class _Retry:
    due: float = 0
    waits: Iterator[float] = field(default_factory=lambda: back_off(4, 900))


class Session:
    """Lines for the server gather in `urgent`, to go at once, and `paced`, to go within limits."""

    def __init__(
        self, config: IrcConfig, login: Login, keys: Mapping[str, str], now: float
    ) -> None:
        self.config, self.login, self.keys = config, login, keys
        self.roster = Roster(config.nick)
        self.clock = Clock(config.name)
        self.hearing = Hearing(config, self.roster, self.clock)
        self.urgent: list[str] = []
        self.paced: deque[str] = deque()
        self.welcomed = self.ready = False
        self._opened = self._last_heard = self._last_ping = self._last_claim = now
        self._retries = {channel: _Retry() for channel in config.channels}
        self._nick_attempts = 0

    def handle(self, line: Line, now: float) -> list[Event]:
        """Raises RarmError to give up on the network, and ConnectionError to connect again."""
        self._last_heard = now
        if line.command in ("welcome", "pong") or self._is_own_join(line):
            self.clock.set_by(line)
        if not self.welcomed:
            self.urgent += self.login.respond(line)
        events: list[Event] = list(movements(line, self.roster, self.clock.time_of(line)))
        self.roster.update(line)
        self._react(line, now)
        heard = self.hearing.hear(line)
        return [heard] if heard else events

    def tick(self, now: float) -> None:
        """Do what is due: ping, join, and claim the wanted nick."""
        if not self.welcomed and now - self._opened > LOGIN_SECONDS:
            raise ConnectionError("the server did not finish the login; check port and tls")
        if self.welcomed and now - self._last_ping > self.config.ping_seconds:
            if self._last_heard < self._last_ping:
                raise ConnectionError("ping timeout")
            self.urgent.append("PING :rarm")  # its answer also sets the clock
            self._last_ping = now
        self.ready |= self.welcomed and now - self._opened > LOGIN_SECONDS  # it never sent a MOTD
        if self.ready and not self.paced:
            self._join(now)
            if now - self._last_claim > REGAIN_SECONDS:
                self._claim_nick(now)

    def _is_own_join(self, line: Line) -> bool:
        return line.command == "join" and self.roster.is_me(line.nick) and "batch" not in line.tags

    def _react(self, line: Line, now: float) -> None:
        name, roster = self.config.name, self.roster
        match line.command, line.params:
            case "welcome", _:
                self.welcomed = True
                logger.info("%s: connected as %s", name, roster.nick)
            case "endofmotd" | "nomotd", _ if not self.ready:
                self.ready = True
                if mode := roster.features.get("BOT"):
                    self.urgent.append(f"MODE {roster.nick} +{mode}")
            case "nicknameinuse" | "unavailresource", _ if not self.welcomed:
                self._nick_attempts += 1
                suffix = "_" if self._nick_attempts == 1 else str(self._nick_attempts)
                # Servers may cut a nick at nine characters, and the suffix with it.
                stem = self.config.nick if self._nick_attempts == 1 else self.config.nick[:6]
                self.urgent.append(f"NICK {stem}{suffix}")
            case "erroneusnickname", [*_, reason] if not self.welcomed and not self._nick_attempts:
                raise RarmError(
                    f"the nick {self.config.nick} was refused ({reason}): choose another"
                )
            case "erroneusnickname", _ if not self.welcomed:
                self._react(Line("nicknameinuse", []), now)
            case "quit" | "nick", _ if roster.fold(line.nick) == roster.fold(self.config.nick):
                if not roster.is_me(line.params[0] if line.command == "nick" else line.nick):
                    self._claim_nick(now)
            case "join", [channel, *_] if roster.is_me(line.nick):
                logger.info("%s: joined %s", name, channel)
            case "kick", [channel, nick, *_] if roster.is_me(nick):
                logger.warning(
                    "%s: kicked from %s by %s; will ask to rejoin", name, channel, line.nick
                )
            case refusal, [_, channel, *_, reason] if refusal in JOIN_REFUSALS:
                logger.warning("%s: %s: %s; will try again", name, channel, reason)
            case "cannotsendtochan", [_, channel, *_, reason]:
                logger.warning("%s: cannot speak in %s: %s", name, channel, reason)
            case "error", [*_, reason]:
                raise ConnectionError(reason)

    def _join(self, now: float) -> None:
        due: list[str] = []
        for channel, retry in self._retries.items():
            if self.roster.fold(channel) in self.roster.channels:
                if now > retry.due + SETTLED_SECONDS:
                    self._retries[channel] = _Retry(now + 4)
            elif now >= retry.due and len(due) < JOINS_AT_ONCE:
                retry.due = now + next(retry.waits)
                due.append(channel)
        if due:
            due.sort(key=lambda channel: channel.lower() not in self.keys)  # keys go by position
            keys = [self.keys[channel.lower()] for channel in due if channel.lower() in self.keys]
            self.paced.append(f"JOIN {','.join(due)} {','.join(keys)}".rstrip())

    def _claim_nick(self, now: float) -> None:
        self._last_claim = now
        if not self.roster.is_me(self.config.nick):
            self.paced.append(f"NICK {self.config.nick}")
