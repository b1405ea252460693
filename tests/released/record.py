"""Writes the files in this folder. Run it with commit 79328b6 installed, from that one's tests/."""

import asyncio
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import torch

from rarm.model import Tracker
from rarm.model.encoder import Encoder
from rarm.model.rarm_live import LiveRarm, RarmConfig
from rarm.model.w2w_live import LiveW2W, W2WConfig
from rarm.model.weights import Weights
from rarm.model.weights_file import Calibration
from support.chat import chat
from support.people import IrcPerson
from support.running import irc_table, rarm_bot, running, table, write_config
from support.servers import NgIrcd

HERE = Path(sys.argv[1])
SCRIPT = [
    ("ann", "rarm: how do I reset my password?"),
    ("ann", "thanks, and how do I change my username?"),
    ("ann", "!notyou"),
    ("bob", "ann: is there a café near you?"),
    ("bob", "!whom 2"),
    ("cy", "!optout"),
    ("ann", "!ignore bob"),
]


async def database(server):
    tables = table("[store]", retention_days=36500), irc_table(server.port, "#help")
    config = write_config(server.folder / "bot", *tables)
    people = {"ann": await IrcPerson("ann", "#help").connect(server.port)}
    async with running(config) as bot:
        await people["ann"].expect(":rarm!", "JOIN")
        for nick in "bob", "cy":
            people[nick] = await IrcPerson(nick, "#help").connect(server.port)
        for nick, text in SCRIPT:
            await bot.hears(people[nick], text)
        bot.bot.settings.config.model.__dict__["hindsight_minutes"] = 0
        await bot.bot.housekeeping.add_hindsight()
    for name, format in ("export.jsonl", "jsonl"), ("export.txt", "text"):
        rarm_bot("export", "--config", config, "--format", format, "--output", HERE / name)
    with closing(sqlite3.connect(config.with_name("rarm.db"))) as connection:
        connection.execute("VACUUM")
    shutil.copyfile(config.with_name("rarm.db"), HERE / "rarm.sqlite")


def weights():
    torch.manual_seed(0)
    w2w = LiveW2W(W2WConfig(word_width=1, line_width=4, width=4, user_width=2))
    rarm = LiveRarm(RarmConfig(width=4, code_width=2, layers=1))
    tiny = Weights((encoder := Encoder()).source, w2w, rarm, Calibration(1.2, 1.1, -0.5, 0.3))
    tiny.record_encoder(encoder)
    tiny.save(HERE / "tiny.safetensors")
    verdicts = Tracker(weights=HERE / "tiny.safetensors").observe_all("#", chat(20)[0])
    (HERE / "tiny.jsonl").write_text("".join(json.dumps(v.as_dict()) + "\n" for v in verdicts))


weights()
with NgIrcd() as ngircd:
    asyncio.run(database(ngircd))
