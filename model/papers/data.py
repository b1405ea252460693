"""The windows and the small talk that the papers' experiments draw on."""

from collections.abc import Callable
from functools import cache

from torch import Tensor

from rarm.chat.logs.sessions import Session, sessions
from rarm.chat.message import Message

from ..runtime.loading import load_encoder
from ..runtime.pytorch.encoder import Encoder
from ..training.cache import VectorCache
from ..training.corpus import Corpus

LENGTHS = 5, 10, 15


@cache
def read_sessions(corpus: Corpus, split: str, length: int) -> list[Session]:
    return sessions(_days(corpus, split), length)


def read_small_talk(corpus: Corpus, split: str) -> list[str]:
    """The data set repeats itself, so testing leaves out every line that training saw."""
    lines = [line for dialogue in corpus.small_talk(split) for line in dialogue]
    seen = set() if split == "train" else set(read_small_talk(corpus, "train"))
    return [line for line in lines if line not in seen]


def line_vectors(corpus: Corpus, encoder: Encoder) -> Callable[[list[str]], Tensor]:
    """Looks up any line of the training split. They are encoded once, for windows of any length."""
    windows = (window for length in LENGTHS for window in read_sessions(corpus, "train", length))
    said = (turn.text for window in windows for turn in window.turns)
    texts = list(dict.fromkeys([*said, *read_small_talk(corpus, "train")]))
    quick = load_encoder(encoder.source, encoder.device.type)
    table = VectorCache(quick, corpus.work / "vectors").encode(texts).to(encoder.device)
    rows = {text: row for row, text in enumerate(texts)}
    return lambda wanted: table[[rows[text] for text in wanted]].float()


@cache
def _days(corpus: Corpus, split: str) -> list[list[Message]]:
    return list(corpus.channel_days(split).values())
