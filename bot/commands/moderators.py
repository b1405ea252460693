"""The commands for a channel's moderators."""

from datetime import UTC, datetime

from ..export.periods import parse_duration
from ..networks.defusing import unhighlight
from ..policy.mutes import EVERYONE, Mute
from .table import Invocation, command


@command(" 30m or off", for_moderators=True, stores=True)
def quiet(asked: Invocation) -> list[str]:
    argument = asked.argument or "30m"
    channel = asked.post.channel
    if argument.lower() == "off":
        asked.mutes.lift("quiet", channel.id, EVERYONE)
        return ["I'm back."]
    if not (duration := parse_duration(f"{argument}m" if argument.isdecimal() else argument)):
        return [f"Give a time like {asked.config.prefix}quiet 30m (s, m, h or d), or off."]
    until = datetime.now(UTC) + duration
    asked.mutes.add(Mute("quiet", channel.id, EVERYONE, until))
    return [f"I'll be quiet until {until:%Y-%m-%d %H:%M} UTC."]


@command(" nick", for_moderators=True, stores=True)
def ignore(asked: Invocation) -> list[str]:
    asked.mutes.add(Mute("ignored", asked.post.channel.id, asked.named_person()))
    return [unhighlight(f"I'll ignore {asked.argument} here.", [asked.argument])]


@command(" nick", for_moderators=True, stores=True)
def unignore(asked: Invocation) -> list[str]:
    asked.mutes.lift("ignored", asked.post.channel.id, asked.named_person())
    return [unhighlight(f"I'll answer {asked.argument} again.", [asked.argument])]


@command(" 2h", for_moderators=True)
def export(asked: Invocation) -> list[str]:
    if asked.post.channel.private:
        return [f"Say {asked.config.prefix}export in the channel that you want."]
    if not (duration := parse_duration(asked.argument or "1d")):
        return [f"Give a period like {asked.config.prefix}export 2h (m, h, d or w)."]
    asked.export_since(datetime.now(UTC) - duration)
    return ["I'll send it to you privately."]
