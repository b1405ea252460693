"""The single way in to the models: messages go in, and verdicts come out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from torch import Tensor

from .decide import Decider, Policy
from .encoder import Encoder
from .errors import RarmError
from .lines import Line, LineReader
from .message import Message, Verdict
from .rarm_live import LiveRarm
from .scores import LiveScorer, score_in_hindsight
from .weights import SHIPPED, Weights


@dataclass(frozen=True)
class _Channel:
    reader: LineReader
    scorer: LiveScorer
    decider: Decider


class Tracker:
    """Follows any number of channels. Use it from one thread at a time.

    `weights` is a file from `rarm-bot train`, and `encoder` a folder that holds the encoder which
    those weights need. `threshold` replaces the calibrated one. `veto=False` leaves RARM out.
    """

    def __init__(
        self,
        *,
        weights: str | Path | None = None,
        encoder: str | Path | None = None,
        device: str = "auto",
        threshold: float | None = None,
        veto: bool = True,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise RarmError(f"threshold is {threshold}: give a probability between 0 and 1")
        self._weights = Weights.load(Path(weights or SHIPPED))
        self._encoder = Encoder(str(encoder or self._weights.encoder), device)
        self._weights.check_encoder(self._encoder)
        self._weights.to(self._encoder.device)
        self.veto = veto
        self._channels: dict[str, _Channel] = {}
        self.threshold = self._weights.calibration.threshold if threshold is None else threshold

    def observe(
        self,
        channel: str,
        speaker: str,
        text: str,
        time: datetime | float | None = None,
        *,
        addressee: str | None = None,
        reply_to: int | None = None,
    ) -> Verdict:
        """The live verdict on a channel's next message. Pass every message, a bot's own too.

        `time` defaults to now. Where the platform knows, give the `addressee`, or as `reply_to`
        the `line` of an earlier verdict.
        """
        if not isinstance(time, datetime):
            time = datetime.now(UTC) if time is None else datetime.fromtimestamp(time, UTC)
        recent = self._channels[channel].decider.recent if channel in self._channels else ()
        line = recent[-1].line + 1 if recent else 1
        message = Message(line=line, time=time, speaker=speaker, text=text, reply_to=reply_to)
        author = next((verdict.speaker for verdict in recent if verdict.line == reply_to), None)
        return self.observe_all(channel, [replace(message, addressee=addressee or author)])[0]

    def observe_all(self, channel: str, messages: Sequence[Message]) -> list[Verdict]:
        """The verdicts that `observe` would give one by one, but faster."""
        # The channel is put back only on success, so a failure leaves no half-updated state.
        state = self._channels.pop(channel, None) or self._new_channel()
        lines, vectors = self._read(state.reader, messages)
        scores = state.scorer.score(lines, vectors)
        verdicts = list(map(state.decider.decide, messages, lines, scores))
        self._channels[channel] = state
        return verdicts

    def hindsight(self, messages: Sequence[Message]) -> list[Verdict]:
        """Verdicts on a finished log, which also draw on what was said afterwards."""
        reader = LineReader()
        lines, vectors = self._read(reader, messages)
        scores = score_in_hindsight(self._weights.w2w, self._rarm, lines, vectors)
        decider = self._decider(reader, self._weights.calibration.hindsight_temperature)
        return list(map(decider.decide, messages, lines, scores))

    def forget(self, channel: str) -> None:
        """Drop all that is held about a channel."""
        self._channels.pop(channel, None)

    def embed(self, texts: Sequence[str]) -> Tensor:
        """The encoder's unit vectors, for matching texts by meaning."""
        return self._encoder.encode(texts)

    @property
    def _rarm(self) -> LiveRarm | None:
        return self._weights.rarm if self.veto else None

    def _read(self, reader: LineReader, messages: Sequence[Message]) -> tuple[list[Line], Tensor]:
        lines = [reader.read(message) for message in messages]
        return lines, self._encoder.encode([line.gist for line in lines])

    def _new_channel(self) -> _Channel:
        reader = LineReader()
        decider = self._decider(reader, self._weights.calibration.live_temperature)
        return _Channel(reader, LiveScorer(self._weights.w2w, self._rarm), decider)

    def _decider(self, reader: LineReader, temperature: float) -> Decider:
        policy = Policy(temperature, self._weights.calibration.noise_offset, self.threshold)
        return Decider(policy, reader.spellings)
