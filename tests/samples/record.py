"""Records one conversation with real clients, to make the logs in this folder.

From tests/, with irssi, weechat-headless, znc, hexchat and xvfb installed:

    ../.venv/bin/python -m samples.record
"""

import asyncio
import os
import shutil
import subprocess
import time
from pathlib import Path

from support.hosts import Limnoria
from support.people import IrcPerson
from support.servers import HOST, NgIrcd, free_port

CHANNEL = "#garden"
STEPS = [
    ("ann", "PRIVMSG {} :does anyone know why my tomato leaves are curling?"),
    ("bob", "PRIVMSG {} :ann: how often do you water them?"),
    ("ann", "MODE {} +v bob"),
    ("cy", "PRIVMSG {} :is there a café near the seed fair?"),
    ("ann", "PRIVMSG {} :every morning, \x02a lot\x02 actually"),
    ("bob", "PRIVMSG {} :that is too much, try twice a week"),
    ("ann", "PRIVMSG {} :\x01ACTION puts the watering can away\x01"),
    ("cy", "NICK cyril"),
    ("ann", "TOPIC {} :Gardening"),
    ("bob", "NOTICE {} :the fair opens at ten"),
    ("bob", "PRIVMSG {} :cyril: yes, <just> across the road"),
    ("cy", "PRIVMSG {} :great, thanks"),
    ("ann", "MODE {} +b spam!*@*"),
    ("spam", "NICK spammer"),
    ("ann", "KICK {} spammer :no adverts"),
    ("cy", "PART {} :bye"),
    ("bob", "QUIT :later"),
]


def start_clients(server):
    """Each program as it comes, but for the server, the channel and logging."""
    folder, port = server.folder, server.port
    for name in "irssi", "hexchat", "znc/configs":
        (folder / name).mkdir(parents=True)
    (folder / "irssi/startup").write_text(
        "set autolog on\nnetwork add test\n"
        f"channel add -auto {CHANNEL} test\nconnect -network test {HOST} {port} - irssi\n"
    )
    (folder / "hexchat/hexchat.conf").write_text(
        "irc_logging = 1\nirc_nick1 = hexchat\nirc_user_name = hexchat\ngui_slist_skip = 1\n"
    )
    (folder / "znc/configs/znc.conf").write_text(
        f"Version = 1.8\n<Listener l>\nHost = {HOST}\nPort = {free_port()}\n</Listener>\n"
        "<User znc>\nPass = plain#none\nNick = znc\nLoadModule = log\n<Network test>\n"
        f"Server = {HOST} {port}\n<Chan {CHANNEL}>\n</Chan>\n</Network>\n</User>\n"
    )
    weechat = f"/server add test {HOST}/{port} -notls -nicks=weechat -username=weechat"
    weechat += f" -autojoin={CHANNEL};/set logger.file.flush_delay 0;/connect test"
    commands = [
        ["script", "-qc", f"irssi --home={folder}/irssi", os.devnull],
        ["weechat-headless", "--dir", folder / "weechat", "-r", weechat],
        ["znc", "--foreground", "--datadir", folder / "znc"],
        ["xvfb-run", "-a", "hexchat", "-d", folder / "hexchat", f"irc://{HOST}:{port}/{CHANNEL}"],
    ]
    environment = os.environ | {"HOME": str(folder), "TERM": "xterm", "LANG": "C.UTF-8"}
    options = {"env": environment, "start_new_session": True, **server.unprivileged()}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    return [subprocess.Popen(command, **pipes, **options) for command in commands]


async def record(server):
    people = {"ann": await IrcPerson("ann", CHANNEL).connect(server.port)}
    clients = start_clients(server)
    try:
        with Limnoria(server.port, CHANNEL, ["ChannelLogger"]) as limnoria:
            for _ in range(len(clients) + 1):
                await people["ann"].expect("JOIN")
            await asyncio.sleep(62 - time.time() % 60)  # the whole talk then fits in one minute
            for nick in "bob", "cy", "spam":
                people[nick] = await IrcPerson(nick, CHANNEL).connect(server.port)
            for nick, line in STEPS:
                people[nick].send(line.format(CHANNEL))
                await asyncio.sleep(1.2)
            folders = {name: server.folder / name for name in ("weechat", "znc", "hexchat")}
            folders |= {"irssi": server.folder / "irclogs", "limnoria": limnoria.folder}
            for name, folder in folders.items():
                [log] = (p for p in folder.rglob("*log") if CHANNEL in str(p) and p.is_file())
                shutil.copyfile(log, Path(__file__).with_name(f"{name}.log"))
    finally:
        for client in clients:
            os.killpg(client.pid, 15)


if __name__ == "__main__":
    with NgIrcd() as ngircd:
        asyncio.run(record(ngircd))
