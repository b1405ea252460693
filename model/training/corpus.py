"""The public data sets, in the folder that docs/training.md describes."""

import csv
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path

from ..errors import RarmError
from ..files import replacing
from ..logs import read_log
from ..logs.labels import LabelledLog, read_labelled_folder
from ..message import Message

TURN = re.compile(r"^User [12]: *(\S.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Corpus:
    folder: Path
    work: Path  # where the archive is unpacked

    def replies(self, split: str) -> list[LabelledLog]:
        return read_labelled_folder(self.folder / "replies" / split)

    def channel_days(self, split: str) -> dict[Path, list[Message]]:
        """Each day of each channel in ubuntu-2013."""
        unpacked = self.work / "corpus"
        if not unpacked.exists():
            with (
                tarfile.open(self._find("ubuntu-2013.tar.xz")) as archive,
                replacing(unpacked) as partial,
            ):
                archive.extractall(partial, filter="data")
        paths = sorted((unpacked / "ubuntu-2013" / split).rglob("*.txt"))
        return {path: read_log(path) for path in paths}

    def small_talk(self, split: str) -> list[list[str]]:
        """Dialogues between two people. The `valid` file is split into train and dev."""
        name = "test" if split == "test" else "valid"
        with self._find(f"chitchat/Synthetic-Persona-Chat_{name}.csv").open(
            encoding="utf-8"
        ) as file:
            rows = csv.DictReader(file)
            dialogues = [TURN.findall(row["Best Generated Conversation"]) for row in rows]
        dialogues = [turns for turns in dialogues if len(turns) > 3]
        cut = len(dialogues) * 9 // 10
        return {"train": dialogues[:cut], "dev": dialogues[cut:], "test": dialogues}[split]

    def _find(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            raise RarmError(f"{path} is missing: docs/training.md says where to get it")
        return path
