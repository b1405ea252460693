"""Offers, picks, follow-ups, and what helpers say. No socket is needed."""

import io
from datetime import UTC, datetime, timedelta

import pytest

from rarm.bot.export.scenes import write_scenes
from rarm.bot.networks.events import Redacted
from rarm.bot.policy.gate import DONT_KNOW, GIVE_UP
from rarm.bot.store.archive import Period
from rarm.bot.values import ME, Place
from support.backups import DOCS, PRUNING, write_backup_docs
from support.offline import offline
from support.records import HELP, stored_rows, transcript_of
from support.running import table

VAGUE = "rarm: how do I get my files back?"
SURE = "rarm: how do I delete a snapshot?"
FAQ = """
[[entry]]
questions = ["where do I paste my logs?", "paste"]
answer = "On a paste site."
"""


@pytest.fixture
def tables():
    return []


@pytest.fixture
async def bot(tmp_path, tracker, tables):
    write_backup_docs(tmp_path)
    async with offline(tmp_path, tracker, *tables, responder=DOCS, faq=FAQ) as bot:
        yield bot


def records(bot):
    [channel] = bot.store.channels()
    return {record.post.text: record for record in bot.store.archive(Period()).records(channel)}


@pytest.mark.parametrize("tables", [[], [table("[bot]", mode="named")]])
@pytest.mark.parametrize("pick", ["2", "mounting", "rarm: the second"])
async def test_a_pick_needs_no_name_and_is_stored_with_its_question(bot, pick):
    offer = await bot.says(VAGUE)
    await bot.says("alice: did you read the docs?", "bob")
    assert (await bot.says("2", "amy")).answer is None
    assert "tarn mount" in (await bot.says(pick)).answer
    decision = records(bot)[pick].decision
    assert (decision.reason.name, decision.question_id) == ("picked", offer.id)
    assert decision.source == "tarn.md: Mounting a repository"


async def test_what_does_not_pick(bot):
    await bot.says(VAGUE)
    assert (await bot.says("bob: 1")).answer is None
    assert (await bot.says("1", called_person="bob", called_name="bob")).answer is None
    assert (await bot.says("1", thread="elsewhere")).answer is None
    assert (await bot.says("1", place=Place("#other"))).answer is None
    assert (await bot.says("1", time=datetime.now(UTC) + timedelta(minutes=6))).answer is None


async def test_a_thread_has_its_own_offer_and_can_start_from_one(bot):
    await bot.says(VAGUE, thread="one")
    assert (await bot.says("1")).answer is None
    assert (await bot.says("1", thread="one")).reason == "picked"
    offer = await bot.says(VAGUE)
    assert (await bot.says("2", thread=offer.event_id)).reason == "picked"


@pytest.mark.parametrize("tables", [[table("[bot]", mode="named")]])
async def test_yes_picks_a_single_offer_unless_someone_else_has_asked_since(bot):
    lost = "rarm: how do I get a lost key back?"
    await bot.says(lost)
    assert "key recover" in (await bot.says("yes")).answer
    await bot.says(lost)
    await bot.says("alice: are you on linux?", "bob")
    await bot.says("yes")
    assert len(bot.sent) == 3


async def test_picking_1_again_and_again_is_no_loop(bot):
    for ending in "", " then", " now", " today":
        await bot.says(f"{VAGUE[:-1]}{ending}?")
        assert (await bot.says("1")).reason == "picked"


@pytest.mark.parametrize("ending", ["!forget", "!notyou", "redaction"])
async def test_an_offer_ends_with_its_question_or_a_dismissal(bot, ending):
    offer = await bot.says(VAGUE)
    if ending == "redaction":
        await bot.bot.receive("net", [Redacted(HELP, offer.event_id)], None)
    else:
        await bot.says(ending)
    assert (await bot.says("1")).answer is None


async def test_whoever_has_opted_out_picks_by_name_and_nothing_is_kept(bot):
    await bot.says("!optout")
    await bot.says(VAGUE)
    assert await bot.says("2") is None
    assert "tarn mount" in (await bot.says("rarm: 2")).answer
    assert "paste site" in (await bot.says("!paste")).answer
    assert stored_rows(bot.store) == []


async def test_follow_ups_draw_on_the_exchange(bot):
    await bot.says("rarm: how do I list snapshots?")
    assert "tarn forget" in (await bot.says("how do I delete those?")).answer
    assert "tarn key remove" in (await bot.says("no, I mean a key")).answer
    assert (await bot.says("ok, I'll delete a snapshot")).answer is None


async def test_a_fragment_gets_the_section_that_narrows_the_last_answer(bot):
    await bot.says(VAGUE)
    await bot.says("the first")
    assert "--include PATH" in (await bot.says("and only one folder?")).answer


