"""The export folder: moderators' exports and daily ones, each recorded, and cleared in time."""

import asyncio
import logging
import re
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from rarm.chat.files import clear_abandoned, replacing

from ..config.current import CurrentConfig
from ..networks.interface import Network
from ..store import Store
from ..store.archive import Period
from ..store.exports import Export
from ..values import Channel, Format, Post
from .formats import SUFFIXES, write
from .pseudonyms import pseudonymised
from .stored import Selection, stored_transcript

logger = logging.getLogger(__name__)

DAY = timedelta(days=1)
DAILY = "the daily job"
OWN_NAMES = f"*-{'[0-9a-f]' * 32}.*"
ONE_AT_A_TIME = ThreadPoolExecutor(1, "exports")


@dataclass(frozen=True)
class ExportFolder:
    current: CurrentConfig
    store: Store

    async def send_to_moderator(self, network: Network, request: Post, since: datetime) -> None:
        config = self.current.config.export
        channel = request.channel
        by = f"{request.speaker} ({request.account or request.person})"
        try:
            job = ONE_AT_A_TIME.submit(self._write, channel, Period(since), config.format, by)
            file = await asyncio.wrap_future(job)
            where = f"{config.url.rstrip('/')}/{file.name}" if config.url else file.name
            text = f"{channel.title} since {since:%Y-%m-%d %H:%M} UTC: {where}"
            await network.hand_over(request, file, text)
        except Exception as error:
            unforeseen = not isinstance(error, OSError)
            logger.error("%s: the export failed: %s", channel.title, error, exc_info=unforeseen)
            network.notify(channel, request.person, "The export failed. My log says why.")

    def write_days(self, channel: Channel) -> None:
        """Export each finished day that has messages but no export, so downtime leaves no gap."""
        wait = timedelta(minutes=self.current.config.model.hindsight_minutes)
        end = _midnight(datetime.now(UTC) - wait)
        since = None
        done = {(made.since, made.format) for made in self.store.exports.made_by(DAILY, channel)}
        while first := self.store.archive(Period(since, end)).oldest(channel.id):
            day = _midnight(first)
            since = day + DAY
            for format in self.current.config.export.daily:
                if (day, format) not in done:
                    self._write(channel, Period(day, since), format, DAILY)

    def clear(self, channels: Sequence[Channel], now: datetime) -> None:
        """Delete each file whose first line is past its retention. A new file gets a day."""
        clear_abandoned(self.current.config.export.folder, OWN_NAMES)
        retention = {c.id: timedelta(days=self.current.retention_days(c)) for c in channels}
        for export in self.store.exports.with_files():
            if export.file and (days := retention.get(export.channel.id)):
                ends = max((export.oldest or export.time) + days, export.time + min(days, DAY))
                if now > ends:
                    self._delete(export.file)

    def _delete(self, file: str) -> None:
        try:
            Path(file).unlink(missing_ok=True)
        except OSError as error:
            logger.error("Cannot delete %s: %s", file, error.strerror)
        else:
            self.store.exports.note_deleted(file)

    def _write(self, channel: Channel, period: Period, format: Format, by: str) -> Path:
        """Every name is unguessable, as the folder may be on the web."""
        config = self.current.config.export
        stem = re.sub(r"[^A-Za-z0-9]+", "-", f"{channel.network} {channel.title}")[:80]
        suffix = SUFFIXES.get(format, format)
        path = config.folder / f"{stem}-{period.since:%Y-%m-%d}-{secrets.token_hex(16)}.{suffix}"
        oldest = self.store.archive(period).oldest(channel.id)
        if not config.folder.exists():
            config.folder.mkdir(parents=True)
            config.folder.chmod(0o711 if config.url else 0o700)
        transcript = stored_transcript(self.store, [channel], Selection(period))
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            write(pseudonymised(transcript) if config.pseudonymise else transcript, format, file)
            now = datetime.now(UTC)
            made = Export(channel, now, by, format, period.since, period.until, str(path), oldest)
            self.store.exports.add([made])
        path.chmod(0o644 if config.url else 0o600)
        logger.info("%s: exported by %s", channel.title, by)
        return path


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment.date(), time(), UTC)
