"""The commands about one's own data. The store has carried out each choice by the time they run."""

from .table import Invocation, command


@command(": what I keep", even_if_observing=True)
def privacy(asked: Invocation) -> list[str]:
    return asked.privacy_notice


@command(even_if_observing=True)
def optout(asked: Invocation) -> list[str]:
    prefix = asked.config.prefix
    return [
        "I won't keep your lines on this network, and will answer only when you name me",
        f"{prefix}forget erases the earlier ones, and {prefix}optin undoes this",
    ]


@command(even_if_observing=True)
def optin(asked: Invocation) -> list[str]:
    if asked.has_opted_out():
        return ["That opt-out belongs to an account. Log in to it first."]
    return ["I'll keep your lines again, and follow them without being named."]


# To factoid bots, "!forget foo" is an everyday command, and it must not erase anybody.
@command(even_if_observing=True, arguments=("", "me"))
def forget(_: Invocation) -> list[str]:
    return [
        "I have erased your messages on this network, and what I derived from them. "
        "Files that were already exported are not changed"
    ]
