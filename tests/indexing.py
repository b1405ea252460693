"""Times the first index of some docs in the running bot, and then its start from the cache.

python indexing.py /usr/share/doc/python3.11/html
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from huggingface_hub.constants import HF_HOME

from support.running import COMMAND, irc_table, write_config
from support.servers import free_port


def start_until_indexed(config, environment):
    began = time.monotonic()
    command = [*COMMAND, "--config", config]
    bot = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
    for line in bot.stderr:
        print(line, end="", file=sys.stderr)
        if " Indexed " in line or " Not indexed" in line:
            break
    seconds = time.monotonic() - began
    bot.terminate()
    _, _, usage = os.wait4(bot.pid, 0)
    return {
        "seconds": round(seconds, 1),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_megabytes": usage.ru_maxrss // 1024,
    }


def main(docs):
    with tempfile.TemporaryDirectory() as folder:
        network = irc_table(free_port(), "#help", start_server=True)
        keys = f'docs = {json.dumps(docs)}\ndocs_url = "https://example.org/"'
        config = write_config(Path(folder), network, responder=keys)
        environment = os.environ | {"XDG_CACHE_HOME": folder, "HF_HOME": HF_HOME}
        figures = {start: start_until_indexed(config, environment) for start in ("first", "cached")}
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main(sys.argv[1])
