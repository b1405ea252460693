"""With a warm cache, nothing is looked up, contacted or left behind.

Each program runs in an empty network namespace, where the kernel counts every attempt to send.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from support.running import COMMAND, write_config

ISOLATED = ["unshare", "--map-root-user", "--net"]
THEN_COUNT = '"$@" && cat /proc/net/snmp /proc/net/snmp6 > "$0"'
LOG = Path(__file__).parents[1] / "samples/irssi.log"
PROGRAM = """
import huggingface_hub.constants  # it has read its switches before rarm can set any
from rarm.model import Tracker
Tracker(device="cpu", tuned={tuned}).observe("#a", "ann", "is rarm here?", bot="rarm")
"""


@pytest.fixture
def traces(tmp_path, shared_tracker):
    """Runs a command. Returns its attempts to send, and the files in its new home folder."""
    if subprocess.run(["sh", "-c", " ".join([*ISOLATED, "true"])]).returncode:
        pytest.skip("this system gives no network namespace to a user")
    home = tmp_path / "home"
    home.mkdir()
    counters = tmp_path / "counters"
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment = inherited | {"HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE}

    def run(*command):
        isolated = [*ISOLATED, "sh", "-c", THEN_COUNT, counters, *command]
        subprocess.run(isolated, env=environment, input=b"how do I log in?\n", check=True)
        files = [path.name for path in home.rglob("*") if path.is_file()]
        return unroutable(counters.read_text().splitlines()), files

    return run


def unroutable(lines):
    ipv4 = dict(zip(lines[0].split(), lines[1].split(), strict=True))
    ipv6 = dict(line.split() for line in lines if line.startswith("Ip6"))
    return int(ipv4["OutNoRoutes"]) + int(ipv6["Ip6OutNoRoutes"])


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])  # a connection, and a DNS query
def test_an_attempt_would_be_seen(traces, kind):
    program = f"from socket import *; socket(AF_INET, {kind}).connect_ex(('127.0.0.1', 53))"
    attempts, _ = traces(sys.executable, "-c", program)
    assert attempts > 0


@pytest.mark.parametrize("tuned", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_the_tracker_contacts_nothing(traces, tuned):
    """Telemetry would write its device id at once, though it sends only later."""
    assert traces(sys.executable, "-c", PROGRAM.format(tuned=tuned)) == (0, [])


def test_commands_contact_nothing(traces, tmp_path):
    assert traces(*COMMAND, "ask", "--config", write_config(tmp_path)) == (0, [])
    assert traces(*COMMAND, "annotate", LOG) == (0, [])
