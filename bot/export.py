"""Verdicts as rows, from the store or from a log file, and the rows as JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from rarm.model import RarmError

from .store import Store
from .store.tables import Channel, Record

Row = dict[str, Any]


def stored_rows(store: Store, channel: str | None, network: str | None) -> Iterator[Row]:
    """Every stored message of the matching channels. Private conversations never match."""
    public = [c for c in store.channels() if not c.private]
    chosen = [c for c in public if network in (None, c.network) and _is_called(c, channel)]
    if not chosen and (channel or network):
        stored = ", ".join(f"{c.alias or c.name} on {c.network}" for c in public) or "nothing yet"
        raise RarmError(f"nothing is stored for {channel or network}. The store holds: {stored}")
    return map(_row, store.messages([c.id for c in chosen]))


def write_jsonl(rows: Iterable[Row], file: TextIO) -> None:
    """In ASCII, so that no text can hold a line break or a terminal's escape sequence."""
    for row in rows:
        file.write(json.dumps(row) + "\n")


def _is_called(channel: Channel, name: str | None) -> bool:
    def loosely(text: str) -> str:
        return text.casefold().translate(str.maketrans("[]\\~", "{}|^"))

    return name is None or loosely(name) in (loosely(channel.name), loosely(channel.alias or ""))


def _row(record: Record) -> Row:
    return {
        "line": record.id,
        "time": record.time.isoformat(),
        "speaker": record.speaker,
        "text": record.text,
        "addressee": record.addressee,
        "basis": record.basis,
        "confidence": record.confidence,
        "actionable": record.actionable,
        "reply_to": record.reply_to,
        "conversation": record.conversation,
        "network": record.channel.network,
        "channel": record.channel.alias or record.channel.name,
        "decision": record.reason,
        "answer": record.answer,
        "disputed": record.disputed,
    }
