"""The HTML report: one file, with the log as data and a script that shows it as text."""

import json
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, TextIO

from rarm.model.message import Movement

from .transcript import Said, Transcript
from .wording import decision, moved, printable

ASSETS = Path(__file__).with_name("assets")
SCRIPTS = "analysis.js", "graph.js", "log.js", "report.js"


def write_html(transcript: Transcript, file: TextIO) -> None:
    from jinja2 import Environment, FileSystemLoader  # slow, and no other format needs it

    style = (ASSETS / "report.css").read_text("utf-8")
    script = "\n".join((ASSETS / name).read_text("utf-8") for name in SCRIPTS)
    template = Environment(loader=FileSystemLoader(ASSETS), autoescape=True).get_template(
        "report.html"
    )
    hashes = {"style_hash": _hash(style), "script_hash": _hash(script)}
    # With no < in it, the data cannot end its element.
    data = (
        json.dumps(row, separators=(",", ":")).replace("<", "\\u003c") for row in _rows(transcript)
    )
    file.writelines(template.generate(style=style, script=script, data=data, **hashes))


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()


def _rows(transcript: Transcript) -> Iterator[dict[str, Any]]:
    numbers: dict[str, int] = {}

    def number(person: str | None) -> int | None:
        """Ids are often names, which a pseudonymised report must not hold."""
        return numbers.setdefault(person, len(numbers) + 1) if person else None

    for section in transcript.sections:
        yield {"section": printable(section.title)}
        for item in section.items:
            row = _moved(item) if isinstance(item, Movement) else _said(item)
            to = item.other_person if isinstance(item, Movement) else item.to
            row |= {"by": number(item.person), "to": number(to)}
            yield {k: printable(v) if isinstance(v, str) else v for k, v in row.items() if v}


def _moved(movement: Movement) -> dict[str, Any]:
    return {"time": movement.time.isoformat()[:16], "event": movement.kind, "text": moved(movement)}


def _said(said: Said) -> dict[str, Any]:
    row = said.row
    shown = "line", "speaker", "text", "addressee", "basis", "reply_to", "conversation"
    return {key: row[key] for key in shown} | {
        "time": row["time"][:16],
        "percent": round(100 * (row["confidence"] or 0)),
        "live": row.get("verdict") == "live",
        "decision": decision(said),
        "bot": said.from_bot,
        "aside": said.aside,
        "missed": said.faq_missed,
        "shrugged": row.get("decision") == "unknown",
    }
