"""Runs one bot on InspIRCd and in an encrypted Synapse room, and restarts both servers under it.

From tests/, on Linux:

    ../.venv/bin/python soak.py [MINUTES]
"""

import asyncio
import json
import sys
import time
from collections import Counter, deque
from itertools import count
from random import Random

from kills import QUESTIONS, Witness, started

from support.matrix import MatrixPerson, matrix_table
from support.people import IrcPerson
from support.running import PATIENCE, irc_table, table, until, write_config
from support.servers import InspIrcd, Synapse

CHANNEL, HISTORY_LINES = "#soak", 50
SECONDS_PER_LINE, QUESTION_SHARE = 1, 0.25
SECONDS_PER_RESTART, FEWEST_RESTARTS = 180, 3
VIOLATIONS = "lost", "stored_twice", "answered_twice", "deaf_at_the_end"


class IrcdWithHistory(InspIrcd):
    """A restart forgets a channel's modes, and the bot may be the first one back."""

    def prepare(self):
        super().prepare()
        modes = f'<options defaultmodes="ntH {HISTORY_LINES}:1h"'
        self.config.write_text(self.config.read_text().replace("<options", modes))


class IrcSide:
    name = "irc"

    def __init__(self, server):
        self.server, self.watchers = server, []  # one for each life of the server

    async def connect(self):
        self.people = [
            await IrcPerson(nick, CHANNEL).connect(self.server.port)
            for nick in ("watcher", "chatter", "asker")
        ]
        self.watcher, self.chatter, self.asker = self.people
        self.watchers.append(self.watcher)
        self.watcher.send(f"MODE {CHANNEL}")
        await self.watcher.expect(" 324 ", f"{HISTORY_LINES}:")

    async def close(self):
        for person in self.people:
            await person.close()

    async def restart(self):
        await asyncio.to_thread(self.server.restart)
        await self.close()
        await self.connect()

    async def see_bot(self):
        await until(lambda: any(map(shows_bot, self.watcher.transcript)), "the bot's join")

    async def say(self, text):
        await self.chatter.say(text)

    async def ask(self, text, number):
        """From a new nick, so that its answer can be told from the others."""
        self.asker.send(f"NICK asker{number}")
        await self.asker.say(text)
        return f"asker{number}"

    async def answers(self):
        lines = (line for watcher in self.watchers for line in watcher.heard_from("rarm"))
        return Counter(line.partition(":")[0] for line in lines)

    def owed(self):
        """What was said in the bot's presence, or was still in the history when it joined."""
        owed = set()
        for watcher in self.watchers:
            history, present = deque(maxlen=HISTORY_LINES), False
            for line in watcher.transcript:
                if f" PRIVMSG {CHANNEL} :" in line:
                    history.append(line)
                # The bot's own quit does not excuse it: only the server's restart may part them.
                if present := present or shows_bot(line):
                    owed.update(history)
        return {line.split(" :", 1)[1] for line in owed if not line.startswith(":rarm!")}


def shows_bot(line):
    joins = line.startswith(":rarm!") and " JOIN " in line
    return joins or (" 353 " in line and "rarm" in line)


class MatrixSide:
    name = "matrix"

    def __init__(self, server):
        self.server, self.said = server, set()

    async def connect(self):
        url, folder = self.server.url, self.server.folder
        self.account = await MatrixPerson(url, folder).register("rarm")
        self.alice = await MatrixPerson(url, folder).register("alice")
        await self.alice.create_room(encrypted=True)

    async def close(self):
        await self.account.client.close()
        await self.alice.client.close()

    async def restart(self):
        await asyncio.to_thread(self.server.restart)

    async def see_bot(self):
        await self.alice.see_join(self.account)

    async def say(self, text):
        self.said.add(text)
        return await self.alice.say(text)

    async def ask(self, text, _):
        return await self.say(text)

    async def answers(self):
        await self.alice.sync()
        replies = {event.event_id: event.source["content"] for event in self.alice.replies()}
        return Counter(c["m.relates_to"]["m.in_reply_to"]["event_id"] for c in replies.values())

    def owed(self):
        return self.said


async def keep_busy(side, seconds):
    """Each restart follows a question closely, so that it may catch the answer on its way."""
    draw, numbers, asked = Random(side.name), count(), []

    async def ask():
        number = next(numbers)
        asked.append(await side.ask(f"{draw.choice(QUESTIONS)} ({side.name} {number})", number))

    async def talk(seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if draw.random() < QUESTION_SHARE:
                await ask()
            else:
                await side.say(f"this is {side.name} line {next(numbers)}")
            await asyncio.sleep(draw.expovariate(1 / SECONDS_PER_LINE))

    restarts = max(FEWEST_RESTARTS, round(seconds / SECONDS_PER_RESTART))
    for _ in range(restarts):
        await talk(seconds / (restarts + 1))
        await ask()
        await asyncio.sleep(draw.uniform(0, 0.2))
        await side.restart()
    await talk(seconds / (restarts + 1))

    await side.see_bot()
    await ask()  # by its answer, the bot has caught up
    for _ in range(PATIENCE):
        if (await side.answers())[asked[-1]]:
            break
        await asyncio.sleep(1)
    return restarts, asked


async def tally(side, restarts, asked, witness):
    answers, owed = await side.answers(), side.owed()
    rows = witness.query(f"SELECT text FROM messages WHERE text LIKE '%{side.name} %'")
    copies = Counter(text for (text,) in rows)
    return {
        "restarts": restarts,
        "lines_owed": len(owed),
        "questions": len(asked),
        "answered": sum(answers[question] > 0 for question in asked),
        "lost": sorted(owed - copies.keys()),
        "stored_twice": [text for text, times in copies.items() if times > 1],
        "answered_twice": [question for question in asked if answers[question] > 1],
        "deaf_at_the_end": not answers[asked[-1]],
    }


async def trial(ircd, synapse, minutes):
    sides = IrcSide(ircd), (matrix := MatrixSide(synapse))
    for side in sides:
        await side.connect()
    (folder := synapse.folder / "bot").mkdir()
    config = write_config(
        folder,
        table("[bot]", answers_per_minute=10**6, max_exchanges=10**6, stale_seconds=3600),
        irc_table(ircd.port, CHANNEL),
        matrix_table(folder, synapse, matrix.account, [matrix.alice.room]),
    )
    witness, log = Witness(config.with_name("rarm.db")), config.with_name("bot.log")
    with started(config) as bot:
        for side in sides:
            await side.see_bot()
        results = await asyncio.gather(*(keep_busy(side, 60 * minutes) for side in sides))
        bot.terminate()
        status = await asyncio.to_thread(bot.wait)
    witness.examine()
    summary = {"minutes": minutes, "exit_status": status, "damaged": witness.damaged}
    summary["tracebacks"] = log.read_text().count("Traceback")
    failed = status or witness.damaged or summary["tracebacks"]
    for side, result in zip(sides, results, strict=True):
        summary[side.name] = await tally(side, *result, witness)
        failed = failed or any(summary[side.name][name] for name in VIOLATIONS)
        await side.close()
    if failed:
        print(log.read_text(), file=sys.stderr)
    return summary | {"passed": not failed}


def main(minutes=30):
    # Short-lived tokens, so that the bot has to refresh its own many times.
    with IrcdWithHistory() as ircd, Synapse(refreshable_access_token_lifetime="45s") as synapse:
        summary = asyncio.run(trial(ircd, synapse, minutes))
    print(json.dumps(summary))
    sys.exit(0 if summary["passed"] else 1)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
