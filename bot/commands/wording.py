"""The wording of `!whom` and `!why`."""

import re
from collections.abc import Iterable, Sequence

from rarm.model.text import ZERO_WIDTH_SPACE

from ..policy.reasons import Reason
from ..store import Record

SNIPPET_CHARACTERS = 28


def whom(records: Sequence[Record], members: Iterable[str]) -> list[str]:
    """Speaker, addressee, basis, confidence and a snippet of each message."""
    names = {*members, *(r.post.speaker for r in records), *map(_addressee, records)}
    lines = (f'{r.post.speaker} → {_verdict(r)} "{_snippet(r.post.text)}"' for r in records)
    return [unhighlight(line, names) for line in lines]


def why(record: Record, members: Iterable[str]) -> str:
    reason = (record.decision.reason if record.decision else Reason.unjudged).value
    text = f'"{_snippet(record.post.text)}" → {_verdict(record)}. {reason[0].upper()}{reason[1:]}.'
    if (decision := record.decision) and decision.source:
        score = "" if decision.score is None else f" (score {decision.score:.0%})"
        text += (
            f' {"Source" if decision.responder else "Closest"}: "{decision.source[:120]}"{score}.'
        )
    return unhighlight(text, {*members, _addressee(record)})


def unhighlight(text: str, names: Iterable[str]) -> str:
    """Put a zero-width space inside each name, so that its owner's client does not ring."""
    folded = text.casefold()
    found = [re.escape(name) for name in names if len(name) > 1 and name.casefold() in folded]
    if not found:
        return text
    start_of_name = rf"(?<![^\W_])(?=(?:{'|'.join(found)})(?![^\W_]))(.)"
    return re.sub(start_of_name, rf"\1{ZERO_WIDTH_SPACE}", text, flags=re.IGNORECASE)


def _addressee(record: Record) -> str:
    return (record.judgement and record.judgement.addressee) or ""


def _verdict(record: Record) -> str:
    if not (judged := record.judgement):
        return "? (not judged)"
    return f"{judged.addressee or 'nobody'} ({judged.basis}, {judged.confidence:.0%})"


def _snippet(text: str) -> str:
    text = " ".join(text.split())
    return (
        text if len(text) <= SNIPPET_CHARACTERS else f"{text[: SNIPPET_CHARACTERS - 1].rstrip()}…"
    )
