"""The HTML report: one file, with the log as data and a script that shows it as text."""

import json
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, TextIO

from rarm.chat.message import MembershipEvent

from .summary import Summary
from .transcript import Said, Transcript
from .wording import decision, describe_event, printable

ASSETS = Path(__file__).with_name("assets")
STYLES = "report", "log"
SCRIPTS = (
    "dom",
    "text",
    "data",
    "views",
    "line",
    "log",
    "graph",
    "overview",
    "trial",
    "keys",
    "report",
)


def write_html(transcript: Transcript, file: TextIO) -> None:
    from jinja2 import Environment, FileSystemLoader  # slow, and no other format needs it

    style = "\n".join((ASSETS / f"{name}.css").read_text("utf-8") for name in STYLES)
    script = "\n".join((ASSETS / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    environment = Environment(loader=FileSystemLoader(ASSETS), autoescape=True)
    template = environment.get_template("report.html")
    hashes = {"style_hash": _hash(style), "script_hash": _hash(script)}
    rows = (json.dumps(row, separators=(",", ":")) for row in _rows(transcript))
    data = (row.replace("<", "\\u003c") for row in rows)  # so that it cannot end its element
    file.writelines(template.generate(style=style, script=script, data=data, **hashes))


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()


def _rows(transcript: Transcript) -> Iterator[dict[str, Any]]:
    numbers: dict[str, int] = {}

    def number(person: str | None) -> int | None:
        """Ids are often names, which a pseudonymised report must not hold."""
        return numbers.setdefault(person, len(numbers) + 1) if person else None

    summary = Summary()
    row: dict[str, Any]
    for section in transcript.sections:
        yield {"section": printable(section.title)}
        for item in section.items:
            if isinstance(item, MembershipEvent):
                row = {"event": item.kind, "text": describe_event(item), "name": item.name}
                time = item.time.isoformat()
                to = [(item.other_person, item.other)]
            else:
                row = _said(item)
                time = item.row["time"]
                to = list(zip(item.told, item.row["addressees"], strict=False))
                summary.note(item)
            row |= {"day": section.dated and time[:10], "time": time[11:16]}
            row["by"] = number(item.person)
            row["to"] = [[number(person), name] for person, name in to if person]
            yield {key: _printable(value) for key, value in row.items() if value}
    trial = summary.as_dict()
    if any(trial.values()):
        yield {"trial": _printable(trial)}


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_printable(inner) for inner in value]
    return printable(value) if isinstance(value, str) else value


def _said(said: Said) -> dict[str, Any]:
    row = said.row
    shown = "line", "speaker", "text", "basis", "reply_to", "conversation"
    return {key: row[key] for key in shown} | {
        "percent": round(100 * (row["confidence"] or 0)),
        "live": row.get("verdict") == "live",
        "decision": decision(said),
        "unanswered": row.get("unanswered"),
    }
