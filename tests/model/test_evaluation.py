"""The figures, against values counted by hand."""

import json

import pytest

from rarm.chat.errors import RarmError
from rarm.chat.logs.labels import read_labelled_folder
from rarm.chat.logs.sessions import Session, Turn, sessions
from rarm.model.evaluation import alterations, figures, rules
from rarm.model.evaluation.figures import Outcome
from rarm.model.evaluation.report import Evaluation
from support.chat import chat, write_labelled
from support.running import rarm_bot

LOG = """\
[10:00] <ann> my wifi is down
[10:00] <bob> ann: which card?
=== cy has joined #test
[10:01] <cy> hello all
[10:01] <bob> or paste lspci
[10:09] <ann> im using an intel one
[10:09] <ann> thanks for asking bob
"""
LINKS = "0 0 -\n0 1 -\n2 2 -\n3 3 -\n1 4 -\n4 5 -\n5 6 -\n"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "a.raw.txt").write_text(LOG)
    (tmp_path / "a.annotation.txt").write_text(LINKS)
    return read_labelled_folder(tmp_path)[0]


def test_addressees_follow_from_the_links(log):
    assert log.addressees == {1: set(), 2: {"ann"}, 4: set(), 5: {"ann"}, 6: {"bob"}, 7: {"bob"}}
    assert [message.line for message in figures.unmarked_lines(log)] == [1, 4, 5, 6]
    assert [message.line for message in figures.mid_line_mentions(log)] == [7]


def test_links_that_count_the_lines_of_a_longer_log_are_refused(tmp_path):
    (tmp_path / "a.raw.txt").write_text(LOG.replace("=== cy has joined #test\n", ""))
    (tmp_path / "a.annotation.txt").write_text(LINKS)
    with pytest.raises(RarmError, match=r"past the end of a\.raw\.txt"):
        read_labelled_folder(tmp_path)


def test_the_rules(log):
    lines = figures.unmarked_lines(log)
    preceding, follow_up = (
        rules.apply(rule, log, lines) for rule in (rules.preceding, rules.follow_up)
    )
    assert figures.rates(preceding) == {"accuracy": 50, "precision": 33.3, "recall": 50}
    assert figures.rates(follow_up) == {"accuracy": 75, "precision": 100, "recall": 50}


def test_alterations(log):
    nameless = [message.text for message in alterations.without_mentions(log)]
    assert (nameless[1], nameless[-1]) == ("which card?", "thanks for asking")
    assert alterations.tidied(log, log.messages)[4].text == "I'm using an intel one."


def test_calibration_error_and_intervals():
    def guesses(confidence, right, wrong):
        return [
            Outcome(ok, True, True, True, confidence) for ok in [True] * right + [False] * wrong
        ]

    results = guesses(0.95, right=75, wrong=25) + guesses(0.55, right=195, wrong=105)
    assert figures.calibration_error(results) == pytest.approx(0.25 * 0.2 + 0.75 * 0.1)
    assert figures.at_threshold(results, 0.9) == {"accuracy": 67.5, "precision": 75, "recall": 18.8}
    low, high = figures.intervals(results)["accuracy"]
    assert 30 < low < 67.5 < high < 95


def test_the_papers_figures():
    from rarm.model.papers.results import ranking_figures

    turns = [Turn("a", "", "c"), Turn("b", "", None), Turn("c", "", "gone"), Turn("b", "", "c")]
    session = Session(turns)
    assert (session.users, session.labelled) == (["c", "b", "a"], {0: "c", 3: "c"})
    preceding = [session.listeners_before(t) for t in range(4)]
    assert (preceding[0], preceding[3]) == (["b", "c"], ["c", "a"])
    expected = {"sessions": 1, "p@1": 50, "p@2": 100, "p@3": 100, "accuracy": 0}
    assert ranking_figures([session], [preceding]) == expected


def test_sessions_hide_their_addressees_and_skip_thin_days():
    found = sessions([chat(200)[0]], length=5)
    assert all(len(s.turns) == 5 and 4 in s.labelled for s in found)
    assert found
    assert not any("user" in turn.text for session in found for turn in session.turns)
    assert sessions([chat(20)[0]], length=5) == []


def test_each_noise_figure_is_also_given_without_the_veto(tracker, tmp_path, monkeypatch):
    monkeypatch.setattr(alterations, "MIN_PLANTED_WORDS", 5)  # the made-up lines are short
    logs = read_labelled_folder(write_labelled(tmp_path, 120))
    noise = {"talk": ["my favourite food is pizza with lots of olives"]}
    rows = {row["system"]: row for row in Evaluation(tracker, logs, noise).rows()}
    assert rows["live"]["silenced_talk"] > rows["live, no veto"]["silenced_talk"]
    assert rows["live, no veto"]["called_noise"] == rows["hindsight, no veto"]["called_noise"] == 0


def test_evaluate(tmp_path):
    folder, plots = write_labelled(tmp_path / "labelled", 120), tmp_path / "plots.png"
    (noise := tmp_path / "talk.txt").write_text("my favourite food is pizza with lots of olives\n")
    done = rarm_bot("evaluate", folder, "--plots", plots, "--noise", noise)
    rows = {row["system"]: row for row in map(json.loads, done.stdout.splitlines())}
    assert rows["live"]["accuracy"] > rows["preceding"]["accuracy"] + 20
    assert rows["live, no names"]["accuracy"] > rows["preceding, no names"]["accuracy"]
    assert rows["live, tidied"]["called_noise"] <= rows["live"]["called_noise"] + 1
    assert {"link_f1", "one_to_one", "calibration_error", "silenced_talk", "intervals"} <= set(
        rows["live"]
    )
    assert plots.read_bytes().startswith(b"\x89PNG")
