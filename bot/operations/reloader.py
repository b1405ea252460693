"""Takes up a changed config while the bot runs. One that start-up would refuse changes nothing."""

import asyncio
import logging
from dataclasses import dataclass, field
from pathlib import Path

from rarm.chat.errors import RarmError
from rarm.model.runtime.interface import SentenceEncoder

from ..config import Config, read_config
from ..config.current import CurrentConfig
from ..config.reloading import log_looser_modes, reloaded, require_same_bot
from ..judging.doubts import Doubts
from ..judging.second_opinion import build_second_opinion
from ..responders.asking import Responders
from ..responders.chain import Chain
from ..responders.kinds import build_responders
from ..responders.knowledge.library import Library
from .jobs import Jobs
from .startup import build_networks, listen, load_tracker

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reloader:
    current: CurrentConfig
    responders: Responders
    doubts: Doubts
    jobs: Jobs
    encoder: SentenceEncoder
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def reload(self, path: Path) -> bool:
        """Whether the config was taken up. Its docs are yet to be read."""
        async with self._one_at_a_time:
            try:
                config, chain = await asyncio.to_thread(self._read, path)
                second_opinion = build_second_opinion(config)
            except Exception as error:  # a third party's responder can raise anything
                unforeseen = not isinstance(error, RarmError | OSError)
                logger.error("Not reloaded: %s", error, exc_info=unforeseen)
                return False
            log_looser_modes(self.current.config, config)
            async with self.jobs.retention_changing():
                self.current.config = config
                self.responders.chain = chain
                self.doubts.second_opinion = second_opinion
            logger.info("Reloaded %s", path)
            return True

    def _read(self, path: Path) -> tuple[Config, Chain]:
        running = self.current.config
        changed = read_config(path)
        require_same_bot(running, changed)
        _try_what_needs_a_restart(running, changed)
        config = reloaded(running, changed)
        earlier = self.responders.chain.library
        library = Library(config, [self.encoder, earlier.encoder])
        if library.encoder is earlier.encoder:
            library.docs.take_over(earlier.docs)
        return config, Chain(library, build_responders(config.responders))


def _try_what_needs_a_restart(running: Config, changed: Config) -> None:
    """These are not taken up now, but a mistake in them would stop the next start."""
    build_networks(changed)
    changed.store.secret("password")
    models = {"weights", "encoder", "device"}
    if changed.model.model_dump(include=models) != running.model.model_dump(include=models):
        load_tracker(changed.model)
    address = changed.monitoring
    if address.port and address != running.monitoring:
        # The bot itself may hold that port, and then only the host can be tried.
        port = 0 if address.port == running.monitoring.port else address.port
        listen(address.host, port).close()
