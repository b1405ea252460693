"""The config in force, and what it says of each channel. SIGHUP replaces it."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..networks.interface import Network
from ..policy.privacy import privacy_notice
from ..schema.settings import BotConfig, ChannelConfig, Sources
from ..values import Channel
from . import FAQ, Config

UNSET = ChannelConfig()


@dataclass
class CurrentConfig:
    config: Config
    _networks: Mapping[str, Network]

    def settings(self, channel: Channel) -> BotConfig:
        return self._own(channel).over(self.config.bot)

    def retention_days(self, channel: Channel) -> float:
        return self._own(channel).retention_days or self.config.store.retention_days

    def responders(self, channel: Channel) -> list[str]:
        return self.config.responders_in(self._own(channel))

    def asks_beyond_faq(self, channel: Channel) -> bool:
        return bool(set(self.responders(channel)) - {FAQ})

    def sources(self, channel: Channel) -> Sources:
        return self.config.sources_in(self._own(channel))

    def privacy_notice(self, channel: Channel) -> list[str]:
        passed_on = self.asks_beyond_faq(channel)
        second_opinion = bool(self.config.model.second_opinion)
        days = self.retention_days(channel)
        return privacy_notice(self.config.bot, days, passed_on, second_opinion)

    def _own(self, channel: Channel) -> ChannelConfig:
        tables = next(n for n in self.config.networks if n.name == channel.network).channel_tables
        return tables.get(self._networks[channel.network].configured_as(channel, tables), UNSET)
