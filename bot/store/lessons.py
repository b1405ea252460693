"""What moderators have taught the bot. A lesson belongs to its channel, and has no author."""

import re
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session, sessionmaker

from ..values import Channel, Lesson
from .tables import LessonRow


@dataclass(frozen=True)
class Lessons:
    _sessions: sessionmaker[Session]

    def of(self, channel: Channel) -> list[Lesson]:
        query = select(LessonRow).filter_by(channel_id=channel.id).order_by(LessonRow.key)
        with self._sessions.begin() as session:
            return [Lesson(row.question, row.answer) for row in session.scalars(query)]

    def knows(self, channel: Channel, question: str) -> bool:
        with self._sessions.begin() as session:
            return session.get(LessonRow, (channel.id, _key(question))) is not None

    def learn(self, channel: Channel, lesson: Lesson) -> None:
        """It replaces any lesson with the same question."""
        row = LessonRow(channel_id=channel.id, key=_key(lesson.question), **vars(lesson))
        with self._sessions.begin() as session:
            session.merge(row)

    def unlearn(self, channel: Channel, question: str) -> bool:
        with self._sessions.begin() as session:
            if row := session.get(LessonRow, (channel.id, _key(question))):
                session.delete(row)
        return row is not None


def _key(question: str) -> str:
    """Case and the punctuation between words make no difference."""
    return " ".join(re.findall(r"[\w+#]+", question.casefold()))
