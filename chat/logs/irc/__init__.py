"""Reads the logs of IRC clients, bouncers and bots: a time stamp, and then what happened."""

from .programs import PROGRAMS
from .reading import read_irc

__all__ = ["PROGRAMS", "read_irc"]
