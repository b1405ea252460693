"""Sums up a trial: what the bot held back, what it could not answer, and what was disputed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from rarm.chat.calls import without_call

from ..policy.gate import DONT_KNOW
from ..policy.reasons import RECOGNISED, SPOKEN, Reason
from .transcript import Said
from .unanswered import ASKING, QUESTION_MARK
from .wording import printable

THRESHOLDS = 0.5, 0.6, 0.7, 0.8, 0.9, 0.95
HELD_BACK = Reason.observed, Reason.named_only
LOOKED_UP = {
    *SPOKEN,
    *HELD_BACK,
    *(Reason.unsure, Reason.no_answer, Reason.offer_ignored, Reason.unsent),
}
ALIKE = 0.5  # the share of their words that two questions of one group have in common
STEM = 5
COMMON_WORDS = """a about an and any anyone are be but can could do does for get have how i in is it
know me my of on or please so thanks that the there this to we what when where which why with you"""
COMMON = frozenset(COMMON_WORDS.split())


class Summary:
    """Give it each message of a stored transcript."""

    def __init__(self) -> None:
        self._held_back: list[dict[str, Any]] = []
        self._disputed: list[dict[str, Any]] = []
        self._questions = _Questions()
        self._guesses: Counter[tuple[float, str]] = Counter()

    def note(self, said: Said) -> None:
        row = said.row
        if said.is_command or not row.get("decision") or Reason[row["decision"]] not in LOOKED_UP:
            return
        reason = Reason[row["decision"]]
        confidence = row["live_confidence"] if said.guessed else None
        answered = row["answer"] not in (None, DONT_KNOW)
        entry = {key: row[key] for key in ("line", "channel", "speaker", "text", "answer")}
        entry["confidence"] = confidence
        if answered and reason in HELD_BACK:
            self._held_back.append(entry)
        notyou = row["disputed"] and not said.wrong
        if notyou:
            self._disputed.append(entry)
        if reason in RECOGNISED:
            return
        asks = not said.guessed or QUESTION_MARK.search(row["text"]) or ASKING.search(row["text"])
        lacking = bool(asks) and (not answered or reason is Reason.guessed or said.rejected)
        if lacking and reason is not Reason.unsure:
            self._questions.add(without_call(row["text"], row["live_addressee"] or ""), row["line"])
        if confidence is not None:
            counts = {"answers": answered, "no_answer": lacking, "disputed": notyou}
            reached = (threshold for threshold in THRESHOLDS if confidence >= threshold)
            self._guesses.update((t, key) for t in reached for key in counts if counts[key])

    def as_dict(self) -> dict[str, Any]:
        keys = "answers", "no_answer", "disputed"
        rows = [{"threshold": t} | {key: self._guesses[t, key] for key in keys} for t in THRESHOLDS]
        return {
            "held_back": self._held_back,
            "no_answer": sorted(self._questions.groups, key=lambda group: -group["count"]),
            "disputed": self._disputed,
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
        if summary["thresholds"]:
            yield "\nUnmarked lines, at each threshold:\n  threshold  answers  no answer  disputed"
            yield from (
                "  {:9.2f}  {:7}  {:9}  {:8}".format(*row.values()) for row in summary["thresholds"]
            )


class _Questions:
    """Each joins the group whose first question shares the most words with it."""

    def __init__(self) -> None:
        self.groups: list[dict[str, Any]] = []
        self._sizes: list[int] = []
        self._by_word: dict[str, list[int]] = defaultdict(list)

    def add(self, question: str, line: int) -> None:
        written = set(re.findall(r"\w+", question[:500].casefold()))
        words = {word.removesuffix("s")[:STEM] for word in written - COMMON or written} or {""}
        shared = Counter(number for word in words for number in self._by_word[word])
        overlap = {n: count / (len(words) + self._sizes[n] - count) for n, count in shared.items()}
        if (best := max(overlap, key=lambda n: (overlap[n], -n), default=-1)) < 0 or overlap[
            best
        ] < ALIKE:
            best = len(self.groups)
            self.groups.append({"question": question, "count": 0, "lines": []})
            self._sizes.append(len(words))
            for word in words:
                self._by_word[word].append(best)
        self.groups[best]["count"] += 1
        self.groups[best]["lines"].append(line)


def _entries(entries: list[dict[str, Any]]) -> Iterator[str]:
    for entry in entries:
        how = "named" if entry["confidence"] is None else f"{entry['confidence']:.0%}"
        said = "{channel} line {line} <{speaker}> {text}".format(**entry)
        yield f"  {how:>5}  {_one_line(said)}"
        yield f"         → {_one_line(entry['answer'] or 'no answer')}"


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
