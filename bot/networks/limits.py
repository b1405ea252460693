"""Bounds every field that comes from outside, so that each event can be stored and indexed."""

from dataclasses import fields, is_dataclass, replace
from hashlib import sha256
from typing import Any, TypeVar

LONGEST_TEXT = 65_536  # no Matrix event is longer, and no IRC line
LONGEST_NAME = 255  # as for Matrix's ids
NAMES = "speaker", "called_name", "name", "other", "reason", "alias"

T = TypeVar("T")


def bounded(event: T) -> T:
    """Long texts and names are cut. A long id is hashed, so that two ids stay different."""
    value: Any = event
    changes = {}
    for field in fields(value):
        own = getattr(value, field.name)
        if isinstance(own, str):
            if len(own) > LONGEST_NAME:
                changes[field.name] = _shorter(field.name, own)
        elif own and is_dataclass(own) and (shorter := bounded(own)) is not own:
            changes[field.name] = shorter
    return replace(value, **changes) if changes else event


def _shorter(field: str, value: str) -> Any:
    if field == "text":
        return value[:LONGEST_TEXT]
    if field == "thread":
        return None  # no such event can exist, and a reply there would be refused
    if field in NAMES:
        return value[:LONGEST_NAME]
    return sha256(value.encode(errors="replace")).hexdigest()
