"""The light install: what it leaves out, and what it needs. Run this to list its requirements."""

import re
import shlex
import sys
from importlib.util import find_spec

from .errors import RarmError

TORCH = "torch", "transformers"
ONNX = "onnx", "onnxruntime"  # every install has these, but `make gpu-check` needs none
PLOTS = ("matplotlib",)


def missing(packages: tuple[str, ...]) -> list[str]:
    return [name for name in packages if find_spec(name) is None]


def require(packages: tuple[str, ...], purpose: str) -> None:
    if names := missing(packages):
        pip = [sys.executable, "-m", "pip", "install", *map(_declared().__getitem__, names)]
        raise RarmError(f"{purpose} needs {' and '.join(names)}: run {shlex.join(pip)}")


def _declared() -> dict[str, str]:
    """The dependencies in pyproject.toml, by name."""
    from importlib.metadata import requires  # slow to import

    lines = (line for line in requires("rarm-bot") or () if "extra ==" not in line)
    return {re.split(r"[^\w.-]", line)[0]: line for line in lines}


if __name__ == "__main__":
    print(*(line for name, line in _declared().items() if name not in TORCH + PLOTS), sep="\n")
