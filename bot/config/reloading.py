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
    **{kind: {"__all__": {"channel", "room"}} for kind in NetworkTables.model_fields},
}


def reloaded(running: Config, changed: Config) -> Config:
    """The config to go on with. Networks that were taken out keep their tables until a restart."""
    before, after = (config.model_dump(exclude=RELOADED) for config in (running, changed))
    if stale := [table for table in before if before[table] != after[table]]:
        logger.warning("Some changes under %s need a restart", ", ".join(stale))
    names = {network.name for network in changed.networks}
    kept = {
        kind: getattr(changed, kind) + [n for n in getattr(running, kind) if n.name not in names]
        for kind in NetworkTables.model_fields
    }
    return changed.model_copy(update=kept)
