import re
from pathlib import Path

import pytest

from rarm.bot.config import Config
from rarm.bot.responders import Question
from rarm.bot.responders.knowledge.faq import read_faq
from rarm.bot.responders.knowledge.library import Library
from rarm.bot.schema.manners import ChannelConfig
from rarm.model import RarmError

DOCS = Path(__file__).parents[3] / "docs"
FAQ = {
    "how do I install the app?": "Run the installer.",
    "I get HTTP Error 403": "Log in first.",
    "where are the logs?": "In the state folder.",
    "the sync stops halfway": 'If it says "lock held by another worker", restart the daemon.',
    "how do I change the language?": "Open Preferences.",
}


def looker(tracker, **config):
    config = Config.model_validate(config)
    knowledge = Library(config, [tracker.encoder]).knowledge(config.sources_in(ChannelConfig()), [])
    return lambda text: knowledge.look_up(
        Question(network="", channel=None, speaker="a", text=text)
    )


@pytest.fixture(scope="module")
def starter(shared_tracker):
    return looker(shared_tracker, bot={"prefix": "."})


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    entries = (f"[[entry]]\nquestions = [{q!r}]\nanswer = {a!r}\n" for q, a in FAQ.items())
    (path := tmp_path_factory.mktemp("faq") / "faq.toml").write_text("".join(entries))
    return path


@pytest.fixture(scope="module")
def own(shared_tracker, file):
    return looker(shared_tracker, responder={"faq": file})


def sure_answer(lookup):
    return lookup.matches[0].text if lookup.sure else None


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("cant remember my password", "NickServ"),
        ("are my messages being stored somewhere?", "database"),
        ("is a graphics card required to run you", "CPU"),
        ("ok that makes sense, thank you very much. which commands are there?", ".whom"),
    ],
)
def test_questions_are_matched_by_meaning(starter, question, answer):
    lookup = starter(question)
    assert lookup.worth_a_guess or lookup.sure
    assert answer in lookup.matches[0].text


@pytest.mark.parametrize(
    "text",
    ["how do I change my wallpaper?", "how do I install nvidia drivers?", "thanks", "ok", "", "?"],
)
def test_other_lines_have_no_sure_answer(starter, text):
    assert sure_answer(starter(text)) is None


@pytest.mark.parametrize("text", ["how do I uninstall the app?", "I get HTTP Error 404"])
def test_a_near_miss_is_not_sure(own, text):
    assert sure_answer(own(text)) is None


def test_a_pasted_error_finds_the_entry_that_quotes_it(own):
    pasted = (
        "2026-01-02 10:00:01 [pid 4242] ERROR /srv/app/db.py:88: lock held by another worker (7)"
    )
    assert "restart the daemon" in sure_answer(own(pasted))


def test_the_last_clause_does_not_override_the_whole(own):
    assert sure_answer(
        own("I get HTTP Error 403 and HTTP Error 403 again, where are the logs")
    ) == ("Log in first.")


def test_it_still_speaks_of_itself_beside_an_faq_of_the_operators(own):
    assert "!whom" in sure_answer(own("what can you do?"))
    assert sure_answer(own("how do I register my nick?")) is None


@pytest.mark.parametrize(("least", "answer"), [(0.3, "In the state folder."), (0.95, None)])
def test_min_similarity_alone_decides_where_it_is_set(tracker, file, least, answer):
    lookup = looker(tracker, responder={"faq": file, "min_similarity": least})("logging output")
    assert (sure_answer(lookup), lookup.worth_a_guess) == (answer, False)


@pytest.mark.server  # it downloads half a gigabyte
def test_the_manuals_multilingual_encoder(tracker, file):
    encoder = re.search(r'encoder = "(.+)"', (DOCS / "answers.md").read_text("utf-8"))[1]
    look_up = looker(tracker, responder={"faq": file, "encoder": encoder})
    assert sure_answer(look_up("wie ändere ich die Sprache?")) == "Open Preferences."
    assert sure_answer(look_up("¿cómo instalo la aplicación?")) == "Run the installer."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "entry: missing"),
        ('[[entry]]\nquestion = ["a"]\nanswer = "b"', "did you mean questions?"),
        ('[[entry]]\nquestions = ["a"]\nanswer = " "', r"entry\[1\].answer: "),
    ],
)
def test_mistakes_in_the_file(tmp_path, text, message):
    (path := tmp_path / "faq.toml").write_text(text)
    with pytest.raises(RarmError, match=message):
        read_faq(path)
