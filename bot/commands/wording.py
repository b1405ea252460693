"""The wording of the commands that quote lines."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from ..networks.defusing import unhighlight
from ..policy.gate import Decision
from ..policy.reasons import Reason
from ..store import Record

SNIPPET_CHARACTERS = 28
QUESTION_CHARACTERS = 70
MOST_QUESTIONS = 5
OPINIONS = {
    "yes": "A second opinion said that it was for me.",
    "no": "A second opinion said that it was not for me.",
    "failed": "I asked for a second opinion, but got none.",
}


def whom(records: Sequence[Record], members: Iterable[str]) -> list[str]:
    """Speaker, addressee, basis, confidence and a snippet of each message."""
    names = {*members, *(record.post.speaker for record in records)}
    names.update(*map(_addressees, records))
    lines = (f'{r.post.speaker} → {_verdict(r)} "{_snippet(r.post.text)}"' for r in records)
    return [unhighlight(line, names) for line in lines]


def why(record: Record, members: Iterable[str], own: bool) -> str:
    """`own` says that the line's author is asking."""
    decision = record.decision or Decision(Reason.unjudged)
    reason = decision.reason.value
    names = {*members, *_addressees(record)}
    text = f'"{_snippet(record.post.text)}" → {_verdict(record)}. {reason[0].upper()}{reason[1:]}.'
    if record.verdict and record.verdict.second_opinion:
        text += f" {OPINIONS[record.verdict.second_opinion]}"
    if not own:
        text = f"{record.post.speaker}: {text}"
        names.add(record.post.speaker)
        if decision.items and not decision.speaks:
            text += f' My answer was "{_snippet(" ".join(decision.items), QUESTION_CHARACTERS)}".'
    if decision.source:
        label = "Source" if decision.responder else "Closest"
        score = "" if decision.score is None else f" (score {decision.score:.0%})"
        text += f' {label}: "{decision.source[:120]}"{score}.'
    return unhighlight(text, names)


def disputed(record: Record, members: Iterable[str]) -> str:
    text = f'Noted: "{_snippet(record.post.text)}" from {record.post.speaker} was not for me.'
    return unhighlight(text, {*members, record.post.speaker})


def unanswered(records: Sequence[Record], now: datetime, members: Iterable[str]) -> list[str]:
    """The newest first."""
    posts = [record.post for record in reversed(records)]
    lines = [
        f'{post.speaker}, {_ago(now - post.time)}: "{_snippet(post.text, QUESTION_CHARACTERS)}"'
        for post in posts[:MOST_QUESTIONS]
    ]
    if len(posts) > MOST_QUESTIONS:
        lines.append(f"and {len(posts) - MOST_QUESTIONS} older")
    names = {*members, *(post.speaker for post in posts)}
    return [unhighlight(line, names) for line in lines]


def _addressees(record: Record) -> list[str]:
    return record.verdict.addressees if record.verdict else []


def _verdict(record: Record) -> str:
    if not (judged := record.verdict):
        return "? (not judged)"
    return f"{', '.join(judged.addressees) or 'nobody'} ({judged.basis}, {judged.confidence:.0%})"


def _snippet(text: str, most: int = SNIPPET_CHARACTERS) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def _ago(age: timedelta) -> str:
    minutes = max(0, int(age.total_seconds() // 60))
    return f"{minutes} min ago" if minutes < 120 else f"{minutes // 60} h ago"
