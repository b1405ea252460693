"""How the bot answers within a conversation. No socket is needed."""

import json

import pytest

from rarm.bot.policy.gate import DONT_KNOW
from rarm.bot.responders import Answer
from rarm.bot.values import Place
from rarm.chat.text import ZERO_WIDTH_SPACE
from support.manual import write_manual
from support.offline import offline
from support.running import rarm_bot, table, write_config

QUESTION = "rarm: how do I reset my password?"
RESET = "how do I reset my password? Use the reset link on the login page."
VAGUE = "rarm: is the account name editable"
DOCS = 'docs = "docs"\ndocs_url = "https://example.org/{page}.html"'


@pytest.fixture
async def bot(tmp_path, tracker):
    write_manual(tmp_path / "docs")
    async with offline(tmp_path, tracker, responder=DOCS) as bot:
        yield bot


async def test_a_passage_comes_with_its_link_and_why_names_its_page(bot):
    decided = await bot.says("rarm: which cameras are supported?")
    assert decided.answer.startswith("Raw files / Supported cameras: Lumen opens raw files")
    assert decided.answer.endswith(" https://example.org/guide/raw%20files.html#supported-cameras")
    why = (await bot.says("!why")).answer.replace(ZERO_WIDTH_SPACE, "")
    assert 'Source: "guide/raw files.rst: Supported cameras" (score ' in why


async def test_an_offer_comes_only_once_every_other_responder_declines(tmp_path, tracker):
    class Picky:
        async def answer(self, question):
            return Answer("Mine.") if question.speaker == "bob" else None

    picky = table("[responders.picky]", kind="picky")
    async with offline(tmp_path, tracker, picky, responders={"picky": Picky()}) as bot:
        assert (await bot.says(VAGUE, "bob")).answer == "Mine."
        guessed = await bot.says(VAGUE)
    assert guessed.reason == "guessed"
    assert guessed.answer.startswith("Do you mean 1) how do I change my username")
    assert "Open Settings" not in guessed.answer


def test_the_rows_of_ask_hold_the_choices_and_what_is_said(tmp_path):
    write_manual(tmp_path / "docs")
    config = write_config(tmp_path, responder=DOCS)
    asked = f"{QUESTION}\nhow do I set up lumen?\nI like turtles\nthanks\nhello\n"
    printed = rarm_bot("ask", "--config", config, "--format", "jsonl", input=asked).stdout
    sure, offer, unknown, thanks, hello = map(json.loads, printed.splitlines())
    assert sure["answer"] == "Use the reset link on the login page."
    assert (sure["choices"], sure["said"]) == ([], [RESET])
    first, second = offer["choices"]
    assert set(first) == {"title", "answer", "source", "link"}
    assert (offer["sure"], offer["answer"]) == (False, first["answer"])
    assert offer["said"] == [f"Do you mean 1) {first['title']} or 2) {second['title']}?"]
    assert (unknown["choices"], unknown["said"]) == ([], [DONT_KNOW])
    assert thanks["said"] == []
    assert hello["said"] == [hello["answer"]]


@pytest.mark.parametrize("text", ["thanks rarm", "rarm: cheers!", "rarm: thank you, that worked"])
async def test_thanks_never_get_i_dont_know(bot, text):
    assert ((await bot.says(text)).reason, bot.sent) == ("thanked", [])


@pytest.mark.parametrize(
    "text",
    ["that didn't work", "rarm: that didn't work", "rarm: resetting my password didn't work"],
)
async def test_an_answer_that_did_not_work_is_not_given_again(bot, text):
    await bot.says(QUESTION)
    assert RESET not in ((await bot.says(text)).answer or "")
    assert (await bot.says(QUESTION)).answer == RESET


async def test_once_a_person_helps_unmarked_lines_are_left_to_them(bot):
    await bot.says(QUESTION)
    await bot.says("alice: I can look into that for you", "bob")
    await bot.says("rarm: how do I delete my account?", "amy")
    assert (await bot.says("and how do I change my username?")).answer is None
    await bot.says(QUESTION)
    assert (await bot.says("thanks, and how do I change my username?")).reason == "inferred"


async def test_a_follow_up_is_looked_up_with_the_question_before_it(bot):
    assert "flatpak" in (await bot.says("rarm: how do I install lumen on linux?")).answer
    assert "setup.exe" in (await bot.says("and on windows?")).answer
    assert (await bot.says("ok, makes sense")).answer is None


async def test_tell_answers_someone_else(bot):
    for topic in "Amy about passwords", "amy about dragons":
        await bot.says(f"rarm: tell {topic}")
    assert [(reply.speaker, reply.items[0][:12]) for reply in bot.sent] == [
        ("amy", RESET[:12]),
        ("alice", "I don't know"),
    ]


@pytest.mark.parametrize("name", ["ChanServ", "gone", "NickServ"])
async def test_tell_answers_the_asker_if_the_other_is_not_there(bot, name):
    await bot.says("hello", "gone")
    await bot.says("hello", "NickServ", person="nickserv@relay")
    await bot.says(f"rarm: tell {name} about resetting passwords")
    assert (bot.sent[-1].speaker, bot.sent[-1].items[0][:12]) == ("alice", RESET[:12])


async def test_a_lesson_holds_at_once_in_its_channel_and_after_a_restart(tmp_path, tracker):
    asked, lesson = (
        "rarm: when's the next meetup?",
        '!learn when is the next meetup? = On "Friday" = soon.',
    )
    async with offline(tmp_path, tracker) as bot:
        assert "moderators" in (await bot.says(lesson)).answer
        assert "Say it like" in (await bot.says("!learn nothing", moderator=True)).answer
        await bot.says(lesson, moderator=True)
        await bot.says("!learn How do I reset my password = Ask Bob.", moderator=True)
        assert (await bot.says(asked)).answer == 'when is the next meetup? On "Friday" = soon.'
        assert (await bot.says(QUESTION)).answer == "How do I reset my password: Ask Bob."
        assert (await bot.says(QUESTION, place=Place("#other"))).answer == RESET
    config = "--config", tmp_path / "bot.toml"
    assert "Friday" in rarm_bot("ask", *config, "--channel", "#HELP", asked).stdout
    printed = rarm_bot("learnt", *config).stdout
    async with offline(tmp_path, tracker) as bot:
        assert "Friday" in (await bot.says(asked, "bob")).answer
        assert "Did you mean" in (await bot.says("!unlearn next meetup", moderator=True)).answer
        await bot.says("!unlearn when is the next meetup", moderator=True)
        assert (await bot.says(asked, "amy")).reason == "unknown"
    async with offline(tmp_path, tracker, faq=printed) as bot:
        assert "Friday" in (await bot.says(asked, place=Place("#other"))).answer


async def test_a_channel_has_its_own_sources_and_a_reload_reads_them_again(tmp_path, tracker):
    question, config = "rarm: why does the window stay black?", tmp_path / "bot.toml"
    folder = write_manual(tmp_path / "docs")
    async with offline(tmp_path, tracker) as bot:
        config.write_text(config.read_text() + '\n[irc.channel."#help"]\ndocs = "docs"')
        await bot.bot.reload(config)
        assert "--software" in (await bot.says(question)).answer
        assert (await bot.says(question, place=Place("#other"))).reason == "unknown"
        (folder / "TROUBLE.TXT").write_text(
            "The window stays black\n\nIt stays black until you log in."
        )
        await bot.bot.reload(config)
        assert "until you log in" in (await bot.says(question)).answer
