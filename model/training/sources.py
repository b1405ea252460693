"""The public training data: the git repositories that hold it, and how it is fetched."""

import logging
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing

from . import repack

logger = logging.getLogger(__name__)

SPLITS = "train", "dev", "test"
PERSONA_FILES = "Synthetic-Persona-Chat_valid.csv", "Synthetic-Persona-Chat_test.csv"
ROOM_LOG = "data/raw/{0}_{0}_chatFormat.ascii.txt"
LABELLED_STRETCHES = {
    "appium": "data/manual/Appium.txt",
    "docker": "data/manual/docker.txt",
    "gitter": "data/manual/Gitter.txt",
}


@dataclass(frozen=True)
class Source:
    repository: str
    commit: str
    paths: list[str]  # patterns for a sparse checkout
    outputs: dict[str, Callable[[Path, Path], None]]  # each is given the checkout and a target


SOURCES = [
    Source(
        "jkkummerfeld/irc-disentanglement",
        "82ed04f9627a45d0d6f2ec3c8683c88eb408a0d5",
        [f"data/{split}/*.{kind}.txt" for split in SPLITS for kind in ("raw", "annotation")],
        {f"replies/{split}": partial(repack.copy_replies, split) for split in SPLITS},
    ),
    Source(
        "prasadtalasila/IRCLogParser",
        "e7ec0b9de8c7154ecf00cfb391652ff3e19d2119",
        [f"{repack.UBUNTU_LOGS}/2013/01"],
        {"ubuntu-2013.tar.xz": repack.pack_channels},
    ),
    Source(
        "LiveChat2021/LiveChat",
        "062c40fa346b72f330582bf7bd63b539ff84cc86",
        [*map(ROOM_LOG.format, LABELLED_STRETCHES), *LABELLED_STRETCHES.values()],
        {
            f"gitter/{room}.log.xz": partial(repack.pack_room, ROOM_LOG.format(room), labelled)
            for room, labelled in LABELLED_STRETCHES.items()
        },
    ),
    Source(
        "google-research-datasets/Synthetic-Persona-Chat",
        "1f367a0f05d388ca96ebbbc9e5752ab19ac76510",
        [f"data/{name}" for name in PERSONA_FILES],
        {f"chitchat/{name}": partial(repack.copy_file, f"data/{name}") for name in PERSONA_FILES},
    ),
    Source(
        "jfainberg/self_dialogue_corpus",
        "113a1b0ff10308f1227c13a4aaded9bc85577816",
        ["corpus/*/*.csv"],
        {"chitchat/self-dialogue.jsonl.xz": repack.pack_dialogues},
    ),
    Source(
        "clinc/oos-eval",
        "828f8093932c8fe6ca7936c3d2e52903b1c523de",
        ["data/data_full.json"],
        {"chitchat/clinc.txt.xz": repack.pack_requests},
    ),
]


def fetch_data(folder: Path, mirror: str) -> None:
    """Add what the folder lacks. A source that fails does not stop the others."""
    if Path(mirror).is_dir():
        mirror = Path(mirror).resolve().as_posix()
    folder.mkdir(parents=True, exist_ok=True)
    failures = []
    for source in SOURCES:
        url = f"{mirror.rstrip('/')}/{source.repository}"
        try:
            _fetch(source, url, folder)
        except subprocess.CalledProcessError as error:
            failures.append(f"{source.repository} at {source.commit}:\n{error.stderr.strip()}")
    if failures:
        advice = "Run the command again to fetch only what is missing, or try a --mirror."
        raise RarmError("\n\n".join(["git could not fetch these sources.", *failures, advice]))


def _fetch(source: Source, url: str, folder: Path) -> None:
    missing = [name for name in source.outputs if not (folder / name).exists()]
    if not missing:
        logger.info("%s is there already", source.repository)
        return
    logger.info("Fetching %s", source.repository)
    with TemporaryDirectory() as temporary:
        checkout = Path(temporary)
        _check_out(source, url, checkout)
        for name in missing:
            target = folder / name
            target.parent.mkdir(exist_ok=True)
            with replacing(target) as unfinished:
                source.outputs[name](checkout, unfinished)


def _check_out(source: Source, url: str, checkout: Path) -> None:
    """Only the pinned commit is downloaded, and of that only the files that are needed."""
    _git(checkout, "init")
    _git(checkout, "remote", "add", "--", "origin", url)
    _git(checkout, "sparse-checkout", "set", "--no-cone", *source.paths)
    _git(checkout, "fetch", "--depth=1", "--filter=blob:none", "origin", source.commit)
    _git(checkout, "-c", "core.autocrlf=false", "checkout", source.commit)


def _git(checkout: Path, *arguments: str) -> None:
    # A repository that is gone would make git ask for a password.
    environment = os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    try:
        subprocess.run(
            ["git", "--git-dir=.git", "--work-tree=.", *arguments],
            cwd=checkout,
            env=environment,
            check=True,
            capture_output=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise RarmError("fetching the data needs git: install it, and put it on the PATH") from None
