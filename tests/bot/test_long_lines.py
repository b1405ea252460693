"""Every pattern that meets users' text must take linear time.

The bound is no measure of speed: a quadratic pattern takes a hundred times as long.
"""

import ast
import re
import time
from pathlib import Path
from runpy import run_path

import pytest

from rarm.bot.commands import find_commands
from rarm.bot.export.pseudonyms import Pseudonyms
from rarm.bot.export.wording import printable
from rarm.bot.networks.defusing import unhighlight
from rarm.bot.networks.irc.parsing import ACTION
from rarm.bot.networks.irc.text import pack
from rarm.bot.policy.privacy import without_nolog
from rarm.bot.responders import language_model, phrases
from rarm.bot.responders.knowledge import words
from rarm.bot.values import ME
from rarm.chat.calls import without_call
from rarm.chat.logs.irc import read_irc
from rarm.chat.logs.log import ELEMENT, JSON_LINES
from rarm.chat.logs.matrix_events import read_content
from rarm.chat.mentions import without_name
from rarm.chat.relays import relayed
from rarm.chat.text import with_formula_guard
from rarm.model import Message
from rarm.model.features.lines import LineParser
from support.chat import START
from support.records import heard

PLUGINS = Path(__file__).parents[2] / "plugins"
FILLERS = [*" \t,.-@[]()<>:'\n", ", ", " -", "[ ", "( ", "a ", "@a ", ", a", "(\x02", "<a "]
HEADS = "", "a", ", a", "hey a", "a:", "@a"
STARTS = "", "[10:00]", "[10:00] <a>", "[10:00]  * ", "=== a", "=== a has quit (", "--- Day "


def plugin_patterns():
    """But for their `text.py`, the plugins can be imported only inside their hosts."""
    for path in PLUGINS.glob("*/*/*.py"):
        if path.name == "text.py":
            yield from (v for v in run_path(path).values() if isinstance(v, re.Pattern))
            continue
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.Assign) and ast.unparse(node.value).startswith("re.compile"):
                yield eval(ast.unparse(node.value), {"re": re})


def patterns_of(module):
    return [value for value in vars(module).values() if isinstance(value, re.Pattern)]


def read_everywhere(text):
    parser = LineParser()
    for speaker in "a", "b":
        parser.parse(Message(line=1, time=START, speaker=speaker, text=text, bot="b"))
    without_name(text, "b")
    relayed(text)
    without_call(without_nolog(text), "a")
    find_commands([heard(text, called_person=ME, called_name="a")], "!")
    reply = {"m.in_reply_to": {"event_id": "$1"}}
    read_content({"msgtype": "m.text", "body": text, "formatted_body": text, "m.relates_to": reply})
    Pseudonyms({"a": "a"}).text(text)
    pack([with_formula_guard(printable(unhighlight(text, ["ab"])))], 400)
    words.terms(text)
    for pattern in *patterns_of(phrases), language_model.CITATION, JSON_LINES:
        pattern.findall(text)
    for pattern in ACTION, ELEMENT:
        pattern.match(text)


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


@pytest.mark.slow
@pytest.mark.parametrize("filler", FILLERS)
def test_messages(filler):
    run = filler * (60_000 // len(filler))
    assert [head for head in HEADS if seconds(read_everywhere, f"{head}{run}x") > 3] == []


@pytest.mark.parametrize("filler", FILLERS)
def test_log_lines_and_plugins(filler):
    run = filler * (60_000 // len(filler))
    rows = [f"{start}{run}x" for start in STARTS]
    assert [row[:20] for row in rows if seconds(list, read_irc([row], "log", row)) > 3] == []
    patterns = list(plugin_patterns())
    assert len(patterns) > 2
    assert [pattern for pattern in patterns if seconds(pattern.match, f"a{run}x") > 3] == []
