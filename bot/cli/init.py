"""Writing a first config and FAQ, from flags or from answers at a terminal."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, prompt

from rarm.chat.errors import RarmError

if TYPE_CHECKING:
    from ..config.draft import Draft

NETWORK = (
    "An IRC server like irc.libera.chat (irc://HOST:PORT for one without TLS), the bot's Matrix "
    "user id like @mybot:example.org, a homeserver like https://matrix.example.org, or local for "
    "an IRC server of the bot's own."
)
DOCS = "The address of your docs site, or else a folder of its HTML or of its sources."


def init(
    folder: Annotated[Path, Argument(help="Where to write them.")] = Path(),
    network: Annotated[str | None, Option(help=NETWORK)] = None,
    nick: Annotated[
        str | None, Option(help="The bot's nick, rarm by default, or its Matrix user id.")
    ] = None,
    channel: Annotated[
        list[str] | None,
        Option("--channel", "--channels", help="A channel or a room, in quotes. Repeat for more."),
    ] = None,
    docs: Annotated[str | None, Option(help=DOCS)] = None,
) -> None:
    """Write a first bot.toml and FAQ. Without --network and --channel, it asks."""
    from ..config.draft import STARTER_FAQ, Draft
    from ..schema.fields import home_expanded

    folder = home_expanded(folder)
    config = folder / "bot.toml"
    faq = folder / "faq.toml"
    if folder.is_file() or (folder.suffix == ".toml" and not folder.is_dir()):
        raise RarmError(f"{folder} names a file: give the folder to write bot.toml in")
    if os.path.lexists(config):
        raise RarmError(f"{config} exists already: edit it, or run rarm-bot init NEW_FOLDER")

    draft = Draft(folder)
    if not network and nick and nick.startswith("@"):
        network = nick  # a user id names its server
    asking = sys.stdin.isatty() and not (network and channel)
    settle = partial(_settle, asking)
    if asking and not network:
        print(NETWORK)
    settle(draft.set_network, "--network", network, "Network")
    if draft.kind == "matrix":
        nick = nick or draft.keys.get("user_id")
        settle(draft.set_nick, "--nick", nick, "The bot's user id, like @mybot:example.org")
        where = "Rooms, like #help:example.org"
    else:
        settle(draft.set_nick, "--nick", nick, "The bot's nick", default="rarm")
        where = "Channels, like #help #dev"
    settle(draft.set_channels, "--channel", " ".join(channel) if channel else None, where)
    which = "The address of your docs site, or else a folder, or Enter for none"
    settle(draft.set_docs, "--docs", docs, which, default="")

    folder.mkdir(parents=True, exist_ok=True)
    kept = os.path.lexists(faq)
    if kept:
        print(f"Kept {faq}, which the bot will answer from.")
    else:
        _create(faq, STARTER_FAQ.read_text("utf-8"))
    _create(config, draft.as_toml())
    print(f"Wrote {config}." if kept else f"Wrote {config}, and {faq} for your own answers.")
    _say_what_is_next(draft, config)


def _settle(
    asking: bool,
    take: Callable[[str], None],
    flag: str,
    given: str | None,
    question: str,
    default: str | None = None,
) -> None:
    """Takes the flag's value, or asks until an answer will do."""
    prompted = asking and given is None
    while True:
        answer = default if given is None else given
        if prompted:
            answer = _unquoted(prompt(question, default, show_default=bool(default)))
        if answer is None:
            raise RarmError(f"init needs {flag}: give it, or run plain `init` at a terminal")
        try:
            if not answer.isprintable():
                raise RarmError(f"{answer!r} holds a character that cannot be shown: retype it")
            return take(answer.strip())
        except RarmError as error:
            if not prompted:
                raise RarmError(f"{flag}: {error}") from None
            print(f"  {error}")


def _unquoted(answer: str) -> str:
    """People quote by habit, and a terminal quotes a folder that is dragged into it."""
    quoted = re.fullmatch(r"""\s*(['"])(.*)\1\s*""", answer)
    return quoted[2] if quoted else answer.replace("\\ ", " ")


def _create(path: Path, text: str) -> None:
    with path.open("x", encoding="utf-8") as file:
        file.write(text)


def _say_what_is_next(draft: "Draft", config: Path) -> None:
    if not draft.keys.get("start_server"):
        print('The bot starts in mode = "named": it answers only when it is called by name.')
        if draft.keys.get("tls") is False:
            print("Its connection will not be encrypted.")
    print("Next, try the config, and then start the bot:\n")
    if variable := draft.keys.get("password_env"):
        print(f"    export {variable}='the password of {draft.keys['user_id']}'")
    option = f"--config {shlex.quote(str(config))}"
    print(f"    {_program()} check {option}")
    print(f"    {_program()} {option}")


def _program() -> str:
    """How this command was called."""
    if Path(sys.argv[0]).name == "__main__.py":
        return f"{shlex.quote(sys.executable)} -m rarm.bot"
    return "rarm-bot" if shutil.which("rarm-bot") == sys.argv[0] else shlex.quote(sys.argv[0])
