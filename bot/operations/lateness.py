"""Says in the log why calls go unanswered, when it is because they seem old."""

import logging
from datetime import UTC, datetime
from math import inf
from time import monotonic

from ..policy.reasons import Reason
from ..store import Record
from ..values import ME

logger = logging.getLogger(__name__)

REPEAT_SECONDS = 300


class LateCalls:
    def __init__(self) -> None:
        self._said_at = -inf

    def note(self, record: Record) -> None:
        post = record.post
        stale = record.decision and record.decision.reason is Reason.stale
        called = post.is_command or post.called_person == ME
        if stale and called and not post.history and monotonic() - self._said_at > REPEAT_SECONDS:
            self._said_at = monotonic()
            logger.warning(
                "%s: a call was %.0f s old, so it goes unanswered. Unless the bot was away, check "
                "this machine's clock and the server's, or raise stale_seconds",
                post.channel.network,
                (datetime.now(UTC) - post.time).total_seconds(),
            )
