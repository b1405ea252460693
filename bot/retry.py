"""Keeps one bad line from costing a whole batch."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TypeVar

from rarm.chat.errors import RarmError

T = TypeVar("T")


async def run_with_retries(
    work: Callable[[Sequence[T]], Awaitable[None]], batch: Sequence[T]
) -> AsyncIterator[tuple[T, Exception]]:
    """Do the work on the batch, or failing that, item by item. Yields those that fail alone."""
    try:
        await work(batch)
    except RarmError:
        raise  # no one item is to blame
    except Exception as error:
        if len(batch) == 1:
            yield batch[0], error
            return
    else:
        return
    for item in batch:
        async for failure in run_with_retries(work, [item]):
            yield failure
