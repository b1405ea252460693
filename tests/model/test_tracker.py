"""The tracker, with the shipped weights."""

from dataclasses import replace

import pytest
from transformers import BertConfig, BertModel

from rarm.model import RarmError, Tracker
from rarm.model.runtime.weights_file import SHIPPED
from support.chat import chat

HELPING = [
    ("ann", "my external drive is not mounting any more, any ideas?"),
    ("bob", "ann: what does dmesg say when you plug it in?"),
    ("ann", "bob: something about a bad superblock on sdb1"),
    ("bob", "ann: ok, is it ext4 or ntfs?"),
]


def observe(tracker, lines, gap=20):
    return [tracker.observe("#test", *line, time=gap * n) for n, line in enumerate(lines)]


def assert_alike(verdicts, others):
    for verdict, other in zip(verdicts, others, strict=True):
        assert verdict.confidence == pytest.approx(other.confidence, abs=2e-3)
        assert replace(verdict, confidence=0) == replace(other, confidence=0)


def test_an_opener_a_call_and_an_unmarked_answer(tracker):
    opener, call, *_, answer = observe(tracker, [*HELPING, ("ann", "it is ext4 I think")])
    assert (opener.addressee, opener.basis, opener.actionable) == (None, "room", False)
    assert (call.addressee, call.basis, call.confidence, call.reply_to) == ("ann", "explicit", 1, 1)
    assert (answer.addressee, answer.basis, answer.actionable) == ("bob", "inferred", True)
    assert (answer.line, answer.reply_to, answer.conversation) == (5, 4, 1)


def test_the_veto_silences_an_unrelated_line(tracker):
    lines = [*HELPING, ("ann", "my sister and I love to go horse riding on sunny weekends")]
    assert not observe(tracker, lines)[-1].actionable
    unvetoed = observe(Tracker(veto=False, threshold=0.5), lines)[-1]
    assert (unvetoed.addressee, unvetoed.actionable) == ("bob", True)


def test_a_new_question_hours_later_is_not_a_follow_up(tracker):
    observe(tracker, HELPING)
    later = tracker.observe("#test", "ann", "how do I install a new font?", time=6 * 3600)
    assert not later.actionable


def test_what_the_platform_knows_is_explicit(tracker):
    first, *_ = observe(tracker, HELPING)
    reply = tracker.observe("#test", "cy", "same here", reply_to=first.line)
    pill = tracker.observe("#test", "cy", "Dee Dee: seen this?", addressee="Dee")
    assert (reply.addressee, reply.basis, reply.reply_to) == ("ann", "explicit", 1)
    assert (pill.addressee, pill.basis) == ("Dee", "explicit")


def test_channels_are_apart(tracker):
    observe(tracker, HELPING)
    elsewhere = tracker.observe("#elsewhere", "ann", "it is ext4 I think")
    assert (elsewhere.line, elsewhere.addressee) == (1, None)


def test_one_by_one_gives_the_same_verdicts_as_all_at_once(tracker):
    """So a live verdict never depends on later lines, and `annotate --live` describes the bot."""
    messages, _ = chat(300)
    singly = [tracker.observe("#test", m.speaker, m.text, m.time) for m in messages]
    tracker.forget("#test")
    assert_alike(singly, tracker.observe_all("#test", messages))


def test_hindsight_streams(tracker, monkeypatch):
    messages, _ = chat(900)
    for module in "tracker", "scores":
        monkeypatch.setattr(f"rarm.model.{module}.BLOCK", 200)
    monkeypatch.setattr("rarm.model.tracker.PART_LINES", 1000)
    whole, unread = list(tracker.hindsight(messages)), iter(messages)
    monkeypatch.setattr("rarm.model.tracker.PART_LINES", 200)
    verdicts = tracker.hindsight(unread)
    first = next(verdicts)
    assert unread.__length_hint__() > 400
    assert_alike(whole, [first, *verdicts])


def test_hindsight_follows_tangled_conversations(tracker):
    messages, parents = chat(400)
    verdicts = list(tracker.hindsight(messages))
    assert [verdict.line for verdict in verdicts] == list(range(1, 401))
    right = sum((verdict.reply_to or verdict.line) == parents[verdict.line] for verdict in verdicts)
    assert right > 0.8 * len(messages)


@pytest.mark.parametrize("text", ["", " ", "\x00\ud800", "x" * 100_000, "🙂" * 500, "a: " * 5000])
def test_any_text_gets_a_verdict(tracker, text):
    verdict = observe(tracker, [*HELPING, ("ann", text)])[-1]
    assert verdict.text == text
    assert 0 <= verdict.confidence <= 1


def test_the_encoder_loads_from_a_folder_but_must_be_the_right_one(tmp_path, tracker):
    from rarm.model.runtime.pytorch.encoder import Encoder

    encoder = Encoder()
    encoder.tokenizer.save_pretrained(tmp_path)
    encoder.transformer.save_pretrained(tmp_path)
    assert_alike(observe(Tracker(encoder=tmp_path), HELPING), observe(tracker, HELPING))

    BertModel(BertConfig(hidden_size=384, num_hidden_layers=1)).save_pretrained(tmp_path)
    with pytest.raises(RarmError, match="is not sentence-transformers/all-MiniLM-L6-v2"):
        Tracker(encoder=tmp_path)


def test_a_missing_encoder_says_how_to_supply_it(tmp_path):
    with pytest.raises(RarmError, match=r"all-MiniLM-L6-v2 --local-dir FOLDER.*--encoder FOLDER"):
        Tracker(encoder=tmp_path / "missing")


def test_broken_weights_are_refused(tmp_path):
    (path := tmp_path / "cut.safetensors").write_bytes(SHIPPED.read_bytes()[:100_000])
    with pytest.raises(RarmError, match="cannot load weights"):
        Tracker(weights=path)


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 40e6


def test_cuda_without_a_gpu_is_refused(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(RarmError, match="no GPU"):
        Tracker(device="cuda")
