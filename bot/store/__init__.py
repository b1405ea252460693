"""All SQL. Frozen values go in and come out, and no row leaves this folder."""

from .faults import Unavailable
from .records import Record
from .store import Store

__all__ = ["Record", "Store", "Unavailable"]
