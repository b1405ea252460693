"""The runs behind the papers' tables."""

from dataclasses import dataclass
from typing import Literal

from rarm.chat.errors import RarmError


@dataclass(frozen=True)
class Run:
    model: Literal["w2w", "rarm"]
    length: int  # of a window, in lines
    without: str | None = None  # the switch in W2W's `Ablation` or RARM's `Sizes` to turn off
    fine_tuning: float = 0  # RARM's share of the full number of steps, which are slow on a CPU

    @property
    def switches(self) -> dict[str, bool]:
        return {self.without: False} if self.without else {}


RUNS = {
    "w2w-5": Run("w2w", 5),
    "w2w-10": Run("w2w", 10),
    "w2w-15": Run("w2w", 15),
    "w2w-15-forward-only": Run("w2w", 15, without="backward_scan"),
    "w2w-15-no-pam": Run("w2w", 15, without="person_attention"),
    "w2w-15-no-utterance-interaction": Run("w2w", 15, without="utterance_interaction"),
    "w2w-15-no-user-interaction": Run("w2w", 15, without="user_interaction"),
    "rarm-5": Run("rarm", 5, fine_tuning=1),
    "rarm-5-head-only": Run("rarm", 5),
    "rarm-5-brief": Run("rarm", 5, fine_tuning=0.1),
    "rarm-5-no-codebook": Run("rarm", 5, without="codebook", fine_tuning=0.1),
    "rarm-5-no-bag-of-words": Run("rarm", 5, without="bag_of_words", fine_tuning=0.1),
    "rarm-10": Run("rarm", 10, fine_tuning=0.05),
    "rarm-15": Run("rarm", 15, fine_tuning=0.05),
}


def chosen_runs(names: list[str] | None) -> list[str]:
    if unknown := [name for name in names or [] if name not in RUNS]:
        raise RarmError(f"there is no run called {unknown[0]}: choose from {', '.join(RUNS)}")
    return names or list(RUNS)
