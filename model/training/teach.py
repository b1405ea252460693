"""Self-training: hindsight, which sees names and later lines, labels logs that nobody has."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ..scores import score_in_hindsight
from ..w2w_live import LiveW2W
from .stretches import Stretch, Target

Key = TypeVar("Key")
NEGLIGIBLE = 0.01


def model_labelled(stretch: Stretch, teachers: Sequence[LiveW2W]) -> Stretch:
    """Labels from the teachers' mean opinion, except that a call by name is taken as it stands."""
    vectors = stretch.vectors.to(teachers[0].rarity.device)
    opinions = (score_in_hindsight(teacher, None, stretch.lines, vectors) for teacher in teachers)
    targets = []
    for row, (line, *scores) in enumerate(zip(stretch.lines, *opinions, strict=True)):
        parents = {row - back: p for back, p in _mean([s.parents for s in scores]).items()}
        addressees = {line.called: 1.0} if line.called else _mean([s.addressees for s in scores])
        targets.append(Target(parents, addressees))
    return replace(stretch, targets=targets)


def _mean(opinions: Sequence[Mapping[Key, float]]) -> dict[Key, float]:
    mean: dict[Key, float] = defaultdict(float)
    for opinion in opinions:
        for key, probability in opinion.items():
            mean[key] += probability / len(opinions)
    return {key: probability for key, probability in mean.items() if probability > NEGLIGIBLE}
