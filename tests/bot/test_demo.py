import asyncio
import errno
import os
import pty
from unittest.mock import Mock

from rarm.bot.demo.play import YOU, Demo


async def test_the_keyboard_is_read_where_the_event_loop_cannot_watch_it(monkeypatch):
    refusal = OSError(errno.EINVAL, "kqueue does not take /dev/tty on macOS")
    monkeypatch.setattr(asyncio.get_running_loop(), "add_reader", Mock(side_effect=refusal))
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb"), os.fdopen(terminal) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        os.write(keyboard, b"hi\n\x04")
        demo = Demo(bot=Mock(), crowd=Mock())
        await asyncio.wait_for(demo._take_turns(), 30)
    demo.crowd.say.assert_called_once_with(YOU, "hi\n")
