"""What stands in for MiniLM and for the public data. Both are made from the project's scenes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import chain, cycle, islice
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from rarm.chat.logs.labels import LINKS, LabelledLog, read_labelled
from rarm.chat.logs.scenes import START, Scene, read_scenes
from rarm.chat.message import Message

from ..training.corpus import SCENES, Corpus
from ..training.labelled_windows import LABELS

MINILM = {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6}
SPECIAL_TOKENS = "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"
SCENES_IN_A_LOG = {"train": slice(0, 40), "dev": slice(40, 55)}


@cache
def scenes() -> list[Scene]:
    return read_scenes(SCENES / "support.txt")


def channel(count: int, own: Sequence[Scene] = ()) -> list[Message]:
    """Scenes laid end to end, again and again, with nobody as the bot."""
    messages = cycle(chain.from_iterable(scene.messages for scene in own or scenes()))
    return [
        replace(message, line=line, time=START + timedelta(seconds=20 * line), bot=None)
        for line, message in enumerate(islice(messages, count), 1)
    ]


def write_random_encoder(folder: Path) -> None:
    """It has MiniLM's shape, so it takes as long, and the shipped reader fits it."""
    config = BertConfig.from_dict(MINILM)
    texts = (message.text.lower() for scene in scenes() for message in scene.messages)
    words = Counter(word for text in texts for word in re.findall(r"\w+|\S", text))
    tokens = [*SPECIAL_TOKENS, *(word for word, _ in words.most_common())]
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    BertTokenizer({token: id for id, token in enumerate(tokens)}).save_pretrained(folder)


class SceneCorpus(Corpus):
    """Enough for every stage of training to run. It teaches nothing."""

    def replies(self, split: str) -> list[LabelledLog]:
        """Each line is linked to its addressee's last."""
        own = scenes()[SCENES_IN_A_LOG[split]]
        addressees = [scene.addressees.get(m.line) for scene in own for m in scene.messages]
        rows = []
        links = []
        last: dict[str | None, int] = {}
        for row, message in enumerate(channel(len(addressees), own)):
            rows.append(f"[{message.time:%H:%M}] <{message.speaker}> {message.text}\n")
            links.append(f"{last.get(addressees[row], row)} {row} -\n")
            last[message.speaker.casefold()] = row
        (self.folder / f"{split}.raw.txt").write_text("".join(rows), "utf-8")
        path = self.folder / f"{split}{LINKS}"
        path.write_text("".join(links))
        return [read_labelled(path)]

    def channel_days(self, split: str) -> dict[Path, list[Message]]:
        return {Path(split): log.messages for log in self.replies(split)}

    def small_talk(self, split: str) -> list[list[str]]:
        own = read_scenes(SCENES / "hobbies.txt")[SCENES_IN_A_LOG[split]]
        return [[message.text for message in scene.messages] for scene in own]

    def labelled_scenes(self, labels: Path = LABELS) -> list[Scene]:
        return []

    def self_dialogues(self) -> list[list[str]]:
        return []

    def requests(self) -> list[str]:
        return []
