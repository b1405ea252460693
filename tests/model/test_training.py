"""Training, on a tiny made-up copy of the public data."""

import csv
import json
import tarfile
from random import Random

import pytest
import torch

from rarm.bot.config import read_config
from rarm.bot.operations.startup import load_tracker
from rarm.chat.logs.labels import read_labelled_folder
from rarm.model import RarmError, Tracker
from rarm.model.papers import experiments
from rarm.model.papers.results import results
from rarm.model.rarm.cells import KINDS, NOISE
from rarm.model.rarm.live import OUT_OF_DOMAIN
from rarm.model.runtime.pytorch.encoder import Encoder
from rarm.model.runtime.pytorch.weights import Weights
from rarm.model.runtime.weights_file import SHIPPED, WeightsFile
from rarm.model.training import loop
from rarm.model.training.augment import conversations, hide_names, quieten
from rarm.model.training.cache import VectorCache
from rarm.model.training.corpus import Corpus
from rarm.model.training.data import TrainingData
from rarm.model.training.loop import Schedule, fit
from rarm.model.training.noise import NoiseData
from rarm.model.training.optimisers import muon
from rarm.model.training.recipes import Trainer
from rarm.model.training.segments import labelled_segment
from support.chat import chat, write_labelled, write_log
from support.running import rarm_bot


@pytest.fixture(scope="module")
def encoder():
    return Encoder()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    data, scratch = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("scratch")
    for seed, split in enumerate(["train", "dev"]):
        write_labelled(data / "replies" / split, 300, seed)
        write_log(scratch / split / "2013/01/01/#test.txt", chat(200, seed + 2)[0])
    with tarfile.open(data / "ubuntu-2013.tar.xz", "w:xz") as archive:
        archive.add(scratch, "ubuntu-2013")
    (data / "chitchat").mkdir()
    with (data / "chitchat/Synthetic-Persona-Chat_valid.csv").open("w") as file:
        turns = [
            [f"User {1 + t % 2}: I have {n} cats and {t} dogs" for t in range(8)] for n in range(10)
        ]
        csv.writer(file).writerows(
            [["Best Generated Conversation"], *(["\n".join(t)] for t in turns)]
        )
    return Corpus(data, tmp_path_factory.mktemp("work"))


@pytest.mark.slow
def test_training_learns_from_scratch(corpus, tmp_path):
    output = tmp_path / "new.safetensors"
    done = rarm_bot(
        "train",
        "--data",
        corpus.folder,
        "--work",
        corpus.work,
        "--effort",
        0.006,
        "--output",
        output,
    )
    assert done.returncode == 0, done.stderr
    messages, parents = chat(200, seed=9)
    verdicts = Tracker(weights=output).observe_all("#test", messages)
    right = sum((verdict.reply_to or verdict.line) == parents[verdict.line] for verdict in verdicts)
    previous_line = sum(parent == line - 1 for line, parent in parents.items())
    assert right > 1.5 * previous_line


@pytest.mark.slow
def test_the_live_rarm_learns_to_tell_noise_from_clean_lines(corpus, encoder, tmp_path):
    trainer, shipped = (
        Trainer(encoder, tmp_path, effort=0.08),
        Weights.of(WeightsFile.read(SHIPPED), encoder),
    )
    chat = TrainingData(corpus, trainer.embedder(shipped.table))
    rarm = trainer.train_rarm(chat, shipped.w2w, chat.labelled)
    unseen = [labelled_segment(log, chat.embed) for log in corpus.replies("dev")]
    noise = NoiseData(unseen, chat.small_talk, [], [])
    batch = noise.draw_batch(Random(0), shipped.w2w.rarity)
    odds = rarm.noise_log_odds(batch.queries).logsumexp(1)
    clean = (batch.classes != NOISE) & (batch.classes != OUT_OF_DOMAIN)
    assert (odds[clean] > 0).float().mean() < 0.5
    assert (odds[batch.classes == OUT_OF_DOMAIN] > 0).float().mean() > 0.8


@pytest.mark.slow
def test_an_operators_scenes_teach_the_reader(tmp_path):
    """In this channel, "anyone else" is how people ask the bot for more."""
    topics = "the mirror", "my quota", "the backup", "the build", "the wiki", "the printer"
    (scenes := tmp_path / "scenes.txt").write_text(
        "".join(
            f"# {topic}\n0 | ann | rarm: what about {topic}? | rarm\n"
            "1 | rarm | ann: It is fine. | ann\n9 | ann | anyone else | rarm\n"
            for topic in topics
        )
    )
    tuned = tmp_path / "tuned.safetensors"
    options = "--work", tmp_path, "--output", tuned
    done = rarm_bot("train", "--scenes", scenes, *options)
    assert done.returncode == 0, done.stderr
    before, after = (
        json.loads(rarm_bot("evaluate", scenes, *weights).stdout.splitlines()[0])
        for weights in ([], ["--weights", tuned])
    )
    assert (before["for_bot"], before["caught"] < 50, after["caught"] > 50) == (6, True, True)


