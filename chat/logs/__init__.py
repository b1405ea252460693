"""Reads chat logs, whatever program wrote them. docs/logs.md lists the formats."""

from .entries import Entry
from .log import Log, find_logs, read_log
from .relayed import Relays

__all__ = ["Entry", "Log", "Relays", "find_logs", "read_log"]
