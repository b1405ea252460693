"""The content of the bot's own Matrix messages."""

import re
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from typing import Any

from rarm.chat.logs.matrix_events import AUTOMATED
from rarm.chat.text import ZERO_WIDTH_SPACE, without_reordering

from ..audience import Audience
from ..defusing import (
    is_for_a_bot,
    not_a_command,
    not_commands,
    safe_blocks,
    safe_items,
    safe_name,
)
from ..events import Reply
from ..markdown import INLINE_CODE, Block, parse, within, wrapped

MAX_BODY = 4000  # characters
MAX_ANSWER_BYTES = 5000  # an event must hold it twice, escaped and encrypted
LINE_COST = 10  # bytes, for a line's markup
LINK = r"https?://(?:[^\s<>\"`()]|\([^\s<>\"`()]*+\))+(?<![.,;:!?'])"
MARKUP = re.compile(f"({INLINE_CODE}|{LINK})")


def notice(text: str) -> dict[str, Any]:
    """Plain text that notifies nobody. A bridge may pass on each of its lines as a message."""
    body = "\n".join(map(not_a_command, _clean(text).splitlines()))
    return {"msgtype": "m.notice", "body": _without_at_room(body[:MAX_BODY]), "m.mentions": {}}


def as_text(content: dict[str, Any]) -> dict[str, Any]:
    """For a bridge that drops notices. It is still marked as a bot's, not to be answered."""
    return content | {"msgtype": "m.text", AUTOMATED: True}


def write_content(reply: Reply, audience: Audience) -> dict[str, Any]:
    """A notice, as a reply, in the asker's thread. It notifies only someone who did not ask."""
    reply = replace(reply, speaker=_clean(reply.speaker), items=list(map(_clean, reply.items)))
    if not reply.event_id or reply.whisper:
        return _message("", reply, audience)
    relation: dict[str, Any] = {"m.in_reply_to": {"event_id": reply.event_id}}
    if reply.thread:
        relation |= {"rel_type": "m.thread", "event_id": reply.thread, "is_falling_back": False}
    is_relayed = not reply.person.startswith("@")  # then no reply shows on their side
    call = f"{safe_name(reply, audience)}: " if reply.redirected or is_relayed else ""
    content = _message(call, reply, audience) | {"m.relates_to": relation}
    if reply.redirected and not is_relayed:
        content["m.mentions"] = {"user_ids": [reply.person]}
    return content


def _message(call: str, reply: Reply, audience: Audience) -> dict[str, Any]:
    """`call` is what opens it, such as "ann: ". A listing quotes members, so it stays plain."""
    if reply.listing:
        return notice(call + "\n".join(safe_items(reply, audience)))
    blocks = safe_blocks(parse("\n".join(reply.items)), reply, audience)
    blocks = within(list(wrapped(blocks, MAX_ANSWER_BYTES // 2)), MAX_ANSWER_BYTES, _size)
    if call and (not blocks or blocks[0].is_code):
        blocks.insert(0, Block([""]))
    content = notice("") | {"body": _body(call, blocks)}
    if any(block.is_code or MARKUP.search(block.text) for block in blocks):
        content |= {"format": "org.matrix.custom.html", "formatted_body": _html(call, blocks)}
    return content


def _body(call: str, blocks: Sequence[Block]) -> str:
    lines = []
    for block in blocks:
        lines += not_commands([call + line for line in block.lines])
        call = ""
    return _without_at_room("\n".join(lines))


def _html(call: str, blocks: Sequence[Block]) -> str:
    html = ""
    for block in blocks:
        if block.is_code:
            lines = block.lines
            code = "\n".join(not_commands(lines) if any(map(is_for_a_bot, lines)) else lines)
            html += f"<pre><code>{escape(code, quote=False)}\n</code></pre>"
        else:
            if html and not html.endswith("</pre>"):
                html += "<br>"
            html += _text(not_a_command(call))
            html += _inline(block.text if call else not_a_command(block.text))
        call = ""
    return html


def _inline(line: str) -> str:
    html = ""
    for index, part in enumerate(MARKUP.split(line)):
        if index % 2 == 0:
            html += _text(part)
        elif part.startswith("`"):
            html += f"<code>{escape(_between_backticks(part), quote=False)}</code>"
        elif "matrix.to/" in part.lower():  # as a link it would be a pill, which can call someone
            html += _text(part)
        else:
            html += f'<a href="{escape(part)}">{_text(part)}</a>'
    return html


def _between_backticks(code: str) -> str:
    return code[2:-2].strip() if code.startswith("``") else code[1:-1]


def _text(text: str) -> str:
    return escape(_without_at_room(text), quote=False)


def _size(block: Block) -> int:
    return len(block.text.encode()) + LINE_COST * len(block.lines)


def _clean(text: str) -> str:
    return without_reordering(text).encode(errors="replace").decode()


def _without_at_room(text: str) -> str:
    """Servers that predate `m.mentions` notify everyone when the body holds `@room`."""
    return re.sub("@(?=room)", f"@{ZERO_WIDTH_SPACE}", text, flags=re.IGNORECASE)