@pytest.mark.parametrize(
    ("question", "fragment"),
    [
        ("how do I delete a snapshot?", "and only one folder?"),
        ("how do I delete a snapshot?", "and remove?"),
        ("restoring from a snapshot", "and only one disk?"),
        ("restoring from a snapshot", "and not one file?"),
    ],
)
async def test_a_fragment_that_fits_another_subject_gets_no_sure_answer(bot, question, fragment):
    assert (await bot.says(f"rarm: {question}")).reason == "named"
    assert (await bot.says(f"rarm: {fragment}")).reason in ("guessed", "unknown")


async def test_a_lesson_cannot_take_a_commands_name(bot):
    learnt = await bot.says("!learn help = Just ask.", moderator=True)
    assert learnt.answer == "Learnt. But !help is still my own command."


async def test_an_unasked_offer_that_was_ignored_is_not_followed_by_another(bot):
    await bot.says(SURE)
    assert (await bot.says("and how do I get a lost key back?")).reason == "guessed"
    assert (await bot.says("and how do I get my files back?")).reason == "offer_ignored"
    assert (await bot.says(VAGUE)).reason == "guessed"


async def test_more_gives_the_whole_section_once(bot):
    await bot.says("rarm: pruning")
    while "That is all" not in (await bot.says("more")).answer:
        pass
    said = " ".join(bot.answers())
    assert [said.count(f"Step {n} ") for n in range(1, 13)] == [1] * PRUNING.count("Step")


async def test_a_wrong_answer_leads_to_the_other_choices_and_then_to_people(bot):
    await bot.says(VAGUE)
    await bot.says("1")
    assert (await bot.says("that's wrong")).answer == "Do you mean 1) Mounting a repository?"
    assert (await bot.says("none of those")).answer == GIVE_UP
    stored = records(bot)
    assert stored[VAGUE].failed
    assert (stored["1"].wrong, stored["1"].disputed) == (True, False)
    rows = stored_rows(bot.store)
    assert [row["text"] for row in rows if row["unanswered"]] == [VAGUE]
    assert [row["text"] for row in rows if row["disputed"]] == ["1"]


async def test_notyou_takes_back_no_call_in_the_scenes(bot):
    await bot.says(SURE)
    await bot.says("!notyou")
    await bot.says("rarm: how do I list snapshots?")
    await bot.says("and how do I delete a key?")
    await bot.says("!notyou")
    write_scenes(transcript_of(bot.store), scenes := io.StringIO())
    theirs = [line for line in scenes.getvalue().splitlines() if "| alice |" in line]
    assert [line.rpartition(" ")[2] for line in theirs] == ["rarm", "rarm", "nobody"]


@pytest.mark.parametrize("pointer", ["rarm: ^", "rarm: can you answer bob?", "rarm:"])
async def test_a_helper_points_to_a_question_and_its_asker_picks(bot, pointer):
    asked = await bot.says(VAGUE[6:], "bob")
    await bot.says("morning", "alice")
    await bot.says(pointer, "amy", reply_to_event=asked.event_id if pointer == "rarm:" else None)
    assert bot.sent[-1].speaker == "bob"
    assert (await bot.says("1", "amy")).answer is None
    assert "tarn restore" in (await bot.says("1", "bob")).answer
    await bot.says("!forget", "bob")
    assert not any(r.post.person == ME or r.decision.items for r in records(bot).values())


async def test_only_the_helper_hears_that_there_is_no_answer(bot):
    await bot.says("rarm: ^", "amy")
    await bot.says("who won the football last night?", "bob")
    await bot.says("rarm: ^", "amy")
    assert [reply.speaker for reply in bot.sent] == ["amy", "amy"]
    assert bot.answers() == ["I can't tell which question you mean.", DONT_KNOW]


@pytest.mark.parametrize("tables", [[table("[bot]", mode="named")]])
async def test_an_entry_or_a_lesson_of_one_word_is_a_command(bot):
    asked = await bot.says("can I put forty lines of errors here?", "bob")
    await bot.says("!paste | bob", "amy")
    assert (bot.sent[-1].speaker, bot.sent[-1].items[0][-16:]) == ("bob", "On a paste site.")
    assert records(bot)["!paste | bob"].decision.question_id == asked.id
    await bot.says("!Paste | @bob", "amy")
    await bot.says("!paste | nobody", "amy")
    assert [reply.speaker for reply in bot.sent[1:]] == ["bob", "amy"]
    await bot.says("!learn paste = Use ours.", moderator=True)
    assert (await bot.says("!paste")).answer == "paste: Use ours."
    for unknown in "!nope", "!nope | bob", "rarm: !nope", "!pruning":
        assert (await bot.says(unknown)).answer is None
