"""Which parts of a changed config a running bot can take up."""

import logging
from typing import Any

from rarm.chat.errors import RarmError

from ..networks.interface import NetworkConfig
from ..networks.kinds import NetworkTables
from . import Config

logger = logging.getLogger(__name__)

KINDS = list(NetworkTables.model_fields)
RELOADED: dict[str, Any] = {
    **dict.fromkeys(["bot", "responder", "responders", "export", *KINDS], True),
    "store": {"retention_days"},
    "model": {"hindsight_minutes"},
}


def require_same_bot(running: Config, changed: Config) -> None:
    """Another bot's file, or half of this one's, must not set the retention or the mode."""
    if _names(changed) != _names(running):
        raise RarmError(
            f"the file names {_names(changed)}, but the bot runs on {_names(running)}: "
            "correct it, or restart the bot"
        )
    if changed.store.url != running.store.url:
        raise RarmError("store.url is not the database in use: correct it, or restart the bot")


def reloaded(running: Config, changed: Config) -> Config:
    """The config to go on with. What only a restart can change stays as it is."""
    before = _fixed(running)
    after = _fixed(changed)
    if stale := [table for table in before if before[table] != after[table]]:
        logger.warning("Some changes under %s need a restart", ", ".join(stale))
    by_name = {network.name: network for network in changed.networks}
    kept: dict[str, object] = {
        kind: [_with_tables(own, by_name[own.name]) for own in getattr(running, kind)]
        for kind in KINDS
    }
    hindsight = {"hindsight_minutes": changed.model.hindsight_minutes}
    kept["model"] = running.model.model_copy(update=hindsight)
    kept["monitoring"] = running.monitoring
    return changed.model_copy(update=kept)


def _with_tables(running: NetworkConfig, changed: NetworkConfig) -> NetworkConfig:
    """The bot stays in a channel that is taken off the list, so that channel keeps its table."""
    listed = {name.lower() for name in changed.joins}
    old = running.channel_tables
    unlisted = {name: table for name, table in old.items() if name.lower() not in listed}
    [key] = (key for key, value in running if value is old)
    return running.model_copy(update={key: {**unlisted, **changed.channel_tables}})


def _names(config: Config) -> str:
    names = (f'{kind} "{network.name}"' for kind in KINDS for network in getattr(config, kind))
    return ", ".join(sorted(names)) or "no network"


def _fixed(config: Config) -> dict[str, Any]:
    """What only a restart can change. Of a network, that is all but its channels' own tables."""
    fixed = config.model_dump(exclude=RELOADED)
    for kind in KINDS:
        fixed[kind] = [
            {key: value for key, value in network if value is not network.channel_tables}
            for network in getattr(config, kind)
        ]
    return fixed
