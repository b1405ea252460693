"""Replays a log into 100 channels of a real InspIRCd, and watches the running bot.

The log's busiest helper is the bot, so that lines reach the reader and the FAQ. From
tests/, on Linux:

    ../.venv/bin/python load.py LOG MESSAGES_PER_SECOND SECONDS
"""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from zlib import crc32

from rarm.chat.calls import NICK
from rarm.chat.logs import read_log
from rarm.model.evaluation.bench import busiest_helper
from support.hosts import request
from support.people import IrcPerson
from support.running import COMMAND, irc_table, stored, table, write_config
from support.servers import HOST, InspIrcd, free_port

CHANNELS = [f"#load{number}" for number in range(100)]
SPEAKERS = 60
REPORT_SECONDS, HINDSIGHT_SECONDS = 30, 120


def script(log, count):
    """Each channel gets a stretch of its own, with the log's people mapped onto a few nicks."""
    messages = [message for message in read_log(log) if message.text]
    nicks = {m.speaker: f"user{crc32(m.speaker.encode()) % SPEAKERS}x" for m in messages}
    nicks[helper := busiest_helper(messages)] = "rarm"
    messages = [message for message in messages if message.speaker != helper]
    for number in range(count):
        turn, channel = divmod(number, len(CHANNELS))
        message = messages[(channel * len(messages) // len(CHANNELS) + turn) % len(messages)]
        text = re.sub(NICK, lambda word: nicks.get(word[0], word[0]), message.text[:300], count=1)
        yield nicks[message.speaker], f"PRIVMSG {CHANNELS[channel]} :{text}"


def report(port, seconds):
    text = request(f"http://{HOST}:{port}/metrics")[1]

    def total(name):
        return sum(map(float, re.findall(rf"^{name}\S* (\S+)$", text, re.MULTILINE)))

    figures = {"seconds": seconds, "decided": total("rarm_messages_total")}
    figures |= {"queue": total("rarm_queue_depth"), "cpu_seconds": total("process_cpu_seconds")}
    figures["mean_latency"] = round(
        total("rarm_latency_seconds_sum") / max(1, figures["decided"]), 3
    )
    print(json.dumps(figures | {"megabytes": total("process_resident_memory") // 1e6}), flush=True)


async def load(server, lines, rate):
    port, owner = free_port(), await IrcPerson("owner", None).connect(server.port)
    for channel in CHANNELS:  # the speakers stay outside, which spares the server
        owner.send(f"JOIN {channel}\r\nMODE {channel} -n")
    people = {nick: IrcPerson(nick, None) for nick, _ in lines}
    await asyncio.gather(*(person.connect(server.port) for person in people.values()))
    tables = table("[monitoring]", port=port), table("[model]", hindsight_minutes=1)
    network = irc_table(server.port, None, channels=CHANNELS)
    config = write_config(server.folder / "bot", *tables, network)
    log = (server.folder / "bot.log").open("w")
    with subprocess.Popen([*COMMAND, "--config", config], stderr=log) as bot:
        try:
            for _ in CHANNELS:
                await owner.expect(":rarm!", "JOIN")
            await owner.quit()
            started = time.monotonic()
            for number, (nick, line) in enumerate(lines, 1):
                if (wait := started + number / rate - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                people[nick].send(line)
                if number % (rate * REPORT_SECONDS) == 0:
                    await asyncio.to_thread(report, port, number // rate)
            await asyncio.sleep(HINDSIGHT_SECONDS)
            status = Path(f"/proc/{bot.pid}/status").read_text()
        finally:
            bot.terminate()
    rows = [row for row in stored(config) if row["speaker"] != "rarm"]
    totals = {"sent": len(lines), "stored": len(rows)}
    totals["peak_megabytes"] = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 // 10**6
    totals["answered"] = sum(bool(row["answer"]) for row in rows)
    totals["unjudged"] = sum(row["live_confidence"] is None for row in rows)
    left = Counter(row["text"] for row in rows if row["verdict"] != "hindsight")  # commands stay so
    print(json.dumps(totals | {"no_hindsight": left.total(), "such_as": left.most_common(5)}))


if __name__ == "__main__":
    rate, seconds = map(int, sys.argv[2:])
    with InspIrcd() as inspircd:
        asyncio.run(load(inspircd, list(script(Path(sys.argv[1]), rate * seconds)), rate))
