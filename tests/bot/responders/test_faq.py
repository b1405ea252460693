import pytest

from rarm.bot.config import FaqConfig
from rarm.bot.responders.faq import Faq, read_faq
from rarm.model import RarmError


@pytest.fixture(scope="module")
def faq(shared_tracker):
    config = FaqConfig()
    return Faq(read_faq(config.faq, "."), shared_tracker.embed, config.min_similarity)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("cant remember my password", "NickServ"),
        ("are my messages being stored somewhere?", "database"),
        ("is a graphics card required to run you", "CPU"),
        ("ok that makes sense, thank you very much. which commands are there?", ".whom"),
    ],
)
def test_questions_are_matched_by_meaning(faq, question, answer):
    assert answer in faq.look_up(question)


@pytest.mark.parametrize(
    "text",
    ["how do I change my wallpaper?", "how do I install nvidia drivers?", "thanks", "ok", ""],
)
def test_other_lines_have_no_answer(faq, text):
    assert faq.look_up(text) is None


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
        read_faq(path, "!")
