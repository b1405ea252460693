"""Sums up a trial: what the bot said, held back and could not answer, and what was disputed."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from cachetools import FIFOCache

from rarm.chat.calls import without_call

from ..policy.gate import DONT_KNOW
from ..policy.reasons import RECOGNISED, SPOKEN, Reason
from .questions import ASKING, QUESTION_MARK
from .repeats import grouped
from .transcript import Said
from .wording import printable

THRESHOLDS = 0.5, 0.6, 0.7, 0.8, 0.9, 0.95
HELD_BACK = Reason.observed, Reason.named_only
ANSWERED = SPOKEN - {Reason.unknown, Reason.gave_up}
LOOKED_UP = {
    *SPOKEN,
    *HELD_BACK,
    *(Reason.unsure, Reason.no_answer, Reason.offer_ignored, Reason.unsent),
}
LINKED_LINES = 1000


class Summary:
    """Give it each message of a stored transcript."""

    def __init__(self) -> None:
        self._held_back: list[dict[str, Any]] = []
        self._disputed: list[dict[str, Any]] = []
        self._wrong: list[dict[str, Any]] = []
        self._answered: list[dict[str, Any]] = []
        self._lacking: dict[int, str] = {}  # questions, by their lines
        self._guesses: Counter[tuple[float, str]] = Counter()
        self._recent: FIFOCache[int, Said] = FIFOCache(LINKED_LINES)

    def note(self, said: Said) -> None:
        row = said.row
        if said.is_command or not row.get("decision"):
            return
        self._recent[row["line"]] = said
        reason = Reason[row["decision"]]
        if reason not in LOOKED_UP:
            return
        question = self._recent.get(said.answer_for or row["line"])
        confidence = row["live_confidence"] if said.guessed else None
        answered = row["answer"] not in (None, DONT_KNOW)
        notyou = row["disputed"] and not said.wrong
        entry = {key: row[key] for key in ("line", "channel", "speaker", "text", "answer")}
        entry["confidence"] = confidence
        if question and question is not said:  # a `2` or a `^` says little alone
            entry["text"] = f"{row['text']} (for: {question.row['text']})"
        if answered and reason in HELD_BACK:
            self._held_back.append(entry)
        if answered and reason in ANSWERED:
            self._answered.append(entry)
        if said.wrong:
            self._wrong.append(entry)
        if notyou:
            self._disputed.append(entry)
        if reason is Reason.picked and question and not question.rejected:
            self._lacking.pop(question.row["line"], None)
        if reason in RECOGNISED:
            return
        asks = not said.guessed or QUESTION_MARK.search(row["text"]) or ASKING.search(row["text"])
        lacking = bool(asks) and (not answered or reason is Reason.guessed or said.rejected)
        if lacking and question and reason is not Reason.unsure:
            asked = question.row
            self._lacking[asked["line"]] = without_call(
                asked["text"], asked["live_addressee"] or ""
            )
        if confidence is not None:
            counts = {"answers": answered, "no_answer": lacking, "disputed": notyou}
            reached = (threshold for threshold in THRESHOLDS if confidence >= threshold)
            self._guesses.update((t, key) for t in reached for key in counts if counts[key])

    def as_dict(self) -> dict[str, Any]:
        keys = "answers", "no_answer", "disputed"
        rows = [{"threshold": t} | {key: self._guesses[t, key] for key in keys} for t in THRESHOLDS]
        return {
            "held_back": self._held_back,
            "no_answer": [
                {"question": self._lacking[lines[0]], "count": len(lines), "lines": lines}
                for lines in grouped(self._lacking)
            ],
            "disputed": self._disputed,
            "wrong": self._wrong,
            "answered": self._answered,
            "thresholds": rows if self._guesses else [],
        }

    def as_text(self) -> Iterator[str]:
        summary = self.as_dict()
        yield f"What it would have said: {len(self._held_back)}"
        yield from _entries(self._held_back)
        lacking = sum(group["count"] for group in summary["no_answer"])
        yield f"\nQuestions that it had no answer for: {lacking}"
        yield from (
            f"  {g['count']:3} times  {_one_line(g['question'])}" for g in summary["no_answer"]
        )
        yield f"\nDisputed with !notyou: {len(self._disputed)}"
        yield from _entries(self._disputed)
        yield f"\nAnswers that were called wrong: {len(self._wrong)}"
        yield from _entries(self._wrong)
        yield f"\nAnswers that it gave: {len(self._answered)}"
        yield from _entries(self._answered)
        if summary["thresholds"]:
            yield "\nUnmarked lines, at each threshold:\n  threshold  answers  no answer  disputed"
            yield from (
                "  {:9.2f}  {:7}  {:9}  {:8}".format(*row.values()) for row in summary["thresholds"]
            )


def _entries(entries: list[dict[str, Any]]) -> Iterator[str]:
    for entry in entries:
        how = "named" if entry["confidence"] is None else f"{entry['confidence']:.0%}"
        said = "{channel} line {line} <{speaker}> {text}".format(**entry)
        yield f"  {how:>5}  {_one_line(said)}"
        yield f"         → {_one_line(entry['answer'] or 'no answer')}"


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
