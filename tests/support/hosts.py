"""The service, and the stock bots that host the plugins. They have an environment of their own."""

import json
import os
import shutil
import subprocess
import urllib.request
from pathlib import Path

from .running import COMMAND
from .servers import HOST, Server, program

ROOT = Path(__file__).parents[2]
HOSTS = ROOT / ".venv/hosts/bin"


def request(url, body=None, method=None, **headers):
    """The status and the text of the response."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **headers}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = opener.open(
            urllib.request.Request(url, data, headers, method=method), timeout=120
        )
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


class Service(Server):
    def __init__(self, *options, token=""):
        super().__init__()
        self.url, self.options, self.token = f"http://{HOST}:{self.port}", options, token

    def prepare(self):
        pass

    def start(self):
        command = [*COMMAND, "serve", "--port", str(self.port), *self.options]
        self.launch(command, "Uvicorn running", env=os.environ | {"RARM_TOKEN": self.token})


class Limnoria(Server):
    """Its nick is `limbot`, and its owner is whoever has the user name `boss`."""

    def __init__(self, irc_port, channel, plugins, **settings):
        super().__init__()
        self.settings = {
            "nick": "limbot",
            "networks": "test",
            "networks.test.servers": f"{HOST}:{irc_port}",
            "networks.test.ssl": False,
            "networks.test.channels": channel,
            "protocols.irc.throttleTime": 0,
            "reply.whenAddressedBy.chars": "@",
            "plugins": " ".join(plugins),
            **{f"plugins.{plugin}": True for plugin in plugins},
            "plugins.ChannelLogger.flushImmediately": True,
            "directories.plugins": ROOT / "plugins/limnoria",
            **settings,
        }

    def prepare(self):
        lines = (f"supybot.{key}: {value}\n" for key, value in self.settings.items())
        (self.folder / "bot.conf").write_text("".join(lines))
        (self.folder / "conf").mkdir()
        owner = "user 1\n  name boss\n  capability owner\n  hostmask *!*boss@*\n"
        (self.folder / "conf/users.conf").write_text(owner)

    def start(self):
        command = [program("limnoria", HOSTS), *["--allow-root"] * (os.geteuid() == 0), "bot.conf"]
        self.launch(command, "Join to", cwd=self.folder, env=os.environ | {"PYTHONUNBUFFERED": "1"})


class Maubot(Server):
    """Set up through its management API, as its web interface does."""

    def prepare(self):
        for name in "plugins", "trash":
            (self.folder / name).mkdir()
        server = {"hostname": HOST, "port": self.port, "public_url": f"http://{HOST}:{self.port}"}
        settings = {"server": server, "admins": {"admin": "admin"}, "homeservers": {}}
        (self.folder / "config.yaml").write_text(json.dumps(settings))

    def start(self):
        self.launch(
            [program("python", HOSTS), "-m", "maubot"], "Startup actions complete", cwd=self.folder
        )
        self.token = ""
        self.token = self.call("POST", "auth/login", {"username": "admin", "password": "admin"})[
            "token"
        ]

    def call(self, method, path, body):
        url = f"http://{HOST}:{self.port}/_matrix/maubot/v1/{path}"
        status, text = request(url, body, method, Authorization=f"Bearer {self.token}")
        assert status < 300, text
        return json.loads(text)

    def add_plugin(self, source, user_id, **config):
        folder = shutil.copytree(source, self.folder / f"source-{source.name}")
        build = [program("mbc", HOSTS), "build", "--output", "built.mbp"]
        subprocess.run(build, cwd=folder, check=True, capture_output=True)
        kind = self.call("POST", "plugins/upload", (folder / "built.mbp").read_bytes())["id"]
        instance = {"type": kind, "primary_user": user_id, "config": json.dumps(config)}
        self.call("PUT", f"instance/{kind}", instance)
