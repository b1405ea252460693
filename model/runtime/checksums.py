"""Finds damage to a file in the Hugging Face cache, which names each blob after its checksum."""

import hashlib
import re
from pathlib import Path

from rarm.chat.errors import RarmError

SHA256_DIGITS = 64
CHECKSUM = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


def verify(path: Path, checksum: str | None) -> None:
    """Without a `checksum`, the name that the file links to is taken for one."""
    if not checksum and path.is_symlink():
        checksum = path.readlink().name
    if checksum and CHECKSUM.fullmatch(checksum) and not matches(path, checksum):
        raise RarmError(
            f"its {path.name} is damaged: delete {path.resolve()}, and it is downloaded again"
        )


def matches(path: Path, checksum: str) -> bool:
    """A large file has a SHA-256, and a small one has Git's id for a blob."""
    if len(checksum) == SHA256_DIGITS:
        digest = hashlib.sha256()
    else:
        digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == checksum
