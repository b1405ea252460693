"""Annotated logs, from files and from the store, and erasing someone from the store."""

import json
import shlex
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from rarm.chat.errors import RarmError

from ..values import Format
from .options import (
    ConfigFile,
    Device,
    Encoder,
    Network,
    Output,
    Threshold,
    Weights,
    opened,
    stored,
)

if TYPE_CHECKING:
    from rarm.chat.logs import Log, Relays

    from ..export.transcript import Transcript

FormatOrFaq = Literal[Format, "faq"]
FormatOption = Annotated[
    FormatOrFaq | None, Option(help="The default goes by --output, or is jsonl.")
]
Pseudonymise = Annotated[bool, Option("--pseudonymise", help="Replace names, in messages too.")]
Channel = Annotated[str | None, Option(help="A channel, or a room's alias or id.")]
Since = Annotated[str | None, Option(help="Like 2h, 2026-05-01 or 2026-05-01T14:00 (UTC).")]
Until = Annotated[str | None, Option(help="The same; a date includes its whole day.")]
STANDARD_INPUT = Path("-")
ENDINGS: dict[str, FormatOrFaq] = {".csv": "csv", ".html": "html", ".toml": "faq", ".txt": "text"}


def annotate(
    logs: Annotated[
        list[Path] | None, Argument(help="Files or folders; - or none is standard input.")
    ] = None,
    live: Annotated[bool, Option("--live", help="Judge each line without reading on.")] = False,
    bot: Annotated[str | None, Option(help="The bot's nick: read what may be for it.")] = None,
    relay: Annotated[
        list[str] | None,
        Option(metavar="NICK", help="A bridge that posts '<alice> text'. Repeat it for several."),
    ] = None,
    relay_pattern: Annotated[
        str | None, Option(help="A relay's own form, with the groups 'name' and 'text'.")
    ] = None,
    no_veto: Annotated[bool, Option("--no-veto", help="Leave out RARM's veto on noise.")] = False,
    format: FormatOption = None,
    output: Output = None,
    pseudonymise: Pseudonymise = False,
    config: Annotated[
        Path | None, Option(help="For --format faq: leave out what this bot answers already.")
    ] = None,
    threshold: Threshold = None,
    eager: Annotated[
        bool, Option("--eager", help="Use plain PyTorch, not the tuned path.")
    ] = False,
    weights: Weights = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Say who each message of a log is for."""
    if not logs and sys.stdin.isatty():
        raise RarmError("name a log, or pipe one in")
    if format == "scenes" and not bot:
        raise RarmError("--format scenes needs --bot NICK: whose exchanges should it write?")
    format = _choose_format(format, output)
    if config and format != "faq":
        raise RarmError("--config is only for --format faq: leave it out")
    relays = _relays(relay or [], relay_pattern)
    with TemporaryDirectory() as folder:
        found = _find_logs(logs or [STANDARD_INPUT], relays, Path(folder))
        if output and output.exists() and any(output.samefile(log.path) for log in found):
            raise RarmError("--output is one of the logs: choose another file")
        if not any(log.messages for log in found):
            print("rarm-bot: there is no chat message to annotate", file=sys.stderr)
        _advise_on_relays(found, relay or [])
        from rarm.model import Tracker

        from ..export.annotated import annotated_transcript

        tracker = Tracker(
            weights=weights,
            encoder=encoder,
            device=device,
            threshold=threshold,
            veto=not no_veto,
            tuned=not eager,
        )
        progress = bool(output) or not sys.stdout.isatty()  # a bar would garble the verdicts
        transcript = annotated_transcript(found, tracker, live, bot, progress)
        if format == "faq":
            from ..config import read_config
            from ..mining.faq import write_faq
            from ..mining.known import Known

            known = Known(read_config(config), {}, [tracker.encoder]) if config else None
            with opened(output) as file:
                write_faq(transcript, tracker.encoder, known, file)
        else:
            _write(transcript, format, output, pseudonymise)


def export(
    config: ConfigFile,
    channel: Channel = None,
    network: Network = None,
    since: Since = None,
    until: Until = None,
    person: Annotated[str | None, Option(help="Only what was said by or to this person.")] = None,
    conversation: Annotated[
        str | None, Option(help="Only this conversation, like 12 or c12.")
    ] = None,
    format: FormatOption = None,
    output: Output = None,
    pseudonymise: Pseudonymise = False,
) -> None:
    """Write out the stored messages, with their verdicts and the bot's decisions."""
    from ..config import read_config
    from ..export.periods import parse_period
    from ..export.stored import Selection, find_channels, stored_transcript
    from ..store.exports import Export

    period = parse_period(since, until)
    if conversation and not conversation.removeprefix("c").isdecimal():
        raise RarmError(f"--conversation {conversation} is no id: write it like 12 or c12")
    number = int(conversation.removeprefix("c")) if conversation else None
    with stored(config) as store:
        database = Path(store.engine.url.database or "")
        if output and output.resolve() in (config.resolve(), database.resolve()):
            raise RarmError(f"--output {output} is the bot's own file: choose another")
        channels = find_channels(store, channel, network)
        transcript = stored_transcript(store, channels, Selection(period, person, number))
        format = _choose_format(format, output)
        if format == "faq":
            from ..mining.faq import write_faq
            from ..mining.known import Known

            lessons = {channel: store.lessons.of(channel) for channel in channels}
            known = Known(read_config(config), lessons)
            with opened(output) as file:
                write_faq(transcript, known.encoder, known, file)
        else:
            _write(transcript, format, output, pseudonymise)
        now = datetime.now(UTC)
        store.exports.add(
            Export(exported, now, "the operator", format, period.since, period.until)
            for exported in channels
        )


def summary(
    config: ConfigFile,
    channel: Channel = None,
    network: Network = None,
    since: Since = None,
    until: Until = None,
    format: Literal["text", "json"] = "text",
) -> None:
    """Sum up a trial: what the bot said or held back, what it lacked, and what was disputed."""
    from ..export.periods import parse_period
    from ..export.stored import Selection, find_channels, stored_transcript
    from ..export.summary import Summary

    selection = Selection(parse_period(since, until))
    total = Summary()
    with stored(config) as store, opened(None) as file:
        channels = find_channels(store, channel, network)
        for said in stored_transcript(store, channels, selection).messages():
            total.note(said)
        lines = total.as_text() if format == "text" else [json.dumps(total.as_dict())]
        print(*lines, sep="\n", file=file)


def exports(config: ConfigFile) -> None:
    """List who has exported what, as JSON Lines."""
    with stored(config) as store:
        for made in store.exports.all():
            row = {"network": made.channel.network, "channel": made.channel.title}
            for key in "time", "by", "format", "since", "until", "file":
                row[key] = getattr(made, key)
            print(json.dumps(row, default=lambda time: time.isoformat()))


def forget(
    person: Annotated[str, Argument(help="A nick, an account or a Matrix user id.")],
    config: ConfigFile,
    network: Network = None,
) -> None:
    """Erase a person's messages, and all that was derived from them."""
    from ..store.scrubbing import Files

    with stored(config) as store:
        networks = {c.network for c in store.channels() if network in (None, c.network)}
        erased = store.erase(person, networks)
        files = store.scrub(at_any_size=True)
    if files is Files.uncleared:
        raise RarmError(
            "gone from the tables, but not yet from the files: run this again to finish"
        )
    if not erased:
        raise RarmError(f"no message of {person} is stored: give a nick, an account or a user id")
    print(f"Erased {erased} messages. Files that were already exported are not changed.")


def _relays(names: list[str], pattern: str | None) -> "Relays | None":
    from rarm.chat.logs import Relays
    from rarm.chat.relays import relay_pattern

    if pattern and not names:
        raise RarmError("--relay-pattern needs --relay NICK: whose lines have that form?")
    try:
        return Relays(names, relay_pattern(pattern) if pattern else None) if names else None
    except RarmError as error:
        raise RarmError(f"--relay-pattern: {error}") from None


def _advise_on_relays(logs: "list[Log]", named: list[str]) -> None:
    from ..export.wording import printable

    likely = sorted({name for log in logs for name in log.speakers.likely_relays()})
    for name in map(printable, likely):
        if name.casefold() in map(str.casefold, named):
            advice = "--relay-pattern does not fit its lines"
        else:
            advice = f"if it is one, add --relay {shlex.quote(name)}"
        print(f"rarm-bot: {name} looks like a relay: {advice}", file=sys.stderr)


def _find_logs(paths: list[Path], relays: "Relays | None", folder: Path) -> "list[Log]":
    """A log is read twice, so a pipe is first copied into the folder."""
    from rarm.chat.logs import Log, find_logs

    found: list[Log] = []
    for path in paths:
        is_stdin = path == STANDARD_INPUT
        if is_stdin or path.is_fifo():
            copy = folder / f"pipe-{len(found)}"
            with sys.stdin.buffer if is_stdin else path.open("rb") as pipe, copy.open("wb") as file:
                shutil.copyfileobj(pipe, file)
            found.append(Log(copy, "standard input" if is_stdin else str(path), relays))
        else:
            found += find_logs([path], relays)
    return found


def _choose_format(format: FormatOrFaq | None, output: Path | None) -> FormatOrFaq:
    """Proposals replace no file: it may be the bot's FAQ, or hold someone's corrections."""
    format = format or (output and ENDINGS.get(output.suffix)) or "jsonl"
    if format == "faq" and output and output.is_file() and output.stat().st_size:
        raise RarmError(f"--output {output} exists, and proposals replace no file: choose another")
    return format


def _write(
    transcript: "Transcript", format: Format, output: Path | None, pseudonymise: bool
) -> None:
    from ..export.formats import write
    from ..export.pseudonyms import pseudonymised

    with opened(output) as file:
        write(pseudonymised(transcript) if pseudonymise else transcript, format, file)
