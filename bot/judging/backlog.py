"""The posts that wait for a decision. The store is their queue, so a crash loses none."""

import time
from collections import deque
from collections.abc import AsyncIterator, Collection, Sequence

from ..store import Store
from ..values import Post
from .live import JUDGED_AT_ONCE

FETCHED_IN_A_FLOOD = 2000
PATIENCE_SECONDS = 5
MAX_OFF_RECORD = 200


class Backlog:
    def __init__(self, store: Store, networks: Collection[str]) -> None:
        self._store, self.networks = store, list(networks)
        self.off_record: deque[Post] = deque(maxlen=MAX_OFF_RECORD)  # these wait only here
        self.behind = False
        self._singly = 0  # how many more posts go one at a time

    def count(self) -> int:
        return self._store.count_undecided(self.networks)

    def slow_down(self, failed: Sequence[Post]) -> bool:
        """After a batch has failed, give its posts one by one. False if it was only one."""
        if len(failed) > 1:
            self._singly = len(failed)
        return len(failed) > 1

    async def batches(self) -> AsyncIterator[list[Post]]:
        """Until none waits. In a long flood, a batch is more than the models will take."""
        behind_since = time.monotonic()
        while True:
            flooded = (
                time.monotonic() - behind_since > PATIENCE_SECONDS
                and await self._store.run(self.count) >= FETCHED_IN_A_FLOOD
            )
            off_record = [self.off_record.popleft() for _ in range(len(self.off_record))]
            limit = FETCHED_IN_A_FLOOD if flooded else JUDGED_AT_ONCE
            if self._singly:
                self._singly, limit = self._singly - 1, 1
            posts = await self._store.run(self._store.undecided, self.networks, limit)
            self.behind = len(posts) >= JUDGED_AT_ONCE
            if not posts and not off_record:
                return
            if not self.behind:
                behind_since = time.monotonic()
            for batch in filter(None, (posts, off_record)):
                yield batch
