"""The guard before any import from the torch extra."""

from importlib.util import find_spec

from rarm.chat.errors import RarmError

ADD_TORCH = (
    "install rarm-bot again with its torch extra, "
    "as in `pip install '.[torch]'` or `make install SIZE=full`"
)


def require(purpose: str, *packages: str) -> None:
    """By default, the packages are those that PyTorch's path imports."""
    for package in packages or ("torch", "transformers"):
        if not find_spec(package):
            raise RarmError(f"{purpose} needs {package}: {ADD_TORCH}")
