"""Reads chat logs, whatever program wrote them. docs/logs.md lists the formats."""

from .entries import Entry
from .log import Log, find_logs, read_log

__all__ = ["Entry", "Log", "find_logs", "read_log"]
