"""Writes a file whole or not at all, and clears up after a writer that was killed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree

from filelock import FileLock

PARTIAL = ".partial"
LOCK = ".partial.lock"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write the file or folder that takes the place of `path` once it is complete."""
    path.parent.stat()  # the lock would create a missing folder
    clear_abandoned(path.parent)
    with _claimed(path, wait=True) as partial:
        yield partial
        partial.replace(path)


def clear_abandoned(folder: Path, own: str | None = None) -> None:
    """Delete the partial files that nobody is writing.

    Other programs use the same ending. Ours have a lock beside them, or match the glob `own`.
    """
    names = {lock.name.removesuffix(LOCK) for lock in folder.glob(f"?*{LOCK}")}
    if own:
        names |= {partial.stem for partial in folder.glob(own + PARTIAL)}
    for name in names:
        with suppress(OSError), _claimed(folder / name, wait=False):
            pass


@contextmanager
def _claimed(path: Path, wait: bool) -> Iterator[Path]:
    """Locks the partial file, and deletes it before and after. A killed writer's lock is freed."""
    partial = path.parent / (path.name + PARTIAL)
    lock = path.parent / (path.name + LOCK)
    with FileLock(lock, timeout=-1 if wait else 0):
        try:
            _delete(partial)
            yield partial
        finally:
            _delete(partial)
            with suppress(OSError):  # Windows deletes it on release
                lock.unlink()


def _delete(path: Path) -> None:
    rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
