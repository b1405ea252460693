"""Tells those who join a channel for the first time that it is logged."""

from collections import defaultdict, deque
from time import monotonic

from ..config.current import CurrentConfig
from ..networks.interface import Network
from ..values import Channel

PER_MINUTE = 10  # so that a wave of joins cannot crowd out the answers


class Newcomers:
    def __init__(self, current: CurrentConfig) -> None:
        self._current = current
        self._sent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=PER_MINUTE))

    def greet(self, network: Network, channel: Channel, person: str) -> None:
        sent = self._sent[network.name]
        crowded = len(sent) == PER_MINUTE and monotonic() - sent[0] < 60
        if self._current.settings(channel).newcomer_notice and not crowded:
            sent.append(monotonic())
            notice = ". ".join(self._current.privacy_notice(channel))
            network.notify(channel, person, f"{channel.title} is logged. {notice}")