@pytest.mark.slow
def test_fine_tuned_weights_load_from_the_config(encoder, tmp_path):
    messages, parents = chat(200)
    logs = write_log(tmp_path / "logs/day.txt", messages).parent
    base, trainer = WeightsFile.read(SHIPPED), Trainer(encoder, tmp_path, effort=0.015)
    tuned = trainer.fine_tune(base, [logs], [])
    assert not tuned.w2w.first.cues.weight.equal(Weights.of(base, encoder).w2w.first.cues.weight)
    tuned.save(tmp_path / "tuned.safetensors")

    (config := tmp_path / "bot.toml").write_text('[model]\nweights = "tuned.safetensors"')
    verdicts = load_tracker(read_config(config).model).hindsight(messages)
    assert sum((v.reply_to or v.line) == parents[v.line] for v in verdicts) > 0.8 * len(messages)
    with pytest.raises(RarmError, match="the logs hold 5 messages"):
        trainer.fine_tune(base, [write_log(tmp_path / "short.txt", messages[:5])], [])


@pytest.mark.slow
def test_every_stage_runs_on_another_device_in_mixed_precision(corpus, tmp_path, pretend_gpu):
    weights = Trainer(Encoder(), tmp_path, effort=0.001).train(corpus)
    weights.save(tmp_path / "weights.safetensors")
    models = weights.w2w, weights.rarm, weights.reader
    assert all(parameter.isfinite().all() for model in models for parameter in model.parameters())


@pytest.mark.slow
def test_both_paper_presets_train_and_evaluate(corpus, encoder, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "in-domain", 0)  # the made-up chat is too alike to tell that kind
    experiments.train("w2w-5", corpus, encoder, tmp_path, seed=0, effort=0.04)
    experiments.train("rarm-5-brief", corpus, encoder, tmp_path, seed=0, effort=0.02)
    rows = json.loads(json.dumps(list(results(corpus, "dev", tmp_path, "cpu"))))
    preceding, _, w2w, noise, _, rarm = rows
    assert w2w["p@1"] > preceding["p@1"] + 5
    assert rarm["out-of-domain"] > 90
    assert (noise["clean"], rarm["clean"] > 40) == (0, True)
    assert rarm["overall"] > noise["overall"] + 15
    assert rarm["codes used"] > 1
    with pytest.raises(RarmError, match="a run of the paper preset"):
        Tracker(weights=tmp_path / "w2w-5.safetensors")


def test_an_unpacked_archive_stands_in_for_no_other_data(corpus, tmp_path):
    assert corpus.channel_days("train")
    with pytest.raises(RarmError, match="ubuntu-2013"):
        Corpus(tmp_path / "nowhere", corpus.work).channel_days("train")


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 4)

    def run(folder, interrupt_at=None):
        torch.manual_seed(0)
        model, steps = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(9, 9)), []

        def loss(draw):
            steps.append(draw.random())
            if len(steps) == interrupt_at:
                raise KeyboardInterrupt
            return (model(torch.randn(5, 9)) - steps[-1]).square().mean()

        fit(model, loss, Schedule(10, 0.1), tmp_path / folder / "run", muon)
        return model[1].weight, len(steps)

    unbroken, _ = run("unbroken")
    with pytest.raises(KeyboardInterrupt):
        run("broken", interrupt_at=7)
    resumed, steps = run("broken")
    assert steps == 6
    assert resumed.equal(unbroken)


def test_augmentation_keeps_the_labels_true(corpus, encoder):
    [log] = read_labelled_folder(corpus.folder / "replies/train")
    segment = labelled_segment(log, VectorCache(encoder, corpus.work / "vectors").encode)

    def threads(segment):
        rows = conversations(segment)
        return sorted(
            [(segment.lines[r].speaker, segment.lines[r].normalised) for r in t] for t in rows
        )

    quiet = quieten(segment, Random(0))
    assert threads(quiet) == threads(segment)
    assert quiet.lines[-1].seconds > segment.lines[-1].seconds - segment.lines[0].seconds
    nameless, hidden = hide_names(segment, 1, Random(0))
    assert any(hidden)
    assert not any(line.mentions for line in nameless.lines)
    assert nameless.targets == segment.targets
