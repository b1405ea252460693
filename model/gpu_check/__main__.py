"""Runs every step, even after one has failed, and fails if any did."""

import sys
import traceback
from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from rarm.chat.errors import RarmError

FEWEST_LINES = 200
PACKAGES = "torch", "transformers", "cachetools", "pydantic"


def main() -> None:
    parser = ArgumentParser(prog="gpu-check", description="Holds a GPU against the CPU.")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--lines", type=int, default=20_000, help="how many to time in bulk")
    options = parser.parse_args()
    if options.lines < FEWEST_LINES:
        parser.error(f"--lines is {options.lines}: give at least {FEWEST_LINES}")
    missing = ", ".join(name for name in PACKAGES if not find_spec(name))
    if missing:
        sys.exit(f"gpu-check: {sys.executable} lacks {missing}: install them, or set PYTHON")
    import torch

    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"gpu-check: PyTorch {torch.__version__} finds no GPU, so nothing was checked")
    with TemporaryDirectory() as folder:
        try:
            failures = _run(options.device, options.lines, Path(folder))
        except RarmError as error:
            sys.exit(f"gpu-check: {error}")
    if failures:
        sys.exit(f"gpu-check: failed: {', '.join(failures)}")
    print(f"Every step passed on {options.device}.")


def _run(device: str, lines: int, folder: Path) -> list[str]:
    from .steps import Check

    check = Check(device, lines, folder)
    failures = []
    print(check.setting, flush=True)
    for name, step in check.steps().items():
        try:
            print(f"ok      {name}: {step()}", flush=True)
        except Exception as error:
            failures.append(name)
            print(f"FAILED  {name}: {error}", flush=True)
            if not isinstance(error, RarmError):
                traceback.print_exc()
    return failures


if __name__ == "__main__":
    main()
