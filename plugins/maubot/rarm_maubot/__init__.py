"""Lets the bot follow a conversation without being named on every line. Needs `rarm-bot serve`."""

from .plugin import Rarm

__all__ = ["Rarm"]
