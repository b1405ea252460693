"""Real servers on free loopback ports. tests/install-servers.sh installs them."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

HOST = "127.0.0.1"
SYNAPSE = Path(__file__).parents[2] / ".venv/synapse/bin"
TEMPLATES = Path(__file__).with_name("configs")
PORTS_GIVEN = set()
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
SEARCH_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"])


def free_port():
    """Never the same one twice, nor one of another worker's, as it may not be in use yet."""
    while True:
        with socket.socket() as probe:
            probe.bind((HOST, 0))
            port = probe.getsockname()[1]
        owner = port // 2 % WORKERS  # Linux hands out only odd ports here
        if owner == WORKER % WORKERS and port not in PORTS_GIVEN:
            PORTS_GIVEN.add(port)
            return port


def program(name, path=SEARCH_PATH):
    return shutil.which(name, path=path) or pytest.fail(f"{name} is missing: run `make test`")


def make_certificate(folder, name):
    """A self-signed certificate for loopback, and the path of a file that has its key too."""
    key, certificate, both = (folder / f"{name}.{kind}" for kind in ("key", "crt", "pem"))
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{HOST}"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *subject, *files], check=True, capture_output=True)
    both.write_text(certificate.read_text() + key.read_text())
    return both


class Server:
    """Subclasses fill the folder in `prepare`, and launch their programs in `start`."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="rarm-test-"))
        self.port = free_port()
        self.processes = []

    def __enter__(self):
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def render(self, name, **values):
        text = (TEMPLATES / name).read_text()
        for key, value in {"folder": self.folder, "port": self.port, **values}.items():
            text = text.replace(f"@{key}@", str(value))
        (self.folder / name).write_text(text)
        return self.folder / name

    def unprivileged(self):
        """Arguments for Popen. The servers refuse to run as root."""
        if os.geteuid():
            return {"cwd": self.folder}
        nobody = pwd.getpwnam("nobody")
        for path in self.folder, *self.folder.rglob("*"):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        return {"cwd": self.folder, "user": nobody.pw_uid, "group": nobody.pw_gid}

    def launch(self, command, ready, **options):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as file:
            output = {"stdout": file, "stderr": file, "stdin": subprocess.DEVNULL}
            process = subprocess.Popen(command, **output, **(options or self.unprivileged()))
        self.processes.append(process)
        deadline = time.monotonic() + 120
        while ready not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.05)

    def log(self):
        return (self.folder / "0.log").read_text()

    def stop(self):
        while self.processes:
            process = self.processes.pop()
            process.send_signal(self.stop_signal)
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:  # maubot can hang as it shuts down
                process.kill()
                process.wait()

    def restart(self):
        self.stop()
        self.start()


class NgIrcd(Server):
    def __init__(self, password=""):
        super().__init__()
        self.password = password

    def prepare(self):
        (self.folder / "empty").mkdir()
        self.config = self.render("ngircd.conf", password=self.password)

    def start(self):
        self.launch([program("ngircd"), "--nodaemon", "--config", self.config], "ready")


class InspIrcd(Server):
    """With Anope's services. `port` is plain and has no limits."""

    def prepare(self):
        self.tls_port, self.strict_port = free_port(), free_port()
        ports = {"tls_port": self.tls_port, "strict_port": self.strict_port}
        ports["services_port"] = free_port()
        make_certificate(self.folder, "server")
        self.ca_file = self.folder / "server.crt"
        self.config = self.render("inspircd.conf", **ports)
        self.render("anope.conf", **ports)

    def start(self):
        self.launch([program("inspircd"), "--nofork", "--config", self.config], "is now running")
        folders = [f"--{kind}dir={self.folder}" for kind in ("conf", "db", "log")]
        options = ["--nofork", "--config=anope.conf", "--modulesdir=/usr/lib/anope", *folders]
        self.launch([program("anope"), *options], "done syncing")


class Znc(Server):
    """A bouncer that keeps the nick rarm in one channel of an IRC server."""

    password = "rarm/test:secret"

    def __init__(self, server, channel):
        super().__init__()
        self.server, self.channel = server, channel

    def prepare(self):
        (self.folder / "configs").mkdir()
        config = self.render("znc.conf", server_port=self.server.port, channel=self.channel)
        config.rename(self.folder / "configs/znc.conf")

    def start(self):
        command = [program("znc"), "--foreground", "--no-color", "--datadir", self.folder]
        self.launch(command, "Staying open")


class Synapse(Server):
    def __init__(self, **settings):
        super().__init__()
        self.url, self.settings = f"http://{HOST}:{self.port}", settings

    def prepare(self):
        unlimited = {"per_second": 1000, "burst_count": 1000}
        listener = {"port": self.port, "bind_addresses": [HOST], "type": "http"}
        settings = {
            "server_name": "localhost",
            "listeners": [listener | {"resources": [{"names": ["client"]}]}],
            "database": {"name": "sqlite3", "args": {"database": "synapse.db"}},
            "signing_key_path": "signing.key",
            "macaroon_secret_key": "tests",
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "presence": {"enabled": False},
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            "caches": {"sync_response_cache_duration": 0},
            **dict.fromkeys(["rc_message", "rc_registration", "rc_room_creation"], unlimited),
            "rc_joins_per_room": unlimited,
            "rc_joins": {"local": unlimited},
            "rc_login": dict.fromkeys(["address", "account", "failed_attempts"], unlimited),
            "rc_invites": dict.fromkeys(["per_room", "per_user", "per_issuer"], unlimited),
        }
        (self.folder / "synapse.yaml").write_text(json.dumps(settings | self.settings))
        (self.folder / "signing.key").write_text(f"ed25519 tests {'A' * 43}\n")

    def start(self):
        command = [program("synapse_homeserver", SYNAPSE), "--config-path", "synapse.yaml"]
        self.launch(command, "now listening", cwd=self.folder)


class PostgreSql(Server):
    stop_signal = signal.SIGINT  # on SIGTERM it waits for every client to leave

    def prepare(self):
        versions = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
        self.path = os.pathsep.join([*versions, SEARCH_PATH])
        command = [program("initdb", self.path), "data", "-U", "rarm", "-E", "UTF8", "--no-sync"]
        subprocess.run(command, check=True, capture_output=True, **self.unprivileged())

    def start(self):
        options = ["-D", "data", "-h", HOST, "-p", str(self.port), "-k", self.folder, "-F"]
        self.launch([program("postgres", self.path), *options], "ready to accept connections")

    def url(self, database):
        return f"postgresql://rarm@{HOST}:{self.port}/{database}"
