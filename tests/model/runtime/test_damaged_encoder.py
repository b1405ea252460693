"""A damaged file in the encoder's cache is named, and never used."""

import shutil

import pytest

from rarm.model import RarmError, Tracker
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER, REVISIONS, WEIGHTS, encoder_file

BY_REVISION = f"{DEFAULT_ENCODER}@{REVISIONS[DEFAULT_ENCODER]}"  # as any other encoder is checked


@pytest.mark.parametrize(
    ("source", "name", "links", "tuned"),
    [
        (DEFAULT_ENCODER, WEIGHTS, True, True),
        (DEFAULT_ENCODER, "tokenizer.json", False, True),
        (DEFAULT_ENCODER, WEIGHTS, True, False),
        (BY_REVISION, "config.json", True, True),
    ],
)
def test_one_wrong_byte_is_found(tmp_path, monkeypatch, source, name, links, tuned):
    snapshot = encoder_file(DEFAULT_ENCODER, WEIGHTS).parent
    cache = snapshot.parents[2]
    own = tmp_path / snapshot.relative_to(cache)
    own.mkdir(parents=True)
    for file in snapshot.iterdir():
        if file.name != name:
            (own / file.name).symlink_to(file.resolve())
    damaged = tmp_path / (snapshot / name).readlink().name if links else own / name
    shutil.copyfile(snapshot / name, damaged)
    if links:
        (own / name).symlink_to(damaged)
    with damaged.open("r+b") as file:
        file.seek(-100, 2)
        file.write(b"?")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(RarmError, match=f"{name} is damaged: delete {damaged}, and it is"):
        Tracker(encoder=source, device="cpu", tuned=tuned)


@pytest.mark.parametrize("tuned", [True, False])
def test_a_bad_name_is_explained_once(tuned):
    with pytest.raises(RarmError, match="cannot load the encoder a/b/c") as refusal:
        Tracker(encoder="a/b/c", device="cpu", tuned=tuned)
    assert str(refusal.value).count("To supply it") == 1


@pytest.mark.parametrize("tuned", [True, False])
def test_a_missing_folder_is_called_missing(tmp_path, tuned):
    with pytest.raises(RarmError, match=f"No such file or directory: '{tmp_path / 'typo'}"):
        Tracker(encoder=tmp_path / "typo", device="cpu", tuned=tuned)
