"""The kinds of network that a config can name."""

from typing import Self

from pydantic import model_validator

from ..schema.fields import Table
from ..schema.settings import BotConfig
from .interface import Network, NetworkConfig
from .irc.config import IrcConfig
from .matrix.config import MatrixConfig


class NetworkTables(Table):
    irc: list[IrcConfig] = []
    matrix: list[MatrixConfig] = []

    @property
    def networks(self) -> list[NetworkConfig]:
        return [*self.irc, *self.matrix]

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [network.name for network in self.networks]
        if twice := {name for name in names if names.count(name) > 1}:
            raise ValueError(f'name: two networks are called "{twice.pop()}": rename one')
        return self


def build_network(table: NetworkConfig, bot: BotConfig) -> Network:
    """An adapter is slow to import, so it waits until it is wanted."""
    if isinstance(table, IrcConfig):
        from .irc.network import IrcNetwork

        return IrcNetwork(table, bot.label)
    assert isinstance(table, MatrixConfig)
    from .matrix.network import MatrixNetwork

    return MatrixNetwork(table, bot)
