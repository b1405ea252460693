"""The wording of `!whom` and `!why`."""

import re
from collections.abc import Iterable, Sequence

from .gate import Reason
from .store.tables import Record

ZERO_WIDTH_SPACE = "\u200b"
SNIPPET_CHARACTERS = 28


def whom(records: Sequence[Record], members: Iterable[str]) -> list[str]:
    """Speaker, addressee, basis, confidence and a snippet of each message."""
    names = {*members, *(r.speaker for r in records), *(r.addressee or "" for r in records)}
    return [
        unhighlight(f'{r.speaker} → {_verdict(r)} "{_snippet(r.text)}"', names) for r in records
    ]


def why(record: Record, members: Iterable[str]) -> str:
    decision = Reason[record.reason or "unjudged"].value
    text = f'"{_snippet(record.text)}" → {_verdict(record)}. {decision[0].upper()}{decision[1:]}.'
    return unhighlight(text, {*members, record.addressee or ""})


def unhighlight(text: str, names: Iterable[str]) -> str:
    """Put a zero-width space inside each name, so that its owner's client does not ring."""
    folded = text.casefold()
    found = [re.escape(name) for name in names if len(name) > 1 and name.casefold() in folded]
    if not found:
        return text
    start_of_name = rf"(?<![^\W_])(?=(?:{'|'.join(found)})(?![^\W_]))(.)"
    return re.sub(start_of_name, rf"\1{ZERO_WIDTH_SPACE}", text, flags=re.IGNORECASE)


def _verdict(record: Record) -> str:
    if record.basis is None:
        return "? (not judged)"
    return f"{record.addressee or 'nobody'} ({record.basis}, {record.confidence:.0%})"


def _snippet(text: str) -> str:
    text = " ".join(text.split())
    return (
        text if len(text) <= SNIPPET_CHARACTERS else f"{text[: SNIPPET_CHARACTERS - 1].rstrip()}…"
    )
