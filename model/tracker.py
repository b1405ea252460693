"""The single way in to the models: messages go in, and verdicts come out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from threading import Lock

import numpy as np

from .errors import RarmError
from .features.lines import Line, LineParser
from .features.static import StaticEncoder
from .message import Message, Verdict
from .recent import Recent
from .runtime.interface import AFTER, BEFORE, BLOCK, Floats
from .runtime.loading import load
from .runtime.weights_file import SHIPPED, WeightsFile
from .scores import Past, Scores, Thread, score_in_hindsight, score_live
from .second_look import Excerpts, SecondLook
from .verdicts import Decider, Standards

CACHED_TEXTS = 8192
READ_AHEAD = 2 * BLOCK  # blocks are judged side by side

Part = tuple[list[Message], list[Line], Iterable[Scores]]
NO_PART: Part = [], [], []


@dataclass(frozen=True)
class _Channel:
    decider: Decider
    parser: LineParser = field(default_factory=LineParser)
    past: Past = field(default_factory=Past)
    excerpts: Excerpts = field(default_factory=Excerpts)


class Tracker:
    """Follows any number of channels. Observe from one thread at a time.

    `weights` is a file from `rarm-bot train`, and `encoder` a folder that holds the encoder which
    those weights need. `threshold` replaces the calibrated one. `veto=False` calls nothing noise,
    and `tuned=False` runs plain PyTorch on a CPU. So does `scan=False`, which leaves out W2W's
    scans, to measure what they add.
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
        self.encoder, self._models, reader = load(
            file, str(encoder or file.encoder), device, tuned, scan
        )
        tokenise, table = self.encoder.tokenise, file.table_in_bytes
        self._embed_lines = StaticEncoder(tokenise, *table).embed if table else self.embed
        self._second_look = SecondLook(reader, tokenise)
        self._calibration, self._width = file.calibration, len(file.array("probe"))
        self._channels: dict[str, _Channel] = {}
        self._vectors: Recent[str, Floats] = Recent(CACHED_TEXTS)
        self._caching = Lock()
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
    ) -> Verdict:
        """The live verdict on a channel's next message. Pass every message, a bot's own too.

        `time` defaults to now. Where the platform knows, give the `addressee`, or as `reply_to`
        the `line` of an earlier verdict. Give your `bot`'s name, and lines that may be for it
        are also read word by word.
        """
        if not isinstance(time, datetime):
            time = datetime.now(UTC) if time is None else datetime.fromtimestamp(time, UTC)
        recent = self._channels[channel].decider.recent if channel in self._channels else ()
        line = recent[-1][0] + 1 if recent else 1
        if reply_to is not None and not 0 < reply_to < line:
            raise RarmError(f"reply_to is {reply_to}, which is no earlier line of {channel}")
        if reply_to and not addressee:
            addressee = dict(recent).get(reply_to)
        message = Message(
            line=line,
            time=time,
            speaker=speaker,
            text=text,
            addressee=addressee,
            reply_to=reply_to,
            bot=bot,
        )
        return self.observe_all(channel, [message])[0]

    def observe_all(self, channel: str, messages: Sequence[Message]) -> list[Verdict]:
        """The verdicts that `observe` would give one by one, but faster."""
        return self.observe_channels({channel: messages})[channel]

    def observe_channels(
        self, waiting: Mapping[str, Sequence[Message]]
    ) -> dict[str, list[Verdict]]:
        """`observe_all` for several channels, as one batch."""
        # Channels are put back only on success, so a failure leaves no half-updated state.
        known = {name: self._channels.pop(name) for name in waiting if name in self._channels}
        states = {name: known.get(name) or self._new_channel() for name in waiting}
        lines = [list(map(states[name].parser.parse, waiting[name])) for name in waiting]
        vectors = self._embed_lines([line.gist for own in lines for line in own])
        by_channel = [vectors[a:b] for a, b in pairwise(accumulate(map(len, lines), initial=0))]
        pasts = [state.past for state in states.values()]
        scores = score_live(self._models, list(zip(pasts, lines, by_channel, strict=False)))
        excerpts = (state.excerpts for state in states.values())
        scores = self._second_look.add(zip(excerpts, lines, scores, strict=True))
        verdicts = {
            name: list(map(states[name].decider.decide, waiting[name], own, scored))
            for name, own, scored in zip(waiting, lines, scores, strict=True)
        }
        self._channels.update(states)
        return verdicts

    def hindsight(self, messages: Iterable[Message]) -> Iterator[Verdict]:
        """Verdicts on a finished log, which also draw on what was said afterwards.

        It streams, and can run on a thread of its own.
        """
        excerpts, decider = Excerpts(), self._decider(self._calibration.hindsight_temperature)
        # The models work on the next part while this one is decided.
        for (held, lines, scored), _ in pairwise(chain(self._parts(messages), [NO_PART])):
            [scores] = self._second_look.add([(excerpts, lines, scored)])
            yield from map(decider.decide, held, lines, scores)

    def forget(self, channel: str) -> None:
        """Drop all that is held about a channel."""
        self._channels.pop(channel, None)

    def embed(self, texts: Sequence[str]) -> Floats:
        """The encoder's unit vectors, for matching texts by meaning. Any thread may call it."""
        with self._caching:
            known = {text: self._vectors[text] for text in texts if text in self._vectors}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, map(np.copy, self.encoder.embed(new)), strict=True))
        with self._caching:
            self._vectors.update(known)
        return np.array([known[text] for text in texts], np.float32).reshape(-1, self._width)

    def _parts(self, messages: Iterable[Message]) -> Iterator[Part]:
        """Some blocks at a time. A part's messages and lines may run on beyond its scores."""
        parser, thread, unread = LineParser(), Thread(), iter(messages)
        held: list[Message] = []
        lines: list[Line] = []
        vectors, start, ended = self._embed_lines([]), 0, False
        while not ended:
            wanted = start + READ_AHEAD + AFTER - len(lines)
            new = list(islice(unread, wanted))
            ended = len(new) < wanted
            held, lines = held + new, lines + list(map(parser.parse, new))
            gists = [line.gist for line in lines[len(vectors) :]]
            vectors = np.concatenate([vectors, self._embed_lines(gists)])
            starts = range(start, len(lines) if ended else start + READ_AHEAD, BLOCK)
            yield (
                held[start:],
                lines[start:],
                score_in_hindsight(self._models, lines, vectors, starts, thread),
            )
            done = start + READ_AHEAD - BEFORE
            held, lines, vectors, start = held[done:], lines[done:], vectors[done:], BEFORE

    def _new_channel(self) -> _Channel:
        return _Channel(self._decider(self._calibration.live_temperature))

    def _decider(self, temperature: float) -> Decider:
        fixed = self._calibration
        offsets = (fixed.noise_offset, fixed.other_world_offset) if self.veto else None
        return Decider(
            Standards(temperature, offsets, self.threshold, fixed.seat, fixed.room_weight)
        )
