"""Writes the files in this folder. Run it with commit 7d9b2d3 installed, from that one's tests/."""

import asyncio
import json
import lzma
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from rarm.model import Tracker
from rarm.model.runtime.weights_file import SCALES, SHIPPED, Calibration, Seat, WeightsFile
from support.chat import chat
from support.matrix import MatrixPerson, matrix_table
from support.people import IrcPerson
from support.running import irc_table, rarm_bot, running, table, write_config
from support.servers import NgIrcd, Synapse

HERE = Path(__file__).parent
PERIOD = 101
SCRIPT = [
    ("ann", "#help", "rarm: how do I reset my password?"),
    ("ann", "#help", "thanks, and how do I change my username?"),
    ("ann", "#help", "!notyou"),
    ("bob", "#help", "ann: is there a café near you?"),
    ("bob", "#help", "!whom 2"),
    ("bob", "rarm", "how do I delete my account?"),
    ("dee", "#help", "my address is 1 High Street"),
    ("dee", "#help", "!forget"),
    ("cy", "#help", "!optout"),
    ("ann", "#help", "!learn where are the meeting notes? = On the wiki."),
    ("ann", "#help", "rarm: where are the meeting notes?"),
    ("ann", "#help", "!ignore bob"),
    ("ann", "#help", "!quiet 7d"),
]


async def on_irc(bot, server, ann):
    await ann.expect(":rarm!", "JOIN")
    people = {"ann": ann}
    for nick in "bob", "cy", "dee":
        people[nick] = await IrcPerson(nick, "#help").connect(server.port)
    for nick, target, text in SCRIPT:
        people[nick].send(f"PRIVMSG {target} :{text}")
        await asyncio.sleep(1.5)
        await bot.bot.settle()
    people["bob"].send("NICK robert")
    ann.send("KICK #help robert :spam")
    await ann.expect("KICK")


async def on_matrix(bot, eve):
    question = await eve.say("rarm: how do I reset my password?")
    await eve.answer()
    thread = {"m.relates_to": {"rel_type": "m.thread", "event_id": question}}
    await eve.say("that link has expired", **thread)
    await bot.decision("that link has expired")
    typo = await eve.say("is the wiki donw?")
    await bot.decision("is the wiki donw?")
    edit = {
        "m.new_content": {"msgtype": "m.text", "body": "is the wiki down?"},
        "m.relates_to": {"rel_type": "m.replace", "event_id": typo},
    }
    await eve.say("* is the wiki down?", **edit)
    await asyncio.sleep(3)


async def database(folder, ngircd, synapse):
    account = await MatrixPerson(synapse.url, folder).register("rarm")
    eve = await MatrixPerson(synapse.url, folder).register("eve")
    room = await eve.create_room()
    config = write_config(
        folder,
        table("[store]", retention_days=36500),
        irc_table(ngircd.port, "#help"),
        matrix_table(folder, synapse, account, [room]),
    )
    ann = await IrcPerson("ann", "#help").connect(ngircd.port)
    async with running(config) as bot:
        await on_irc(bot, ngircd, ann)
        await eve.see_join(account)
        await bot.synced()
        await on_matrix(bot, eve)
        bot.bot.current.config.model.__dict__["hindsight_minutes"] = 0
        await bot.bot.jobs.add_hindsight()
    for person in account, eve:
        await person.client.close()
    for name, channel in ("irc.jsonl", "#help"), ("matrix.jsonl", room):
        exported = rarm_bot("export", "--config", config, "--channel", channel, check=True)
        (HERE / name).write_text(exported.stdout, "utf-8")
    with closing(sqlite3.connect(folder / "rarm.db")) as connection:
        connection.execute("VACUUM")
    shutil.copyfile(folder / "rarm.db", HERE / "rarm.sqlite")


def weights(folder):
    """The shipped file's shapes. Each matrix repeats a few random numbers, so that it packs."""
    shipped = WeightsFile.read(SHIPPED)
    random = np.random.default_rng(0)
    arrays = {}
    for name in shipped.arrays:
        if name.endswith(SCALES):
            continue
        array = shipped.array(name)
        pattern = random.integers(-2, 3, PERIOD) * array.std() / 2 + array.mean()
        if name.startswith("reader.transformer.") and array.ndim == 2:
            pattern /= 20  # or int8's rounding would tip the choice of a code
        arrays[name] = np.resize(pattern, array.shape).astype(np.float32)
    arrays["probe"] = shipped.arrays["probe"]
    calibration = Calibration(1.2, 1.1, -3.0, -4.0, 0.3, Seat(0.9, 0.4, 0.7), 0.8)
    path = folder / "weights.safetensors"
    replace(shipped, path=path, calibration=calibration, arrays=arrays).write()
    (HERE / "weights.safetensors.xz").write_bytes(lzma.compress(path.read_bytes()))

    tracker = Tracker(weights=path, tuned=False)
    messages, _ = chat(24, people=4)
    messages = [replace(message, bot="user1x") for message in messages]
    verdicts = [*tracker.observe_all("#", messages), *tracker.hindsight(messages)]
    (HERE / "verdicts.jsonl").write_text("".join(json.dumps(v.as_dict()) + "\n" for v in verdicts))


with tempfile.TemporaryDirectory() as folder, NgIrcd() as ngircd, Synapse() as synapse:
    weights(Path(folder))
    asyncio.run(database(Path(folder), ngircd, synapse))
