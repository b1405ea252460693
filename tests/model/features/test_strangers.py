import pytest

from rarm.model.features.strangers import stranger_called
from rarm.model.training.words import ordinary_words


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("nadia, the link is dead", "nadia"),
        ("Oluwaseun: which page is that?", "oluwaseun"),
        ("mark, can you send it again?", "mark"),
        ("will: did you see this?", "will"),
        ("xX_wolf_Xx, on the second page", "xx_wolf_xx"),
        ("dev42: I get permission denied too", "dev42"),
        ("Thandiwe Moyo, is this right?", "thandiwe"),
        ("@kwabena is this right?", "kwabena"),
        ("@tiger where is that?", "tiger"),
        ("have a look at this @kwabena", "kwabena"),
        ("hiya kwabena, got a minute?", "kwabena"),
        ("thanks kwabena!", "kwabena"),
        ("kwabena? are you there", "kwabena"),
        ("where is that page, kwabena?", "kwabena"),
        ("nadia where is that page", "nadia"),
        ("nadia, wo ist die Seite?", "nadia"),
    ],
)
def test_a_call_to_an_unknown_name(text, name):
    assert stranger_called(text) == name


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Warning: the disk is full",
        "KeyError: 'user'",
        "Traceback (most recent call last):",
        "E: Unable to locate package",
        "EACCES: permission denied",
        "zstd: command not found",
        "borgmatic: /etc/config: bad line",
        "apt-get: what does it do?",
        "alright, and then what?",
        "hmmmm, that did nothing",
        "hahahah, it works",
        "weird, it worked yesterday",
        "fedora, the newest one",
        "nixos, version 24",
        "max: 30",
        "will it work offline?",
        "@dataclass is not working",
        "@media queries are ignored",
        "do I need @autowired?",
        "@bot where is that page?",
        "hi everyone, where is that page?",
        "which is better, vim or emacs?",
        "localhost:8080 shows nothing",
        "https://example.org/login is down",
        "vielleicht, aber wo ist die Seite?",
        "好的\uff0c然后呢",
    ],
)
def test_what_only_looks_like_one(text):
    assert stranger_called(text) is None


def test_a_word_that_was_just_used_for_a_thing_is_no_name():
    text = "bazzite, does that matter?"
    assert stranger_called(text, ["ask bazzite about it"]) == "bazzite"
    assert stranger_called(text, ["Are you on Bazzite?"]) is None


def test_ordinary_words_are_those_that_several_people_write_in_lower_case():
    chat = [(name, "the disk, says zed to Nadia") for name in ("ann", "bob", "cy", "zed")]
    assert ordinary_words([[*chat, ("ann", "rare rare rare rare")]]) == [
        "disk",
        "says",
        "the",
        "to",
    ]
