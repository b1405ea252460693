"""The commands that people type in a channel. Importing their modules fills the table."""

from . import members, moderators, privacy, teaching  # noqa: F401
from .parsing import find_commands
from .running import Commands
from .table import TABLE

__all__ = ["TABLE", "Commands", "find_commands"]
