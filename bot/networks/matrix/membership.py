"""Gets the bot into its rooms: the configured ones, and those that trusted people invite it to."""

import logging
from collections.abc import Iterator
from time import monotonic

from nio import InviteMemberEvent, SyncResponse

from rarm.bot.backoff import back_off

from .login import RequestError, checked
from .timeline import Timeline

logger = logging.getLogger(__name__)


class Membership:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self.client, self.config = timeline, timeline.client, timeline.config
        self._invited: set[str] = set()
        self._retries: dict[str, tuple[float, Iterator[float]]] = {}

    def note_invites(self, response: SyncResponse) -> None:
        for room_id, invite in response.rooms.invite.items():
            members = (e for e in invite.invite_state if isinstance(e, InviteMemberEvent))
            # The state also holds the inviter's own membership.
            inviters = {e.sender for e in members if e.state_key == self.config.user_id}
            if name := self.timeline.configured.get(room_id):
                self._retries.pop(name, None)
            elif inviters and inviters <= set(self.config.invites_from):
                self._invited.add(room_id)
            else:
                logger.info("%s: ignored an invite from %s", self.config.name, ascii(inviters))

    async def join(self) -> None:
        """Try each room that the bot should be in but is not, with a back-off for each."""
        timeline = self.timeline
        joined = {name for room, name in timeline.configured.items() if room in timeline.rooms}
        for name in [*(name for name in self.config.rooms if name not in joined), *self._invited]:
            due, waits = self._retries.get(name, (0, back_off(30, 900)))
            if monotonic() >= due:
                self._retries[name] = monotonic() + next(waits), waits
                await self._join(name)

    async def _join(self, name: str) -> None:
        try:
            if name in self.config.rooms:
                # Known before joining, so that an invite to a closed room is recognised.
                resolved = name.startswith("#") and checked(
                    await self.client.room_resolve_alias(name)
                )
                self.timeline.configured[resolved.room_id if resolved else name] = name
            checked(await self.client.join(name))
        except RequestError as error:
            logger.warning("%s: cannot join %s: %s", self.config.name, name, error)
            if not error.is_final:
                return
        else:
            logger.info("%s: joined %s", self.config.name, name)
        self._invited.discard(name)
