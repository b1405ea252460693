"""What keeps a line out of the store, and what the bot says about it."""

import re

from rarm.chat.calls import MARKS

from ..schema.settings import BotConfig

PRIVACY_CHOICES = "optout", "optin", "forget"
ENDS_A_CALL = rf"{MARKS}?!\uff1f\uff01"
# At the start of a line, or straight after its call.
CALL = rf"(?:[^\s{ENDS_A_CALL}]++|[^:]{{1,60}})(?:[{ENDS_A_CALL}]| -++)\s*+|@\S++\s++"
NOLOG = re.compile(rf"\s*+(?P<call>{CALL})??\[nolog\]:?\s*+", re.IGNORECASE)


def is_off_record(text: str) -> bool:
    return NOLOG.match(text) is not None


def without_nolog(text: str) -> str:
    found = NOLOG.match(text)
    return (found["call"] or "") + text[found.end() :] if found else text


def privacy_notice(
    config: BotConfig, retention_days: float, passed_on: bool, second_opinion: bool
) -> list[str]:
    """What is kept, for how long, and whom to contact."""
    p = config.prefix
    days = f"{retention_days:g} day{'s' * (retention_days != 1)}"
    notice = [
        f"I keep the messages and joins here, and who each message seemed to be for, for {days}",
        "Moderators can export a channel's, but never private ones",
    ]
    if passed_on:
        notice.append("Lines to me may go to a language model or another service")
    if second_opinion:
        notice.append(
            "If I can't tell whether a line is for me, anyone's last few lines may go to a "
            "language model, with names replaced"
        )
    return [
        *notice,
        f"Start a line with [nolog] to keep it out; {p}optout keeps out all of yours; "
        f"{p}forget erases what I have",
        f"Contact: {config.contact or 'the moderators here'}",
    ]
