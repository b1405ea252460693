"""The single way in to the models: messages go in, and verdicts on whom they are for come out.

A message is parsed into a `Line` of features, and three models score it:

- W2W (Who-to-Whom) scores its possible addressees, and the earlier lines that it may answer.
- RARM (the Robust Addressee Recognition Model) scores whether it is noise, a line that belongs to
  no conversation. If so, RARM vetoes W2W's addressee.
- The reader, a small transformer, reads the words of those lines that may be for the bot.

A `Decider` turns the `Scores` into a `Verdict`. A call, as in `bob: try again`, settles it at once.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rarm.chat.errors import RarmError
from rarm.chat.message import Addressee, Message, Verdict

from .features.lines import Line, LineParser
from .features.static import StaticEncoder
from .reader_stage import Excerpts, ReaderStage
from .runtime.interface import AFTER, BEFORE, BLOCK, Floats
from .runtime.loading import load
from .runtime.weights_file import SHIPPED, WeightsFile
from .scores import ChannelState, NewLines, ReplyChains, Scores, score_in_hindsight, score_live
from .verdicts import Decider, DecisionRule

# Hindsight takes a log in parts. Each has two blocks of lines, which are scored in parallel.
PART_LINES = 2 * BLOCK


class _Part(NamedTuple):
    """Part of a finished log. The last messages and lines are only context, and have no scores."""

    messages: list[Message]
    lines: list[Line]
    scores: Iterable[Scores]  # they may still be on their way from worker threads


@dataclass(frozen=True)
class _Channel:
    decider: Decider
    state: ChannelState
    parser: LineParser = field(default_factory=LineParser)
    excerpts: Excerpts = field(default_factory=Excerpts)


class Tracker:
    """Follows any number of channels. Observe from one thread at a time.

    `weights` is a file from `rarm-bot train`, and `encoder` a folder with the encoder for them.
    `threshold` is the confidence from which an inferred addressee is sure enough to act on.
    `veto=False` leaves out RARM, so that no line counts as noise.
    `tuned=False` uses plain PyTorch on a CPU, in place of ONNX Runtime.
    `scan=False` leaves out W2W's recurrent passes, to measure what they add. It needs PyTorch.
    """

    def __init__(
        self,
        *,
        weights: str | Path | None = None,
        encoder: str | Path | None = None,
        device: str = "auto",
        threshold: float | None = None,
        veto: bool = True,
        tuned: bool = True,
        scan: bool = True,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise RarmError(f"threshold is {threshold}: give a probability between 0 and 1")
        file = WeightsFile.read(Path(weights or SHIPPED))
        source = str(encoder or file.encoder)
        self.encoder, self._models, reader = load(file, source, device, tuned, scan)
        tokenise = self.encoder.tokenise
        self._embed_lines = self.embed
        if table := file.int8_table:  # sums of token vectors are far faster, but format 1 has none
            self._embed_lines = StaticEncoder(tokenise, *table).embed
        self._reader_stage = ReaderStage(reader, tokenise)
        self._calibration = file.calibration
        self._channels: dict[str, _Channel] = {}
        self.veto = veto
        self.threshold = file.calibration.threshold if threshold is None else threshold

    def observe(
        self,
        channel: str,
        speaker: str,
        text: str,
        time: datetime | float | None = None,
        *,
        addressee: str | None = None,
        reply_to: int | None = None,
        bot: str | None = None,
        members: Iterable[str] = (),
        also_called: Iterable[str] = (),
    ) -> Verdict:
        """The live verdict on a channel's next message. Pass every message, a bot's own too.

        `time` defaults to now. Where the platform knows, give the `addressee`, or as `reply_to`
        the `line` of an earlier verdict. Give your `bot`'s name, and lines that may be for it
        are also read word by word. `members` are names that are there, and are remembered.
        `also_called` are any further addressees that the platform knows of.
        """
        for argument, names in ("members", members), ("also_called", also_called):
            if isinstance(names, str):
                raise RarmError(f"{argument} is {names!r}: give a list of names")
        if not isinstance(time, datetime):
            time = datetime.now(UTC) if time is None else datetime.fromtimestamp(time, UTC)
        followed = self._channels.get(channel)
        speaker_by_line = dict(followed.decider.recent) if followed else {}
        line = next(reversed(speaker_by_line), 0) + 1
        if reply_to is not None and not 0 < reply_to < line:
            raise RarmError(f"reply_to is {reply_to}, which is no earlier line of {channel}")
        if reply_to and not addressee:
            addressee = speaker_by_line.get(reply_to)
        message = Message(
            line=line,
            time=time,
            speaker=speaker,
            text=text,
            addressee=addressee,
            reply_to=reply_to,
            bot=bot,
            members=tuple(members),
            also_called=tuple(Addressee(name, name.casefold()) for name in also_called),
        )
        return self.observe_all(channel, [message])[0]

    def observe_all(self, channel: str, messages: Sequence[Message]) -> list[Verdict]:
        """The verdicts that `observe` would give one by one, but faster."""
        return self.observe_channels({channel: messages})[channel]

    def observe_channels(
        self, waiting: Mapping[str, Sequence[Message]]
    ) -> dict[str, list[Verdict]]:
        """`observe_all` for several channels, as one batch."""
        # A failure forgets these channels, which is safer than keeping a half-updated state.
        channels = {name: self._take_channel(name) for name in waiting}
        new = [self._parse(channels[name], messages) for name, messages in waiting.items()]
        lines = [parsed.lines for parsed in new]
        scores = score_live(self._models, new)
        excerpts = [channel.excerpts for channel in channels.values()]
        scores = self._reader_stage.add(zip(excerpts, lines, scores, strict=True))
        verdicts = {}
        for name, its_lines, its_scores in zip(waiting, lines, scores, strict=True):
            decide = channels[name].decider.decide
            verdicts[name] = list(map(decide, waiting[name], its_lines, its_scores))
        self._channels.update(channels)
        return verdicts

    def hindsight(
        self, messages: Iterable[Message], names: Iterable[str] = ()
    ) -> Iterator[Verdict]:
        """Verdicts on a finished log, which also draw on what was said afterwards.

        `names` are those of everyone in it, so that `bob:` is understood before bob has spoken.
        It streams, and can run on a thread of its own.
        """
        excerpts = Excerpts()
        decider = self._decider(self._calibration.hindsight_temperature)
        parts = self._parts(messages, LineParser(names), ReplyChains(decider.rule.may_veto))
        part: _Part | None = next(parts)
        while part:
            following = next(parts, None)  # so that it is scored while this part is decided
            [scores] = self._reader_stage.add([(excerpts, part.lines, part.scores)])
            yield from map(decider.decide, part.messages, part.lines, scores)
            part = following

    def forget(self, channel: str) -> None:
        """Drop all that is held about a channel."""
        self._channels.pop(channel, None)

    def embed(self, texts: Sequence[str]) -> Floats:
        """The encoder's unit vectors, for matching texts by meaning. Any thread may call it."""
        return self.encoder.embed(texts)

    def _parse(self, channel: _Channel, messages: Sequence[Message]) -> NewLines:
        lines = list(map(channel.parser.parse, messages))
        return NewLines(channel.state, lines, self._vectors_of(lines))

    def _vectors_of(self, lines: Sequence[Line]) -> Floats:
        return self._embed_lines([line.normalised for line in lines])

    def _parts(
        self, messages: Iterable[Message], parser: LineParser, links: ReplyChains
    ) -> Iterator[_Part]:
        """Slides over the log, holding BEFORE lines before each part and AFTER lines after it."""
        unread = iter(messages)
        held: list[Message] = []
        lines: list[Line] = []
        vectors = self._vectors_of([])
        start = 0
        while True:
            wanted = start + PART_LINES + AFTER - len(held)
            new = list(islice(unread, wanted))
            parsed = list(map(parser.parse, new))
            held += new
            lines += parsed
            vectors = np.concatenate([vectors, self._vectors_of(parsed)])

            ended = len(new) < wanted
            end = len(held) if ended else start + PART_LINES
            starts = range(start, end, BLOCK)
            scores = score_in_hindsight(self._models, lines, vectors, starts, links)
            yield _Part(held[start:], lines[start:], scores)
            if ended:
                return

            kept = slice(end - BEFORE, None)
            held = held[kept]
            lines = lines[kept]
            vectors = vectors[kept]
            start = BEFORE

    def _take_channel(self, name: str) -> _Channel:
        if name in self._channels:
            return self._channels.pop(name)
        decider = self._decider(self._calibration.live_temperature)
        return _Channel(decider, ChannelState(links=ReplyChains(decider.rule.may_veto)))

    def _decider(self, temperature: float) -> Decider:
        calibration = replace(self._calibration, threshold=self.threshold)
        return Decider(DecisionRule(calibration, temperature, self.veto))
