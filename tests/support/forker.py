"""Starts the bot for each "start" on standard input, and sends it SIGKILL for each "kill".

It forks, so that twenty starts do not each wait for the imports.
"""

import os
import signal
import sys

import rarm.bot.app
import rarm.model.runtime.onnx.encoder  # noqa: F401
from rarm.bot.cli import main

child = None
try:
    for order in sys.stdin:
        if order == "kill\n":
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            child = None
            print("killed", flush=True)
        elif not (child := os.fork()):
            main()
finally:
    if child:
        os.kill(child, signal.SIGKILL)
