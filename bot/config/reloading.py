"""Which parts of a changed config a running bot can take up."""

import logging
from typing import Any, TypeVar, get_args

from rarm.chat.errors import RarmError

from ..networks.interface import NetworkConfig
from ..networks.kinds import NetworkTables
from ..schema.settings import ChannelConfig, ChannelSettings, Mode
from . import Config

logger = logging.getLogger(__name__)

Settings = TypeVar("Settings", bound=ChannelSettings)

MODES = get_args(Mode)  # from the one that speaks most
KINDS = list(NetworkTables.model_fields)
# What a reload takes up, in the form of pydantic's `exclude`: a whole table, or some of its keys.
RELOADED: dict[str, Any] = {
    **dict.fromkeys(["bot", "responder", "responders", "export", *KINDS], True),
    "store": {"retention_days"},
    "model": {"hindsight_minutes", "second_opinion"},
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
    if stale := [key for key in before if before[key] != after[key]]:
        logger.warning("These keys change only on a restart: %s", ", ".join(stale))
    by_name = {network.name: network for network in changed.networks}
    bot = _with_mode_kept("[bot]", running.bot, changed.bot, changed.bot.mode)
    kept: dict[str, object] = {
        kind: [_with_tables(own, by_name[own.name], bot.mode) for own in getattr(running, kind)]
        for kind in KINDS
    }
    kept["bot"] = bot
    model = changed.model.model_dump(include=RELOADED["model"])
    kept["model"] = running.model.model_copy(update=model)
    kept["monitoring"] = running.monitoring
    return changed.model_copy(update=kept)


def log_looser_modes(running: Config, config: Config) -> None:
    for old, new in zip(running.networks, config.networks, strict=True):
        for name in old.joins:
            before = _table(old, name).over(running.bot).mode
            after = _table(new, name).over(config.bot).mode
            if _is_looser(after, before):
                logger.warning('%s: %s goes from mode "%s" to "%s"', old.name, name, before, after)


def _with_mode_kept(name: str, old: ChannelSettings, new: Settings, default: Mode) -> Settings:
    """A file that was cut short is valid too, so only a mode that it states can loosen one."""
    is_dropped = "mode" in old.model_fields_set - new.model_fields_set
    if not (is_dropped and _is_looser(default, old.mode)):
        return new
    logger.warning(
        '%s stays in mode "%s", which the file no longer sets. A restart makes it "%s". '
        "To change it now, set its mode and reload",
        name,
        old.mode,
        default,
    )
    return new.model_copy(update={"mode": old.mode})


def _is_looser(mode: Mode, than: Mode) -> bool:
    return MODES.index(mode) < MODES.index(than)


def _table(network: NetworkConfig, channel: str) -> ChannelConfig:
    tables = {name.lower(): table for name, table in network.channel_tables.items()}
    return tables.get(channel.lower(), ChannelConfig())


def _with_tables(running: NetworkConfig, changed: NetworkConfig, default: Mode) -> NetworkConfig:
    """The bot stays in a channel that is taken off the list, so that channel keeps its table."""
    listed = {name.lower() for name in changed.joins}
    old = running.channel_tables
    known = {name.lower() for name in old}
    tables = {
        name: new for name, new in changed.channel_tables.items() if name.lower() not in known
    }
    for name, table in old.items():
        if name.lower() in listed:
            table = _with_mode_kept(name, table, _table(changed, name), default)
        tables[name] = table
    return running.model_copy(update={_key_of_tables(running): tables})


def _key_of_tables(network: NetworkConfig) -> str:
    """The key under which a network has its channels' tables, such as "channel" or "room"."""
    return next(key for key, value in network if value is network.channel_tables)


def _names(config: Config) -> str:
    names = (f'{kind} "{network.name}"' for kind in KINDS for network in getattr(config, kind))
    return ", ".join(sorted(names)) or "no network"


def _fixed(config: Config) -> dict[str, Any]:
    """What only a restart can change. Of a network, that is all but its channels' own tables."""
    tables = config.model_dump(exclude=RELOADED)
    for kind in KINDS:
        for network in getattr(config, kind):
            settings = network.model_dump(exclude={_key_of_tables(network)})
            tables[f'{kind} "{network.name}"'] = settings
    return {f"{name}.{key}": table[key] for name, table in tables.items() for key in table}
