"""One connection's conversation with its server. It has no socket and no clock of its own."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from rarm.bot.backoff import back_off
from rarm.bot.values import ME, Place

from ..audience import BEGINNING, Audience
from ..events import Event, Heard
from .accounts import Accounts, whox
from .clock import Clock
from .config import IrcConfig
from .connection import Line
from .delivery import Delivery
from .login import Login
from .membership import membership_events
from .modes import Modes
from .parsing import MessageParser
from .refusals import LISTED_SECONDS, Refusals
from .replays import announces_replay
from .replies import Original, Replies
from .roster import Roster
from .services import says_server_is_lost
from .targets import Targets

logger = logging.getLogger(__name__)

TICK_SECONDS = 1  # for the timers: pings, rejoins and a WHO that is never answered
LOGIN_SECONDS = 60
REGAIN_SECONDS = 60
SETTLED_SECONDS = 300  # a stay this long resets a channel's back-off
JOINS_AT_ONCE = 4
MAX_WAITING_WHOS = 10
MAX_NICK_ATTEMPTS = 9
NICK_REFUSALS = "nicknameinuse", "unavailresource", "erroneusnickname"
PING = "PING :rarm"
NO_ACCOUNTS = "who is logged in, so moderators matches nobody, and only channel operators moderate"


@dataclass
class _Retry:
    due: float = 0
    waits: Iterator[float] = field(default_factory=lambda: back_off(4, 900))


class Session:
    """Lines for the server gather in `urgent`, to go at once, and `paced`, to go within limits."""

    def __init__(
        self,
        config: IrcConfig,
        login: Login,
        keys: Mapping[str, str],
        refusals: Refusals,
        replies: Replies,
        now: float,
    ) -> None:
        self.config = config
        self.login = login
        self.keys = keys
        self.refusals = refusals
        self.replies = replies
        self.roster = Roster(config.nick)
        self.clock = Clock(config.name)
        self.modes = Modes(self.roster)
        self.parser = MessageParser(config, self.roster, self.modes, replies)
        self.accounts = Accounts(self.roster)
        self.delivery = Delivery(self.roster)
        self.targets = Targets(self.roster)
        self.urgent: list[str] = []
        self.paced: deque[str] = deque()
        self.welcomed = False
        self.ready = False  # to join channels, and to send
        self._opened = now
        self._last_heard = now
        self._last_ping = now
        self._last_claim = now  # of the wanted nick
        self._next_tick = 0.0
        self._retries = {channel: _Retry() for channel in config.channels}
        self._bot_queries: deque[str] = deque()  # they wait until the modes have been asked for
        self._nick_attempts = 0
        self._server_lost = False  # by a bouncer

    def handle(self, line: Line, now: float) -> list[Event]:
        """Raises RarmError to give up on the network, and ConnectionError to connect again."""
        self._last_heard = now
        if line.command != "privmsg":  # a tick looks at every channel, so mere chat brings none
            self._next_tick = 0.0
        if self._is_elsewhere(line):
            if line.command == "join" and self.roster.is_me(line.nick):
                logger.info("%s: ignoring %s: not in channels", self.config.name, line.params[0])
            return []
        self.refusals.note(line, self.roster, now)
        if own := self.delivery.update(line):
            self.accounts.hold([own])
            self.replies.note(line, Original(own.event_id, ME, own.speaker))  # if it is an echo
        self.targets.update(line, now)
        if line.command == "pong" or self._is_own_join(line):  # a bouncer's welcome can be old
            self.clock.set_by(line)
        if not self.welcomed:
            self.urgent += self.login.respond(line)
        self.urgent += self.login.follow_offers(line)
        time = self.clock.time_of(line)
        self.roster.update(line, time)
        self.accounts.update(line)
        self.modes.update(line, time)
        self._react(line, now)
        self.accounts.hold(membership_events(line, self.roster, time))
        if heard := self.parser.hear(line, time):
            self.accounts.hold([heard])
        self.roster.update_departures(line)
        return self.accounts.release(now)

    def tick(self, now: float) -> None:
        """Do what is due: ping, join, claim the wanted nick, and ask about the channels."""
        if now < self._next_tick:
            return
        if not self.welcomed and now - self._opened > LOGIN_SECONDS:
            raise ConnectionError("the server did not finish the login; check port and tls")
        if self.welcomed and now - self._last_ping > self.config.ping_seconds:
            if self._last_heard < self._last_ping:
                raise ConnectionError("ping timeout")
            self.urgent.append(PING)  # its answer also sets the clock
            self._last_ping = now
            self.refusals.lift_before(now - LISTED_SECONDS)
        if self.welcomed and not self._server_lost and now - self._opened > LOGIN_SECONDS:
            self.ready = True  # it never sent a MOTD
        if self.ready and not self.paced:
            self._join(now)
            if now - self._last_claim > REGAIN_SECONDS:
                self._claim_nick(now)
            if not self.paced and (query := self.modes.next_query()):
                self.paced.append(query)
            if not self.paced and self._bot_queries:
                self.paced.append(self._bot_queries.popleft())
        self._next_tick = 0.0 if self.paced else now + TICK_SECONDS / 4

    def expect_delivery(self, target: str, own: Heard | None, now: float) -> None:
        """A message has been written. `own` is heard once the server has taken it."""
        self.delivery.follow(target, own)
        self.targets.use(target, now)
        self.refusals.lift(self.roster.fold(target))  # if it still holds, the server says so again

    def close(self) -> list[Event]:
        """Returns the events that were still waiting for a WHO."""
        events = self.accounts.release(math.inf)
        self.ready = False
        self.roster.channels.clear()
        return events

    def audience(self, place: Place) -> Audience:
        if place.private:
            return Audience(arrived=BEGINNING)
        roster = self.roster
        members = roster.members(place.name)
        if not members:
            return Audience()
        bots = members.keys() & {*roster.bots, *map(roster.fold, self.config.relays)}
        return Audience(
            members=roster.nicks(place.name),
            bots=set(map(roster.person, bots)),
            arrived=max(member.joined for member in members.values()),
            hidden_until=self.modes.hidden_until(place.name),
        )

    def untold(self) -> list[str]:
        """What the bot would use, and this server keeps to itself."""
        told = {
            NO_ACCOUNTS: self.accounts.are_told,
            "which line a message replies to": "message-tags" in self.roster.capabilities,
            "who else is a bot": "BOT" in self.roster.features,
        }
        return [what for what, is_told in told.items() if not is_told]

    def _is_elsewhere(self, line: Line) -> bool:
        """A forward or a bouncer can put the bot in any channel. The roster never learns of it."""
        if line.command not in ("join", "part", "kick") or not line.params:
            return False
        return not self.roster.is_among(line.params[0], self.config.channels)

    def _is_own_join(self, line: Line) -> bool:
        return line.command == "join" and self.roster.is_me(line.nick) and "batch" not in line.tags

    def _react(self, line: Line, now: float) -> None:
        name = self.config.name
        roster = self.roster
        match line.command, line.params:
            case "welcome", _:
                self._start_again(now, server_lost=False)
                self.welcomed = True
                self.refusals.lift_before(self._opened)
                logger.info("%s: connected as %s", name, roster.nick)
            case "endofmotd" | "nomotd", _ if not self.ready:
                self.ready = True
                if mode := roster.features.get("BOT"):
                    self.urgent.append(f"MODE {roster.nick} +{mode}")
                if self.config.moderators and not self.accounts.are_told:
                    logger.warning("%s: the server does not tell %s", name, NO_ACCOUNTS)
            case _ if says_server_is_lost(line):
                logger.warning("%s: the bouncer has lost its server", name)
                self._start_again(now, server_lost=True)
            case refusal, _ if refusal in NICK_REFUSALS and not self.welcomed:
                self._try_another_nick()
            case _ if announces_replay(line):
                self.urgent.append(PING)  # its answer marks the end
            case "quit" | "nick", _ if roster.fold(line.nick) == roster.fold(self.config.nick):
                if not roster.is_me(line.nick):
                    self._claim_nick(now)
            case "join", [channel, *_] if roster.is_me(line.nick):
                logger.info("%s: joined %s", name, channel)
                if roster.features.get("BOT"):
                    self._bot_queries.append(f"WHO {channel}")
                if self.accounts.need_whox:
                    self.urgent.append(whox(channel))
                    self.accounts.hold_for(channel, now)
            case "join", [_] if self.accounts.need_whox:  # it is not an extended join
                if len(self.paced) < MAX_WAITING_WHOS:
                    self.paced.append(whox(line.nick))
            case "kick", [channel, nick, *_] if roster.is_me(nick):
                logger.warning(
                    "%s: kicked from %s by %s; will ask to rejoin", name, channel, line.nick
                )
            case "error", [*_, reason]:
                raise ConnectionError(reason)

    def _start_again(self, now: float, server_lost: bool) -> None:
        """A bouncer's server can go and come back within one connection."""
        if self.welcomed:
            self._opened = now
        self._server_lost = server_lost
        self.ready = False
        self.roster.leave_all()
        self._retries = {channel: _Retry() for channel in self.config.channels}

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

    def _try_another_nick(self) -> None:
        self._nick_attempts += 1
        if self._nick_attempts > MAX_NICK_ATTEMPTS:
            raise ConnectionError("the server takes none of the bot's nicks; check nick")
        suffix = "_" if self._nick_attempts == 1 else str(self._nick_attempts)
        # Servers may cut a nick at nine characters, and the suffix with it.
        stem = self.config.nick if self._nick_attempts == 1 else self.config.nick[:6]
        self.urgent.append(f"NICK {stem}{suffix}")

    def _claim_nick(self, now: float) -> None:
        self._last_claim = now
        if not self.roster.is_me(self.config.nick):
            self.paced.append(f"NICK {self.config.nick}")
