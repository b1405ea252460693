"""Runs one bot through ZNC on InspIRCd, and in an encrypted Synapse room through a faulty proxy.

It restarts all three servers under the bot.

From tests/, on Linux:

    ../.venv/bin/python soak.py [MINUTES]
"""

import asyncio
import json
import sys
import time
from collections import Counter, deque
from itertools import count, cycle
from random import Random

from kills import ANSWERED, Witness, started

from rarm.chat.text import ZERO_WIDTH_SPACE
from support.matrix import MatrixPerson, matrix_table
from support.people import IrcPerson
from support.proxy import Proxy, one_in
from support.running import PATIENCE, irc_table, table, until, write_config
from support.servers import InspIrcd, Synapse, Znc

CHANNEL, HISTORY_LINES = "#soak", 50
SECONDS_PER_LINE, QUESTION_SHARE = 1, 0.25
SECONDS_PER_RESTART, FEWEST_RESTARTS = 180, 3
REQUESTS_PER_FAULT = 50
VIOLATIONS = "lost", "stored_twice", "answered_twice", "answered_only_in_store", "deaf_at_the_end"


def questions(side, minutes):
    """More than enough. Each is asked once, as repeats would look like a loop."""
    enough = round(90 * minutes * QUESTION_SHARE / SECONDS_PER_LINE) + 30
    return [f"who owns {side.name} account {number}?" for number in range(enough)]


def faq(sides, minutes):
    asked = (question for side in sides for question in questions(side, minutes))
    entries = (
        table("[[entry]]", questions=[question], answer=f"That is customer {number}.")
        for number, question in enumerate(asked)
    )
    return "\n".join(entries)


class IrcdWithHistory(InspIrcd):
    """A restart forgets a channel's modes, and the bot may be the first one back."""

    def prepare(self):
        super().prepare()
        modes = f'<options defaultmodes="ntH {HISTORY_LINES}:1h"'
        self.config.write_text(self.config.read_text().replace("<options", modes))


class IrcSide:
    name = "irc"

    def __init__(self, server, bouncer):
        self.server = server
        self.watchers = []  # one for each life of the server
        self._to_restart = cycle([server, bouncer])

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
        restarted = next(self._to_restart)
        await asyncio.to_thread(restarted.restart)
        if restarted is self.server:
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
        return Counter(line.partition(":")[0].replace(ZERO_WIDTH_SPACE, "") for line in lines)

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


async def keep_busy(side, minutes):
    """Each restart follows a question closely, so that it may catch the answer on its way."""
    seconds = 60 * minutes
    draw = Random(side.name)
    numbers = count()
    unasked = iter(questions(side, minutes))
    asked = {}  # each question's text, by what its answer is known by

    async def ask():
        text = f"rarm: {next(unasked)}"
        key = await side.ask(text, next(numbers))
        asked[key] = text
        return key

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
    last = await ask()  # by its answer, the bot has caught up
    for _ in range(PATIENCE):
        if (await side.answers())[last]:
            break
        await asyncio.sleep(1)
    return restarts, asked


async def tally(side, restarts, asked, witness):
    answers, owed = await side.answers(), side.owed()
    theirs = f"speaker != 'rarm' AND text LIKE '%{side.name} %'"
    rows = witness.query(f"SELECT text, reason FROM messages WHERE {theirs}")
    copies = Counter(text for text, _ in rows)
    reasons = dict(rows)
    unanswered = [text for key, text in asked.items() if not answers[key]]
    return {
        "restarts": restarts,
        "lines_owed": len(owed),
        "questions": len(asked),
        "answered": sum(answers[question] > 0 for question in asked),
        "unanswered": Counter(reasons.get(text) or "undecided or unheard" for text in unanswered),
        "answered_only_in_store": [text for text in unanswered if reasons.get(text) in ANSWERED],
        "lost": sorted(owed - copies.keys()),
        "stored_twice": [text for text, times in copies.items() if times > 1],
        "answered_twice": [question for question in asked if answers[question] > 1],
        "deaf_at_the_end": not answers[list(asked)[-1]],
    }


async def trial(ircd, znc, synapse, proxy, minutes):
    matrix = MatrixSide(synapse)
    sides = IrcSide(ircd, znc), matrix
    for side in sides:
        await side.connect()
    folder = synapse.folder / "bot"
    folder.mkdir()
    (folder / "znc-password").write_text(znc.password)
    config = write_config(
        folder,
        table("[bot]", answers_per_minute=10**6, max_exchanges=10**6, stale_seconds=3600),
        irc_table(znc.port, CHANNEL, password_file="znc-password"),
        matrix_table(folder, proxy, matrix.account, [matrix.alice.room]),
        faq=faq(sides, minutes),
    )
    witness, log = Witness(config.with_name("rarm.db")), config.with_name("bot.log")
    with started(config) as bot:
        for side in sides:
            await side.see_bot()
        results = await asyncio.gather(*(keep_busy(side, minutes) for side in sides))
        bot.terminate()
        status = await asyncio.to_thread(bot.wait)
    witness.examine()
    summary = {"minutes": minutes, "exit_status": status, "damaged": witness.damaged}
    summary["failed_requests"] = len(proxy.failed)
    summary["tracebacks"] = log.read_text().count("Traceback")
    failed = status or witness.damaged or summary["tracebacks"]
    for side, result in zip(sides, results, strict=True):
        summary[side.name] = await tally(side, *result, witness)
        failed = failed or any(summary[side.name][name] for name in VIOLATIONS)
        await side.close()
    if failed:
        print(log.read_text(), file=sys.stderr)
    return summary | {"passed": not failed}


async def on_servers(minutes):
    with (
        IrcdWithHistory() as ircd,
        Znc(ircd, CHANNEL) as znc,
        # Short-lived tokens, so that the bot has to refresh its own many times.
        Synapse(refreshable_access_token_lifetime="45s") as synapse,
    ):
        async with Proxy(fault=one_in(REQUESTS_PER_FAULT)).before(synapse) as proxy:
            return await trial(ircd, znc, synapse, proxy, minutes)


def main(minutes=30):
    summary = asyncio.run(on_servers(minutes))
    print(json.dumps(summary))
    sys.exit(0 if summary["passed"] else 1)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
