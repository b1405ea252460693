"""The `faq` format: entries for a person to review, and to paste into an FAQ file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TextIO

import tomli_w

from rarm.model.runtime.encoder_files import LONGEST_TOKENS
from rarm.model.runtime.interface import SentenceEncoder

from ..export.transcript import Said, Transcript
from ..export.wording import one_line
from ..responders.knowledge.words import words
from .grouping import askers, grouped
from .known import Known
from .names import Names
from .phrases import LONGEST_QUESTION
from .questions import Question, questions_in

HEADER = "# Proposed entries. Read and correct each one before you paste it into your FAQ file.\n"
MOST_WORDINGS = 4  # with more, the bot would take a new entry for a whole topic


def write_faq(
    transcript: Transcript, encoder: SentenceEncoder, known: Known | None, file: TextIO
) -> None:
    names = Names(transcript)
    questions = []
    for section in transcript.sections:
        questions += questions_in(section.title, names.counting(section.messages()))
    given = [question for question in questions if question.source]
    others = [question for question in questions if not question.source]
    groups = grouped(others, partial(encoder.embed, most=LONGEST_TOKENS))
    if known:
        groups = [group for group in groups if not any(map(known.sure_answer, group))]

    proposals = list(_new_wordings(given, known, names)) if known else []
    proposals += (_new_entry(group, names) for group in groups)
    file.write(HEADER if proposals else f"{HEADER}# None was found.\n")
    file.writelines(proposals)


def _proposal(comments: Iterable[str], questions: list[str], answer: str) -> str:
    """An entry in TOML, under comments that say where it came from."""
    heading = "".join(f"# {one_line(line)}\n" for line in comments)
    entry = tomli_w.dumps({"questions": questions, "answer": answer})
    return f"\n{heading}[[entry]]\n{entry}"


def _new_entry(group: Sequence[Question], names: Names) -> str:
    first = group[0]
    answer = first.answer
    assert answer
    count = askers(group)
    asked = "Asked once" if count == 1 else f"Asked by {count} people"
    lines = " and ".join(_place_of_reply(said, first) for said in answer.lines)
    thanks = ", with thanks" if answer.thanked else ""
    wordings = list(_unlike(group, [], names).items())[:MOST_WORDINGS]
    comments = [f"{asked}. {_place(first)}; answered in {lines}{thanks}."]
    comments += (f"Also {_place(question)}." for _, question in wordings[1:])
    return _proposal(comments, [wording for wording, _ in wordings], names.taken_out(answer.text))


def _new_wordings(given: Iterable[Question], known: Known, names: Names) -> Iterator[str]:
    """Entries that exist, with the questions that got them only by a pick or from a helper."""
    by_entry: dict[tuple[tuple[str, ...], str], list[Question]] = defaultdict(list)
    for question in given:
        entry = known.entry_given(question)
        if not entry or len(question.text) > LONGEST_QUESTION:
            continue
        sure = known.sure_answer(question)
        if not sure or sure.source != question.source:
            by_entry[tuple(entry.questions), entry.answer].append(question)
    for (present, answer), asked in sorted(by_entry.items(), key=lambda item: -askers(item[1])):
        if new := _unlike(asked, present, names):
            comments = [f'New wordings for "{present[0]}". If you have that entry, replace it.']
            comments += (f"From {_place(question)}." for question in new.values())
            yield _proposal(comments, [*present, *new], answer)


def _unlike(asked: Iterable[Question], present: Iterable[str], names: Names) -> dict[str, Question]:
    """Each wording that differs from those before it by more than case and punctuation."""
    seen = {tuple(words(wording)) for wording in present}
    new = {}
    for question in asked:
        wording = names.taken_out(question.text)
        key = tuple(words(wording))
        if key and key not in seen:
            seen.add(key)
            new[wording] = question
    return new


def _place(question: Question) -> str:
    file = question.said.row.get("file")
    return f"{file or question.section}, line {_line(question.said)}"


def _place_of_reply(said: Said, question: Question) -> str:
    file = said.row.get("file")
    if file == question.said.row.get("file"):
        return f"line {_line(said)}"
    return f"{file}, line {_line(said)}"


def _line(said: Said) -> str:
    """As its own file counts it."""
    return str(said.written["line"])
