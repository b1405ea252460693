"""Sums up a trial: what the bot said, held back and could not answer, and what was disputed."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from cachetools import FIFOCache

from rarm.chat.calls import without_call

from ..policy.gate import DONT_KNOW
from ..policy.reasons import RECOGNISED, SPOKEN, Reason
from .questions import asks
from .repeats import grouped
from .transcript import Said
from .wording import HELD_BACK, one_line

THRESHOLDS = 0.5, 0.6, 0.7, 0.8, 0.9, 0.95
ANSWERED = SPOKEN - {Reason.unknown, Reason.gave_up}
NOT_SAID = {Reason.unsure, Reason.no_answer, Reason.offer_ignored, Reason.unsent}
LOOKED_UP = SPOKEN | HELD_BACK | NOT_SAID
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
        failed = not answered or reason is Reason.guessed or said.rejected
        lacking = failed and (not said.guessed or asks(row["text"]))
        if lacking and question and reason is not Reason.unsure:
            called = question.row["live_addressee"] or ""
            self._lacking[question.row["line"]] = without_call(question.row["text"], called)
        if confidence is not None:
            counts = {"answers": answered, "no_answer": lacking, "disputed": notyou}
            for threshold in THRESHOLDS:
                if confidence >= threshold:
                    self._guesses.update((threshold, key) for key in counts if counts[key])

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
        yield from _listed("What it would have said", self._held_back)
        yield f"\nQuestions that it had no answer for: {len(self._lacking)}"
        for group in summary["no_answer"]:
            times = "once" if group["count"] == 1 else f"{group['count']} times"
            yield f"  {times:>9}  {one_line(group['question'])}"
        yield from _listed("\nDisputed with !notyou", self._disputed)
        yield from _listed("\nAnswers that were called wrong", self._wrong)
        yield from _listed("\nAnswers that it gave", self._answered)
        if summary["thresholds"]:
            yield "\nUnmarked lines, at each threshold:\n  threshold  answers  no answer  disputed"
            for row in summary["thresholds"]:
                yield "  {threshold:9.2f}  {answers:7}  {no_answer:9}  {disputed:8}".format(**row)


def _listed(title: str, entries: list[dict[str, Any]]) -> Iterator[str]:
    yield f"{title}: {len(entries)}"
    for entry in entries:
        how = "named" if entry["confidence"] is None else f"{entry['confidence']:.0%}"
        said = "{channel} line {line} <{speaker}> {text}".format(**entry)
        yield f"  {how:>5}  {one_line(said)}"
        yield f"         → {one_line(entry['answer'] or 'no answer')}"
