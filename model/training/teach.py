"""Self-training: W2W labels unlabelled logs in hindsight, when it sees names and later lines."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from rarm.chat.files import replacing
from rarm.chat.progress import track

from ..runtime.pytorch.models import TorchModels
from ..scores import score_in_hindsight
from ..w2w.live import LiveW2W
from .loop import checksum
from .segments import Segment, Target, fingerprint

Key = TypeVar("Key")
NEGLIGIBLE = 0.01


def model_labelled(
    segments: list[Segment], teachers: Sequence[LiveW2W], folder: Path
) -> list[Segment]:
    """The segments with the teachers' labels, which `folder` keeps for a resumed run."""
    path = folder / f"{fingerprint(segments, *map(checksum, teachers))}.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        labels = [_label(segment, teachers) for segment in track(segments, "Labelling")]
        with replacing(path) as partial:
            partial.write_text(json.dumps(labels))
    return [
        replace(segment, targets=[Target(dict(parents), dict(names)) for parents, names in rows])
        for segment, rows in zip(segments, json.loads(path.read_text()), strict=True)
    ]


def _label(segment: Segment, teachers: Sequence[LiveW2W]) -> list[object]:
    """The teachers' mean output, except that a call by name is taken as it stands."""
    # The scans would triple the time, and change next to nothing.
    models = [TorchModels(teacher, None, scan=False) for teacher in teachers]
    outputs = [list(score_in_hindsight(m, segment.lines, segment.vectors.numpy())) for m in models]
    rows: list[object] = []
    for row, line in enumerate(segment.lines):
        scores = [output[row] for output in outputs]
        parents = [(row - back, p) for back, p in _mean([s.parents for s in scores]).items()]
        addressees = {line.called: 1.0} if line.called else _mean([s.addressees for s in scores])
        rows.append([parents, list(addressees.items())])  # pairs, as JSON's keys are only strings
    return rows


def _mean(outputs: Sequence[Mapping[Key, float]]) -> dict[Key, float]:
    mean: dict[Key, float] = defaultdict(float)
    for output in outputs:
        for key, probability in output.items():
            mean[key] += probability / len(outputs)
    return {key: probability for key, probability in mean.items() if probability > NEGLIGIBLE}
