"""Who is one person, in a log file and in the store."""

import pytest

from rarm.bot.export.annotated import annotated_transcript
from rarm.bot.export.pseudonyms import pseudonymised
from rarm.bot.networks.irc.connection import Line
from rarm.bot.networks.irc.roster import Roster
from rarm.chat.logs import Log
from support.records import add, happened, heard, stored_rows, transcript_of

# A nick speaks, +joins, -leaves or is>renamed. Each speech has the number of its person.
STORIES = {
    "ann ann>zed zed": "11",
    "ann -ann +ann ann": "11",
    "ann ann>zed -zed +zed zed": "11",
    "ann ann>zed -zed +ann ann": "11",
    "ann ann>zed zed>ann ann": "11",
    "ann ann>ANN ANN": "11",
    "ann ann>zed +ann ann zed": "121",
    "ann ann>annie +ann ann -annie ann": "122",
    "ann ann>zed +ann ann -zed ann>zed zed": "111",
    "ann bob -ann bob>ann ann": "122",
    "ann bob ann>zed bob>ann ann zed": "1221",
    "ann bob ann>tmp bob>ann tmp>bob ann bob": "1221",
    "ann +ann_ ann_ -ann ann_>ann ann": "111",
    "ann +ann_ ann_": "12",
    "ann -ann +Guest7 Guest7 Guest7>ann ann": "111",
    "Guest7 Guest7>ann -ann +Guest7 Guest7 Guest7>bob bob": "122",
    "Guest7 -Guest7 +Guest7 Guest7": "12",
}


def steps(story):
    for step in story.split():
        nick, _, new = step.lstrip("+-").partition(">")
        yield {"+": "join", "-": "leave"}.get(step[0], "rename" if new else "say"), nick, new


def from_log(story, folder, tracker, bot=None):
    forms = {
        "say": "<{0}> hello",
        "join": "-!- {0} [u@h] has joined #help",
        "leave": "-!- {0} [u@h] has quit [bye]",
        "rename": "-!- {0} is now known as {1}",
    }
    lines = (f"10:00 {forms[kind].format(*names)}\n" for kind, *names in steps(story))
    (folder / "help.log").write_text("".join(lines))
    return annotated_transcript([Log(folder / "help.log")], tracker, False, bot, False)


def fill(store, story):
    """With the ids that the bot would give."""
    roster = Roster("rarm")
    for kind, nick, new in steps(story):
        person = roster.person(nick)
        if kind == "say":
            add(store, heard("hello", nick, person=person))
        else:
            add(store, happened(kind, nick, person=person, other=new or None))
            command = {"leave": "quit", "rename": "nick"}.get(kind, kind)
            roster.update_departures(Line(command, [new or "#help"], nick))


def said(transcript):
    return list(transcript.messages())


def numbered(values):
    return "".join(str(list(dict.fromkeys(values)).index(value) + 1) for value in values)


@pytest.mark.parametrize(("story", "expected"), STORIES.items())
def test_people_in_a_log(story, expected, tmp_path, tracker):
    lines = said(pseudonymised(from_log(story, tmp_path, tracker)))
    assert numbered([line.person for line in lines]) == expected
    assert numbered([line.row["speaker"] for line in lines]) == expected


@pytest.mark.parametrize(("story", "expected"), STORIES.items())
def test_people_in_the_store(story, expected, store):
    fill(store, story)
    assert numbered([line.person for line in said(transcript_of(store))]) == expected


def test_the_bot_is_followed_through_a_rename(tmp_path, tracker):
    lines = said(from_log("Rarm Rarm>helper helper ann", tmp_path, tracker, bot="rarm"))
    assert [line.from_bot for line in lines] == [True, True, False]


def test_a_name_selects_everyone_who_had_it_and_nobody_else(store):
    fill(store, "ann ann>zed +ann ann zed bob")
    assert [row["line"] for row in stored_rows(store, person="zed")] == [1, 3]
    assert [row["line"] for row in stored_rows(store, person="ann")] == [1, 2, 3]


def test_an_id_tells_of_a_rename_that_is_not_stored_but_only_on_its_network(store):
    add(store, heard("one", "ann"), heard("two", "zed", person="ann"))
    add(store, heard("three", "ann"), network="other")
    assert numbered([line.person for line in said(transcript_of(store))]) == "112"


def test_a_call_to_a_nick_that_was_given_up_is_for_its_last_holder(tmp_path, tracker):
    log = "10:00 <ann> hello\n10:00 -!- ann is now known as zed\n10:01 <bob> ann: hello\n"
    (tmp_path / "help.log").write_text(log)
    transcript = annotated_transcript([Log(tmp_path / "help.log")], tracker, False, None, False)
    first, second = said(transcript)
    assert second.to == first.person
