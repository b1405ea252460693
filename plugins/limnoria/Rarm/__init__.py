"""Lets the bot follow a conversation without being named on every line. Needs `rarm-bot serve`."""

from . import config, plugin

__version__ = "0.1.0"

Class = plugin.Rarm
configure = config.configure
