"""The posts that wait for a decision. The store is their queue, so a crash loses none."""

import time
from collections import deque
from collections.abc import AsyncIterator, Collection

from ..store import Store
from ..values import Post
from .live import JUDGED_AT_ONCE

FETCHED_IN_A_FLOOD = 2000
PATIENCE_SECONDS = 5
MAX_OFF_RECORD = 200


class Backlog:
    def __init__(self, store: Store, networks: Collection[str]) -> None:
        self._store = store
        self.networks = list(networks)
        self.off_record: deque[Post] = deque(maxlen=MAX_OFF_RECORD)  # these wait only here
        self.behind = False

    def count(self) -> int:
        return self._store.count_undecided(self.networks)

    async def batches(self) -> AsyncIterator[list[Post]]:
        """Until none waits. In a long flood, a batch is more than the models will take."""
        behind_since = time.monotonic()
        while True:
            flooded = (
                time.monotonic() - behind_since > PATIENCE_SECONDS
                and await self._store.run(self.count) >= FETCHED_IN_A_FLOOD
            )
            off_record = list(self.off_record)
            self.off_record.clear()
            limit = FETCHED_IN_A_FLOOD if flooded else JUDGED_AT_ONCE
            posts = await self._store.run(self._store.undecided, self.networks, limit)
            self.behind = len(posts) >= JUDGED_AT_ONCE
            if not posts and not off_record:
                return
            if not self.behind:
                behind_since = time.monotonic()
            for batch in filter(None, (posts, off_record)):
                yield batch
