"""Which parts of a changed config a running bot can take up."""

import logging
from typing import Any

from ..networks.kinds import NetworkTables
from . import Config

logger = logging.getLogger(__name__)

RELOADED: dict[str, Any] = {
    **dict.fromkeys(["bot", "responder", "responders", "export"], True),
    "store": {"retention_days"},
    "model": {"hindsight_minutes"},
    **dict.fromkeys(NetworkTables.model_fields, True),
}


def reloaded(running: Config, changed: Config) -> Config:
    """The config to go on with. Networks that were taken out keep their tables until a restart."""
    before, after = _fixed(running), _fixed(changed)
    if stale := [table for table in before if before[table] != after[table]]:
        logger.warning("Some changes under %s need a restart", ", ".join(stale))
    names = {network.name for network in changed.networks}
    kept = {
        kind: getattr(changed, kind) + [n for n in getattr(running, kind) if n.name not in names]
        for kind in NetworkTables.model_fields
    }
    return changed.model_copy(update=kept)


def _fixed(config: Config) -> dict[str, Any]:
    """What only a restart can change. Of a network, that is all but its channels' own tables."""
    fixed = config.model_dump(exclude=RELOADED)
    for kind in NetworkTables.model_fields:
        fixed[kind] = [
            {key: value for key, value in network if value is not network.channel_tables}
            for network in getattr(config, kind)
        ]
    return fixed
