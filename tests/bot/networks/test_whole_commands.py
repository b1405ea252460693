"""A command reaches the asker as it was written, or not at all."""

import pytest

from rarm.bot.networks.audience import Audience
from rarm.bot.networks.defusing import WOULD_CALL
from rarm.bot.networks.events import Reply
from rarm.bot.networks.irc.outbox import lines_of
from rarm.bot.networks.markdown import TOO_LONG, shortened
from rarm.bot.networks.matrix.content import write_content
from rarm.bot.operations.trial import irc_lines
from rarm.bot.policy.exchanges import Topic
from rarm.bot.responders import wording
from rarm.bot.responders.chain import Outcome
from rarm.bot.responders.kinds import _marked
from rarm.bot.values import Place

NICKS = "ann", "bob", "pip", "git", "amy", "otherbot"
AUDIENCE = Audience(members={f"@{nick}": nick for nick in NICKS}, bots={"@otherbot"})
LINK = "https://example.org/cache"
CLEAR = "cd ~/.cache/x\nrm -r thumbs"


def fenced(code):
    return f"```sh\n{code}\n```"


def reply(text, private=False, **fields):
    fields = {"person": "@ann", "speaker": "ann", "event_id": "$1"} | fields
    return Reply(place=Place("#help", private=private), items=text.splitlines(), **fields)


def irc(text, **fields):
    return [line.removeprefix("ann: ") for line in lines_of(reply(text, **fields), AUDIENCE)]


def matrix(text, **fields):
    return write_content(reply(text, **fields), AUDIENCE)


@pytest.mark.parametrize("text", [CLEAR, fenced(CLEAR)])
def test_each_command_has_its_own_line(text):
    outcome = Outcome(answer=Topic("Clearing", text, link=LINK))
    assert irc(outcome.said) == irc_lines(outcome) == ["Clearing:", *CLEAR.splitlines(), LINK]
    assert matrix(outcome.said)["body"] == f"Clearing:\n{CLEAR}\n{LINK}"
    assert matrix(outcome.said)["formatted_body"] == (
        f'Clearing:<pre><code>{CLEAR}\n</code></pre><a href="{LINK}">{LINK}</a>'
    )


def test_prose_shares_its_line_with_the_title_and_the_link():
    said = wording.answer(
        Topic("Clearing", f"Run this:\n{fenced('make')}\nThat is all.", link=LINK)
    )
    assert irc(said) == ["Clearing: Run this:", "make", f"That is all. {LINK}"]


def test_only_a_listing_is_packed():
    assert irc("git pull\nmake") == ["git pull", "make"]
    assert irc("one\ntwo", listing=True) == ["one | two"]


@pytest.mark.parametrize("code", ["all:\n\tcc  a.c", "server:\n  port: 80"])
def test_indentation_stays(code):
    assert irc(code) == irc(fenced(code)) == code.splitlines()


def test_a_lead_keeps_lines_aligned_and_stays_out_of_html():
    code = "./configure \\\n  --prefix=/opt"
    assert irc(fenced(code), private=True) == ["→ ./configure \\", "→   --prefix=/opt"]
    assert matrix(fenced(code))["formatted_body"] == f"<pre><code>{code}\n</code></pre>"
    assert "→ !kick" in matrix(fenced("!kick"))["formatted_body"]


@pytest.mark.parametrize("word", ["word ", "字"])
def test_inline_code_is_never_split(word):
    command = "`tarn restore ID --to FOLDER`"
    for count in range(50, 130):
        assert any(command in line for line in irc(f"So {word * count}{command}."))


@pytest.mark.parametrize(
    "code",
    [fenced(f"cd {'x' * 400}\nrm -r y"), f"cd {'x' * 400}\nrm -r y", fenced("make\n" * 9)],
)
def test_what_does_not_fit_is_left_to_the_link(code):
    assert irc(f"Run this:\n{code}\nThen `rm z`. {LINK}") == ["Run this:", f"{TOO_LONG} {LINK}"]


def test_limits_on_length_cut_no_command():
    assert irc(f"Run `rm {'x ' * 200}`.") == ["Run", TOO_LONG]
    assert shortened("First of all, run `rm -r /tmp/x` there.", 28) == "First of all, run…"
    assert shortened(f"Run:\n{fenced(CLEAR)}", 25) == f"Run:\n{TOO_LONG}"
    assert matrix(f"Run:\n{fenced('make all' * 999)}")["body"] == f"Run:\n{TOO_LONG}"


def test_generated_commands_keep_their_lines():
    assert irc(_marked(f"Yes.\nTry:\n{fenced(CLEAR)}")) == ["[AI] Yes. Try:", *CLEAR.splitlines()]
    assert irc(_marked("git pull\nmake")) == ["[AI] git pull", "[AI] make"]
    assert irc(_marked(CLEAR)) == ["[AI]", *CLEAR.splitlines()]


def test_nicks_in_a_command_stay_whole():
    text = "Ask bob or amy, or run `pip install git`."
    assert irc(text) == ["Ask b\u200bob or a\u200bmy, or run `pip install git`."]


@pytest.mark.parametrize("code", ["bob pip git amy", "otherbot: quit"])
def test_code_that_would_call_others_is_left_out(code):
    for text in fenced(code), f"`{code}`":
        assert irc(text) == [matrix(text)["body"]] == [WOULD_CALL]


def test_html_is_escaped():
    text = 'Use <b> & `a <i> b` (https://x.org/a_(b)?c&d), not https://x.org/"on=1.'
    assert matrix(text, speaker="`<u>`", redirected=True)["formatted_body"] == (
        "→ `&lt;u&gt;`: Use &lt;b&gt; &amp; <code>a &lt;i&gt; b</code> "
        '(<a href="https://x.org/a_(b)?c&amp;d">https://x.org/a_(b)?c&amp;d</a>), '
        'not <a href="https://x.org/">https://x.org/</a>"on=1.'
    )


def test_quoted_members_stay_text():
    assert "formatted_body" not in matrix(f'bob: "`x` {LINK}"', listing=True)
