"""The tracker over HTTP, for bots in other processes. docs/service.md describes it."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from rarm.chat.errors import RarmError
from rarm.chat.message import ID_FIELDS, Verdict
from rarm.model import Tracker

from ..judging.followed import Followed
from ..judging.second_opinion import PATIENCE_SECONDS, SecondOpinion
from ..operations.metrics import Metrics
from .doubts import Doubt, Recent
from .guard import Guard

MAX_WAITING = 256


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 3000:
        raise ValueError("should lie between 1970 and 3000")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Name = Annotated[str, Field(min_length=1, max_length=255)]


class NewMessage(BaseModel):
    model_config = ConfigDict(extra="forbid")

    channel: Annotated[str, Field(min_length=1, max_length=512)]
    speaker: Name
    text: Annotated[str, Field(max_length=16_000)]
    time: Annotated[datetime, AfterValidator(_in_utc)] | None = Field(
        None, description="ISO 8601, or seconds since 1970. The default is now."
    )
    mentions: list[Name] = Field(
        [],
        max_length=100,
        description="Whom the platform says it calls. The first is the `addressee`.",
    )
    reply_to: int | None = Field(None, description="The `line` of the verdict that it replies to.")
    bot: Name | None = Field(None, description="Your bot's name, even before it has spoken.")
    members: list[Name] = Field(
        [], max_length=2000, description="Names that are in the channel. They are remembered."
    )
    patience: float = Field(
        PATIENCE_SECONDS, ge=0, description="Seconds to wait for a second opinion. 0 asks for none."
    )


class Channels:
    """The tracker on a thread of its own. The channel that has been silent longest is forgotten."""

    def __init__(self, tracker: Tracker, most: int, keep_lines: bool) -> None:
        self._tracker = tracker
        self._keep_lines = keep_lines
        self.waiting = 0
        self.recent: Followed[Recent] = Followed(tracker, most)
        self._thread = ThreadPoolExecutor(1, "models")

    async def observe(self, message: NewMessage) -> tuple[Verdict, Doubt | None]:
        if self.waiting >= MAX_WAITING:
            raise HTTPException(429, "too many messages are waiting", {"Retry-After": "1"})
        self.waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(self._observe, message))
        except RarmError as error:
            raise HTTPException(422, str(error)) from None
        finally:
            self.waiting -= 1

    async def forget(self, channel: str) -> None:
        await asyncio.wrap_future(self._thread.submit(lambda: self.recent.pop(channel, None)))

    def _observe(self, message: NewMessage) -> tuple[Verdict, Doubt | None]:
        others = (
            name for name in message.mentions if name.casefold() != message.speaker.casefold()
        )
        verdict = self._tracker.observe(
            message.channel,
            message.speaker,
            message.text,
            message.time,
            addressee=next(others, None),
            reply_to=message.reply_to,
            bot=message.bot,
            members=message.members,
            also_called=others,
        )
        recent = self.recent.get(message.channel) or Recent()
        self.recent[message.channel] = recent
        if not self._keep_lines:
            return verdict, None
        return verdict, recent.add(verdict, message.bot, [*message.members, *message.mentions])


def create_app(
    tracker: Tracker,
    token: str | None,
    max_channels: int,
    second_opinion: SecondOpinion | None = None,
) -> FastAPI:
    # The interactive pages are left out, as they load their scripts from other hosts.
    app = FastAPI(title="rarm-bot", version=version("rarm-bot"), docs_url=None, redoc_url=None)
    channels = Channels(tracker, max_channels, keep_lines=second_opinion is not None)
    metrics = Metrics()
    described = [Depends(HTTPBearer(auto_error=False))]  # for OpenAPI only: Guard checks the token
    hidden = ID_FIELDS if second_opinion else {*ID_FIELDS, "second_opinion"}
    app.add_middleware(Guard, token=token)

    @app.exception_handler(RequestValidationError)
    def explain(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer repeats the input, and fails on text that is not valid Unicode."""
        problems = [{key: found[key] for key in ("type", "loc", "msg")} for found in error.errors()]
        return Response(json.dumps({"detail": problems}), 422, media_type="application/json")

    @app.post("/v1/messages", dependencies=described, response_model_exclude=hidden)
    async def observe(message: NewMessage) -> Verdict:
        """The live verdict on a channel's next message. Send every one, in order, your own too."""
        started = time.monotonic()
        verdict, doubt = await channels.observe(message)
        seconds = message.patience - (time.monotonic() - started)
        if doubt and second_opinion and seconds > 0:
            verdict = await doubt.resolve(verdict, second_opinion, tracker.threshold, seconds)
            metrics.second_opinions.labels(verdict.second_opinion).inc()
        metrics.messages.labels("service").inc()
        metrics.verdicts.labels(verdict.basis).inc()
        metrics.latency.labels("verdict").observe(time.monotonic() - started)
        return verdict

    @app.delete("/v1/channels/{channel:path}", status_code=204, dependencies=described)
    async def forget(channel: str) -> None:
        """Drop all that is held about a channel."""
        await channels.forget(channel)

    @app.get("/health")
    async def health() -> dict[str, bool | int]:
        return {"healthy": True, "channels": len(channels.recent)}

    @app.get("/metrics", dependencies=described, response_class=Response)
    async def prometheus() -> Response:
        metrics.queue.labels("models").set(channels.waiting)
        return metrics.response()

    return app
