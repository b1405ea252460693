"""Runs a post's command, if its author may."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from ..config.current import CurrentConfig
from ..policy.gate import Found
from ..policy.restraints import Restraints
from ..store import Store
from ..values import Channel, Command, Post
from .table import TABLE, Invocation

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Commands:
    current: CurrentConfig
    store: Store
    restraints: Restraints
    members: Callable[[Channel], Mapping[str, str]]
    start_export: Callable[[Post, datetime], None]

    async def run(self, post: Post, command: Command) -> Found:
        entry, config = TABLE[command.name], self.current.manners(post.channel)
        if entry.for_moderators and not post.moderator:
            return Found([f"Only this channel's moderators can use {config.prefix}{command.name}."])
        exports: list[datetime] = []
        invocation = Invocation(
            post=post,
            argument=command.argument,
            config=config,
            members=self.members(post.channel),
            history=self.store.history,
            lessons=self.store.lessons,
            restraints=self.restraints,
            privacy_notice=self.current.privacy_notice(post.channel),
            has_opted_out=partial(self.store.has_opted_out, post),
            export_since=exports.append,
        )
        try:
            items = await self.store.run(entry.handler, invocation)
        except Exception:
            logger.exception("The command %s failed", command.name)
            return Found(failed=True)
        for since in exports:
            self.start_export(post, since)
        return Found(items, even_if_observing=entry.even_if_observing)
