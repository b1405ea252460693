"""Writes a transcript in each format, as a stream. Users' text stays text in all of them."""

import csv
import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, TextIO

from cachetools import FIFOCache

from rarm.chat.logs.clock import is_dated
from rarm.chat.text import with_formula_guard

from ..values import Format
from .report import write_html
from .scenes import write_scenes
from .transcript import Said, Transcript
from .wording import decision, describe_event, printable

SUFFIXES = {"text": "txt", "links": "annotation.txt", "raw": "raw.txt", "scenes": "scenes.txt"}
LINKED_LINES = 10_000


def write(transcript: Transcript, format: Format, file: TextIO) -> None:
    WRITERS[format](transcript, file)


def _jsonl(transcript: Transcript, file: TextIO) -> None:
    """In ASCII, so that no text can hold a line break or a terminal's escape sequence."""
    file.writelines(json.dumps(said.written) + "\n" for said in transcript.messages())


def _csv(transcript: Transcript, file: TextIO) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, bool):
            return json.dumps(value)
        if isinstance(value, list):
            value = ", ".join(value)
        return with_formula_guard(printable(value)) if isinstance(value, str) else value

    # Quoted throughout, or a spreadsheet that splits at semicolons could start a cell in mid-text.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
    file.write(",".join(transcript.columns) + "\n")
    rows = (said.written for said in transcript.messages())
    writer.writerows([cell(row[key]) for key in transcript.columns] for row in rows)


def _text(transcript: Transcript, file: TextIO) -> None:
    for section in transcript.sections:
        day = None
        for item in section.items:
            time = item.row["time"] if isinstance(item, Said) else item.time.isoformat()
            if day != time[:10]:
                day = time[:10]
                dated = section.dated and is_dated(datetime.fromisoformat(time))
                file.write(printable(f"=== {section.title}, {day if dated else 'no date'} ===\n"))
            lines = _said(item) if isinstance(item, Said) else [f"--- {describe_event(item)}"]
            # Further lines are indented, so that none can pass for someone else's.
            lines = [printable(line).replace("\n", "\n          ") for line in lines]
            text = "\n        ".join(lines)
            file.write(f"{time[11:16]} {text}\n")


def _said(said: Said) -> list[str]:
    row = said.row
    notes = ["not judged"]
    if row["basis"]:
        notes = [f"c{row['conversation']}", f"{row['basis']} {row['confidence']:.0%}"]
        if row.get("verdict") == "live":
            notes.append("live")
    if row["unanswered"]:
        notes.append("unanswered")
    to = f" → {', '.join(row['addressees'])}" if row["addressees"] else ""
    remark = decision(said)
    line = f"<{row['speaker']}{to}> {row['text']}  [{', '.join(notes)}]"
    return [line, f"(bot: {remark})"] if remark else [line]


def _links(transcript: Transcript, file: TextIO) -> None:
    """Rows of the annotated file, or of the `raw` format, counted from 0."""
    position = 0
    for section in transcript.sections:
        positions: FIFOCache[int, int] = FIFOCache(LINKED_LINES)
        for said in section.messages():
            row = said.written
            own = row["line"] - 1 if transcript.from_files else position
            positions[row["line"]] = own
            source = f"{printable(row['file'])}:" if "file" in row else ""
            in_reach = row.get("reply_to_file") is None
            parent = positions.get(row["reply_to"], own) if in_reach else own
            file.write(f"{source}{parent} {own} -\n")
            position += 1


def _raw(transcript: Transcript, file: TextIO) -> None:
    for said in transcript.messages():
        row = said.row
        time = row["time"]
        speaker = "_".join(row["speaker"].replace(">", " ").split())
        line = f"[{time[:10]} {time[11:19]}] <{speaker}> {row['text']}"
        file.write(printable(line).replace("\n", " ") + "\n")


WRITERS: dict[Format, Callable[[Transcript, TextIO], None]] = {
    "jsonl": _jsonl,
    "csv": _csv,
    "text": _text,
    "html": write_html,
    "links": _links,
    "raw": _raw,
    "scenes": write_scenes,
}
