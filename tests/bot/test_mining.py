"""`--format faq`: from a channel's past to entries for its FAQ."""

import io
from contextlib import closing
from dataclasses import replace

import pytest

from rarm.bot.config import StoreConfig
from rarm.bot.export.annotated import annotated_transcript
from rarm.bot.mining.faq import write_faq
from rarm.bot.responders.knowledge.faq import read_faq
from rarm.bot.store import Record, Store
from rarm.chat.logs import Log
from support.backups import DOCS, write_backup_docs
from support.offline import offline
from support.records import SILENCE, add, for_room, heard, transcript_of
from support.report import reply
from support.running import irc_table, rarm_bot, write_config

LOG = """\
<ann> hi all, how do I restore a snapshot?
<bob> ann: run tarn restore ID, or write to carol at carol@example.org
<ann> bob: thanks, that worked
<dee> how do I delete a snapshot?
<bob> dee: which version do you have?
<dee> bob: the latest
<bob> dee: use tarn forget ID
<dee> bob: thank you
<eve> how do I reset my password?
<carol> eve: use the link on the login page
<fay> does anyone know how I can delete a snapshot?
<gus> why does the sync stall at night?
<carol> gus: try tarn sync --retry
<gus> carol: that didn't work
<hal> is the mirror in Oslo down today?
<bob> hal: no idea, try again later
"""


@pytest.fixture
def log(tmp_path):
    lines = (f"[2026-05-04 14:{n:02}:00] {line}\n" for n, line in enumerate(LOG.splitlines()))
    (tmp_path / "help.log").write_text("".join(lines))
    return tmp_path / "help.log"


def proposed(transcript, tracker, folder):
    """The entries as the bot would load them, and the file's text."""
    file = io.StringIO()
    write_faq(transcript, tracker.encoder, None, file)
    (folder / "new.toml").write_text(file.getvalue(), encoding="utf-8")
    entries = read_faq(folder / "new.toml")
    return [(entry.questions, entry.answer) for entry in entries], file.getvalue()


def from_store(folder, tracker, question, answer, chatter=()):
    """ann asks, bob answers and ann thanks, whatever the models would make of it."""
    events = [heard(question, "ann"), heard(answer, "bob"), heard("thanks", "ann"), *chatter]
    verdicts = {2: reply(1, "ann", 1, confidence=1.0), 3: reply(2, "bob", 1)}
    with closing(Store(StoreConfig(url=f"sqlite:///{folder}/rarm.db"))) as store:
        add(store, *events)
        posts = store.undecided(["net"], len(events))
        store.save(
            [Record(p, replace(for_room(p), **verdicts.get(p.id, {})), SILENCE) for p in posts]
        )
        transcript = transcript_of(store)
        titled = (
            replace(section, title=f"{question}\n{answer}") for section in transcript.sections
        )
        return proposed(replace(transcript, sections=titled), tracker, folder)[0]


def test_the_most_asked_comes_first_with_its_wordings_and_its_place(log, tracker, tmp_path):
    transcript = annotated_transcript([Log(log)], tracker, live=False, bot=None, progress=False)
    entries, text = proposed(transcript, tracker, tmp_path)
    deleting = ["how do I delete a snapshot?", "does anyone know how I can delete a snapshot?"]
    assert entries == [
        (deleting, "use tarn forget ID"),
        (["how do I restore a snapshot?"], "run tarn restore ID, or write to someone at [address]"),
        (["how do I reset my password?"], "use the link on the login page"),
    ]
    assert "# Asked by 2 people. help.log, line 4; answered in line 7, with thanks.\n" in text


def test_a_place_is_a_line_of_its_own_daily_file(log, tracker, tmp_path):
    first = tmp_path / "2026-05-03.log"
    first.write_text("[2026-05-03 23:00:00] <zed> good night\n")
    logs = [Log(first), Log(log.rename(tmp_path / "2026-05-04.log"))]
    transcript = annotated_transcript(logs, tracker, live=False, bot=None, progress=False)
    _, text = proposed(transcript, tracker, tmp_path)
    assert "2026-05-04.log, line 4; answered in line 7" in text


def test_an_answer_after_midnight_names_its_own_file(tracker, tmp_path):
    first = tmp_path / "2026-05-03.log"
    first.write_text("[23:59:30] <ann> how do I restore a snapshot?\n")
    second = tmp_path / "2026-05-04.log"
    second.write_text("[00:00:10] <bob> ann: run tarn restore ID\n")
    logs = [Log(first), Log(second)]
    transcript = annotated_transcript(logs, tracker, live=False, bot=None, progress=False)
    _, text = proposed(transcript, tracker, tmp_path)
    assert f"{first}, line 1; answered in {second}, line 1." in text


@pytest.mark.parametrize(
    "text",
    [
        "\"\"\"\n[[entry]]\n'''",
        "C:\\new\\u12 \\",
        "\x7f\x1b[2J\x85\u2028\r",
        "# = ]] \ufeff\U0001f389",
    ],
)
def test_any_text_loads_as_one_entry(tmp_path, tracker, text):
    [([question], answer)] = from_store(
        tmp_path, tracker, f"how do I escape {text} in strings?", f"use {text} twice"
    )
    assert question.startswith("how do I escape ") and question.endswith(" in strings?")
    assert answer.startswith("use ") and answer.endswith(" twice")


def test_a_word_stays_though_someone_once_went_by_it(tmp_path, tracker):
    chatter = [heard("hello", "usr"), *(heard("it is in /usr", name) for name in "xyz")]
    answer = "look in /usr/share on 127.0.0.1, as bob does on 10.1.2.3"
    [(_, kept)] = from_store(tmp_path, tracker, "where are the themes kept?", answer, chatter)
    assert kept == "look in /usr/share on 127.0.0.1, as someone does on [address]"


def test_annotate_leaves_out_what_the_bot_knows_and_replaces_no_file(log, tmp_path):
    config = write_config(tmp_path, irc_table(1, "#help"))
    command = "annotate", log, "--config", config, "--format", "faq", "--output"
    rarm_bot(*command, tmp_path / "new.toml", check=True)
    titles = [entry.questions[0] for entry in read_faq(tmp_path / "new.toml")]
    assert titles == ["how do I delete a snapshot?", "how do I restore a snapshot?"]
    assert "replace no file" in rarm_bot(*command, tmp_path / "faq.toml").stderr
    assert len(read_faq(tmp_path / "faq.toml")) == 3


async def test_picks_and_factoids_give_new_wordings(tmp_path, tracker):
    faq = '[[entry]]\nquestions = ["paste"]\nanswer = "Use a paste site, says {prefix}help."'
    write_backup_docs(tmp_path)
    async with offline(tmp_path, tracker, responder=DOCS, faq=faq) as bot:
        for text in "rarm: how do I get my files back?", "1":
            await bot.says(text)
        await bot.says("where can I put my long log for alice to see?", "bob")
        await bot.says("!paste | bob", "amy")
        for text in "rarm: can I have my old files again?", "1", "that's wrong":
            await bot.says(text, "amy")

    output = tmp_path / "new.toml"
    rarm_bot("export", "--config", tmp_path / "bot.toml", "--output", output, check=True)
    restoring, pasting = read_faq(output)
    assert restoring.questions == ["Restoring from a snapshot", "how do I get my files back?"]
    assert restoring.answer.startswith("Run `tarn restore") and "https://" in restoring.answer
    assert pasting.questions == ["paste", "where can I put my long log for someone to see?"]
    assert pasting.answer == "Use a paste site, says {prefix}help."
