"""Gives the bot ever new private conversations and threads, and watches its memory.

The store and the weights are real, and the network is a list. From tests/, on Linux:

    ../.venv/bin/python crowds.py CONVERSATIONS
"""

import asyncio
import gc
import json
import re
import sys
import tempfile
from pathlib import Path

from rarm.bot.config import ModelConfig
from rarm.bot.operations.memory import give_back_freed_memory, keep_one_small_heap
from rarm.bot.operations.startup import load_tracker
from support.crowd import converse
from support.offline import offline

REPORT_EVERY = 1000


async def watch(folder, conversations):
    async with offline(folder, load_tracker(ModelConfig())) as bot:
        for start in range(0, conversations, REPORT_EVERY):
            await converse(bot, range(start, start + REPORT_EVERY))
            gc.collect()
            await give_back_freed_memory()
            resident = re.search(r"VmRSS:\s+(\d+)", Path("/proc/self/status").read_text())
            figures = {
                "of_each": start + REPORT_EVERY,
                "megabytes": round(int(resident[1]) * 1024 / 1e6, 1),
                "allocations": sys.getallocatedblocks(),
            }
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    keep_one_small_heap()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(watch(Path(scratch), int(sys.argv[1])))
