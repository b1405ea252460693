"""What commit 79328b6 offered and stored still works. Its code made the files here."""

import json
import runpy
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import typer

from rarm.bot.cli import app
from rarm.bot.config import read_config
from rarm.bot.store import Store
from rarm.chat.logs.sessions import sessions
from rarm.model import Tracker
from support.chat import chat
from support.in_process import run_command
from support.records import add, heard, stored_rows

HERE = Path(__file__).parent


@pytest.fixture
def config(tmp_path):
    """After the changelog's upgrade step."""
    path = shutil.copytree(HERE, tmp_path / "copy") / "bot.toml"
    path.write_text(path.read_text().replace("min_similarity = 0.62\n", ""))
    return path


def rows(text):
    return [json.loads(row) for row in text.splitlines()]


def test_a_program_that_uses_each_public_name(capsys):
    runpy.run_path(HERE / "program.py")
    assert capsys.readouterr().out.splitlines() == [
        "threshold is 2: give a probability between 0 and 1",
        "ask away",
    ]


def test_each_command_and_flag():
    group = typer.main.get_command(app)
    for name, flags in json.loads((HERE / "flags.json").read_text()).items():
        parameters = (group.commands[name] if name else group).params
        assert set(flags) <= {flag for parameter in parameters for flag in parameter.opts}, name


def test_the_config_opens_its_database_and_exports_the_same(config):
    exported = rows(run_command("export", "--config", config).stdout)
    for row, old in zip(exported, rows((HERE / "export.jsonl").read_text()), strict=True):
        assert list(row.items())[: len(old)] == list(old.items())
    text = run_command("export", "--config", config, "--format", "text").stdout
    assert text == (HERE / "export.txt").read_text("utf-8")
    assert len(rows(run_command("exports", "--config", config).stdout)) == 4


def test_its_choices_and_mutes_still_hold(config):
    with closing(Store(read_config(config).store)) as store:
        add(store, heard("a secret", "cy"), heard("!whom 3", "ann"), network="test")
        assert "a secret" not in [row["text"] for row in stored_rows(store)]
        assert [post.command.argument for post in store.undecided(["test"], 9)] == ["3"]
        standing = {(mute.kind, mute.person) for mute in store.mutes()}
    assert standing == {("dismissed", "ann"), ("ignored", "bob")}


def test_its_weights_give_the_same_verdicts():
    verdicts = Tracker(weights=HERE / "tiny.safetensors").observe_all("#", chat(20)[0])
    for verdict, old in zip(verdicts, rows((HERE / "tiny.jsonl").read_text()), strict=True):
        old["confidence"] = pytest.approx(old["confidence"], abs=2e-3)
        del old["conversation"]  # the rules for that are no part of the weights
        new = verdict.as_dict()
        assert {key: new[key] for key in old} == old


@pytest.mark.parametrize("run", ["w2w-5", "rarm-5"])
def test_a_folder_of_its_paper_preset_still_runs(run, tmp_path):
    """Its files are large, so only the shapes of their own tensors are kept here."""
    import torch
    from safetensors.torch import save_file

    from rarm.model.papers import experiments
    from rarm.model.rarm.examples import Example
    from rarm.model.runtime.pytorch.encoder import Encoder

    shapes, encoder = json.loads((HERE / "paper-shapes.json").read_text())[run], Encoder()
    tensors = {name: torch.randn(shape) / 10 for name, shape in shapes.items()}
    if run == "rarm-5":
        tensors |= encoder.transformer.state_dict(prefix="transformer.")
    save_file(tensors, tmp_path / f"{run}.safetensors", {"encoder": encoder.source})
    model, [window, *_] = experiments.load(run, tmp_path, "cpu"), sessions([chat(200)[0]], 5)
    assert all(model.state_dict()[name].equal(tensor) for name, tensor in tensors.items())
    if run == "rarm-5":
        assert model([Example(window, "any ideas?", "clean")]).logits.shape == (1, 15)
    else:
        assert len(model.rank([window])[0]) == 5
