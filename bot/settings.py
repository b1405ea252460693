"""What holds in each channel. SIGHUP replaces the config behind it."""

from collections.abc import Mapping
from dataclasses import dataclass

from .config import FAQ, Config
from .config.networks import ChannelConfig, Manners
from .network import Network
from .privacy import policy
from .store.tables import Channel


@dataclass
class Settings:
    config: Config
    networks: Mapping[str, Network]

    def manners(self, channel: Channel) -> Manners:
        return self._own(channel).over(self.config.bot)

    def retention_days(self, channel: Channel) -> float:
        return self._own(channel).retention_days or self.config.store.retention_days

    def responders(self, channel: Channel) -> list[str]:
        chosen = self.manners(channel).responders
        return [FAQ, *self.config.responders] if chosen is None else chosen

    def policy(self, channel: Channel) -> list[str]:
        passed_on = bool(set(self.responders(channel)) - {FAQ})
        return policy(self.config.bot, self.retention_days(channel), passed_on)

    def _own(self, channel: Channel) -> ChannelConfig:
        return self.networks[channel.network].settings(channel.place, self.config)
