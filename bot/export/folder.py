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

from sqlalchemy import select

from rarm.model.files import replacing

from ..settings import Settings
from ..store import Store
from ..store.archive import Archive, Period
from ..store.tables import Channel, Export, Record
from . import Format
from .formats import SUFFIXES, write
from .pseudonyms import pseudonymised
from .stored import Selection, stored_transcript

logger = logging.getLogger(__name__)

DAY = timedelta(days=1)
DAILY = "the daily job"
ONE_AT_A_TIME = ThreadPoolExecutor(1, "exports")


@dataclass(frozen=True)
class ExportFolder:
    settings: Settings
    store: Store

    async def send_to_moderator(self, request: Record, since: datetime) -> None:
        config, channel = self.settings.config.export, request.channel
        network, loop = self.settings.networks[channel.network], asyncio.get_running_loop()
        by = f"{request.speaker} ({request.account or request.person})"
        try:
            order = channel, Period(since), config.format, by
            file = await loop.run_in_executor(ONE_AT_A_TIME, self._write, *order)
            where = f"{config.url.rstrip('/')}/{file.name}" if config.url else file.name
            text = f"{channel.title} since {since:%Y-%m-%d %H:%M} UTC: {where}"
            await network.hand_over(channel.place, request.person, file, text)
        except Exception as error:
            logger.error(
                "%s: the export failed: %s",
                channel.title,
                error,
                exc_info=not isinstance(error, OSError),
            )
            network.notify(channel.place, request.person, "The export failed. My log says why.")

    def write_days(self, channel: Channel) -> None:
        """Each finished day that has messages and no export yet, so that downtime leaves no gap."""
        wait = timedelta(minutes=self.settings.config.model.hindsight_minutes)
        end, since = _midnight(datetime.now(UTC) - wait), None
        with self.store.transaction() as session:
            earlier = select(Export.since, Export.format).filter_by(channel_id=channel.id, by=DAILY)
            done = set(map(tuple, session.execute(earlier)))
        while first := Archive(self.store.engine, Period(since, end)).oldest(channel.id):
            day = _midnight(first)
            since = day + DAY
            for format in self.settings.config.export.daily:
                if (day, format) not in done:
                    self._write(channel, Period(day, since), format, DAILY)

    def clear(self, channels: Sequence[Channel], now: datetime) -> None:
        """Delete each file whose first line is past its retention. A new file gets a day."""
        retention = {c.id: timedelta(days=self.settings.retention_days(c)) for c in channels}
        kept = select(Export).where(Export.file.is_not(None), Export.channel_id.in_(retention))
        with self.store.transaction() as session:
            for export in session.scalars(kept):
                days = retention[export.channel_id]
                if now > max((export.oldest or export.time) + days, export.time + min(days, DAY)):
                    try:
                        Path(export.file or "").unlink(missing_ok=True)
                        export.file = None
                    except OSError as error:
                        logger.error("Cannot delete %s: %s", export.file, error.strerror)

    def _write(self, channel: Channel, period: Period, format: Format, by: str) -> Path:
        """Every name is unguessable, as the folder may be on the web."""
        config = self.settings.config.export
        stem = re.sub(r"[^A-Za-z0-9]+", "-", f"{channel.network} {channel.title}")[:80]
        name = (
            f"{stem}-{period.since:%Y-%m-%d}-{secrets.token_hex(16)}.{SUFFIXES.get(format, format)}"
        )
        path, oldest = config.folder / name, Archive(self.store.engine, period).oldest(channel.id)
        if not config.folder.exists():
            config.folder.mkdir(parents=True)
            config.folder.chmod(0o711 if config.url else 0o700)
        transcript = stored_transcript(self.store, [channel], Selection(period))
        with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            write(pseudonymised(transcript) if config.pseudonymise else transcript, format, file)
            record_export(self.store, [channel], by, format, period, file=str(path), oldest=oldest)
        path.chmod(0o644 if config.url else 0o600)
        logger.info("%s: exported by %s", channel.title, by)
        return path


def record_export(
    store: Store,
    channels: Sequence[Channel],
    by: str,
    format: Format,
    period: Period,
    **file: object,
) -> None:
    what = {"time": datetime.now(UTC), "by": by, "format": format, **vars(period), **file}
    with store.transaction() as session:
        session.add_all(Export(channel_id=channel.id, **what) for channel in channels)


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment.date(), time(), UTC)
