"""An ordinary maubot plugin, which knows nothing of rarm."""

from maubot import Plugin
from maubot.handlers import command, event
from mautrix.types import EventType


class Stock(Plugin):
    @command.new()
    @command.argument("text", pass_raw=True)
    async def echo(self, evt, text):
        await evt.reply(text)

    @command.new()
    @command.argument("text", pass_raw=True)
    async def ban(self, evt, text):
        await evt.reply("banned")

    @event.on(EventType.ROOM_MESSAGE)
    async def when_mentioned(self, evt):
        mentioned = evt.content.serialize().get("m.mentions", {}).get("user_ids", [])
        if self.client.mxid in mentioned and evt.content.body.endswith("?"):
            await evt.reply("Try the settings page. Does that help?")
