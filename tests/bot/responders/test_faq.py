import asyncio
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from rarm.bot.config import Config, read_config
from rarm.bot.responders import Question
from rarm.bot.responders.knowledge.faq import read_faq
from rarm.bot.responders.knowledge.library import Library
from rarm.bot.schema.settings import ChannelConfig
from rarm.bot.values import Lesson
from rarm.model import RarmError
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER

DOCS = Path(__file__).parents[3] / "docs"
FAQ = {
    "how do I install the app?": "Run the installer.",
    "I get HTTP Error 403": "Log in first.",
    "where are the logs?": "In the state folder.",
    "the sync stops halfway": 'If it says "lock held by another worker", restart the daemon.',
    "how do I change the language?": "Open Preferences.",
    "how do I convert MP4 to MP3?": "Use the converter.",
    "how do I delete a single snapshot?": "Run forget.",
    "when is the meetup?": "On Friday.",
    "what does -v do?": "It says more.",
    "is there a C++ library?": "Yes, libapp.",
    "how do I sign in?": "With your key.",
    "how do I print notes?": "Press P.",
    "java": "Get it from your distribution. Then install the plugin.",
}


def looker(tracker, **config):
    config = Config.model_validate(config)
    library = Library(config, [tracker.encoder])
    asyncio.run(library.docs.update_all())
    sources = config.sources_in(ChannelConfig())

    def look_up(text, lessons=(), topic=None):
        question = Question(network="", channel=None, speaker="a", text=text)
        return library.look_up(question, sources, lessons, topic)

    return look_up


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
    return lookup.matches[0].document.text if lookup.sure else None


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
    assert lookup.choices or lookup.sure
    assert answer in lookup.matches[0].document.text


@pytest.mark.parametrize(
    "text",
    ["how do I change my wallpaper?", "how do I install nvidia drivers?", "thanks", "ok", "", "?"],
)
def test_other_lines_have_no_sure_answer(starter, text):
    assert sure_answer(starter(text)) is None


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("WHEN IS THE MEETUP", "On Friday."),
        ("when's the meetup?", "On Friday."),
        ("hi, can anyone tell me how to delete single snapshots please", "Run forget."),
        ("converting mp4 to mp3", "Use the converter."),
        ("ok cool, where are the logs", "In the state folder."),
        ("how do I install java?", FAQ["java"]),
    ],
)
def test_it_is_sure_when_nothing_that_matters_is_changed(own, text, answer):
    assert sure_answer(own(text)) == answer


@pytest.mark.parametrize(
    "text",
    [
        "how do I uninstall the app?",
        "how do I install the app without root?",
        "I get HTTP Error 404",
        "I don't get HTTP Error 403",
        "how do I restore a single snapshot?",
        "I deleted a single snapshot",
        "why can't I delete a single snapshot?",
        "how do I convert MP3 to MP4?",
        "where is the meetup?",
        "how do I sign it?",
        "how do I not print?",
        "what does -V do?",
        "is there a C# library?",
        "how do I uninstall java?",
        "how do I remove java?",
        "how do I disable java?",
        "on a phone, how do I install the app?",
    ],
)
def test_a_near_miss_is_only_offered(own, text):
    lookup = own(text)
    assert not lookup.sure
    assert 1 <= len(lookup.choices) <= 3


def test_a_name_does_not_make_one_question_a_whole_topic(tracker, tmp_path):
    entry = 'questions = ["how do I delete a snapshot?", "snapshot"]\nanswer = "Run forget."'
    (tmp_path / "faq.toml").write_text(f"[[entry]]\n{entry}")
    look_up = looker(tracker, responder={"faq": tmp_path / "faq.toml"})
    assert sure_answer(look_up("deleting snapshots")) == "Run forget."
    assert sure_answer(look_up("how do I restore a snapshot?")) is None


def test_a_pasted_error_finds_the_entry_that_quotes_it(own):
    pasted = "ERROR /srv/app/db.py:88: lock held by another worker (7)"
    assert own(pasted).choices[0].title == "the sync stops halfway"


def test_lessons_entries_and_passages_compete(tracker, file, tmp_path):
    page = "# Mounting a snapshot\nRun mount.\n# Where are the logs?\nSomewhere."
    (tmp_path / "page.md").write_text(page)
    look_up = looker(tracker, responder={"faq": file, "docs": tmp_path})
    lessons = [Lesson("how do I copy a snapshot?", "Run copy.")]
    assert sure_answer(look_up("how do I mount a snapshot?", lessons)) == "Run mount."
    assert sure_answer(look_up("how do I copy a snapshot?", lessons)) == "Run copy."
    assert sure_answer(look_up("where are the logs?", lessons)) == "In the state folder."
    choices = look_up("what can be done with a snapshot?", lessons).choices
    assert {choice.text for choice in choices} == {"Run mount.", "Run copy.", "Run forget."}


