"""The commands about one's own data. The store has already recorded the choice when they run."""

from ..store.scrubbing import Files
from .table import Invocation, command

ERASED = "I have erased your messages on this network, and what I derived from them"
OUTCOMES = {
    Files.clean: ERASED,
    Files.stray_copies: f"{ERASED}. The last traces leave my disk within the hour",
    Files.uncleared: "I no longer use or export your messages, but cannot yet clear them from my "
    "disk. I'll keep trying",
}


@command(": what I keep", even_if_observing=True)
def privacy(asked: Invocation) -> list[str]:
    return asked.privacy_notice


@command(even_if_observing=True, stores=True)
def optout(asked: Invocation) -> list[str]:
    prefix = asked.config.prefix
    return [
        "I won't keep your lines on this network, and will answer only when you name me",
        f"{prefix}forget erases the earlier ones, and {prefix}optin undoes this",
    ]


@command(even_if_observing=True, stores=True)
def optin(asked: Invocation) -> list[str]:
    if asked.post.partial:
        return [
            "I'll keep your lines again, where I can tell that they are yours",
            "An opt-out for this name or host may be someone else's, and stays: "
            f"ask {_operator(asked)}",
        ]
    return ["I'll keep your lines again, and follow them without being named."]


# To factoid bots, "!forget foo" is an everyday command, and it must not erase anybody.
@command(even_if_observing=True, stores=True, arguments=("", "me"))
async def forget(asked: Invocation) -> list[str]:
    outcome = OUTCOMES[await asked.eraser.finish()]
    if asked.post.partial:
        outcome = outcome.replace("your messages", "the messages that I can tell are yours")
        outcome += f". For the rest, under this name or another, ask {_operator(asked)}"
    return [f"{outcome}. Files that were already exported are not changed"]


def _operator(asked: Invocation) -> str:
    contact = asked.config.contact
    return f"my operator, {contact}" if contact else "my operator"
