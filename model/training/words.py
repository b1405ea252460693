"""Lists the words that are no names: `python -m rarm.model.training.words DATA > words.txt`."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from .corpus import Corpus

WORD = re.compile(r"(?<![\w@/.'-])[A-Za-z]{1,20}(?![\w/])")
NICK_ENDING = re.compile(r"[\W\d_]+$")
LEAST_USES = 4
USES_FOR_EACH_NICK = 5  # a word that people also go by needs this many more for each of them
MOST_CAPITALISED = 3  # for each use in lower case

Chat = list[tuple[str, str]]  # each line's speaker and text


def ordinary_words(chats: Iterable[Chat]) -> list[str]:
    """A word counts once for each person in a chat, and not where somebody goes by it."""
    lower: Counter[str] = Counter()
    capitalised: Counter[str] = Counter()
    nicks: set[str] = set()
    for chat in chats:
        speakers = {speaker.casefold() for speaker, _ in chat}
        nicks |= speakers
        uses = {(speaker, word) for speaker, text in chat for word in WORD.findall(text)}
        for _, word in uses:
            if word.casefold() not in speakers:
                counts = lower if word.islower() else capitalised
                counts[word.casefold()] += 1
    holders = Counter(NICK_ENDING.sub("", nick) for nick in nicks)
    return sorted(
        word
        for word, count in lower.items()
        if count >= LEAST_USES + USES_FOR_EACH_NICK * holders[word]
        and capitalised[word] <= MOST_CAPITALISED * count
    )


def training_chats(corpus: Corpus) -> Iterator[Chat]:
    for log in chain.from_iterable(corpus.training_logs()):
        yield [(message.speaker, message.text) for message in log]
    for turns in corpus.small_talk("train") + corpus.self_dialogues():
        yield [("", turn) for turn in turns]


if __name__ == "__main__":
    with TemporaryDirectory() as work:
        words = ordinary_words(training_chats(Corpus(Path(sys.argv[1]), Path(work))))
    sys.stdout.writelines(f"{word}\n" for word in words)
