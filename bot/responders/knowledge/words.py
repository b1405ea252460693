"""Matching by spelling, which knows the options, codes and errors that an encoder blurs."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import dropwhile

import numpy as np
from numpy.typing import NDArray

from rarm.model.runtime.interface import Floats

WORD = re.compile(r"\w{1,40}")
# An option or a version is one token, and C++ is not C.
TOKEN = re.compile(r"(?<![\w-])--?\w[\w-]{0,40}|\w{1,40}(?:\.\d{1,9}){0,4}[+#]{0,2}")
NEGATION = re.compile(
    r"(?i)\b(?:(?:can)?not|(?:ca|wo|do|does|did|is|are|was|has|have|[cw]ould|should)n['\u2019]?t)\b"
)
CONTRACTION = re.compile(r"(?i)(?<=\w)['\u2019](?:s|m|d|ll|ve|re)\b")
ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|es|e|(?<!s)s)$")
FILLER = frozenset(
    """a an the i im me my we our us you your u it its this that these those there
    is are am be do does can could would will may have has how way possible
    to of for in at with about and or so also just some any anyone anybody know tell want wanna like
    please pls plz hi hello hey ok okay thanks thank thx""".split()  # noqa: SIM905
)
RELATIONS = {"to", "from", "into", "with", "in", "on", "as", "for", "of", "than", "over"}
MAX_WORDS = 100  # about as many as the encoder reads


def words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def tokens(text: str) -> list[str]:
    """Words, options and versions, with every negation as "no". Only options keep their case."""
    spelt_out = CONTRACTION.sub("", NEGATION.sub("no", text))  # "not" is the stem of "note"
    found: list[str] = TOKEN.findall(spelt_out)
    return [token if token.startswith("-") else token.casefold() for token in found]


def terms(text: str) -> list[str]:
    """The stems of the words that matter. "Deleted" keeps its ending: it asks something else."""
    found = tokens(text)
    stems = [_stem(token) for token in found if token not in FILLER]
    return [*stems, "in"] if found[-1:] == ["in"] else stems  # as in "log in"


def holds(found: list[str], wording: str) -> bool:
    """Whether the terms `found` include a wording's.

    Order counts only around a preposition: "MP4 to MP3" is not "MP3 to MP4".
    """
    own = terms(wording)
    if not own or not set(own) <= set(found):
        return False
    after_first_term = list(dropwhile(FILLER.__contains__, tokens(wording)))[1:]
    if not RELATIONS.intersection(after_first_term):
        return True
    remaining = iter(found)
    return all(term in remaining for term in own)


def _stem(token: str) -> str:
    if not token.isalpha():
        return token
    stem = ENDING.sub("", token)
    doubled = len(stem) > 3 and stem[-1] == stem[-2]  # as in "stopping"
    return stem[:-1] if doubled else stem


def _grams(word: str) -> set[str]:
    """The word, and each run of four characters in it."""
    padded = f" {word} "
    return {padded, *(padded[start : start + 4] for start in range(len(padded) - 3))}


class InvertedIndex:
    """An inverted index: which texts hold each word, and which words each run of characters."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.size = 0
        rows_by_word = defaultdict(list)
        for row, text in enumerate(texts):
            self.size += 1
            for word in set(words(text)):
                rows_by_word[word].append(row)
        self._postings = defaultdict(list)
        for word, rows in rows_by_word.items():
            posting = np.array(rows, np.int32)
            for gram in _grams(word):
                self._postings[gram].append(posting)

    def holds(self, gram: str) -> NDArray[np.bool_]:
        held = np.zeros(self.size, bool)
        if gram in self._postings:
            held[np.concatenate(self._postings[gram])] = True
        return held


def coverage(text: str, inverted_indexes: Sequence[InvertedIndex]) -> Floats:
    """How much of `text` each of their texts holds, weighted by inverse document frequency."""
    size = sum(inverted_index.size for inverted_index in inverted_indexes)
    asked = list(dict.fromkeys(words(text)))
    grams = {gram for word in asked[:MAX_WORDS] for gram in _grams(word)}
    covered = np.zeros(size, np.float32)
    total = 1e-6
    for gram in sorted(grams):
        held = np.concatenate([inverted_index.holds(gram) for inverted_index in inverted_indexes])
        rows = np.flatnonzero(held)
        rarity = math.log((size + 1) / (len(rows) + 0.5))
        covered[rows] += rarity
        total += rarity
    return covered / total
