"""Keeps the bot's resident memory near what it uses, where the allocator is glibc's."""

import asyncio
import ctypes
import platform

GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# Parameters of mallopt(3).
TRIM_THRESHOLD = -1
MMAP_THRESHOLD = -3
ARENA_MAX = -8
# With lower thresholds, each run of a graph faults its pages in again, which costs a fifth more.
SETTINGS = {TRIM_THRESHOLD: 32 << 20, MMAP_THRESHOLD: 8 << 20, ARENA_MAX: 1}


def keep_one_small_heap() -> None:
    """Otherwise each thread has a heap, which stays as large as it has ever been."""
    if GLIBC:
        for setting, value in SETTINGS.items():
            GLIBC.mallopt(setting, value)


async def give_back_freed_memory() -> None:
    if GLIBC:
        await asyncio.to_thread(GLIBC.malloc_trim, 0)
