"""Matching by spelling, which knows the options, codes and errors that an encoder blurs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np

from rarm.model.runtime.interface import Floats

WORD = re.compile(r"\w{1,40}")
BUCKETS = 8192
PASTE = re.compile(r"(?i)\w: |error|warning|exception|fatal|traceback|failed|denied|cannot|unable")
CODE = re.compile(r"(?:\b(?:error|errno|code|status)\W{1,3}|\b(?=[45]\d\d\b))(\d{1,6})\b")
REVERSERS = "un", "de", "dis"


def words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def grams(words: Iterable[str]) -> list[str]:
    """Each word, and each run of four characters in it."""
    padded = (f" {word} " for word in words)
    return [g for word in padded for g in (word, *(word[n : n + 4] for n in range(len(word) - 3)))]


class Spellings:
    """TF-IDF vectors of character runs, for an FAQ's few texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = np.array([self._counts(text) for text in texts])
        self._rarity = _rarity((counts > 0).sum(0), len(texts))
        self.vectors = self._weighed(np.log(counts.clip(min=1)) + (counts > 0))

    def cosines(self, text: str) -> Floats:
        return self.vectors @ self._weighed(self._counts(text).clip(max=1))

    def _weighed(self, counts: Floats) -> Floats:
        weighed = counts * self._rarity
        lengths: Floats = np.linalg.norm(weighed, axis=-1, keepdims=True) + 1e-6
        return weighed / lengths

    @staticmethod
    def _counts(text: str) -> Floats:
        buckets = np.array([crc32(gram.encode()) % BUCKETS for gram in grams(words(text))], int)
        return np.bincount(buckets, minlength=BUCKETS).astype(np.float32)


class Concordance:
    """Which of many texts hold each word."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size, holders = len(texts), defaultdict(list)
        for row, text in enumerate(texts):
            for word in set(words(text)):
                holders[word].append(row)
        self._holders = defaultdict(list)
        for word, rows in holders.items():
            array = np.array(rows, np.int32)
            for gram in set(grams([word])):
                self._holders[gram].append(array)

    def coverage(self, text: str) -> Floats:
        """How much of `text` each one holds, with rare character runs counting most."""
        covered, total = np.zeros(self._size, np.float32), 1e-6
        for gram in set(grams(words(text))):
            holds = np.zeros(self._size, bool)
            if gram in self._holders:
                holds[np.concatenate(self._holders[gram])] = True
            covered += holds * (rarity := float(_rarity(holds.sum(), self._size)))
            total += rarity
        return covered / total


def quoted(question: str, text: str) -> int:
    """How many runs of three long enough words a pasted message shares with a text."""
    if not PASTE.search(question):
        return 0
    shared = _runs(words(question)) & _runs(words(text))
    return sum(len("".join(run)) >= 11 for run in shared)


def contradicts(question: str, text: str) -> bool:
    """Whether they differ in just what an encoder misses: 404 for 403, uninstall for install."""
    codes = [set(CODE.findall(own.casefold())) for own in (question, text)]
    if all(codes) and not codes[0] & codes[1]:
        return True
    asked, known = (set(map(_stem, words(own))) for own in (question, text))
    return any(
        start + stem in others
        for own, others in ((asked - known, known - asked), (known - asked, asked - known))
        for stem in own
        for start in REVERSERS
        if len(stem) > 2
    )


def _stem(word: str) -> str:
    return re.sub(r"(?:ation|ing|ed|e|s)$", "", word)


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(words, words[1:], words[2:], strict=False))


def _rarity(holders: Floats, texts: int) -> Floats:
    return np.log((texts + 1) / (holders + 0.5), dtype=np.float32)
