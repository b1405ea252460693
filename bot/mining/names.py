"""Takes names and addresses out of an entry."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from rarm.chat.names import TOKEN, full_form, short_forms

from ..export.pseudonyms import SOMEONE, Found, Pseudonyms
from ..export.transcript import Said, Transcript
from ..values import ME

USERS = 3  # the fewest people who use a word that is not only a name
USES = 3  # the fewest uses of it, for each line or visit of the person of that name
AWAY = 500  # lines, after which a visit is over
NOBODYS_ADDRESS = {"127.0.0.1", "0.0.0.0", "::1"}


@dataclass
class _Usage:
    """How a channel uses a word that is someone's name."""

    lines: int = 0  # by or to its owner
    visits: int = 0
    last_seen: int = -AWAY
    uses: int = 0
    uses_while_away: int = 0
    users: set[str] = field(default_factory=set)

    def owner_seen(self, position: int) -> None:
        self.lines += 1
        self.visits += position - self.last_seen >= AWAY
        self.last_seen = position

    def used(self, position: int, person: str) -> None:
        self.uses += 1
        self.uses_while_away += position - self.last_seen >= AWAY
        if len(self.users) < USERS:
            self.users.add(person)

    @property
    def is_a_word(self) -> bool:
        outlives_owner = self.uses > USES * self.lines or self.uses_while_away > USES * self.visits
        return outlives_owner and len(self.users) >= USERS


class Names(Pseudonyms):
    """Everyone becomes "someone".

    Over the years, people go by `usr`, `cat` and `the_end`. Those stay as words, if the channel
    uses them far more than it hears from their owners.
    """

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript.names, transcript.find_absent)
        self._usage: dict[str, _Usage] = defaultdict(_Usage)
        self._positions = count()

    def counting(self, lines: Iterable[Said]) -> Iterator[Said]:
        """Passes the lines on, and counts how they use each name."""
        for said, position in zip(lines, self._positions, strict=False):
            for name in filter(None, (said.row["speaker"], said.row["addressee"])):
                for form in {full_form(name), *short_forms(name)}:
                    self._usage[form].owner_seen(position)
            for word in set(TOKEN.findall(full_form(said.row["text"]))):
                if word in self._owners:
                    self._usage[word].used(position, said.person)
            yield said

    def taken_out(self, text: str) -> str:
        """Call it once every line has been counted."""
        return self.text(text)

    def _find(self, text: str, every_host: bool) -> Iterator[Found]:
        for found in super()._find(text, every_host):
            form = text[found.start : found.end]
            is_a_word = found.person and self._usage[form].is_a_word
            if not is_a_word and form not in NOBODYS_ADDRESS:
                yield found

    def _pseudonym(self, person: str, real: str) -> str:
        return real if person == ME else SOMEONE
