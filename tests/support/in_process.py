"""The command line in the test's own process, which saves the wait for its imports."""

import io
import logging
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from rarm.bot.cli import main


def run_command(*arguments, cwd=".", input="", stdin=None):
    """Like `rarm_bot`, for a test that is not async. `stdin` is an open file."""
    command = ["rarm-bot", *map(str, arguments)]
    stdout = io.StringIO()
    stderr = io.StringIO()
    status = 0
    level = logging.getLogger("rarm").level
    with (
        chdir(cwd),
        patch.object(sys, "argv", command),
        patch.object(sys, "stdin", stdin or io.TextIOWrapper(io.BytesIO(input.encode()))),
        patch.object(logging.root, "handlers", []),  # so that the log goes to standard error
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
        finally:
            logging.getLogger("rarm").setLevel(level)
    if isinstance(status, str):  # as the interpreter treats `sys.exit("message")`
        print(status, file=stderr)
        status = 1
    return CompletedProcess(command, status, stdout.getvalue(), stderr.getvalue())
