"""The project's own scenes, and the public data in the folder that `fetch-data` fills."""

import csv
import json
import logging
import lzma
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing
from rarm.chat.logs import read_log
from rarm.chat.logs.labels import LabelledLog, read_labelled_folder
from rarm.chat.logs.scenes import Scene, read_scenes
from rarm.chat.message import Message

from .labelled_windows import LABELS, read_windows, scenes_of

logger = logging.getLogger(__name__)

SCENES = Path(__file__).with_name("scenes")
HELD_OUT = SCENES / "held-out.txt"
NATURAL = SCENES / "natural"  # long scenes, with each kind of line at about its real rate
DRILLS = SCENES / "drills"  # scenes of a line or three, on names and on turning to the room
TURN = re.compile(r"^User [12]: *(\S.*)$", re.MULTILINE)


def training_scenes(folder: Path = SCENES) -> list[Scene]:
    paths = sorted(set(folder.glob("*.txt")) - {folder / HELD_OUT.name})
    return [scene for path in paths for scene in read_scenes(path)]


@dataclass(frozen=True)
class Corpus:
    folder: Path
    work: Path  # where the archive is unpacked

    def replies(self, split: str) -> list[LabelledLog]:
        return read_labelled_folder(self._find(f"replies/{split}"))

    def channel_days(self, split: str) -> dict[Path, list[Message]]:
        """Each day of each channel in ubuntu-2013."""
        return {path: read_log(path) for path in self._channel_logs(split).values()}

    def gitter(self) -> list[list[Message]]:
        """Each room's messages. This set and the next two may be missing."""
        return [read_log(path) for path in self._gitter_logs().values()]

    def self_dialogues(self) -> list[list[str]]:
        return list(map(json.loads, self._packed_rows("chitchat/self-dialogue.jsonl.xz")))

    def requests(self) -> list[str]:
        """What people asked of an assistant."""
        return self._packed_rows("chitchat/clinc.txt.xz")

    def small_talk(self, split: str) -> list[list[str]]:
        """Dialogues between two people. The `valid` file is split into train and dev."""
        name = "test" if split == "test" else "valid"
        path = self._find(f"chitchat/Synthetic-Persona-Chat_{name}.csv")
        with path.open(encoding="utf-8") as file:
            rows = csv.DictReader(file)
            dialogues = [TURN.findall(row["Best Generated Conversation"]) for row in rows]
        dialogues = [turns for turns in dialogues if len(turns) > 3]
        cut = len(dialogues) * 9 // 10
        return {"train": dialogues[:cut], "dev": dialogues[cut:], "test": dialogues}[split]

    def training_logs(self) -> list[list[list[Message]]]:
        """The logs of each kind that training may read."""
        return [
            [log.messages for log in self.replies("train")],
            list(self.channel_days("train").values()),
            self.gitter(),
            [scene.messages for scene in training_scenes()],
        ]

    def labelled_scenes(self, labels: Path = LABELS) -> list[Scene]:
        """The model-labelled windows of the training logs, each after its unlabelled context."""
        windows = [w for path in sorted(labels.glob("*.txt")) for w in read_windows(path)]
        scenes: list[Scene] = []
        for name, path in (self._channel_logs("train") | self._gitter_logs()).items():
            if own := [window for window in windows if window.log == name]:
                scenes += scenes_of(read_log(path), own)
        wanted = sum(len(window.labels) for window in windows)
        found = sum(len(scene.addressees) for scene in scenes)
        if found < wanted:
            logger.warning("%s holds only %d of the %d labelled lines", self.folder, found, wanted)
        return scenes

    def _channel_logs(self, split: str) -> dict[str, Path]:
        """Unpacked logs, by names like `2013/01/03/#bzr.txt`."""
        packed = self._find("ubuntu-2013.tar.xz")
        unpacked = self.work / f"corpus-{crc32(packed.read_bytes()):08x}"
        if not unpacked.exists():
            with tarfile.open(packed) as archive, replacing(unpacked) as partial:
                archive.extractall(partial, filter="data")
        root = unpacked / "ubuntu-2013" / split
        return {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*.txt"))}

    def _gitter_logs(self) -> dict[str, Path]:
        """Unpacked logs, by names like `gitter/docker.log`."""
        logs = {}
        for packed in sorted((self.folder / "gitter").glob("*.log.xz")):
            unpacked = self.work / packed.stem
            unpacked.write_bytes(lzma.decompress(packed.read_bytes()))
            logs[f"gitter/{packed.stem}"] = unpacked
        return logs

    def _packed_rows(self, name: str) -> list[str]:
        path = self.folder / name
        if not path.exists():
            logger.warning("Training without %s: `rarm-bot fetch-data` gets it", path)
            return []
        return list(filter(None, lzma.decompress(path.read_bytes()).decode().split("\n")))

    def _find(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            raise RarmError(f"{path} is missing: run `rarm-bot fetch-data {self.folder}`")
        return path