def test_a_follow_up_finds_a_section_that_is_close_to_the_last_one(tracker, tmp_path):
    (tmp_path / "mail.md").write_text(
        "# Postbox manual\n"
        "## Exporting mail\nRun `postbox export` to write all your mail as an mbox file.\n"
        "## Exporting some of the messages\nAdd `--label NAME` to export only one label.\n"
        "## Deleting a label\nRun `postbox label rm NAME`. The messages stay.\n"
    )
    look_up = looker(tracker, responder={"docs": tmp_path})
    lookup = look_up("and only one label?", topic="Postbox manual / Exporting mail")
    assert lookup.choices[0].title == "Exporting some of the messages"


def test_a_heading_that_two_pages_share_is_offered_with_its_page(tracker, tmp_path):
    for name in "client", "server":
        (tmp_path / f"{name}.md").write_text(f"# Installation\nUnpack {name}.zip.")
    choices = looker(tracker, responder={"docs": tmp_path})("installation").choices
    assert {choice.title for choice in choices} == {
        "client.md: Installation",
        "server.md: Installation",
    }


class Instant:
    """Stands in for the tracker and its encoder, where thousands of texts are indexed."""

    source = DEFAULT_ENCODER

    def __init__(self):
        self.encoder = self
        self.encoded = 0

    def embed(self, texts, _):
        self.encoded += len(texts)
        return np.full((len(texts), 384), 384**-0.5, np.float32)


@pytest.fixture
def traced():
    tracemalloc.start()
    yield
    tracemalloc.stop()


def test_a_lesson_encodes_only_itself_and_leaves_no_old_index_behind(file, traced):
    instant = Instant()
    look_up = looker(instant, responder={"faq": file})
    lessons = [Lesson(f"what is thing {n}?", f"It is number {n}.") for n in range(500)]
    look_up("", lessons[:490])
    held, _ = tracemalloc.get_traced_memory()
    instant.encoded = 0
    for count in range(491, 501):
        look_up("", lessons[:count])
    assert instant.encoded == 20
    assert tracemalloc.get_traced_memory()[0] - held < 1e6


def test_a_large_faq_takes_little_more_than_its_vectors(tmp_path, traced):
    wordings = (
        [f"{verb} thing {n}" for verb in ("get", "buy", "find", "see")] for n in range(1000)
    )
    entries = (f"[[entry]]\nquestions = {own}\nanswer = 'Here.'\n" for own in wordings)
    (tmp_path / "faq.toml").write_text("".join(entries))
    looker(Instant(), responder={"faq": tmp_path / "faq.toml"})
    _, peak = tracemalloc.get_traced_memory()
    assert peak < 2 * 5000 * 384 * 4


def test_it_still_speaks_of_itself_beside_an_faq_of_the_operators(own):
    assert "!whom" in sure_answer(own("what can you do?"))
    assert sure_answer(own("how do I register my nick?")) is None


def test_min_similarity_is_refused_with_the_upgrade_step(tmp_path):
    (tmp_path / "bot.toml").write_text("[responder]\nmin_similarity = 0.6")
    with pytest.raises(RarmError, match=r"min_similarity was removed.*delete that line"):
        read_config(tmp_path / "bot.toml")


@pytest.mark.server  # it downloads half a gigabyte
def test_the_manuals_multilingual_encoder(tracker, file):
    encoder = re.search(r'encoder = "(.+)"', (DOCS / "answers.md").read_text("utf-8"))[1]
    look_up = looker(tracker, responder={"faq": file, "encoder": encoder})
    assert look_up("wie ändere ich die Sprache?").choices[0].text == "Open Preferences."
    assert look_up("¿cómo instalo la aplicación?").choices[0].text == "Run the installer."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[entry]]\nquestion = ["a"]\nanswer = "b"', "did you mean questions?"),
        ('[[entry]]\nquestions = ["a"]\nanswer = " "', r"entry\[1\].answer: "),
    ],
)
def test_mistakes_in_the_file(tmp_path, text, message):
    (path := tmp_path / "faq.toml").write_text(text)
    with pytest.raises(RarmError, match=message):
        read_faq(path)
