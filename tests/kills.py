"""Kills the running bot with SIGKILL, again and again, under traffic on a real InspIRCd.

From tests/, on Linux:

    ../.venv/bin/python kills.py [KILLS [SEED]]
"""

import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from itertools import count
from random import Random

from support.people import IrcPerson
from support.running import COMMAND, irc_table, table, until, write_config
from support.servers import InspIrcd

CHANNEL = "#kills"
LINES_PER_SECOND = 30
EARLY_SHARE = 0.2  # of the kills, which come during start-up
LONGEST_LIFE = 1.5  # seconds in the channel
QUESTIONS = "rarm: how do I reset my password?", "rarm: how do I change my username?"
COMMANDS = "!why", "!whom 1"  # each is answered in one line
ANSWERED = "named", "inferred", "command", "guessed", "unknown"
VIOLATIONS = (
    *("lost", "stored_twice", "answered_twice", "answered_only_in_store"),
    *("undecided", "damaged", "own_exits"),
)


async def talk(draw, chatter, asker, leaver):
    """Each question comes from a new nick, so that its answer can be told from the others."""
    for number in count():
        kind = draw.random()
        if kind < 0.5:
            await chatter.say(f"this is line {number}")
        elif kind < 0.98:
            question = f"{draw.choice(QUESTIONS)} ({number})"  # repeats would look like a loop
            asker.send(f"NICK asker{number}")
            await asker.say(question if kind < 0.9 else draw.choice(COMMANDS))
        else:
            await leaver.say(f"this is secret {number}")
            await leaver.say("!forget")
        await asyncio.sleep(draw.expovariate(LINES_PER_SECOND))


class Witness:
    """Only reads the database, so that recovery after a kill is left to the bot."""

    def __init__(self, path):
        self.path = path
        self.seen, self.lost, self.damaged = set(), set(), 0

    def query(self, sql):
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(sql).fetchall()

    def look(self):
        """Leaves out what `!forget` may erase: the leaver's lines, and commands' output."""
        lasting = "speaker != 'leaver' AND NOT (speaker = 'rarm' AND aside)"
        lines = set(self.query(f"SELECT id, speaker, text FROM messages WHERE {lasting}"))
        self.lost |= self.seen - lines
        self.seen |= lines

    def examine(self):
        self.look()
        self.damaged += self.query("PRAGMA integrity_check") != [("ok",)]


@contextmanager
def started(config):
    with (
        config.with_name("bot.log").open("a") as log,
        subprocess.Popen([*COMMAND, "--config", config], stderr=log) as bot,
    ):
        try:
            yield bot
        finally:
            bot.kill()


async def joined(watcher):
    """The seconds until the bot next joins."""
    since, began = len(watcher.transcript), time.monotonic()

    def has_joined():
        return any(x.startswith(":rarm!") and " JOIN " in x for x in watcher.transcript[since:])

    await until(has_joined, "the bot's join")
    return time.monotonic() - began


async def kill_repeatedly(config, watcher, witness, kills, draw):
    figures, start_up = Counter(kills=kills, during_start_up=0, own_exits=0), None
    for _ in range(kills):
        early, moment = draw.random() < EARLY_SHARE and start_up, draw.random()
        with started(config) as bot:
            if early:
                figures["during_start_up"] += 1
                await asyncio.sleep(moment * start_up)
            else:
                start_up = await joined(watcher)
                await asyncio.sleep(moment * LONGEST_LIFE)
                await asyncio.to_thread(witness.look)
        figures["own_exits"] += bot.returncode != -signal.SIGKILL
        await asyncio.to_thread(witness.examine)
    return figures


def tally(witness, watcher):
    answers = Counter(line.partition(":")[0] for line in watcher.heard_from("rarm"))
    asked = witness.query("SELECT speaker, reason FROM messages WHERE speaker LIKE 'asker%'")
    copies = Counter((speaker, text) for _, speaker, text in witness.seen if speaker != "rarm")
    return {
        "lines": len(witness.seen),
        "questions": Counter(reason or "undecided" for _, reason in asked),
        "answers_heard": answers.total(),
        "lost": len(witness.lost),
        "stored_twice": sum(times > 1 for times in copies.values()),
        "answered_twice": sum(n > 1 for nick, n in answers.items() if nick.startswith("asker")),
        "answered_only_in_store": sum(r in ANSWERED and not answers[nick] for nick, r in asked),
        "undecided": sum(reason is None for _, reason in asked),
        "damaged": witness.damaged,
    }


async def trial(server, kills, seed):
    began, nicks = time.monotonic(), ("watcher", "chatter", "asker", "leaver")
    watcher, *talkers = people = [await IrcPerson(n, CHANNEL).connect(server.port) for n in nicks]
    watcher.send(f"MODE {CHANNEL} +H 50:1h")
    await watcher.expect("MODE", "+H")
    unlimited = table("[bot]", answers_per_minute=10**6, max_exchanges=10**6, stale_seconds=3600)
    config = write_config(server.folder / "bot", unlimited, irc_table(server.port, CHANNEL))
    witness = Witness(config.with_name("rarm.db"))

    traffic = asyncio.create_task(talk(Random(f"traffic {seed}"), *talkers))
    figures = await kill_repeatedly(config, watcher, witness, kills, Random(seed))
    traffic.cancel()
    with started(config) as bot:  # a last run finishes what was left waiting
        await joined(watcher)
        await watcher.say(QUESTIONS[0])
        await watcher.answer()
        bot.terminate()
        figures["own_exits"] += await asyncio.to_thread(bot.wait) != 0
    witness.examine()
    for person in people:
        await person.close()
    seconds = round(time.monotonic() - began)
    return {"seed": seed, "seconds": seconds, **figures, **tally(witness, watcher)}


def main(kills=200, seed=0):
    with InspIrcd() as server:
        summary = asyncio.run(trial(server, kills, seed))
    print(json.dumps(summary))
    sys.exit(1 if any(summary[name] for name in VIOLATIONS) else 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
