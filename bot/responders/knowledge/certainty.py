"""Decides whether a document surely answers a question.

The score cannot tell: "restore a snapshot" is closer to "delete a snapshot" than most paraphrases
are. So this goes by the words.
"""

from collections.abc import Sequence

from .index import Document, Match
from .words import holds, terms, tokens

# Words that turn a question into another, wherever they are added.
DECISIVE = {*terms("no never without unable except instead undo from off when where who why")}
REVERSERS = "un", "de", "dis", "re"
UNDOING = {*terms("remove delete disable deactivate uninstall stop purge rid revert downgrade")}
ASKING = {"how", "what", "which", "why", "when", "where", "who", "can", "do", "does", "is"}

BEHIND = 0.05  # how far a document with the same terms may trail the best score

# For an entry that covers a whole topic:
MANY_WORDINGS = 5  # so many make it one
BROAD_SCORE = 0.5  # the least score
BROAD_LEAD = 0.1  # the least lead over the next
BROAD_ADDED = 3  # the most terms that a question may add to a wording


def sure_match(text: str, matches: Sequence[Match]) -> Match | None:
    """The one match that fits a question. `matches` come best first."""
    if not matches:
        return None
    if same := [match for match in matches if is_word_for_word(text, match.document)]:
        return _only(same)
    if same := [match for match in _leaders(matches) if _added(text, match.document) == set()]:
        return _only(same)
    best, *others = matches
    lead = best.score - others[0].score if others else best.score
    stands_out = best.score >= BROAD_SCORE and lead >= BROAD_LEAD
    return best if stands_out and _within_topic(text, best.document) else None


def follow_up_match(text: str, before: str, matches: Sequence[Match]) -> Match | None:
    """The one match that fits a follow-up to the question or title `before`."""
    return _only([match for match in _leaders(matches) if _follows(before, text, match.document)])


def narrowing_match(text: str, topic: str, asked: str, matches: Sequence[Match]) -> Match | None:
    """The best match, if it alone fits a fragment like "and only one folder?".

    `topic` is the last answer's title, and `asked` the question that led to it.
    """
    narrower = _only([match for match in matches if _narrows(text, topic, asked, match.document)])
    return narrower if narrower and narrower is matches[0] else None


def is_about(topic: str, document: Document) -> bool:
    named = set(terms(topic))
    return bool(named) and named <= _known(document)


def is_word_for_word(text: str, document: Document) -> bool:
    asked = tokens(text)
    return bool(asked) and any(tokens(wording) == asked for wording in document.wordings)


def _leaders(matches: Sequence[Match]) -> list[Match]:
    return [match for match in matches if match.score >= matches[0].score - BEHIND]


def _only(matches: Sequence[Match]) -> Match | None:
    """None if there are several. An entry wins over a passage, as it was written to replace it."""
    rivals = [match for match in matches if not match.document.headings] or matches
    return rivals[0] if len(rivals) == 1 else None


def _within_topic(text: str, document: Document) -> bool:
    if not _is_topic(document):
        return False
    added = _added(text, document)
    if added is None:
        return _is_part(text, document)
    if len(added) > BROAD_ADDED or added & DECISIVE:
        return False
    known = {*_known(document), *terms(document.text)}
    opposites = {start + term for term in known for start in REVERSERS}
    return not added & ((opposites | UNDOING) - known)


def _is_topic(document: Document) -> bool:
    """An entry with many wordings, or named by one word, stands for a whole topic.

    Beside a question, one word is only that question's name for `!name`.
    """
    wordings = document.wordings
    named = any(len(wording.split()) == 1 for wording in wordings)
    asks = any(ASKING.intersection(tokens(wording)) for wording in wordings)
    return not document.headings and (len(wordings) >= MANY_WORDINGS or (named and not asks))


def _is_part(text: str, document: Document) -> bool:
    """It has only the entry's terms, and is not one of its wordings turned around."""
    asked = set(terms(text))
    turned = any(set(terms(wording)) <= asked for wording in document.wordings)
    return is_about(text, document) and not turned and not asked & DECISIVE


def _follows(before: str, text: str, document: Document) -> bool:
    """A follow-up adds its terms to the question before, and may replace as many."""
    earlier = set(terms(before))
    own = set(terms(text))
    known = _known(document)
    titles = [document.title] if document.headings else document.wordings
    named = any(own <= set(terms(title)) <= own | earlier for title in titles)
    return named and bool(own - earlier) and len(earlier - known) <= len(own - earlier)


def _narrows(text: str, topic: str, asked: str, document: Document) -> bool:
    """Its title starts like the topic and adds no subject, and its answer has all the words."""
    earlier = {*terms(topic), *terms(asked)}
    own = set(terms(text))
    title = terms(document.title)
    if not title or not own - earlier or own & DECISIVE:
        return False
    same_subject = title[:1] == terms(topic)[:1] and set(title) <= earlier | own
    return same_subject and own <= {*title, *terms(document.section.text)}


def _added(text: str, document: Document) -> set[str] | None:
    """What the question says beyond the document's wordings. None if it holds none of them."""
    asked = terms(text)
    held = [wording for wording in document.wordings if holds(asked, wording)]
    if not held:
        return None
    added = set(asked) - (_known(document) - DECISIVE)
    for wording in held:
        added -= set(terms(wording))
        if not ASKING.intersection(tokens(wording)):  # it names a subject or a symptom
            added -= {"what", "which", "why"}
    return added


def _known(document: Document) -> set[str]:
    return set(terms("\n".join([*document.wordings, *document.headings])))
