"""Runs a post's command, if its author may."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from inspect import isawaitable, iscoroutinefunction

from ..config.current import CurrentConfig
from ..networks.audience import Audience
from ..policy.gate import Found
from ..policy.mutes import Mutes
from ..store import Store
from ..store.eraser import Eraser
from ..store.quoting import Quoting
from ..values import Channel, Command, Post
from .table import TABLE, Invocation, Refusal

logger = logging.getLogger(__name__)

NOT_SAVED = (
    "A file of my database is missing, so that may not last. "
    "Tell my operator, and say it again once I have been restarted."
)


@dataclass(frozen=True)
class Commands:
    current: CurrentConfig
    store: Store
    eraser: Eraser
    mutes: Mutes
    audience: Callable[[Channel], Audience]
    moderates: Callable[[Channel, Post], bool]
    start_export: Callable[[Post, datetime], None]

    def may_be_slow(self, command: Command) -> bool:
        return iscoroutinefunction(TABLE[command.name].handler)

    async def run(self, post: Post, command: Command) -> Found:
        entry = TABLE[command.name]
        config = self.current.settings(post.channel)
        if entry.for_moderators and not post.moderator:
            return Found([f"Only this channel's moderators can use {config.prefix}{command.name}."])
        exports: list[datetime] = []
        audience = self.audience(post.channel)
        quoting = Quoting(self.store.history, audience)
        invocation = Invocation(
            post=post,
            argument=command.argument,
            config=config,
            members=audience.members,
            history=self.store.history,
            quoting=quoting,
            lessons=self.store.lessons,
            moderated=await self._moderated(post) if entry.teaches else {},
            mutes=self.mutes,
            privacy_notice=self.current.privacy_notice(post.channel),
            eraser=self.eraser,
            export_since=exports.append,
        )
        try:
            result = await self.store.run(entry.handler, invocation)
            items = await result if isawaitable(result) else result
        except Refusal as refusal:
            items = [str(refusal)]
        except Exception:
            logger.exception("The command %s failed", command.name)
            return Found(failed=True)
        if entry.stores and self.store.file_fault():
            items = [NOT_SAVED]
        for since in exports:
            self.start_export(post, since)
        return Found(
            items,
            even_if_observing=entry.even_if_observing,
            for_moderator=entry.reviews and post.moderator,
            quoted=quoting.quoted,
        )

    async def _moderated(self, post: Post) -> dict[Channel, bool]:
        """Whether its author moderates each public channel that the bot is in on that network."""
        stored = await self.store.run(self.store.channels)
        public = (c for c in stored if c.network == post.channel.network and not c.private)
        return {c: self.moderates(c, post) for c in public if self.audience(c).members}
