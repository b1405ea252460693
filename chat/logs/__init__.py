"""Reads chat logs, whatever program wrote them. docs/logs.md lists the formats."""

from .entries import Entry
from .log import Log, find_logs, read_log
from .relayed import Relays
from .series import Series, in_series

__all__ = ["Entry", "Log", "Relays", "Series", "find_logs", "in_series", "read_log"]
